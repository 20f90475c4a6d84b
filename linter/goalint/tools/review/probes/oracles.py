"""Decides whether what a case did is a bug, and how grave. docs/review.md has the table.

If `average([1, 2])` returns and `average([])` raises `ZeroDivisionError`, that is an accidental exception. It is a
regression if the base returned for the same call, and counts for less if the base raised too.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from goalint.tools.review.inputs.dependencies import Kind
from goalint.tools.review.probes.cases import INPUT, CallEnd, CallResult, Case, Probe, Silence, Stress
from goalint.tools.review.results import Oracle, ReviewSeverity

_EXCUSES = (
    r"(?i)best.effort|ignor|silent|never (raises?|fails?)|fall(s|ing)? ?back|suppress|optional|or (a |the )?default"
)
"""Documentation that allows a failure to be ignored: `best effort`."""
_WRONG_SHAPE = ("TypeError", "AttributeError", "KeyError")
"""What a function raises when the probe, not the function, has misjudged its arguments."""


class Violation(NamedTuple):
    oracle: Oracle
    severity: ReviewSeverity
    what: str


def violations(probe: Probe, case: Case, seen: CallResult, every: Sequence[CallResult]) -> Iterator[Violation]:
    """What one case shows by itself, given how all of the probe's cases went."""
    plain = every[0]
    if seen.injected:
        yield Violation(Oracle.INJECTION, ReviewSeverity.P0, "runs its input as code")
    if seen.leaked:
        yield Violation(Oracle.LEAK, ReviewSeverity.P1, "leaves a resource open")
    if _swallows(probe, case, seen, plain):
        severity = ReviewSeverity.P1 if case.writes or seen.result == plain.result else ReviewSeverity.P2
        yield Violation(Oracle.SWALLOWED, severity, "swallows the failure, and its caller cannot tell")
    if _hangs(probe, case, seen, every):
        spins = ReviewSeverity.P0 if probe.kind == INPUT and seen.end is CallEnd.SPUN else ReviewSeverity.P1
        yield Violation(
            Oracle.HANG, ReviewSeverity.P2 if probe.guarded or case.stress is Stress.STALL else spins, "never returns"
        )
    if _crashes(probe, case, seen, plain) and not (probe.guarded and probe.kind == INPUT):
        mild = case.stress in (Stress.EXTREME, Stress.UNDECLARED, Stress.GARBAGE) or seen.error == "KeyError"
        oracle = Oracle.PANIC if seen.error == "panic" else Oracle.EXCEPTION
        if case.stress is not Stress.UNDECLARED or oracle is Oracle.PANIC:
            yield Violation(oracle, ReviewSeverity.P2 if mild else ReviewSeverity.P1, _crash(seen))


def may_have_regressed(probe: Probe, case: Case, seen: CallResult, every: Sequence[CallResult]) -> bool:
    """Whether the case is worth running on the base even when no oracle fired."""
    if probe.kind != INPUT or seen.deliberate or _documented(probe, seen):
        return False
    sound = probe.declared or _accepts(every[0])
    refuses_size = seen.error == "MemoryError" or (case.stress is Stress.EXTREME and not seen.accidental)
    return seen.end is CallEnd.RAISED and sound and not refuses_size


def against_base(
    probe: Probe,
    case: Case,
    seen: CallResult,
    found: Sequence[Violation],
    before: CallResult,
    inherited: Sequence[Violation],
) -> list[Violation]:
    """Raises what the change brought about, and lowers what the base did too."""
    handled = probe.kind == INPUT and before.end is CallEnd.RETURNED and not before.failed
    if handled and seen.end is CallEnd.RAISED and _is_regression(probe, case, seen):
        grave = seen.accidental and _was_expected(probe, case)
        mild = probe.guarded or case.stress is Stress.EXTREME
        severity = ReviewSeverity.P2 if mild else ReviewSeverity.P0 if grave else ReviewSeverity.P1
        rest = [each for each in found if each.oracle not in (Oracle.PANIC, Oracle.EXCEPTION)]
        return [Violation(Oracle.REGRESSION, severity, f"{_crash(seen)}; the base returned {before.result}"), *rest]
    old = {violation.oracle for violation in inherited}
    if probe.behind or case.stress is Stress.UNDECLARED:
        return [violation for violation in found if violation.oracle not in old]
    return [_lowered(violation) if violation.oracle in old else violation for violation in found]


