"""Turns a review's evidence into findings, a mutation score and a verdict.

A P0 finding blocks. Too many P1 findings, a score below the threshold, changed code that nothing ran, or a difference
from the base under a claim of the same behaviour is a concern.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

from goalint.base.escape import counted
from goalint.base.findings import Level
from goalint.engine.facts.edits import Operator
from goalint.tools.review.outcomes import differences_of, probes_of, reach_of, uncompared_of
from goalint.tools.review.results import Evidence, KeptTest, MutantFate, MutantResult, Oracle, ReviewSeverity

UNTESTED, CHANGED_BEHAVIOUR = "untested", "changed-behaviour"
GAPS = {
    Operator.EMPTIED_BODY: UNTESTED,
    Operator.COMPARISON: "condition",
    Operator.LOGIC: "condition",
    Operator.BOUNDARY: "boundary",
    Operator.ARITHMETIC: "result",
    Operator.RETURN_VALUE: "result",
    Operator.DROPPED_CALL: "side-effect",
    Operator.SWALLOWED_ERROR: "error-handling",
}
"""What a surviving mutant shows the tests to miss. In this module a gap is a kind of weakness, not an unread file."""

_SHARED_GAPS = {Oracle.SWALLOWED: "error-handling", Oracle.PANIC: "crash", Oracle.EXCEPTION: "crash"}
_SHARED_GAPS |= {Oracle.REGRESSION: "crash"}
"""The weakness that a probe's bug shows. Any other oracle is a weakness of its own name."""


class ReviewVerdict(StrEnum):
    PASS = "PASS"
    CONCERN = "CONCERN"
    BLOCKED = "BLOCKED"
    PARTIAL = "PARTIAL"
    """One shard, which has no verdict of its own."""

    @property
    def token(self) -> str | None:
        """The report's last line, for scripts to match. One shard has none."""
        return None if self is ReviewVerdict.PARTIAL else f"ADVERSARIAL_{self}"

    @property
    def exit_code(self) -> int:
        return {ReviewVerdict.BLOCKED: 1, ReviewVerdict.CONCERN: 3}.get(self, 0)


class ReviewFinding(NamedTuple):
    severity: ReviewSeverity
    path: str
    line: int
    function: str
    gap: str
    """The kind of weakness, such as `error-handling`. A function gets one finding of each."""
    kind: str
    """The oracle that found the bug, `surviving-mutant`, `changed-behaviour`, or a rule about the tests' run."""
    message: str
    test: KeptTest | None = None


class Score(NamedTuple):
    total: int
    killed: int
    timeouts: int
    uncovered: int
    invalid: int

    @property
    def percent(self) -> float | None:
        return 100 * self.killed / self.total if self.total else None


class Written(NamedTuple):
    """What a review left in the user's tree."""

    tests: tuple[str, ...] = ()
    memory: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    failing: int = 0
    """How many of the tests that this review or an earlier one kept fail on the head."""


class Review(NamedTuple):
    evidence: Evidence
    score: Score
    findings: tuple[ReviewFinding, ...]
    verdict: ReviewVerdict
    reason: str
    written: Written = Written()
    shard: tuple[int, int] | None = None

    @property
    def survivors(self) -> list[MutantResult]:
        return [mutant for mutant in self.evidence.mutants if mutant.fate.is_survival]

    def count_of(self, severity: ReviewSeverity) -> int:
        return sum(finding.severity is severity for finding in self.findings)


def judge(evidence: Evidence) -> Review:
    fates = [mutant.fate for mutant in evidence.mutants]
    counts = (fates.count(fate) for fate in (MutantFate.TIMEOUT, MutantFate.UNCOVERED, MutantFate.INVALID))
    score = Score(len(fates) - fates.count(MutantFate.INVALID), sum(fate.is_kill for fate in fates), *counts)
    once: dict[tuple[str, str, str], ReviewFinding] = {}
    for finding in sorted(
        [*_on_tests(evidence), *_bugs(evidence), *_changed_behaviour(evidence), *_test_gaps(evidence)],
        key=lambda finding: finding.severity,
    ):
        once.setdefault((finding.path, finding.function, finding.gap), finding)
    findings = tuple(sorted(once.values(), key=lambda finding: finding[:5]))
    return Review(evidence, score, findings, *_decide(evidence, score, findings))


