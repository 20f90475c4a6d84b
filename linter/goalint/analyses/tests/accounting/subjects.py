"""Whether the code that a check judges behaves as before.

    assert postage(1200) == 6       # the subject is `postage`, and all that it reaches

The reach is a rapid type analysis of the base: a name reaches what it resolves to, and a method is reached when its
class is and some reached code spells its name. The subject is the same when no edit lies in its reach, and nothing
shows that it runs code which the reach does not see, such as a registered handler or a child process.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Iterator
from enum import IntEnum

from goalint.analyses.env.escapes.known_libraries import library_of
from goalint.analyses.tests.accounting.edits import ProductionEdits, Unit, units_of
from goalint.analyses.tests.digests import locals_of
from goalint.analyses.tests.discovery import is_test_data, last_name
from goalint.analyses.tests.terms import UNKNOWN, Symbolic, SymbolicKind, parts
from goalint.base import limits
from goalint.base.places import Role
from goalint.engine.facts import nodes
from goalint.engine.link.files import Definition, SourceFile
from goalint.engine.link.names import External, Package, Symbol, Variable
from goalint.engine.link.program import Program

# Matches the methods that a language or its library calls without naming them in this tree.
_IMPLICIT = (
    r"__\w+__$|(String|GoString|Format|Error|Unwrap|Is|As|Len|Less|Swap|Read|Write|Close"
    r"|ServeHTTP|Scan|Value)$|(Unm|M)arshal"
)
# Matches the library calls that run code which no name leads to.
_INDIRECT = (
    r"(subprocess|os/exec|importlib|runpy|pkgutil|plugin|django|multiprocessing)\."
    r"|os\.system|(__import__|eval|exec|globals)$"
)
_PLAIN_DECORATORS = frozenset(
    """staticmethod classmethod property setter cache lru_cache cached_property dataclass wraps overload
    contextmanager""".split()  # noqa: SIM905
)
_OWN_FIXTURES = frozenset(
    "self t suite tmp_path tmpdir tmp_path_factory monkeypatch capsys capfd caplog mocker request recwarn".split()  # noqa: SIM905
)


class Standing(IntEnum):
    SAME = 0
    MAYBE_CHANGED = 1
    CHANGED = 2
    CUT = 3
    """Some of the code that it reached is gone."""


class Subjects:
    def __init__(self, program: Program, edits: ProductionEdits) -> None:
        self._program, self.edits = program, edits
        self._known: dict[tuple[frozenset[Symbol], frozenset[str], bool], Standing] = {}
        self._uses: dict[Symbol, _Uses] = {}
        self._units: dict[SourceFile, list[Unit]] = {}
        self._old_names = {new: old for old, new in edits.renamed.items()}

    def standing(self, terms: Iterable[Symbolic], *, with_test_data: bool = True) -> Standing:
        """That of the production code which these terms of a base test name."""
        edits = self.edits
        if not edits.changes_the_program and not edits.files:
            return Standing.SAME
        inside = list(parts(*terms))
        symbols = frozenset(each.symbol for each in inside if each.symbol)
        words = frozenset(self._old_names.get(each.word, each.word) for each in inside if each.word)
        files = [path for path in edits.files if with_test_data or not is_test_data(path)]
        if any(_names(each.text, files) for each in inside if each.text):
            return Standing.MAYBE_CHANGED
        if not edits.changes_the_program:
            return Standing.SAME
        is_open = any(map(is_opaque, inside))
        if (symbols, words, is_open) not in self._known:
            self._known[symbols, words, is_open] = self._judge(symbols, set(words), is_open)
        return self._known[symbols, words, is_open]

    def uses(self, terms: Iterable[Symbolic], name: str) -> bool:
        """Whether the production code that these terms name, or any that it reaches, spells a name."""
        return any(name in self._uses[each].words for each in self.reached(terms))

    def reached(self, terms: Iterable[Symbolic]) -> set[Definition | Variable]:
        """The code that these terms name, and all that it reaches."""
        inside = list(parts(*terms))
        return self._reach((each.symbol for each in inside if each.symbol), {each.word for each in inside})[0]

    def _judge(self, symbols: frozenset[Symbol], words: set[str], is_open: bool) -> Standing:
        edits = self.edits
        reached, outside, is_whole = self._reach(symbols, words)
        ours = {(each.file.path, getattr(each, "owner", ""), each.name) for each in reached}
        files = {each.file.path for each in reached} | {
            path
            for each in symbols
            if isinstance(each, Package)
            for path in (f"{each.place}.py", f"{each.place}/__init__.py")
        }
        hit = [
            each
            for each in edits.lost
            if (each.file.path, each.owner, each.name) in ours
            or (each.name in ("", "__getattr__") and each.file.path in files)
        ]
        if any((each.owner, each.name) in edits.cut for each in hit):
            return Standing.CUT
        classes = {each.name for each in reached if isinstance(each, Definition) and each.is_class}
        if hit or any(path in files and name in words for path, name in edits.rebound):
            return Standing.CHANGED
        if any(each.owner in classes and (each.name in words or re.match(_IMPLICIT, each.name)) for each in edits.new):
            return Standing.CHANGED
        is_open = is_open or not reached or not is_whole or any(re.match(_INDIRECT, name) for name in outside)
        names = {each.name for each in reached}
        is_registered = any(_registers(each, names, files) for each in (*edits.lost, *edits.new))
        has_data = any(_names(text, edits.data) for each in reached for text in self._uses[each].texts) or (
            bool(edits.data) and any(b"go:embed" in each.file.data for each in reached)
        )
        languages = {each.file.language for each in reached}
        has_libraries = edits.changes_dependencies and any(
            library_of(name, each) for name in outside for each in languages
        )
        is_doubtful = is_open or is_registered or has_data or has_libraries or edits.is_unreadable
        return Standing.MAYBE_CHANGED if is_doubtful else Standing.SAME

    def _reach(self, roots: Iterable[Symbol], words: set[str]) -> tuple[set[Definition | Variable], set[str], bool]:
        reached: set[Definition | Variable] = set()
        outside: set[str] = set()
        waiting: dict[str, list[Definition]] = {}
        pending = list(roots)
        while pending and len(reached) < limits.TEST_REACH:
            symbol = pending.pop()
            if isinstance(symbol, External):
                outside.add(symbol.name)
            if not isinstance(symbol, Definition | Variable) or symbol in reached:
                continue
            reached.add(symbol)
            uses = self._uses.get(symbol) or self._uses.setdefault(symbol, self._find_uses(symbol))
            pending += uses.symbols
            pending += [method for word in uses.words - words for method in waiting.pop(word, ())]
            words |= uses.words
            for method in uses.methods:
                if method.name in words or uses.is_framed or re.match(_IMPLICIT, method.name):
                    pending.append(method)
                else:
                    waiting.setdefault(method.name, []).append(method)
            if "getattr" in uses.words or "MethodByName" in uses.words:
                pending += [method for methods in waiting.values() for method in methods]
                waiting.clear()
        return reached, outside, not pending

    def _find_uses(self, symbol: Definition | Variable) -> _Uses:
        names, file, found = self._program.names, symbol.file, _Uses()
        if isinstance(symbol, Variable):
            if file not in self._units:
                self._units[file] = [each for each in units_of(file) if not each.definition]
            roots = tuple(each.node for each in self._units[file] if each.name == symbol.name)
        else:
            roots = (symbol.node,)
            found.symbols += filter(None, [names.owner(symbol)])
            if symbol.is_class:
                found.methods = list(self._methods(symbol))
                found.symbols += (bases := names.bases(symbol))
                found.is_framed = any(isinstance(each, External) and "." in each.name for each in bases)
        found.symbols += self._registered_with(symbol)
        own = locals_of(roots[0], file) if roots and isinstance(roots[0], nodes.Function) else set()
        for node in nodes.walk(roots):
            if isinstance(node, nodes.Name | nodes.Field):
                found.words.add(last_name(node))
                is_local = (nodes.dotted(node) or "").partition(".")[0] in own
                found.symbols += () if is_local else names.resolve(file, node)
            elif isinstance(node, nodes.Const) and isinstance(node.value, str):
                found.texts.append(node.value)
                found.words.add(node.value)
            declared = getattr(node, "type", "") or getattr(node, "text", "") or getattr(node, "underlying", "")
            for name in re.findall(r"[A-Za-z_][\w.·]*", declared):
                found.symbols += names.type_named(file, name)
        return found

    def _registered_with(self, symbol: Definition | Variable) -> Iterator[Definition]:
        """What `root.AddCommand(...)` in an `init`, or the decorator `@app.route(...)`, puts within its reach."""
        program, file, name = self._program, symbol.file, symbol.name
        if file.support.folder_is_namespace:
            if isinstance(symbol, Variable):
                neighbours = program.names.resolver(file.language).neighbours(file)
                files = program.files(program.having(name, neighbours))
                yield from (each for other in files for each in other.named("init") if name in each.words)
        elif isinstance(symbol, Variable) or symbol.node.decorators:
            for other in program.files(program.paths_mentioning(name, file.language, (Role.PRODUCTION,))):
                users = other.mentioning(name) if f"@{name}.".encode() in other.data else ()
                yield from (each for each in users if _is_decorated_by(each, name))

    def _methods(self, kind: Definition) -> Iterator[Definition]:
        program, files = self._program, [kind.file]
        if kind.file.support.folder_is_namespace:
            neighbours = program.names.resolver(kind.file.language).neighbours(kind.file)
            files = program.files(program.having(kind.name, neighbours))
        ours = (file for file in files if file is kind.file or program.role(file.path) is not Role.TEST)
        return (each for file in ours for each in file.definitions if each.owner == kind.qualified_name)


class _Uses:
    """What one definition or global names."""

    def __init__(self) -> None:
        self.symbols: list[Symbol] = []
        self.words: set[str] = set()
        self.texts: list[str] = []
        self.methods: list[Definition] = []
        self.is_framed = False
        """It is a class whose base, in a library, may call any of its methods."""


def _is_decorated_by(definition: Definition, name: str) -> bool:
    return any(isinstance(each, nodes.Name) and each.id == name for each in nodes.walk(definition.node.decorators))


def _names(text: str, paths: list[str]) -> bool:
    """Whether a string may be the name, the stem or a folder of one of these files."""
    pieces = set(re.split(r"[/\\*]", text)) - {"", ".", "..", "test", "tests"} if paths and "\n" not in text else set()
    if pieces and (named := re.search(r"/([\w-]+\.\w+)$", text)):
        pieces = {named[1]}  # It names one file, and not all of its folder.
    steps = (step for path in paths for step in path.split("/")) if pieces else ()
    return any(step in pieces or step.partition(".")[0] in pieces for step in steps)


def is_opaque(term: Symbolic) -> bool:
    """Whether a test calls something that may lead anywhere, such as a plugin's `client` fixture."""
    if term.kind is not SymbolicKind.CALL or not term.args[0].traits & UNKNOWN:
        return False
    callee = term.args[0]
    owner = callee.args[0] if callee.kind is SymbolicKind.FIELD else callee
    if owner.kind is SymbolicKind.FIELD and owner.args[0].kind is SymbolicKind.PARAM:
        return owner.args[0].name in ("self", "suite")
    return owner.kind is SymbolicKind.PARAM and owner.name not in _OWN_FIXTURES and " " not in owner.name


def _registers(unit: Unit, names: set[str], files: set[str]) -> bool:
    """Whether an edit is to code that runs, or is put in a table, without a call from the subject."""
    decorators = getattr(unit.node, "decorators", ())
    is_listed = any(last_name(each) not in _PLAIN_DECORATORS for each in decorators) or bool(
        getattr(unit.node, "bases", ())
    )
    if unit.definition and unit.owner:
        owners = (each.node for each in unit.file.named(unit.owner))
        is_listed = is_listed or any(getattr(each, "bases", ()) or getattr(each, "decorators", ()) for each in owners)
    if not is_listed and unit.name not in ("", "_", *unit.file.support.entry_functions):
        return False
    roots = (*decorators, *(each.node for each in unit.file.named(unit.owner)), unit.node)
    words = {last_name(each) for each in nodes.walk(roots) if isinstance(each, nodes.Name | nodes.Field)}
    is_hook = not unit.definition or not is_listed
    is_near = unit.file.path in files or (
        unit.name == "init" and any(posixpath.dirname(each) == unit.file.folder for each in files)
    )
    return (is_hook and is_near) or not names.isdisjoint(words)
