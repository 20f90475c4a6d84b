"""Decides whether what a case did is a bug, and how grave. docs/review.md has the table."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from goalint.tools.review.inputs.dependencies import Kind
from goalint.tools.review.probes.cases import INPUT, Case, End, Probe, Seen, Silence, Stress
from goalint.tools.review.results import Oracle, Severity

_EXCUSES = (
    r"(?i)best.effort|ignor|silent|never (raises?|fails?)|fall(s|ing)? ?back|suppress|optional|or (a |the )?default"
)
_WRONG_SHAPE = ("TypeError", "AttributeError", "KeyError")
"""What a function raises when the probe, not the function, has misjudged its arguments."""


class Charge(NamedTuple):
    oracle: Oracle
    severity: Severity
    what: str


def charges(probe: Probe, case: Case, seen: Seen, every: Sequence[Seen]) -> Iterator[Charge]:
    """What one case shows by itself, given how all of the probe's cases went."""
    plain = every[0]
    if seen.injected:
        yield Charge(Oracle.INJECTION, Severity.P0, "runs its input as code")
    if seen.leaked:
        yield Charge(Oracle.LEAK, Severity.P1, "leaves a resource open")
    if _swallows(probe, case, seen, plain):
        severity = Severity.P1 if case.writes or seen.result == plain.result else Severity.P2
        yield Charge(Oracle.SWALLOWED, severity, "swallows the failure, and its caller cannot tell")
    if _hangs(probe, case, seen, every):
        spins = Severity.P0 if probe.kind == INPUT and seen.end is End.SPUN else Severity.P1
        yield Charge(
            Oracle.HANG, Severity.P2 if probe.guarded or case.stress is Stress.STALL else spins, "never returns"
        )
    if _crashes(probe, case, seen, plain) and not (probe.guarded and probe.kind == INPUT):
        mild = case.stress in (Stress.EXTREME, Stress.UNDECLARED, Stress.GARBAGE) or seen.error == "KeyError"
        oracle = Oracle.PANIC if seen.error == "panic" else Oracle.EXCEPTION
        if case.stress is not Stress.UNDECLARED or oracle is Oracle.PANIC:
            yield Charge(oracle, Severity.P2 if mild else Severity.P1, _crash(seen))


def may_have_regressed(probe: Probe, case: Case, seen: Seen, every: Sequence[Seen]) -> bool:
    """Whether the case is worth running on the base even without a charge."""
    if probe.kind != INPUT or seen.deliberate or _documented(probe, seen):
        return False
    sound = probe.declared or _accepts(every[0])
    refuses_size = seen.error == "MemoryError" or (case.stress is Stress.EXTREME and not seen.accidental)
    return seen.end is End.RAISED and sound and not refuses_size


def against_base(
    probe: Probe, case: Case, seen: Seen, found: Sequence[Charge], before: Seen, inherited: Sequence[Charge]
) -> list[Charge]:
    """Raises what the change brought about, and lowers what the base did too."""
    handled = probe.kind == INPUT and before.end is End.RETURNED and not before.failed
    if handled and seen.end is End.RAISED and _is_regression(probe, case, seen):
        grave = seen.accidental and _was_expected(probe, case)
        mild = probe.guarded or case.stress is Stress.EXTREME
        severity = Severity.P2 if mild else Severity.P0 if grave else Severity.P1
        rest = [each for each in found if each.oracle not in (Oracle.PANIC, Oracle.EXCEPTION)]
        return [Charge(Oracle.REGRESSION, severity, f"{_crash(seen)}; the base returned {before.result}"), *rest]
    old = {charge.oracle for charge in inherited}
    if probe.behind or case.stress is Stress.UNDECLARED:
        return [charge for charge in found if charge.oracle not in old]
    return [_lowered(charge) if charge.oracle in old else charge for charge in found]


def _is_regression(probe: Probe, case: Case, seen: Seen) -> bool:
    expected = case.stress is not Stress.UNDECLARED or _was_expected(probe, case)
    return expected and not seen.deliberate and not _documented(probe, seen)


def _was_expected(probe: Probe, case: Case) -> bool:
    """An undeclared None counts only where the base took care of it, and not where it got by through luck."""
    if case.stress is not Stress.UNDECLARED:
        return case.stress is not Stress.EXTREME
    before, name = probe.function.before, re.escape(case.label.partition(" ")[0])
    checks = rf"\b{name} (is (not )?None|[!=]= (None|nil)|or\b)|\b(if|not) {name}\b(?![.(\[])"
    return before is not None and bool(re.search(checks, before.file.source(before.at)))


def _lowered(charge: Charge) -> Charge:
    severity = Severity.P2 if charge.severity < Severity.P2 else Severity.P3
    return Charge(charge.oracle, severity, f"{charge.what} (the base does too)")


def _crashes(probe: Probe, case: Case, seen: Seen, plain: Seen) -> bool:
    if seen.end is not End.RAISED or not seen.accidental or _documented(probe, seen):
        return False
    if probe.kind != INPUT:
        return seen.fired and plain.end is End.RETURNED
    # When the plain case fails too, the arguments may be to blame.
    misjudged = seen.error in _WRONG_SHAPE or "nil " in seen.message
    return _accepts(plain) or (probe.declared and not misjudged) or seen.error in ("NameError", "UnboundLocalError")


def _accepts(plain: Seen) -> bool:
    """Whether the plain arguments had the right shape: they were used, or refused for their value."""
    return plain.end is End.RETURNED or plain.deliberate or (plain.error == "ValueError" and not plain.accidental)


def _hangs(probe: Probe, case: Case, seen: Seen, every: Sequence[Seen]) -> bool:
    if seen.end not in (End.SPUN, End.BLOCKED) or case.stress in (Stress.EXTREME, Stress.UNDECLARED):
        return False
    if every[0].end in (End.RETURNED, End.RAISED):
        return probe.kind == INPUT or (every[0].end is End.RETURNED and case.stress is not Stress.GARBAGE)
    endless = re.search(r"while (True|1):|for \{", probe.function.source)
    return probe.declared and not endless and any(s.end is End.RETURNED for s in every)


def _swallows(probe: Probe, case: Case, seen: Seen, plain: Seen) -> bool:
    if case.stress is not Stress.FAILURE or not seen.fired or probe.dependency is Kind.CACHE:
        return False
    if any(each.end is not End.RETURNED or each.failed for each in (seen, plain)) or (seen.logged and not plain.logged):
        return False
    if probe.silence is Silence.NONE or re.search(_EXCUSES, probe.documentation):
        return False
    if probe.silence is Silence.TOTAL and seen.result not in ("False", "-1"):
        return True
    return seen.result == plain.result and case.writes


def _documented(probe: Probe, seen: Seen) -> bool:
    must = seen.error == "panic" and probe.function.definition.name.lower().startswith("must")
    return must or (bool(seen.error) and seen.error.lower() in probe.documentation.lower())


def _crash(seen: Seen) -> str:
    return f"panics: {seen.message}" if seen.error == "panic" else f"raises {seen.error}: {seen.message}"
