"""The tests that a change bears on, paired across its two sides and evaluated."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import cache, cached_property
from itertools import islice
from typing import TYPE_CHECKING

from goalint.analyses.tests.accounting.concerned import Concern
from goalint.analyses.tests.accounting.conditions import Machines
from goalint.analyses.tests.accounting.demands import Demand
from goalint.analyses.tests.accounting.edits import ProductionEdits
from goalint.analyses.tests.accounting.sides import Evaluations
from goalint.analyses.tests.accounting.subjects import Subjects
from goalint.analyses.tests.accounting.successors import by_name, lines_of, most_alike
from goalint.analyses.tests.discovery import TestKind, functions_of, is_test_data
from goalint.analyses.tests.terms import PRODUCTION, parts
from goalint.base import limits
from goalint.base.places import Gap, Role
from goalint.engine.facts.nodes import end_of, start_of
from goalint.engine.link.files import Definition, SourceFile
from goalint.repo.snapshot.diff import FileChange

if TYPE_CHECKING:
    from goalint.analyses.tests.revision import Revision


class TestComparison:
    def __init__(self, revision: Revision) -> None:
        self.revision = revision
        self.head = Evaluations(revision.head, dict)
        self.base = Evaluations(revision.base, lambda: self.edits.renamed)
        self.uncompared: list[Definition] = []
        """The base's tests with a demand that a limit kept from being matched."""
        self._concerns = Concern(revision.base), Concern(revision.head)

    @cached_property
    def edits(self) -> ProductionEdits:
        return ProductionEdits(self.revision.files, self.revision.base.program, self.revision.head.program)

    @cached_property
    def subjects(self) -> Subjects:
        return Subjects(self.revision.base.program, self.edits)

    @cached_property
    def head_subjects(self) -> Subjects:
        return Subjects(self.revision.head.program, self.edits)

    @cached_property
    def machines(self) -> Machines:
        return Machines(self.revision.base.program, self.revision.head.program)

    @cached_property
    def edited_data(self) -> dict[str, FileChange]:
        """The tests' data files that the base had, and that the change edits or deletes."""
        return {each.old_path: each for each in self.revision.files if each.old_path and is_test_data(each.old_path)}

    @cached_property
    def readers(self) -> dict[str, list[Definition]]:
        """The base's tests that may read each of those files."""
        paths = islice(self.edited_data, limits.TEST_BYSTANDERS)
        return {path: list(islice(self._concerns[0].readers_of(path), limits.TEST_SUCCESSORS)) for path in paths}

    @cached_property
    def old_tests(self) -> list[Definition]:
        """The base's tests that may no longer do what they did."""
        revision, (before, _) = self.revision, self._concerns
        for old, new in revision.test_files:
            if old:
                before.add_edit(old, new)
            elif new:
                before.add_file(new)
        for test in (each for readers in self.readers.values() for each in readers):
            before.take(test.file, [test])
        found = dict.fromkeys((*before.edited, *before.bystanders, *self._no_longer_collected()))
        tests = (revision.base.tests(each.file).get(each) for each in found)
        return [
            each.definition
            for each in tests
            if each and each.kind is not TestKind.BENCHMARK and (not each.hidden or each.on_request)
        ]

    def _no_longer_collected(self) -> Iterator[Definition]:
        revision = self.revision
        unedited = revision.base.program.files(sorted(revision.recollected))
        for file in (*(old for old, _ in revision.test_files if old), *unedited):
            for test in revision.base.tests(file).values():
                twin = self._namesake(test.definition)
                if twin is None or not self.runs(twin, test.definition):
                    yield test.definition

    def _namesake(self, old: Definition) -> Definition | None:
        if old in self.revision.twins or self.revision.file(old.file.path):
            return self.revision.twins.get(old)
        file = self.revision.head.program.file(old.file.path)
        return next((each for each in file.named(old.qualified_name) if each.at == old.at), None) if file else None

    def runs(self, new: Definition, old: Definition | None = None) -> bool:
        """Whether a function of the head is a test that runs, or that runs on request as `old` did."""
        test = self.revision.head.tests(new.file).get(new)
        was = self.revision.base.tests(old.file).get(old) if old else None
        return bool(
            test
            and test.kind is not TestKind.BENCHMARK
            and (not test.hidden or (test.on_request and (was is None or was.on_request)))
            and not (test.is_off_linux and was and not was.is_off_linux)
        )

    @cached_property
    def successors(self) -> dict[Definition, Definition]:
        found = {old: new for old in self.old_tests if (new := self._namesake(old))}
        gone = [each for each in self.old_tests if each not in found]
        added = self.revision.added if gone else []
        found |= most_alike({each: lines_of(each) for each in gone}, {each: lines_of(each) for each in added})
        taken = set(found.values())
        news = [each for each in added if each not in taken and self.runs(each)]
        olds = {each: _examined(self.base.of(each).demands) for each in gone if news and each not in found}
        found |= most_alike(olds, {each: _examined(self.head.of(each).demands) for each in news if olds})
        taken = set(found.values())
        news = [each for each in news if each not in taken]
        return found | by_name([each for each in gone if each not in found], news)

    def successor_of(self, old: Definition) -> Definition | None:
        """What any function of the base's test code became, be it edited or not."""
        return self._namesake(old) or self.successors.get(old)

    @cached_property
    def predecessors(self) -> dict[Definition, Definition]:
        return {new: old for old, new in (self.revision.twins | self.successors).items()}

    @cached_property
    def written_tests(self) -> list[Definition]:
        """The head's tests that the change adds or edits."""
        return [each for each in self.revision.after if self.runs(each)]

    @cached_property
    def new_tests(self) -> list[Definition]:
        """The head's tests that may make a demand of the base's."""
        _, after = self._concerns
        heirs = [new for old, new in self.successors.items() if self.runs(new, old)]
        stopped = {new for old, new in self.successors.items() if not self.runs(new, old)}
        for old, new in self.revision.test_files:
            if new and old:
                after.add_edit(new, old)
        others = (each for each in (*self.written_tests, *after.bystanders) if each not in stopped and self.runs(each))
        return list(dict.fromkeys((*heirs, *others)))

    def others_like(self, demand: Demand, texts: list[bytes]) -> Iterator[Definition]:
        """The head's tests, anywhere, that name all the production code of a demand that its own test does.

        Each also spells all of `texts`.
        """
        words = {each.word for each in parts(*demand.terms) if each.symbol and each.traits & PRODUCTION and each.word}
        words = words & demand.run.test.words or words  # A twin may leave the others to the same helper.
        for file, tests in self._tests_naming(demand.run.test.file, frozenset(words)):
            for test in _spelling(file, tests, max(texts, key=len)) if texts else tests:
                if all(text in test.own_source for text in texts):
                    yield test

    def _find_tests_naming(self, home: SourceFile, words: frozenset[str]) -> list[tuple[SourceFile, list[Definition]]]:
        program = self.revision.head.program
        if not words:
            paths = [home.path]
        elif home.support.folder_is_namespace:
            paths = program.having(min(words), filter(home.support.holds_tests, program.snapshot.listdir(home.folder)))
        else:
            paths = program.paths_mentioning(min(words), home.language, (Role.TEST,))
        spelled = [path for path, own in program.words(paths).items() if words <= own]
        return [
            (file, [each for each in functions_of(file) if words <= each.words and self.runs(each)])
            for file in program.files(spelled[: limits.TEST_SUCCESSORS])
        ]

    @cached_property
    def _tests_naming(self) -> Callable[[SourceFile, frozenset[str]], list[tuple[SourceFile, list[Definition]]]]:
        return cache(self._find_tests_naming)

    @property
    def gaps(self) -> list[Gap]:
        found = [
            Gap(each.test.file.path, each.test.site.line, f"`{each.test.name}` {each.stop}")
            for each in (*self.base.cut_short, *self.head.cut_short)
        ]
        reason = f"its edit bears on more than {limits.TEST_BYSTANDERS} other tests, and only those were compared"
        found += [
            Gap(each.file.path, each.site.line, "the change edits too many checks to compare")
            for each in self.uncompared
        ]
        return found + [Gap(each.path, 1, reason) for each in self._concerns[0].left_out]


def _examined(demands: list[Demand]) -> set[int]:
    return {each.main.actual.shape for each in demands if not each.main.is_success}


def _spelling(file: SourceFile, tests: list[Definition], text: bytes) -> Iterator[Definition]:
    """Those of a file's tests, which are in order, that have `text`. The file is searched once, and not each test."""
    place = 0
    while place < len(tests) and (at := file.data.find(text, start_of(tests[place].at))) >= 0:
        place = bisect_right(tests, at, lo=place, key=lambda test: start_of(test.at))
        if at < end_of(tests[place - 1].at):
            yield tests[place - 1]
