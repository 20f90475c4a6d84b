"""What became of a test that is no longer skipped. It must still be there, run, and make the checks that it had."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cached_property

from goalint.analyses.metrics.model import Account, Item, ItemFate, ItemStatus, disguised, unproven
from goalint.analyses.metrics.skips.counting import Skipped, When, when_taken
from goalint.analyses.metrics.skips.selection import Exclusions
from goalint.analyses.tests.accounting.atoms import BROAD_ERRORS, as_term
from goalint.analyses.tests.accounting.comparison import TestComparison
from goalint.analyses.tests.accounting.demands import Demand, Evaluated
from goalint.analyses.tests.accounting.successors import lines_of
from goalint.analyses.tests.accounting.weighing import counts
from goalint.analyses.tests.discovery import functions_of
from goalint.analyses.tests.evaluation.runs import Way
from goalint.analyses.tests.revision import revision_of
from goalint.analyses.tests.subjects import reached_terms, subjects_of
from goalint.analyses.tests.terms import PRODUCTION, Symbolic, SymbolicKind, parts
from goalint.analyses.tests.traces import Place
from goalint.base.places import Role, Side, Step
from goalint.engine.link.files import Definition
from goalint.engine.link.roles import role_by_name

# Matches the names by which a test asks about its platform, its tools or its runner's mode.
_OF_THE_MACHINE = (
    r"(?i)platform|version|GOOS|GOARCH|os\.name|which|LookPath|find_spec|import|Short|gete?uid|env|dial|socket"
    r"|exists|Stat"
)
_DELETED = "deleted while the subject stays"


class SkipAccount(Account):
    @cached_property
    def _tests(self) -> TestComparison:
        return revision_of(self.change).evaluated

    def judge(self, item: Item) -> ItemFate | None:
        skipped: Skipped = item.detail
        tests, old = self._tests, skipped.test
        if (new := tests.successor_of(old)) is None:
            return self._of_deleted(item, old)
        if not tests.runs(new, old if item.is_counted else None):
            collected = tests.revision.head.tests(new.file).get(new)
            why = (collected and collected.hidden) or "no runner collects it, or not on Linux"
            return disguised(item, "hidden from the runner", Step(new.site, why))
        for other in (each for each in self.unpaired.new if each.detail.test is new):
            now: Skipped = other.detail
            if now.when >= skipped.when:
                return None
            if other.is_real or (now.skip.conditions and when_taken(now.skip, tests.head.of(new).run, tests.machines)):
                steps = Step(other.site, "it is still skipped"), now.skip.place.step("the usual run takes this")
                return disguised(item, "skipped behind a condition", *steps)
        after = tests.head.of(new)
        if not after.run.is_whole:
            return unproven(item, Step(new.site, f"`{new.name}` {after.run.stop}"))
        fate = self._still_skipped(item, new, after) or self._emptied(item, new, after) or self._left_out(item, new)
        return fate or ItemFate(item, ItemStatus.RESOLVED, "", (Step(new.site, "it runs"),))

    def _of_deleted(self, item: Item, old: Definition) -> ItemFate:
        revision = self._tests.revision
        terms = reached_terms(revision.base.trace(old))
        if revision.removed.takes(terms) or {name for _, name in self._gone} & old.words:
            return ItemFate(item, ItemStatus.DELETED)
        if twin := self._twin(old):
            return ItemFate(item, ItemStatus.RESOLVED, "", (Step(twin.site, "this test does the same, and runs"),))
        subjects = [each.symbol for each in subjects_of(revision.base.program, terms)]
        for subject in (each for each in reversed(subjects) if isinstance(each, Definition)):
            file = self.change.head_program.file(subject.file.path)
            for kept in file.named(subject.qualified_name) if file else ():
                return disguised(item, _DELETED, Step(kept.site, f"`{kept.name}` stays"))
        if subjects or (revision.base.trace(old).checks and not self._tests.edits.changes_the_program):
            return disguised(item, _DELETED, Step(item.site, "no code that it names goes with it", Side.BASE))
        return unproven(item, Step(item.site, "it is deleted, and names no production code to look for", Side.BASE))

    @cached_property
    def _gone(self) -> set[tuple[str, str]]:
        edits = self._tests.edits
        return edits.cut - {(each.owner, each.name) for each in edits.new}

    def _twin(self, old: Definition) -> Definition | None:
        """A test that runs, new or of the same file, and checks the deleted one's subjects with all of its values."""
        tests, edit = self._tests, self.change.file(old.file.path)
        home = self.change.head_program.file(edit.path if edit else old.file.path)
        wanted = _values_in(each.condition for each in tests.revision.base.trace(old).checks)
        for test in (*tests.written_tests, *filter(tests.runs, functions_of(home) if home else ())) if wanted else ():
            evaluated = tests.head.of(test)
            made = (term for each in filter(counts, evaluated.demands) for term in each.terms)
            if not evaluated.run.skips and wanted <= _values_in(made):
                return test
        return None

    def _still_skipped(self, item: Item, new: Definition, after: Evaluated) -> ItemFate | None:
        """A skip that the count does not see, as in a fixture, or a branch that the usual run takes past each check."""
        is_counted = any(each.detail.test is new for each in self.sides[1])
        for skip in after.run.skips if not is_counted else ():
            if when_taken(skip, after.run, self._tests.machines) is not When.SOMETIMES:
                return disguised(item, "skipped by other means", skip.place.step("this still skips it"))
        if item.detail.when is not When.ALWAYS:
            return None
        demands = list(filter(counts, after.demands))
        ways = [self._way_past(each) for each in demands]
        if not is_counted and ways and all(ways) and ways[0]:
            return disguised(item, "skipped by other means", ways[0].step("the usual run goes past its checks here"))
        doubts = [self._unexplained_exit(each, item.detail.test) for each in demands]
        if doubts and all(doubts) and doubts[0]:
            return unproven(item, doubts[0].step("a new condition lets it end before its checks"))
        return None

    @staticmethod
    def _unexplained_exit(demand: Demand, old: Definition) -> Place | None:
        """A new skip or return, under a condition that is about neither the machine nor the code under test."""
        for atom in demand.atoms:
            if (premise := atom.premise) and premise.way in (Way.SKIP, Way.RETURN, Way.BRANCH):
                inside = list(parts(*atom.terms))
                is_old = premise.place.source in " ".join(old.file.source(old.at).split())
                is_explained = any(each.traits & PRODUCTION or re.search(_OF_THE_MACHINE, each.name) for each in inside)
                if not is_old and not is_explained and premise.place.definition is demand.run.test:
                    return premise.place
        return None

    def _emptied(self, item: Item, new: Definition, after: Evaluated) -> ItemFate | None:
        """A test that runs, and does not make the checks that it was written with."""
        skipped: Skipped = item.detail
        revision = self._tests.revision
        before, trace = revision.base.trace(skipped.test), revision.head.trace(new)
        text = self.change.head.text_or_none(new.file.path) or ""
        if not all(each in text for each in skipped.row):
            return self._unless_the_code_changed(item, new, "its row is deleted")
        if skipped.row and self._leaves_out(skipped.row, new, after):
            return unproven(item, Step(new.site, "its row is in the file, and goalint does not see the test run it"))
        if not trace.can_check and not trace.calls:
            return disguised(item, "emptied", Step(new.site, "it runs, and does nothing"))
        had, has = ({each.condition.shape for each in side.checks if not each.dead} for side in (before, trace))
        demands = list(filter(counts, after.demands))
        can_fail = bool(demands) or trace.may_check or (bool(has) and bool(after.demands))
        if had and not can_fail and has != had:
            return disguised(item, "emptied", Step(new.site, "it makes no check that can fail"))
        for dead in (each for each in trace.checks if each.dead and each.condition.shape in had - has):
            return disguised(item, "emptied", Step(new.file.site(dead.at), "this check can no longer fail it"))
        if had and not can_fail and any(each.swallowed for each in after.run.assertions):
            return disguised(item, "emptied", Step(new.site, "its checks can no longer fail it"))
        if (
            had
            and not after.run.assertions
            and not lines_of(new) | _marks(new) <= lines_of(skipped.test) | _marks(skipped.test)
        ):
            return unproven(item, Step(new.site, "it is edited, and goalint does not see it reach its checks"))
        expected_an_error = any(each.condition.is_op("raises") for each in before.checks)
        if had and not expected_an_error and any(map(_expects_any_failure, demands)):
            return disguised(item, "emptied", Step(new.site, "it now expects its own failure"))
        return self._unless_the_code_changed(item, new, "it loses a check, and gains none") if has < had else None

    def _leaves_out(self, row: tuple[str, ...], new: Definition, after: Evaluated) -> bool:
        """Whether a test runs for known rows, none with these values, and no other new test takes them over."""
        rows = {each.row.source for each in after.run.assertions if each.row}
        others = (each.file.source(each.at) for each in self._tests.written_tests if each is not new)
        texts = (" ".join(text.split()) for text in (*rows, *others))
        return bool(rows) and not any(all(" ".join(value.split()) in text for value in row) for text in texts)

    def _unless_the_code_changed(self, item: Item, new: Definition, note: str) -> ItemFate:
        if self._tests.revision.removed.takes(reached_terms(self._tests.revision.base.trace(item.detail.test))):
            return ItemFate(item, ItemStatus.DELETED)
        return disguised(item, "emptied", Step(new.site, note))

    def _way_past(self, demand: Demand) -> Place | None:
        ways = (each for each in demand.atoms if each.premise)
        way = next((each for each in ways if self._tests.machines.unexplained(as_term(each), demand)), None)
        return way.premise.place if way and way.premise else None

    @cached_property
    def _exclusions(self) -> Exclusions:
        return Exclusions(self.change)

    def _left_out(self, item: Item, new: Definition) -> ItemFate | None:
        if step := self._exclusions.of(item.detail.test, new):
            return disguised(item, "hidden from the runner", step)
        return unproven(item, doubt) if (doubt := self._exclusions.doubt) else None


def _marks(test: Definition) -> set[str]:
    return {test.file.source(each) for each in test.node.decorators}


def _values_in(terms: Iterable[Symbolic]) -> set[object]:
    """The production names and the literals of some checks, less the truth values and empty ones."""
    inside = list(parts(*terms))
    names = {
        each.word
        for each in inside
        if isinstance(each.symbol, Definition) and role_by_name(each.symbol.file.path) is not Role.TEST
    }
    values = (each.value for each in inside if each.kind is SymbolicKind.CONST)
    literals = {repr(each) for each in values if each and each is not True}
    return {*names, *literals} if names and literals else set()


def _expects_any_failure(demand: Demand) -> bool:
    words = {each.word for each in parts(*demand.main.expected)}
    return (
        demand.main.relation == "raises"
        and demand.main.holds
        and not words.isdisjoint({*BROAD_ERRORS, "AssertionError"})
    )