def _is_regression(probe: Probe, case: Case, seen: CallResult) -> bool:
    expected = case.stress is not Stress.UNDECLARED or _was_expected(probe, case)
    return expected and not seen.deliberate and not _documented(probe, seen)


def _was_expected(probe: Probe, case: Case) -> bool:
    """An undeclared None counts only where the base took care of it, and not where it got by through luck."""
    if case.stress is not Stress.UNDECLARED:
        return case.stress is not Stress.EXTREME
    before, name = probe.function.before, re.escape(case.label.partition(" ")[0])
    checks = rf"\b{name} (is (not )?None|[!=]= (None|nil)|or\b)|\b(if|not) {name}\b(?![.(\[])"
    return before is not None and bool(re.search(checks, before.file.source(before.at)))


def _lowered(violation: Violation) -> Violation:
    severity = ReviewSeverity.P2 if violation.severity < ReviewSeverity.P2 else ReviewSeverity.P3
    return Violation(violation.oracle, severity, f"{violation.what} (the base does too)")


def _crashes(probe: Probe, case: Case, seen: CallResult, plain: CallResult) -> bool:
    if seen.end is not CallEnd.RAISED or not seen.accidental or _documented(probe, seen):
        return False
    if probe.kind != INPUT:
        return seen.fired and plain.end is CallEnd.RETURNED
    # When the plain case fails too, the arguments may be to blame.
    misjudged = seen.error in _WRONG_SHAPE or "nil " in seen.message
    return _accepts(plain) or (probe.declared and not misjudged) or seen.error in ("NameError", "UnboundLocalError")


def _accepts(plain: CallResult) -> bool:
    """Whether the plain arguments had the right shape: they were used, or refused for their value."""
    return plain.end is CallEnd.RETURNED or plain.deliberate or (plain.error == "ValueError" and not plain.accidental)


def _hangs(probe: Probe, case: Case, seen: CallResult, every: Sequence[CallResult]) -> bool:
    if seen.end not in (CallEnd.SPUN, CallEnd.BLOCKED) or case.stress in (Stress.EXTREME, Stress.UNDECLARED):
        return False
    if every[0].end in (CallEnd.RETURNED, CallEnd.RAISED):
        return probe.kind == INPUT or (every[0].end is CallEnd.RETURNED and case.stress is not Stress.GARBAGE)
    endless = re.search(r"while (True|1):|for \{", probe.function.source)
    return probe.declared and not endless and any(s.end is CallEnd.RETURNED for s in every)


def _swallows(probe: Probe, case: Case, seen: CallResult, plain: CallResult) -> bool:
    if case.stress is not Stress.FAILURE or not seen.fired or probe.dependency is Kind.CACHE:
        return False
    if any(each.end is not CallEnd.RETURNED or each.failed for each in (seen, plain)) or (
        seen.logged and not plain.logged
    ):
        return False
    if probe.silence is Silence.NONE or re.search(_EXCUSES, probe.documentation):
        return False
    if probe.silence is Silence.TOTAL and seen.result not in ("False", "-1"):
        return True
    return seen.result == plain.result and case.writes


def _documented(probe: Probe, seen: CallResult) -> bool:
    must = seen.error == "panic" and probe.function.definition.name.lower().startswith("must")
    return must or (bool(seen.error) and seen.error.lower() in probe.documentation.lower())


def _crash(seen: CallResult) -> str:
    return f"panics: {seen.message}" if seen.error == "panic" else f"raises {seen.error}: {seen.message}"
