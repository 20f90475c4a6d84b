"""Decides whether what a case did is a bug, and how grave. docs/review.md has the table.

If `average([1, 2])` returns and `average([])` raises `ZeroDivisionError`, that is an accidental exception. It is a
regression if the base returned for the same call, and counts for less if the base raised too.

A case is one call (`cases.py`). An `INPUT` probe varies the arguments, and a `FAULT` probe makes a dependency
misbehave. `results` has the result of each of a probe's cases, and the first is that of the plain call, in which
nothing is hostile. `seen` is the result of the case at hand. P0 is the gravest severity.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from goalint.tools.review.inputs.dependencies import DependencyKind
from goalint.tools.review.probes.cases import FAULT, INPUT, CallEnd, CallResult, Case, Probe, Stress, SwallowCheck
from goalint.tools.review.results import Oracle, ReviewSeverity

_EXCUSES = (
    r"(?i)best.effort|ignor|silent|never (raises?|fails?)|fall(s|ing)? ?back|suppress|optional|or (a |the )?default"
)
"""Documentation that allows a failure to be ignored: `best effort`."""
_WRONG_SHAPE = ("TypeError", "AttributeError", "KeyError")
"""What a function raises when the probe, not the function, has misjudged its arguments."""
_FAILURE_RESULTS = ("False", "-1")
"""Results by which a function tells its caller that it failed."""


class Violation(NamedTuple):
    oracle: Oracle
    severity: ReviewSeverity
    what: str


def violations(probe: Probe, case: Case, seen: CallResult, results: Sequence[CallResult]) -> Iterator[Violation]:
    """What one case shows by itself, given how all of the probe's cases went."""
    plain = results[0]
    if seen.injected:
        yield Violation(Oracle.INJECTION, ReviewSeverity.P0, "runs its input as code")
    if seen.leaked:
        yield Violation(Oracle.LEAK, ReviewSeverity.P1, "leaves a resource open")
    if _swallows(probe, case, seen, plain):
        severity = ReviewSeverity.P1 if case.writes or seen.result == plain.result else ReviewSeverity.P2
        yield Violation(Oracle.SWALLOWED, severity, "swallows the failure, and its caller cannot tell")
    if _hangs(probe, case, seen, results):
        mild = probe.private_with_callers or case.stress is Stress.STALL
        grave = probe.kind == INPUT and seen.end is CallEnd.SPUN
        severity = ReviewSeverity.P2 if mild else ReviewSeverity.P0 if grave else ReviewSeverity.P1
        yield Violation(Oracle.HANG, severity, "never returns")
    if _crashes(probe, case, seen, plain) and not (probe.private_with_callers and probe.kind == INPUT):
        mild = case.stress in (Stress.EXTREME, Stress.UNDECLARED, Stress.GARBAGE) or seen.error == "KeyError"
        oracle = Oracle.PANIC if seen.error == "panic" else Oracle.EXCEPTION
        if case.stress is not Stress.UNDECLARED or oracle is Oracle.PANIC:
            yield Violation(oracle, ReviewSeverity.P2 if mild else ReviewSeverity.P1, _describe_crash(seen))


def may_have_regressed(probe: Probe, case: Case, seen: CallResult, results: Sequence[CallResult]) -> bool:
    """Whether the case is worth running on the base even when it shows no violation."""
    if probe.kind == FAULT or seen.deliberate or _documented(probe, seen):
        return False
    arguments_fit = probe.well_typed or _accepts(plain=results[0])
    refuses_size = seen.error == "MemoryError" or (case.stress is Stress.EXTREME and not seen.accidental)
    return seen.end is CallEnd.RAISED and arguments_fit and not refuses_size


def against_base(
    probe: Probe,
    case: Case,
    seen: CallResult,
    found: Sequence[Violation],
    on_base: CallResult,
    inherited: Sequence[Violation],
) -> list[Violation]:
    """Adjusts the head's violations (`found`), given the case's result on the base and the violations there.

    A crash where the base returned becomes a regression. What the base did too is made less severe, or is dropped.
    """
    handled = probe.kind == INPUT and on_base.end is CallEnd.RETURNED and not on_base.failed
    if handled and seen.end is CallEnd.RAISED and _is_regression(probe, case, seen):
        grave = seen.accidental and _was_expected(probe, case)
        mild = probe.private_with_callers or case.stress is Stress.EXTREME
        severity = ReviewSeverity.P2 if mild else ReviewSeverity.P0 if grave else ReviewSeverity.P1
        rest = [each for each in found if each.oracle not in (Oracle.PANIC, Oracle.EXCEPTION)]
        what = f"{_describe_crash(seen)}; the base returned {on_base.result}".strip()
        return [Violation(Oracle.REGRESSION, severity, what), *rest]
    old = {violation.oracle for violation in inherited}
    if probe.changed_callee or case.stress is Stress.UNDECLARED:
        return [violation for violation in found if violation.oracle not in old]
    return [_inherited(violation) if violation.oracle in old else violation for violation in found]


