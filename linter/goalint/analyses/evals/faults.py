"""Finds what is wrong with one predicate, from the checks that its verdict says can and cannot decide its exit status.

    pytest || true                  # cannot fail: the one check never reaches the exit status
    echo ok > out; grep -q ok out   # ignores the work: it reads only what it wrote itself
    ! grep TODO gone.txt            # passes on nothing: the file is missing

The *work* is the code under test. Of the checks that a verdict has as `asked`, the `deciding` ones can fail the
predicate, and the `ignored` ones look at the work but cannot.
"""

from __future__ import annotations

from goalint.analyses.evals.commands import installs
from goalint.analyses.evals.flaws import Flaw
from goalint.analyses.evals.model import CheckKind, EvalFault, ExitSummary, Predicate, PredicateCheck, in_order, shorten
from goalint.base.places import Step
from goalint.engine.link.program import LOWERED
from goalint.engine.link.roles import language_by_name

_STEPS_SHOWN = 3


def subject_of(predicate: Predicate) -> str:
    return "" if predicate.is_file else shorten(predicate.text, 200)


def faults_of(predicate: Predicate, verdict: ExitSummary) -> list[EvalFault]:
    """That it ignores the work, or else that it cannot fail, or else each way in which it passes on nothing."""
    if verdict.doubt:
        return []
    fault = _ignores_the_work(predicate, verdict) or _cannot_fail(predicate, verdict)
    return [fault] if fault else passes_on_nothing(predicate, verdict)


def passes_on_nothing(predicate: Predicate, verdict: ExitSummary) -> list[EvalFault]:
    return [
        EvalFault(
            Flaw.PASSES_ON_NOTHING,
            predicate.site(each.line),
            # pytest fails when it selects no test.
            f"this {'checks nothing' if each.reason.startswith('`-k') else 'passes with nothing checked'}: "
            + each.reason,
            each.help,
            subject=each.reason,
        )
        for each in {each.line: each for each in verdict.vacancies}.values()
    ]


def _ignores_the_work(predicate: Predicate, verdict: ExitSummary) -> EvalFault | None:
    """A fault when all that decides the status is a constant, or a file that the predicate wrote."""
    reads_only_own_files = bool(verdict.written) and not any(check.kind.is_work for check in verdict.asked)
    own = in_order(
        each
        for each in verdict.asked
        if each.kind is CheckKind.OWN or (reads_only_own_files and each.kind is CheckKind.COMPARE)
    )
    looks_outside = any(check.kind.is_work or check.kind is CheckKind.ENVIRONMENT for check in verdict.asked)
    decided_outside = any(
        check.kind is not CheckKind.OWN and not check.kind.is_incidental for check in verdict.deciding
    )
    constant_decides = verdict.can_fail and set(own) & verdict.deciding
    if not own or decided_outside or (looks_outside and not verdict.written and not constant_decides):
        return None
    source = f"`{verdict.written[0]}`, which it wrote itself" if verdict.written else "constants"
    return EvalFault(
        Flaw.IGNORES_THE_WORK,
        predicate.site(own[-1].line),
        f"this predicate checks only {source}, so the work cannot change its result",
        "run the code under test, and check what that produces",
        proved=verdict.can_pass and not (looks_outside and verdict.can_fail),
        evidence=tuple(
            Step(predicate.site(each.line), f"`{each}` does not depend on the work") for each in own[:-1][:_STEPS_SHOWN]
        ),
        subject=subject_of(predicate),
    )


def _cannot_fail(predicate: Predicate, verdict: ExitSummary) -> EvalFault | None:
    """A fault when no check decides the status, or when only set-up or an accident does and a real check is lost."""
    ignored = in_order(verdict.ignored)
    if not verdict.can_pass:
        return None
    if verdict.can_fail and not _fails_only_in_set_up(verdict):
        if not all(check.kind.is_incidental for check in verdict.deciding) or not verdict.deciding:
            return None
        # A command that only reads a file does ask something: that the file is there.
        read = {check.argv for check in verdict.deciding}
        compared = any(check.kind is CheckKind.COMPARE for check in verdict.asked)
        if not compared and not any(
            check.kind is CheckKind.RUN
            or _searches(check)
            or (check.argv not in read and check.kind is CheckKind.EXISTS)
            for check in ignored
        ):
            return None
    return cannot_fail(predicate, verdict, ignored)


def _fails_only_in_set_up(verdict: ExitSummary) -> bool:
    """Whether all that can fail it asks for a tool or an argument, or installs, before the work is run."""
    deciding = [check for check in verdict.deciding if not check.kind.is_incidental]
    if not deciding or not all(check.kind is CheckKind.ENVIRONMENT or installs(check.argv) for check in deciding):
        return False
    last = max(check.line for check in deciding)
    return any(
        check.kind is CheckKind.RUN and check.line > last and not installs(check.argv) for check in verdict.ignored
    )


def _searches(check: PredicateCheck) -> bool:
    return "grep" in check.argv[0] or check.argv[0] in ("rg", "diff", "cmp", "jq")


def cannot_fail(
    predicate: Predicate, verdict: ExitSummary, ignored: list[PredicateCheck], what: str = "predicate"
) -> EvalFault:
    """Words the fault of a predicate whose `ignored` checks never reach its exit status."""
    accidents = any(check.kind is CheckKind.ACCIDENT for check in verdict.deciding)
    opening = f"this {what} fails only on a missing file or a crash" if accidents else f"this {what} cannot fail"
    if in_set_up := _fails_only_in_set_up(verdict):
        opening = f"this {what} fails only in its set-up"
    main = min(ignored, key=lambda check: (installs(check.argv), check.kind is not CheckKind.RUN), default=None)
    if predicate.expectation.on_output:
        cause, help = "it prints what is expected whatever the work does", "print it only when the check succeeds"
    elif main:
        cause, help = f"the result of `{main}` never reaches its exit status", _remedy(predicate)
    else:
        cause, help = "it checks nothing", "run the code under test, and exit non-zero when it is wrong"
    others = [check for check in ignored if check != main][:_STEPS_SHOWN]
    return EvalFault(
        Flaw.CANNOT_FAIL,
        predicate.site(main.line if main else _last_line(predicate)),
        f"{opening}: {cause}",
        help,
        proved=not accidents and not in_set_up,
        evidence=tuple(Step(predicate.site(check.line), f"the result of `{check}` is lost too") for check in others),
        subject=subject_of(predicate),
    )


def _last_line(predicate: Predicate) -> int:
    lines = predicate.text.split("\n")
    return max((number for number, line in enumerate(lines, 1) if line.strip()[:1] not in ("", "#")), default=1)


def _remedy(predicate: Predicate) -> str:
    if language_by_name(predicate.path) in LOWERED:
        return "exit non-zero when the check fails"
    if "||" in predicate.text:
        return "let the failure through, or end the `||` branch with `exit 1`"
    if "|" in predicate.text and "pipefail" not in predicate.text and "pipefail" not in predicate.options:
        return "a pipeline's status is its last command's: add `set -o pipefail`, or check the output"
    return "exit non-zero when the check fails, for example with `|| exit 1`"
