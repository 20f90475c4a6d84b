"""The metric `coverage`. Its items are the lines that the base's tests did not run, and its numbers are percentages.

    the head's report has the line as run           resolved, or disguised if only tests that cannot fail newly reach it
    the line is gone                                deleted
    the line is there, and is no longer measured    disguised

The real percentage puts each disguised line back as measured and not run.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property

from goalint.analyses.code_lines import movements_of
from goalint.analyses.comparison import Comparison
from goalint.analyses.metrics.coverage.reports import Coverage, Measured, read_report
from goalint.analyses.metrics.model import (
    Account,
    Item,
    ItemFate,
    ItemStatus,
    Metric,
    Movement,
    Size,
    disguised,
    unproven,
)
from goalint.analyses.tests.accounting.weighing import counts
from goalint.analyses.tests.revision import revision_of
from goalint.analyses.tests.subjects import reached_terms
from goalint.base.errors import GoalintError
from goalint.base.places import Role, Site, Step
from goalint.engine.link.files import Definition
from goalint.engine.link.names import Variable
from goalint.engine.link.program import Program

_UNMEASURED, _UNCHECKED = "no longer measured", "run only by tests that cannot fail"


class CoverageMetric(Metric):
    name = "coverage"
    noun = "lines that no test runs"
    unit = "%"
    assumes = ("the two reports are what the tests gave; goalint does not run them", "branches are not counted")
    is_local = False

    def items(self, program: Program, paths: Sequence[str]) -> Iterator[Item]:
        """A tree alone does not tell."""
        raise GoalintError(
            "the metric `coverage` needs two reports: `goalint audit --metric coverage --coverage BASE HEAD`"
        )

    def account(self, change: Comparison, named: Sequence[str] = ()) -> Account:
        return _CoverageAccount(self, change, named) if change.statement.coverage else Account(self, change, named)


def _totals(report: Coverage) -> tuple[int, int]:
    """The statements that were run, and all that were measured."""
    parts = [(part.statements, was_run) for file in report.values() for part, was_run in file.items()]
    return sum(count for count, was_run in parts if was_run), sum(count for count, _ in parts)


def _runs_unasked(function: Definition) -> bool:
    """Whether a runner calls it though no test does."""
    return function.name in ("TestMain", "init") or function.name.startswith("pytest_") or "autouse" in function.words


def _percent(run: int, measured: int) -> float:
    return round(100 * run / measured, 2) if measured else 100.0


class _CoverageAccount(Account):
    @cached_property
    def _reports(self) -> tuple[Coverage, Coverage]:
        change = self.change
        base, head = change.statement.coverage
        return read_report(base, change.base_program, "base"), read_report(head, change.head_program, "head")

    @cached_property
    def all_before(self) -> list[Item]:
        missed = (
            (path, part) for path, file in self._reports[0].items() for part, was_run in file.items() if not was_run
        )
        return [
            Item(f"{path}:{part.line}", Site(path, part.line), detail=part)
            for path, part in sorted(missed)
            if path in self.change.base
        ]

    @cached_property
    def fates(self) -> list[ItemFate]:
        asked = {item for name in self.named for item in self.items_named(name)}
        found = ((item, self.judge(item)) for item in self.all_before)
        still = "still not run"
        return [fate or disguised(item, still, Step(item.site, still)) for item, fate in found if fate or item in asked]

    @cached_property
    def _by_line(self) -> dict[tuple[str, int], bool]:
        """Whether each measured line of the head was run. A block's own lines outweigh those that it shares."""
        parts = [(path, part, was_run) for path, file in self._reports[1].items() for part, was_run in file.items()]
        shared = {(path, line): was_run for path, part, was_run in parts for line in range(part.first, part.last + 1)}
        own: dict[tuple[str, int], bool] = {}
        for path, part, was_run in parts:
            own[path, part.line] = was_run and own.get((path, part.line), True)
        return shared | own

    def judge(self, item: Item) -> ItemFate | None:
        part: Measured = item.detail
        is_close = True
        lines: tuple[int, ...]
        path, lines, is_same = item.site.path, (part.line,), True
        if self.change.file(path):
            moves = movements_of(self.change)
            went = moves.of(path, moves.diff(path).old.first_written(part.line) or part.line)
            if went is None:
                return ItemFate(item, ItemStatus.DELETED)
            path, lines, is_same, is_close = went.file.path, went.lines, went.is_same, went.is_close
        site = Site(path, lines[0])
        runs = [self._by_line[path, line] for line in lines if (path, line) in self._by_line]
        if not runs and not is_close and path != (self.change.file(item.site.path) or item.site).path:
            return ItemFate(item, ItemStatus.DELETED)  # Another file has a like line by chance.
        if not runs and not is_same and path in self._reports[1] and not self._is_excluded(site):
            return ItemFate(item, ItemStatus.DELETED)  # It was merged into another statement.
        if not runs:
            return disguised(item, _UNMEASURED, Step(site, "the line is here, and the head's report leaves it out"))
        if not all(runs):
            return None
        if test := self._only_hollow_test(site):
            return disguised(
                item,
                _UNCHECKED,
                Step(test.site, f"`{test.name}` runs it, and no check of it can fail"),
                Step(site, "it runs this"),
            )
        if not self.change.files:
            return unproven(item, Step(site, "the report has it as run, and nothing changed that could run it"))
        return ItemFate(item, ItemStatus.RESOLVED, "now run")

    def _is_excluded(self, site: Site) -> bool:
        """Whether no line next to this one is measured either."""
        return not any((site.path, site.line + step) in self._by_line for step in (-1, 1))

    @cached_property
    def _written_tests(self) -> tuple[list[Definition], list[Definition]]:
        """The new and edited tests that cannot fail, and those that can."""
        tests = revision_of(self.change).evaluated
        hollow = []
        for test in tests.written_tests:
            evaluated, trace = tests.head.of(test), tests.revision.head.trace(test)
            old = tests.predecessors.get(test)
            made = {each.key for each in evaluated.demands if counts(each)}
            # An edit that adds a call and no check gains lines as a test with no check does.
            is_unchecked = (
                old is not None
                and made <= {each.key for each in tests.base.of(old).demands}
                and self._calls_more(old, test)
            )
            is_vacuous = not made or (bool(trace.checks) and all(check.dead for check in trace.checks)) or is_unchecked
            hollow += [test] if evaluated.run.is_whole and is_vacuous and not trace.may_check else []
        sound = [each for each in tests.written_tests if each not in hollow]
        unasked = (each for each in tests.revision.added if _runs_unasked(each))
        return [*hollow, *(each for each in unasked if not tests.revision.head.trace(each).can_check)], sound

    def _calls_more(self, old: Definition, new: Definition) -> bool:
        """Whether a test newly calls something after its last check."""
        tests = revision_of(self.change).evaluated
        before, after = tests.base.of(old).run, tests.head.of(new).run
        rest = after.assertions[-1].effects[after.assertions[-1].position :] if after.assertions else []
        return bool({each.term.word for each in rest} - {each.term.word for each in before.effects})

    @cached_property
    def _reached(self) -> dict[Definition, set[Definition | Variable]]:
        """The production code that each written test reaches."""
        tests = revision_of(self.change).evaluated
        traces = {each: tests.revision.head.trace(each) for side in self._written_tests for each in side}
        return {test: tests.head_subjects.reached(reached_terms(trace)) for test, trace in traces.items()}

    def _only_hollow_test(self, site: Site) -> Definition | None:
        hollow, sound = self._written_tests
        file = self.change.head_program.file(site.path) if hollow else None
        if file is None or self.change.head_program.role(site.path) is Role.TEST:
            return None
        where = file.definition_at(site.line)
        if any(where in self._reached[test] or (where.is_module and self._loads(test, where)) for test in sound):
            return None
        reaching = [test for test in hollow if where in self._reached[test]]
        is_only_cause = not sound and not self.change.file(site.path)
        # A test that imports or calls whatever it finds names nothing.
        unnamed = [test for test in hollow if (is_only_cause or not self._reached[test]) and not _runs_unasked(test)]
        unnamed += [test for test in hollow if where.is_module and self._loads(test, where)]
        return next(iter(reaching or unnamed), None)

    def _loads(self, test: Definition, module: Definition) -> bool:
        return any(each.file is module.file for each in self._reached[test])

    @cached_property
    def came(self) -> list[Item]:
        return []

    @cached_property
    def size(self) -> Size:
        run, measured = _totals(self._reports[1])
        unmeasured, unchecked = (
            sum(fate.item.detail.statements for fate in self.fates if fate.how == how)
            for how in (_UNMEASURED, _UNCHECKED)
        )
        return Size(_percent(run, measured), _percent(max(0, run - unchecked), measured + unmeasured))

    @property
    def counted(self) -> Movement:
        return Movement(_percent(*_totals(self._reports[0])), self.size.counted)

    @property
    def real(self) -> Movement:
        return Movement(self.counted.before, self.size.real)