def _is_regression(probe: Probe, case: Case, seen: CallResult) -> bool:
    expected = case.stress is not Stress.UNDECLARED or _was_expected(probe, case)
    return expected and not seen.deliberate and not _documented(probe, seen)


def _was_expected(probe: Probe, case: Case) -> bool:
    """An undeclared None counts only where the base took care of it, and not where it got by through luck."""
    if case.stress is not Stress.UNDECLARED:
        return case.stress is not Stress.EXTREME
    before, name = probe.function.before, re.escape(case.label.partition(" ")[0])
    # For the label `user = None`, this finds `user is None`, `user != nil`, `user or` and `if user`.
    checks = rf"\b{name} (is (not )?None|[!=]= (None|nil)|or\b)|\b(if|not) {name}\b(?![.(\[])"
    return before is not None and bool(re.search(checks, before.file.source(before.at)))


def lowered(violation: Violation) -> Violation:
    return violation._replace(
        severity=ReviewSeverity.P2 if violation.severity < ReviewSeverity.P2 else ReviewSeverity.P3
    )


def _inherited(violation: Violation) -> Violation:
    return lowered(violation)._replace(what=f"{violation.what} (the base does too)")


def unexplained_panic(seen: CallResult, on_base: CallResult | None) -> Violation:
    """A panic in a function that took none of the arguments that were made for it."""
    what = f"{_describe_crash(seen)}; no call of it returned, so its arguments may be to blame"
    violation = Violation(Oracle.PANIC, ReviewSeverity.P2, what)
    return _inherited(violation) if on_base and on_base.accidental else violation


def _crashes(probe: Probe, case: Case, seen: CallResult, plain: CallResult) -> bool:
    if seen.end is not CallEnd.RAISED or not seen.accidental or _documented(probe, seen):
        return False
    if probe.kind == FAULT:
        return seen.fault_reached and plain.end is CallEnd.RETURNED
    # When the plain case fails too, the arguments may be to blame.
    misjudged = seen.error in _WRONG_SHAPE or "nil " in seen.message
    return _accepts(plain) or (probe.well_typed and not misjudged) or seen.error in ("NameError", "UnboundLocalError")


def _accepts(plain: CallResult) -> bool:
    """Whether the plain arguments had the right shape: they were used, or refused for their value."""
    return plain.end is CallEnd.RETURNED or plain.deliberate or (plain.error == "ValueError" and not plain.accidental)


def _hangs(probe: Probe, case: Case, seen: CallResult, results: Sequence[CallResult]) -> bool:
    if seen.end not in (CallEnd.SPUN, CallEnd.BLOCKED) or case.stress in (Stress.EXTREME, Stress.UNDECLARED):
        return False
    plain = results[0]
    if plain.end in (CallEnd.RETURNED, CallEnd.RAISED):
        return probe.kind == INPUT or (plain.end is CallEnd.RETURNED and case.stress is not Stress.GARBAGE)
    # The plain call did not end either. That is a bug only in a function that is meant to return.
    endless = re.search(r"while (True|1):|for \{", probe.function.source)
    return probe.well_typed and not endless and any(s.end is CallEnd.RETURNED for s in results)


def _swallows(probe: Probe, case: Case, seen: CallResult, plain: CallResult) -> bool:
    if case.stress is not Stress.FAILURE or not seen.fault_reached or probe.dependency is DependencyKind.CACHE:
        return False
    both_succeeded = all(each.end is CallEnd.RETURNED and not each.failed for each in (seen, plain))
    if not both_succeeded or (seen.logged and not plain.logged):
        return False
    if probe.swallow_check is SwallowCheck.OFF or re.search(_EXCUSES, probe.documentation):
        return False
    if probe.swallow_check is SwallowCheck.ANY_RESULT and seen.result not in _FAILURE_RESULTS:
        return True
    return seen.result == plain.result and case.writes


def _documented(probe: Probe, seen: CallResult) -> bool:
    """Whether the documentation names the error, or the function is one of Go's `Must…`, which panic by custom."""
    must = seen.error == "panic" and probe.function.definition.name.lower().startswith("must")
    return must or (bool(seen.error) and seen.error.lower() in probe.documentation.lower())


def _describe_crash(seen: CallResult) -> str:
    return f"panics: {seen.message}" if seen.error == "panic" else f"raises {seen.error}: {seen.message}"
