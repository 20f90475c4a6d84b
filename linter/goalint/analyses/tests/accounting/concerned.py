"""Which tests a change bears on, so that only those are evaluated.

    CASES = [...]                       # edited: `CASES` is dirty
    def check(): ... CASES ...          # so `check` is
    def test_all(): check()             # so this test is concerned

An edit to what runs unasked, such as an automatic fixture or `TestMain`, concerns every test that it runs with.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from goalint.analyses.tests.accounting.edits import Unit, units_of
from goalint.analyses.tests.discovery import is_test_code
from goalint.analyses.tests.frameworks import FRAMEWORKS
from goalint.analyses.tests.suite import Suite
from goalint.base import limits
from goalint.base.places import Role
from goalint.engine.facts.nodes import Name, walk
from goalint.engine.link.files import Definition, SourceFile
from goalint.engine.link.packages import ancestors
from goalint.engine.link.reassignments import may_assign
from goalint.engine.link.words import DECLARED, IMPORTED


class Concern:
    """The tests of one side that a change bears on."""

    def __init__(self, suite: Suite) -> None:
        self._suite, self._program = suite, suite.program
        self.edited: dict[Definition, None] = {}
        self.bystanders: dict[Definition, None] = {}
        """Tests that are not edited themselves."""
        self.left_out: list[SourceFile] = []
        """The edited files that bear on more of those than are evaluated."""

    def add_edit(self, file: SourceFile, other: SourceFile | None) -> None:
        """Takes in how a file of test code differs from its version on the other side."""
        theirs = Counter(map(_identity, units_of(other))) if other else Counter()
        own = list(units_of(file))
        units = [each for each in own if not theirs[_identity(each)] or (other and _is_moved(file, other))]
        tests = self._suite.tests(file)
        self.edited |= dict.fromkeys(each.definition for each in units if each.definition and each.definition in tests)
        support = [each for each in units if each.definition not in tests]
        if other:
            # What only the other side has bears on this side's tests too, as a new fixture does.
            ours = Counter(map(_identity, own))
            theirs_only = (each for each in units_of(other) if not ours[_identity(each)])
            support += [each for each in theirs_only if not _is_a_test_of_its_own(each, tests)]
            imports = {each[:3] for each in file.imports} ^ {each[:3] for each in other.imports}
            bound = [{each.alias for each in side.imports} for side in (file, other)]
            support += [
                Unit(file, "", alias, file.module.node)
                for _, _, alias in imports
                if alias in bound[0] & bound[1] and alias
            ]
        self.spread(file, support)

    def add_file(self, new: SourceFile) -> None:
        """Takes in a file that only the other side has, whose fixtures and hooks may bear on this side's tests."""
        holds_tests = new.support.holds_tests(new.path)
        self.spread(
            new, [each for each in units_of(new) if not holds_tests or (_runs_unasked(each) and not each.owner)]
        )

    def spread(self, file: SourceFile, units: list[Unit]) -> None:
        """Takes in the tests that use these units of a file, which may be the other side's."""
        framework = FRAMEWORKS[file.language]
        methods = {each.name for each in units if self._needs_its_type(each.definition)}
        named = (each for each in units if not (each.name.startswith("__") or self._needs_its_type(each.definition)))
        dirty = {each.name for each in named} | {each.owner for each in units}
        dirty -= {"", "_"}
        unasked = [each for each in units if not each.owner and _runs_unasked(each)]
        if not dirty and not unasked:
            return
        audience = [file.path, *(path for path in framework.audience(self._program, file) if path != file.path)]
        if unasked:
            words = {each.id for unit in unasked for each in walk(unit.node) if isinstance(each, Name)}
            words |= {word for unit in unasked for word in re.findall(r"\w+", unit.file.source(unit.node))}
            self.take(file, self._every_test(audience, words))
        if dirty:
            self.take(file, self.users([*audience, *self._importers(file)], dirty, methods))

    def _needs_its_type(self, method: Definition | None) -> bool:
        """Whether it is a method of a type that only tests have. Only code that leads to that type can run it.

        The tests that call a production method of the same name, which a fake stands in for, are then not concerned,
        unless a variable that all tests share may hold the fake.
        """
        if not (method and method.owner and method.file.support.static_types):
            return False
        kinds = method.file.named(method.owner) or filter(None, [self._program.names.owner(method)])
        return any(kind.file.support.is_test_only(kind.file.path) for kind in kinds)

    def take(self, file: SourceFile, tests: Iterable[Definition]) -> None:
        for test in tests:
            if test not in self.edited and test not in self.bystanders:
                if len(self.bystanders) >= limits.TEST_BYSTANDERS:
                    self.left_out.append(file)
                    return
                self.bystanders[test] = None

    def _importers(self, file: SourceFile) -> list[str]:
        if file.support.is_test_only(file.path):
            return []
        word = IMPORTED + self._program.names.resolver(file.language).import_word(file.path)
        return self._program.paths_mentioning(word, file.language, (Role.TEST,))

    def _every_test(self, paths: list[str], words: set[str]) -> Iterator[Definition]:
        """Those that share the rarest words with the edit come first."""
        spelled = self._program.words(paths)
        counts = Counter(word for each in spelled.values() for word in words & each)
        ranked = sorted(spelled, key=lambda path: -sum(1 / counts[word] for word in words & spelled[path]))
        for path in ranked:
            tests = list(self._suite.tests(file)) if (file := self._program.file(path)) else []
            counts = Counter(word for each in tests for word in words & each.words)
            yield from sorted(tests, key=lambda test: -sum(1 / counts[word] for word in words & test.words))

    def users(self, paths: list[str], dirty: set[str], methods: Iterable[str] = ()) -> Iterator[Definition]:
        """The tests among these files that name a dirty word, or something that does.

        `methods` are those that `_needs_its_type`, whose types are dirty.
        """
        spelled, fresh, held_back, is_shared = self._program.words(paths), set(dirty), set(methods), False
        while fresh:
            wanted, fresh = fresh, set()
            for path in (path for path, words in spelled.items() if not wanted.isdisjoint(words)):
                if file := self._program.file(path):
                    yield from self._users_in(file, wanted, fresh, held_back)
                    is_shared = is_shared or (file.support.static_types and _may_share(file, wanted, spelled.values()))
            fresh = (fresh | held_back if is_shared else fresh) - {"", "_", *dirty}
            dirty = dirty | fresh

    def _users_in(
        self, file: SourceFile, wanted: set[str], fresh: set[str], held_back: set[str]
    ) -> Iterator[Definition]:
        tests, names = self._suite.tests(file), self._program.names
        for definition in file.definitions[1:]:
            if definition in tests:
                if definition.owner in wanted or not wanted.isdisjoint(definition.words):
                    yield definition
            elif not wanted.isdisjoint(definition.words):
                (held_back if self._needs_its_type(definition) else fresh).add(definition.name)
                fresh.add(definition.owner)
                if not definition.owner and FRAMEWORKS[file.language].runs_unasked(definition):
                    yield from tests
                if definition.is_class:
                    bases = [each for each in names.lineage(definition)[1:] if isinstance(each, Definition)]
                    inherited = (
                        test for base in bases for test in self._suite.tests(base.file) if test.owner == base.name
                    )
                    yield from inherited if definition.name in wanted else ()
        if not wanted.isdisjoint(file.module.words):
            for unit in units_of(file):
                if not unit.definition and any(
                    isinstance(each, Name) and each.id in wanted for each in walk(unit.node)
                ):
                    fresh.add(unit.name)
                    if _runs_unasked(unit):
                        yield from tests

    def readers_of(self, path: str) -> Iterator[Definition]:
        """The tests that may read a data file: those nearby that spell its name, or failing that its folder's."""
        *folders, name = path.split("/")
        snapshot = self._program.snapshot
        nearby = [each for folder in ancestors("/".join(folders))[:4] for each in snapshot.listdir(folder)]
        files = self._program.files(each for each in nearby if is_test_code(self._program, each))
        for text in (name, name.partition(".")[0], *reversed(folders[-2:])):
            pattern = re.compile(rb"[\"'`/ ]%b[\"'`/.\n]" % re.escape(text.encode()))
            found = [(file, each) for file in files if pattern.search(file.data) for each in units_of(file)]
            found = [(file, each) for file, each in found if pattern.search(_with_directive(each))]
            for file, unit in found:
                if unit.definition and unit.definition in self._suite.tests(file):
                    yield unit.definition
                else:
                    audience = FRAMEWORKS[file.language].audience(self._program, file)
                    yield from self.users([file.path, *audience], {unit.name, unit.owner} - {""})
            if found:
                return
        # A plugin keeps the snapshots of `test_a.py` in a file or a folder of that name.
        for file in (
            each for each in files if each.path.rpartition("/")[2].partition(".")[0] in re.split(r"[/.]", path)
        ):
            yield from self._suite.tests(file)


