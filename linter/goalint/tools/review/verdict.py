"""From what was seen to findings, a score and a verdict."""

from __future__ import annotations

from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from goalint.engine.facts.edits import Operator
from goalint.tools.review.results import Evidence, Fate, KeptTest, MutantResult, Oracle, Severity

UNTESTED = "untested"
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
"""What a surviving mutant shows the tests to miss."""

_SHARED_GAPS = {Oracle.SWALLOWED: "error-handling", Oracle.PANIC: "crash", Oracle.EXCEPTION: "crash"}
_SHARED_GAPS |= {Oracle.REGRESSION: "crash"}


class Verdict(StrEnum):
    PASS = "PASS"
    CONCERN = "CONCERN"
    BLOCKED = "BLOCKED"
    PARTIAL = "PARTIAL"
    """One shard, which has no verdict of its own."""

    @property
    def token(self) -> str | None:
        return None if self is Verdict.PARTIAL else f"ADVERSARIAL_{self}"

    @property
    def exit_code(self) -> int:
        return {Verdict.BLOCKED: 1, Verdict.CONCERN: 3}.get(self, 0)


class Finding(NamedTuple):
    severity: Severity
    path: str
    line: int
    function: str
    gap: str
    kind: str
    """The oracle that fired, or `surviving-mutant`."""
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


class Review(NamedTuple):
    evidence: Evidence
    score: Score
    findings: tuple[Finding, ...]
    verdict: Verdict
    reason: str
    written: Written = Written()
    shard: tuple[int, int] | None = None

    @property
    def survivors(self) -> list[MutantResult]:
        return [mutant for mutant in self.evidence.mutants if mutant.fate.is_survival]

    def count_of(self, severity: Severity) -> int:
        return sum(finding.severity is severity for finding in self.findings)


def judge(evidence: Evidence) -> Review:
    fates = [mutant.fate for mutant in evidence.mutants]
    counts = (fates.count(fate) for fate in (Fate.TIMEOUT, Fate.UNCOVERED, Fate.INVALID))
    score = Score(len(fates) - fates.count(Fate.INVALID), sum(fate.is_kill for fate in fates), *counts)
    once: dict[tuple[str, str, str], Finding] = {}
    for finding in sorted([*_bugs(evidence), *_test_gaps(evidence)], key=lambda finding: finding.severity):
        once.setdefault((finding.path, finding.function, finding.gap), finding)
    findings = tuple(sorted(once.values(), key=lambda finding: finding[:5]))
    return Review(evidence, score, findings, *_decide(evidence, score, [each.severity for each in findings]))


def _decide(evidence: Evidence, score: Score, severities: list[Severity]) -> tuple[Verdict, str]:
    settings, p0, p1 = evidence.settings, severities.count(Severity.P0), severities.count(Severity.P1)
    if not evidence.changed_code:
        return Verdict.PASS, "no code changed"
    if not score.total and not evidence.probes:
        return Verdict.CONCERN, "code changed, but no mutant or probe was executed"
    if p0:
        return Verdict.BLOCKED, f"{p0} P0 finding{'s' * (p0 > 1)}"
    if p1 > settings.p1_threshold:
        return Verdict.CONCERN, f"{p1} P1 finding{'s' * (p1 > 1)}, more than the threshold of {settings.p1_threshold}"
    if 100 * score.killed < settings.mutation_kill_threshold * score.total:
        return Verdict.CONCERN, f"the mutation score is below the threshold of {settings.mutation_kill_threshold:g}%"
    scored = "the mutation score meets the threshold" if score.total else "there is no mutation score"
    return Verdict.PASS, f"no P0 finding, {p1} of at most {settings.p1_threshold} P1, and {scored}"


def _bugs(evidence: Evidence) -> Iterator[Finding]:
    for probe in evidence.probes:
        for bug in probe.bugs:
            gap = _SHARED_GAPS.get(bug.oracle, str(bug.oracle))
            yield Finding(bug.severity, probe.path, bug.line, probe.function, gap, bug.oracle, bug.message, bug.test)


def _test_gaps(evidence: Evidence) -> Iterator[Finding]:
    groups: dict[tuple[str, str], list[MutantResult]] = {}
    for mutant in evidence.mutants:
        if mutant.fate is not Fate.INVALID:
            groups.setdefault((mutant.path, mutant.function), []).append(mutant)
    for (path, function), mutants in groups.items():
        survivors = [mutant for mutant in mutants if mutant.fate.is_survival]
        hollow = any(mutant.operator is Operator.EMPTIED_BODY for mutant in survivors)
        if len(survivors) == len(mutants) and (hollow or all(each.fate is Fate.UNCOVERED for each in mutants)):
            ran = any(mutant.fate is Fate.SURVIVED for mutant in mutants)
            message = (
                f"tests run {function}, but notice nothing that it does"
                if ran
                else f"no test runs the changed code of {function}"
            )
            yield Finding(Severity.P1, path, survivors[0].line, function, UNTESTED, "surviving-mutant", message)
            continue
        for mutant in survivors:
            grave = mutant.operator in (Operator.SWALLOWED_ERROR, Operator.EMPTIED_BODY)
            severity = Severity.P3 if not mutant.on_changed_line else Severity.P1 if grave else Severity.P2
            message = f"no test notices this change to {function}: {mutant.change}"
            yield Finding(severity, path, mutant.line, function, GAPS[mutant.operator], "surviving-mutant", message)