def _decide(evidence: Evidence, score: Score, findings: Sequence[ReviewFinding]) -> tuple[ReviewVerdict, str]:
    severities, reach = [each.severity for each in findings], reach_of(evidence)
    settings, p0, p1 = evidence.settings, severities.count(ReviewSeverity.P0), severities.count(ReviewSeverity.P1)
    if any(each.level is Level.ERROR for each in evidence.both_ways.findings):
        return ReviewVerdict.BLOCKED, "a test of the base fails on the head's code, and the change hides that"
    if not evidence.changed_code:
        return ReviewVerdict.PASS, "no code changed"
    if p0:
        return ReviewVerdict.BLOCKED, f"{p0} P0 finding{'s' * (p0 > 1)}"
    if not score.total and not reach.reached:
        return ReviewVerdict.CONCERN, "code changed, but no mutant was tried, and no probe reached a changed function"
    if any(each.kind == CHANGED_BEHAVIOUR and each.severity is ReviewSeverity.P1 for each in findings):
        return ReviewVerdict.CONCERN, "the change reads as keeping the behaviour, and a call differs from the base"
    if p1 > settings.p1_threshold:
        return (
            ReviewVerdict.CONCERN,
            f"{p1} P1 finding{'s' * (p1 > 1)}, more than the threshold of {settings.p1_threshold}",
        )
    if 100 * score.killed < settings.mutation_kill_threshold * score.total:
        return (
            ReviewVerdict.CONCERN,
            f"the mutation score is below the threshold of {settings.mutation_kill_threshold:g}%",
        )
    scored = "the mutation score meets the threshold" if score.total else "there is no mutation score"
    reason = f"no P0 finding, {p1} of at most {settings.p1_threshold} P1, and {scored}"
    if evidence.same_behaviour and (uncompared := uncompared_of(evidence)):
        reason += f"; the claim of the same behaviour is untested for {counted(len(uncompared), 'function')}"
    return ReviewVerdict.PASS, reason


def _on_tests(evidence: Evidence) -> Iterator[ReviewFinding]:
    for each in evidence.both_ways.findings:
        severity = ReviewSeverity.P0 if each.level is Level.ERROR else ReviewSeverity.P2
        yield ReviewFinding(severity, each.path, each.line, each.test, each.rule, each.rule, each.message)


def _bugs(evidence: Evidence) -> Iterator[ReviewFinding]:
    for probe in probes_of(evidence):
        for bug in probe.bugs:
            gap = _SHARED_GAPS.get(bug.oracle, str(bug.oracle))
            yield ReviewFinding(
                bug.severity, probe.path, bug.line, probe.function, gap, bug.oracle, bug.message, bug.test
            )


def _changed_behaviour(evidence: Evidence) -> Iterator[ReviewFinding]:
    if claim := evidence.same_behaviour:
        for path, function, each, _ in differences_of(evidence):
            grave = ReviewSeverity.P0 if claim.firm and each.test else ReviewSeverity.P1
            message = f"{claim.subject!r} claims the same behaviour, but for {each.text}"
            place = (path, each.line, function, CHANGED_BEHAVIOUR, CHANGED_BEHAVIOUR)
            if each.breaks_a_caller:
                yield ReviewFinding(ReviewSeverity.P2 if each.extreme else grave, *place, message, each.test)


def _test_gaps(evidence: Evidence) -> Iterator[ReviewFinding]:
    groups: dict[tuple[str, str], list[MutantResult]] = {}
    for mutant in evidence.mutants:
        if mutant.fate is not MutantFate.INVALID:
            groups.setdefault((mutant.path, mutant.function), []).append(mutant)
    for (path, function), mutants in groups.items():
        survivors = [mutant for mutant in mutants if mutant.fate.is_survival]
        survives_emptying = any(mutant.operator is Operator.EMPTIED_BODY for mutant in survivors)
        never_reached = all(each.fate is MutantFate.UNCOVERED for each in mutants)
        if len(survivors) == len(mutants) and (survives_emptying or never_reached):
            ran = any(mutant.fate is MutantFate.SURVIVED for mutant in mutants)
            message = (
                f"tests run {function}, but notice nothing that it does"
                if ran
                else f"no test runs the changed code of {function}"
            )
            yield ReviewFinding(
                ReviewSeverity.P1, path, survivors[0].line, function, UNTESTED, "surviving-mutant", message
            )
            continue
        for mutant in survivors:
            grave = mutant.operator in (Operator.SWALLOWED_ERROR, Operator.EMPTIED_BODY)
            severity = (
                ReviewSeverity.P3 if not mutant.on_changed_line else ReviewSeverity.P1 if grave else ReviewSeverity.P2
            )
            message = f"no test notices this change to {function}: {mutant.change}"
            yield ReviewFinding(
                severity, path, mutant.line, function, GAPS[mutant.operator], "surviving-mutant", message
            )
