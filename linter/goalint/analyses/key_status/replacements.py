"""Finds the flag or field that stands in for a key which is gone, and tells whether it is wired up.

    parser.add_argument("--retries")     # replaces APP_RETRIES, and is "never used" unless code reads `args.retries`
    class Config: retries: int           # is "never set" unless code assigns it or passes it to `Config(…)`

A replacement is known by its name. Apart from case and punctuation, that is the key, the key without its prefix, or the
name of a field or variable that the deleted read's value went to.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from itertools import count
from typing import NamedTuple

from goalint.analyses.comparison import Comparison, once
from goalint.analyses.env.feeds import sinks_of
from goalint.analyses.key_status.model import Fate
from goalint.analyses.key_status.successors import letters, stem
from goalint.base.places import Role, Site
from goalint.engine.facts import nodes
from goalint.engine.facts.nodes import Assign, Call, Class, Const, Evaluate, Field, Function, Name, Op, Record
from goalint.engine.facts.outline import Language
from goalint.engine.link.files import Definition, SourceFile
from goalint.engine.link.program import Program

# Matches `Bool`, `Int64Var` and `StringSliceVarP`.
_TYPED_FLAG = re.compile(r"(?:Bool|String|Int|Uint|Float|Duration)(?:32|64)?(?:Slice)?(Var)?P?")
_PLAIN_CLASSES = frozenset({"NamedTuple", "object"})
_BY_REFLECTION = ("setattr", "getattr", "asdict", "vars", "__dict__", "reflect")


class DeadReplacement(NamedTuple):
    kind: str
    """`flag` or `field`."""
    name: str
    site: Site
    fault: str
    """`never set` or `never used`."""


def dead_replacements(change: Comparison, fate: Fate) -> Iterator[DeadReplacement]:
    program = change.head_program
    converted = any(claim.converted for claim in fate.claims)
    fed = {
        sink.name
        for read in fate.deleted_readers
        for sink in sinks_of(change.base_program, read)
        if sink.is_distinctive
    }
    wanted = {stem(fate.key), letters(fate.key), *map(letters, fed)}
    candidates = _candidates(change)
    for _, where, each in sorted(found for name in wanted for found in candidates.get(name, ())):
        file, uses = where.file, _Uses(program, where)
        added = edit.added_lines if (edit := change.file(file.path)) else frozenset()
        if isinstance(each, _Flag):
            if file.line(each.call) in added and not each.library.is_used(uses, each.call, each.name):
                yield DeadReplacement("flag", each.name, file.site(each.call), "never used")
        elif file.line(each) in added or each.name in fed:
            # A field that is left with its default is a constant, which is a fair way to remove a setting.
            has_default = not file.support.zero_values and "=" in file.source(each).partition(":")[2]
            if fault := uses.fault_of_field(each, may_be_constant=has_default and not converted):
                yield DeadReplacement("field", each.name, file.site(each), fault)


class _Flag(NamedTuple):
    call: Call
    name: str
    library: _FlagLibrary


@once
def _candidates(change: Comparison) -> dict[str, list[tuple[int, Definition, nodes.Member | _Flag]]]:
    """The fields and flags of the changed production files, numbered, by the letters of their names."""
    program, numbers = change.head_program, count()
    touched = [file.new_path for file in change.files if file.new_path and program.role(file.path) is Role.PRODUCTION]
    found: dict[str, list[tuple[int, Definition, nodes.Member | _Flag]]] = {}
    for where in (each for file in program.files(touched) if not file.error_line for each in file.definitions):
        declared: list[nodes.Member | _Flag] = [*(where.node.members if isinstance(where.node, Class) else ())]
        for each in [*declared, *_flags_in(where)]:
            found.setdefault(letters(each.name), []).append((next(numbers), where, each))
    return found


def _callee_name(call: Call) -> str:
    return call.callee.name if isinstance(call.callee, Field) else getattr(call.callee, "id", "")


class _Uses:
    """How production code uses what `home` declares. It goes by names, so any doubt counts as a use."""

    def __init__(self, program: Program, home: Definition) -> None:
        self._program, self._home = program, home

    def _definitions_spelling(self, word: str) -> list[Definition]:
        found = self._program.mentioning(word, self._home.file.language, (Role.PRODUCTION,))
        is_private = self._home.file.support.is_private(word)
        return [each for each in found if not is_private or each.file.folder == self._home.file.folder]

    def _nodes(self, word: str) -> list[nodes.Node]:
        return [node for where in self._definitions_spelling(word) for node in nodes.walk(where.node)]

    def _is_loaded(self, name: str, kind: type[Field | Name], besides: nodes.Node | None = None) -> bool:
        """Whether code uses a name other than to store to it, or has it as a string outside the call `besides`."""
        found = self._nodes(name)
        stored = {id(each) for node in found if isinstance(node, Assign) for each in _targets(node)}
        stored |= {id(node.args[0]) for node in found if isinstance(node, Op) and node.op == "addr"}
        spelled = (node for node in found if isinstance(node, kind | Field) and _name_of(node) == name)
        quoted = any(isinstance(node, Const) and node.value == name for node in _outside(found, besides))
        return any(id(node) not in stored for node in spelled) or quoted

    def fault_of_field(self, member: nodes.Member, *, may_be_constant: bool) -> str:
        users = self._definitions_spelling(self._home.name)
        is_reflected = any(not each.words.isdisjoint(_BY_REFLECTION) for each in users)
        if not is_reflected and not self._is_loaded(member.name, Field):
            return "never used"
        return "" if is_reflected or may_be_constant or self._is_set(member, users) else "never set"

    def _is_set(self, member: nodes.Member, users: list[Definition]) -> bool:
        """Whether code may set a field: by a tag, a base class, a decoder, a store, a literal or a constructor."""
        kind, name = self._home.node, member.name
        assert isinstance(kind, Class)
        bases = {(nodes.dotted(base) or "").rpartition(".")[2] for base in kind.bases}
        decoders = ("Unmarshal", "Decode", "UnmarshalKey")
        is_decoded = name[:1].isupper() and any(not each.words.isdisjoint(decoders) for each in users)
        if member.label or bases - _PLAIN_CLASSES or is_decoded:
            return True
        position = kind.members.index(member)
        for node in (*self._nodes(name), *(node for where in users for node in nodes.walk(where.node))):
            match node:
                case Assign() if any(isinstance(each, Field) and each.name == name for each in _targets(node)):
                    return True
                case Op("addr", (Field(name=found),)) if found == name:
                    return True
                case Record() if node.type.rpartition(".")[2] in (kind.name, "") and node.kind == "struct":
                    keys = [each.value if isinstance(each, Const) else getattr(each, "id", "") for each in node.keys]
                    if name in keys or (not keys and len(node.values) > position):
                        return True
                case Call() if any(word == name for word, _ in node.keywords):
                    return True
                case Call() if _callee_name(node) in (kind.name, "cls"):
                    is_spread = any(isinstance(each, Op) and each.op == "spread" for each in node.args)
                    if len(node.args) > position or is_spread or any(word == "**" for word, _ in node.keywords):
                        return True
        return False

    def option_is_used(self, call: Call, flag: str) -> bool:
        """An option of argparse or click, whose value comes as an attribute or a parameter of its name."""
        where = self._home
        named = [value for word, value in call.keywords if word == "dest"] + list(call.args[1:2])
        texts = (each.value for each in named if isinstance(each, Const) and isinstance(each.value, str))
        name = next((text for text in texts if text.isidentifier()), flag.lstrip("-").replace("-", "_"))
        if isinstance(where.node, Function) and any(each is call for each in where.node.decorators):
            is_handed_on = any(word in ("callback", "expose_value") for word, _ in call.keywords)
            is_declared = any(param.name == name for param in where.node.params)
            is_read = any(
                isinstance(node, Name) and node.id in (name, "locals") for node in nodes.walk(where.node.body)
            )
            return is_handed_on or not is_declared or is_read
        return _has_word(where.file, _BY_REFLECTION) or self._is_loaded(name, Field, besides=call)

    def variable_is_used(self, call: Call, flag: str) -> bool:
        """A flag of Go's `flag` or pflag, whose value goes to the variable that the call is given or returns."""
        target: nodes.Node | None = None
        if "Var" in _callee_name(call):
            target = (
                call.args[0].args[0] if isinstance(call.args[0], Op) and call.args[0].op == "addr" else call.args[0]
            )
        for node in nodes.walk(self._home.node) if target is None else ():
            if isinstance(node, Assign | Evaluate) and node.value is call:
                target = node.targets[0] if isinstance(node, Assign) else Name("_", node.at)
        if not isinstance(target, Name | Field):
            return True
        if _name_of(target) != "_":
            return self._is_loaded(_name_of(target), type(target), besides=call)
        # A flag set may be asked for it by its name, or be bound to a config library whole.
        others = _outside(self._nodes(re.split(r"\W", flag)[0]), call)
        is_named = any(isinstance(node, Const) and node.value == flag for node in others)
        return is_named or _has_word(self._home.file, ("BindPFlags", "VisitAll", "Visit"))


