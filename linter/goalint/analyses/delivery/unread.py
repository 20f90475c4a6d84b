"""Finds the new fields, options and parameters that production may set, and never reads.

    type Hooks struct{ Format func(string) string }     // no code has `.Format`
    parser.add_argument("--dry-run")                    # no code has `.dry_run`

A member is matched by its name alone, so a read of any member of that name counts. So does whatever reads members
without naming them: a serialiser, a template, reflection or a library's user.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from goalint.analyses.delivery.edits import Edited
from goalint.analyses.delivery.exposure import Exposure, is_prescribed
from goalint.analyses.delivery.wiring import Unwired, Use
from goalint.analyses.guards.expressions import last_name
from goalint.analyses.members import members_of
from goalint.base.places import Role
from goalint.engine.facts.nodes import (
    Assign,
    Call,
    Class,
    Const,
    Evaluate,
    Expr,
    Field,
    Function,
    Member,
    Name,
    Node,
    Op,
    Record,
    is_anonymous,
    walk,
)
from goalint.engine.link.callers import references
from goalint.engine.link.files import Definition
from goalint.engine.link.program import Program

_PRODUCTION = (Role.PRODUCTION,)
# Matches the end of `ServerConfig`: a type that holds what a user sets.
_SETTINGS = r"(?i).*(?:config|configuration|settings|options|opts|flags|hooks)"
# Matches the end of `SyncResult`: a type that tells a caller what happened, of which it may use a part.
_REPORTS = r"(?i).*(?:result|outcome|info|stats|summary|response|report|event|status|trace|error)"
_READS_EVERY_MEMBER = frozenset(
    """Marshal MarshalIndent Encode NewEncoder JSON template reflect DeepEqual unsafe binary asdict astuple vars
    __dict__ fields model_dump model_dump_json dumps jsonify pickle response_model""".split()  # noqa: SIM905
)
_READS_EVERY_OPTION = frozenset({"vars", "__dict__", "BindPFlags", "VisitAll", "Visit", "AddFlagSet"})
# Matches `Bool`, `StringVarP` and `add_argument`.
_DECLARES_AN_OPTION = r"(?:Bool|String|U?[Ii]nt(?:64)?|Float64|Duration|Count)(?:Slice|Array)?(?:Var)?P?|add_argument"
_ROUTERS = frozenset({"Blueprint", "APIRouter"})
# Matches `PersistentFlags` and `AddCommand`, which set a command up and do not run it.
_SETS_UP = r"Flag|^AddCommand$|^Set[A-Z]"
_OPTION_DECORATORS = frozenset({"option", "argument", "command"})


class UnreadValues:
    def __init__(self, program: Program, exposure: Exposure) -> None:
        self._program, self._exposure = program, exposure

    def within(self, edit: Edited) -> Iterator[Unwired]:
        yield from self._fields(edit)
        yield from self._options(edit)
        yield from self._parameters(edit)
        yield from self._variables(edit)

    # Fields

    def _fields(self, edit: Edited) -> Iterator[Unwired]:
        where = edit.head
        kind = where if where.is_class else self._program.names.owner(where)
        if kind is None or is_anonymous(kind.name):
            return
        for name, node in _fields_of(where).items():
            is_new = where.file.line(node) in edit.added and not (edit.base and name in edit.base.words)
            if is_new and name != "_" and not self._is_read(where, name) and not self._is_read_unnamed(kind, name):
                setters = self._spelling(kind, name)
                if any(self._loses_nothing(each.user, name) for each in setters):
                    continue
                what = "setting" if _is_a_setting(kind, name) else "field"
                yield Unwired(f"{kind.name}.{name}", what, where, where.file.site(node), setters)

    def _loses_nothing(self, setter: Definition, field: str) -> bool:
        """Whether it stores an option that is also looked up by name, or keeps a spare copy of what it opened."""
        for node in (event.node for event in setter.flow.events):
            match node:
                case Call(args=(Op("addr", (Field(name=name),)), Const(str(option)), *_)) if name == field:
                    if self._is_looked_up(setter, option):
                        return True
                case Assign((Field(name=name),), Op("item", (Call(), _))) if name == field:
                    return setter.file.support.is_private(field)
        return False

    def _is_looked_up(self, near: Definition, option: str) -> bool:
        word = max(re.findall(r"\w+", option), key=len, default="")
        return any(_looks_up(user, option) for user in self._program.mentioning(word, near.file.language, _PRODUCTION))

    def _is_read(self, near: Definition, name: str, *, as_variable: bool = False) -> bool:
        users = self._program.mentioning(name, near.file.language, _PRODUCTION)
        return any(_reads(user, name, as_variable) for user in users)

    def _is_read_unnamed(self, kind: Definition, name: str) -> bool:
        exposure, node, support = self._exposure, kind.node, kind.file.support
        assert isinstance(node, Class)
        if exposure.public.has(kind, name) or exposure.is_named_by_string(kind, name):
            return True
        if not support.static_types and exposure.has_active_base(kind):
            return True
        if self._may_be_compared_whole(kind):
            return True
        member = next((each for each in node.members if each.name == name), None)
        if _is_a_setting(kind, name):
            is_written_out = member is not None and "json:" in member.label
            return is_written_out and any(b".Marshal" in file.data for file in exposure.files_using(kind))
        if re.fullmatch(_REPORTS, kind.name):
            return True
        if support.is_private(name):
            return False
        is_data = any(each.label for each in node.members) or (member and (node.bases or node.keywords))
        words = self._program.words(file.path for file in exposure.files_using(kind)).values()
        return bool(is_data) or any(each & _READS_EVERY_MEMBER for each in words)

    def _may_be_compared_whole(self, kind: Definition) -> bool:
        name = kind.name.encode()
        # Matches `map[Kind]`, `== Kind{` and a method that takes another `Kind`.
        compared = rb"map\[%b\]|[=!]= \(?%b\{|func \(\w+ %b\) \w+\(\w+ %b\)" % ((name,) * 4)
        if name.lower().endswith(b"key") or re.search(compared, kind.file.data):
            return True
        users = self._program.mentioning(kind.name, kind.file.language, _PRODUCTION)
        return any(_compares_a_parameter(user, kind.name) for user in users)

    def _spelling(self, kind: Definition, name: str) -> tuple[Use, ...]:
        """The code of any role that names a member and its type."""
        found = []
        for user in self._program.mentioning(name, kind.file.language):
            nodes = (each for each in walk(user.node) if _names(each, name) and not isinstance(each, Name))
            if (node := next(nodes, None)) and kind.name in user.words and user is not kind:
                found.append(Use(user, user.file.site(node)))
        return tuple(found)

    # Options of a command line

    def _options(self, edit: Edited) -> Iterator[Unwired]:
        where = edit.head
        if where.words.isdisjoint({"flag", "pflag", "Flags", "PersistentFlags", "add_argument"}):
            return
        for statement in walk(where.node):
            if isinstance(statement, Evaluate | Assign) and isinstance(call := statement.value, Call):
                is_declared = re.fullmatch(_DECLARES_AN_OPTION, last_name(call)) and where.file.line(call) in edit.added
                texts = [each.value for each in call.args if isinstance(each, Const) and isinstance(each.value, str)]
                if is_declared and texts and re.search(r"(?i)flag|add_argument", where.file.source(call.callee)):
                    name = max(texts, key=len) if last_name(call) == "add_argument" else texts[0]
                    is_new = not (edit.base and name.encode() in edit.base.own_source)
                    if is_new and not self._is_option_read(where, statement, call, name):
                        yield Unwired(f"--{name.lstrip('-')}", "option", where, where.file.site(call), ())

    def _is_option_read(self, where: Definition, statement: Evaluate | Assign, call: Call, name: str) -> bool:
        program, keywords = self._program, dict(call.keywords)
        if re.search(r"(?i)deprecat|ignored|no effect|compatib|no-?op|\(default\)", where.file.source(call)):
            return True
        match statement, call.args:
            case _, (Op("addr", (Field(name=held) | Name(held),)), *_):
                is_read = self._is_read(where, held, as_variable=True)
            case Assign((Name(held) | Field(name=held),)), _ if last_name(call) != "add_argument":
                is_read = self._is_read(where, held, as_variable=True)
            case Evaluate(), _ if last_name(call) == "add_argument":
                action = getattr(keywords.get("action", Const("store", 0)), "value", "")
                held = str(getattr(keywords.get("dest"), "value", name.lstrip("-").replace("-", "_")))
                is_stored = str(action).startswith(("store", "append", "count")) and "**" not in keywords
                is_read = not is_stored or self._is_read(where, held) or self._exposure.is_named_by_string(where, held)
                is_read = is_read or "parse_args" not in where.file.data.decode(errors="replace")
            case Evaluate(), _:
                is_read = name in ("help", "version")
            case _:
                return True
        is_looked_up = self._is_looked_up(where, name)
        return is_read or is_looked_up or not _READS_EVERY_OPTION.isdisjoint(*program.words([where.file.path]).values())

    # Parameters

    def _parameters(self, edit: Edited) -> Iterator[Unwired]:
        """Those that a function gained, and those of a new command, which stand for its options."""
        where, node = edit.head, edit.head.node
        if not isinstance(node, Function) or where.is_module:
            return
        # Another decorator may bring options that the command shares with others, and need not use.
        is_command = bool(node.decorators) and all(last_name(each) in _OPTION_DECORATORS for each in node.decorators)
        old = edit.base.node if edit.base else None
        if not is_command and (not isinstance(old, Function) or node.decorators or len(node.params) <= len(old.params)):
            return
        used = {each.id for each in walk(node.body) if isinstance(each, Name)}
        for each in node.params[where.file.support.has_receiver(where) :]:
            is_new = not (edit.base and each.name in edit.base.words) and each.kind in ("plain", "keyword")
            is_optional = not each.name or re.fullmatch(r"_\w*|ctx|context|interaction", each.name)
            is_declared = "callback" in where.file.source(each) or not used.isdisjoint({"locals", "ctx", "vars"})
            is_unread = is_new and each.name not in used and not is_optional
            if is_unread and not (is_declared if is_command else self._has_fixed_signature(where)):
                yield Unwired(each.name, "option" if is_command else "parameter", where, where.file.site(each), ())

    def _has_fixed_signature(self, where: Definition) -> bool:
        """Whether an interface, a caller that takes it as a value, or another definition of its name decides it."""
        program = self._program
        namesakes = (each for each in program.mentioning(where.name, where.file.language) if each.name == where.name)
        if any(each is not where for each in namesakes) or (where.owner and is_prescribed(program, where)):
            return True
        return any(use.call is None for use in references(program, where, _PRODUCTION))

    # Variables that hold handlers

    def _variables(self, edit: Edited) -> Iterator[Unwired]:
        """A command such as `&cobra.Command{…}`, or a router such as a `Blueprint`, that nothing is given."""
        where = edit.head
        for statement in where.node.body if where.is_module else ():
            match statement:
                case Assign((Name(name),), value) if value and name != "_" and _holds_handlers(where, value):
                    is_new = where.file.line(statement) in edit.added and not (edit.base and name in edit.base.words)
                    if is_new and not self._exposure.public.has(where, name) and not self._is_handed_on(where, name):
                        lines = where.file.last_line(statement) - where.file.line(statement) + 1
                        yield Unwired(name, "variable", where, where.file.site(statement.targets[0]), (), lines)

    def _is_handed_on(self, near: Definition, name: str) -> bool:
        """Whether a variable has any use but to be set up, as `cmd.Flags()` and `@router.get` do."""
        program, file = self._program, near.file
        if file.support.top_level_runs and self._exposure.may_be_imported(file):
            return True
        users = (
            file.mentioning(name)
            if file.support.top_level_runs
            else program.mentioning(name, file.language, _PRODUCTION)
        )
        for user in users:
            nodes = list(walk(user.node))
            stored = (each for node in nodes if isinstance(node, Assign) for each in node.targets)
            set_up = {id(each) for each in walk((*stored, *user.node.decorators))}
            set_up |= {id(each.owner) for each in nodes if isinstance(each, Field) and re.search(_SETS_UP, each.name)}
            if any(_names(each, name) and id(each) not in set_up for each in nodes):
                return True
        return False


def _compares_a_parameter(user: Definition, type_name: str) -> bool:
    params = user.node.params if isinstance(user.node, Function) else ()
    typed = {each.name for each in params if each.type == type_name}
    comparisons = (each for each in walk(user.node) if isinstance(each, Op) and each.op in ("==", "!="))
    return any(isinstance(side, Name) and last_name(side) in typed for each in comparisons for side in each.args)


def _is_a_setting(kind: Definition, name: str) -> bool:
    """Whether a field is there for a user or a caller to steer the program with."""
    members = kind.node.members if isinstance(kind.node, Class) else ()
    is_hook = any(each.name == name and each.type.startswith(("func", "Callable")) for each in members)
    return is_hook or re.fullmatch(_SETTINGS, kind.name) is not None


def _holds_handlers(where: Definition, value: Expr) -> bool:
    if where.file.support.top_level_runs:
        return isinstance(value, Call) and last_name(value) in _ROUTERS
    return not isinstance(value, Call) and any(isinstance(each, Function) for each in walk(value))


def _fields_of(where: Definition) -> dict[str, Node]:
    """A constant of a class is no field, and an object that is made here may be kept only to keep it alive."""
    if getattr(where.node, "kind", "") == "interface":
        return {}
    members = members_of(where).items()
    stored: dict[str, Node] = {
        name: node for name, node in members if isinstance(node, Assign) and not isinstance(node.value, Call)
    }
    return {name: node for name, node in members if isinstance(node, Member)} if where.is_class else stored


def _names(node: Node, name: str) -> bool:
    if isinstance(node, Record):
        return any(isinstance(key, Const) and key.value == name for key in node.keys)
    return isinstance(node, Name | Field) and last_name(node) == name


def _looks_up(user: Definition, option: str) -> bool:
    """Whether it has an option's name as a string anywhere but where an option is declared."""
    nodes = list(walk(user.node))
    declaring = (
        each for each in nodes if isinstance(each, Call) and re.fullmatch(_DECLARES_AN_OPTION, last_name(each))
    )
    declared = {id(arg) for each in declaring for arg in each.args}
    return any(isinstance(each, Const) and each.value == option and id(each) not in declared for each in nodes)


def _reads(user: Definition, name: str, as_variable: bool) -> bool:
    nodes = list(walk(user.node))
    written: set[int] = set()
    for node in nodes:
        if isinstance(node, Assign):
            targets = (each.values if isinstance(each, Record) else (each,) for each in node.targets)
            written.update(id(each) for group in targets for each in group)
        elif isinstance(node, Call) and node.args and re.fullmatch(_DECLARES_AN_OPTION, last_name(node)):
            written.update(map(id, walk(node.args[0])))
    kinds = (Field, Name) if as_variable or user.is_class else (Field,)
    return any(isinstance(node, kinds) and last_name(node) == name and id(node) not in written for node in nodes)