def _may_share(file: SourceFile, wanted: set[str], package: Iterable[frozenset[str]]) -> bool:
    """Whether code that spells a wanted word declares or assigns a variable of the tests, or runs before them all."""
    for unit in units_of(file):
        where = unit.definition
        words = where.words if where else set(re.findall(r"\w+", file.source(unit.node)))
        if not wanted.isdisjoint(words):
            if where is None or (not where.owner and _runs_unasked(unit)):
                return True
            shared = (word for word in words if any(DECLARED + word in declared for declared in package))
            if any(may_assign(where, word) for word in shared):
                return True
    return False


def _with_directive(unit: Unit) -> bytes:
    """A unit's text with the line above it, where `//go:embed` stands."""
    lines = unit.file.data.split(b"\n")
    return b"\n".join(lines[max(0, unit.file.line(unit.node) - 2) : unit.file.last_line(unit.node)])


def _identity(unit: Unit) -> tuple[str, str, bytes]:
    source = unit.definition.own_source if unit.definition else unit.file.source(unit.node).encode()
    return (
        unit.owner,
        unit.name,
        source.strip() if unit.definition and not unit.definition.is_class else b" ".join(source.split()),
    )


def _is_a_test_of_its_own(unit: Unit, tests: Iterable[Definition]) -> bool:
    """Whether the other side's unit is a test, and overrides none of these."""
    if (
        not unit.name.lower().startswith("test")
        or _runs_unasked(unit)
        or not unit.definition
        or unit.definition.is_class
    ):
        return False
    owners = {each.owner for each in tests if each.name == unit.name} if unit.owner else set()
    return not owners or unit.owner in owners


def _is_moved(file: SourceFile, other: SourceFile) -> bool:
    """A test in another folder has other fixtures."""
    return file.folder != other.folder


def _runs_unasked(unit: Unit) -> bool:
    if unit.definition:
        return FRAMEWORKS[unit.file.language].runs_unasked(unit.definition)
    return unit.name in ("", "_", "pytestmark", "pytest_plugins")