class _FlagLibrary(NamedTuple):
    flag_of: Callable[[Call], str | None]
    """The flag that a call declares, if it declares one."""
    is_used: Callable[[_Uses, Call, str], bool]


def _texts(call: Call) -> list[str]:
    return [each.value for each in call.args if isinstance(each, Const) and isinstance(each.value, str)]


def _long_option(call: Call) -> str | None:
    """`parser.add_argument("-r", "--retries")`"""
    texts = _texts(call) if _callee_name(call) in ("add_argument", "option") else []
    return next((text for text in texts if text.startswith("--")), None)


def _typed_flag(call: Call) -> str | None:
    """`flag.IntVar(&retries, "retries", 3, "how often")`"""
    declares = len(call.args) > 2 and isinstance(call.callee, Field) and _TYPED_FLAG.fullmatch(call.callee.name)
    return next(iter(_texts(call)), None) if declares else None


_FLAG_LIBRARIES = {
    Language.GO: _FlagLibrary(_typed_flag, _Uses.variable_is_used),
    Language.PYTHON: _FlagLibrary(_long_option, _Uses.option_is_used),
}


def _flags_in(where: Definition) -> Iterator[_Flag]:
    library = _FLAG_LIBRARIES[where.file.language]
    for node in nodes.walk(where.node):
        if isinstance(node, Call) and (flag := library.flag_of(node)) is not None:
            yield _Flag(node, flag, library)


def _name_of(node: Name | Field) -> str:
    return node.name if isinstance(node, Field) else node.id


def _targets(stmt: Assign) -> list[nodes.Expr]:
    """What a statement only stores to. `_ = x` uses nothing either."""
    targets = [part for each in stmt.targets for part in (each.values if isinstance(each, Record) else (each,))]
    is_dropped = all(isinstance(each, Name) and each.id == "_" for each in targets)
    dropped = stmt.value.args[0] if isinstance(stmt.value, Op) and stmt.value.op == "deref" else stmt.value
    return [*targets, dropped] if is_dropped and dropped else targets


def _outside(found: list[nodes.Node], call: nodes.Node | None) -> list[nodes.Node]:
    """`found` without what is inside `call`, and without the names of the fields that a literal fills."""
    inside = {id(node) for node in nodes.walk(call)} if call else set()
    inside |= {id(key) for node in found if isinstance(node, Record) and node.kind == "struct" for key in node.keys}
    return [node for node in found if id(node) not in inside]


def _has_word(file: SourceFile, words: tuple[str, ...]) -> bool:
    return any(map(file.mentioning, words))
