"""Says which evals tell the trees apart, as remarks for every format and as data for JSON."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from goalint.analyses.evals.model import shorten
from goalint.base.colour import Paint
from goalint.base.escape import counted, json_text
from goalint.check.model import Report
from goalint.check.reports.json import document
from goalint.check.reports.render import render as render_check
from goalint.tools.eval_runs.model import Attempt, Grade, Trial

_SURVIVORS_SHOWN = 3


def render(report: Report, trials: Sequence[Trial], format: str, paint: Paint | None = None) -> str:
    if format == "json":
        return json_text(document(report) | {"runs": [_trial_json(trial) for trial in trials]})
    return render_check(report, format, paint)


def remarks(trials: Sequence[Trial], sandbox: str) -> Iterator[str]:
    yield f"ran {counted(len(trials), 'eval')} (sandbox: {sandbox})" if trials else "no new or changed eval to run"
    for trial in trials:
        trees = (("head", trial.head), ("base", trial.base), ("empty tree", trial.empty))
        results = [f"{name} {_result(attempt, trial)}" for name, attempt in trees if attempt]
        if total := len(trial.killed) + len(trial.survived):
            results.append(f"caught {len(trial.killed)} of {counted(total, 'mutant')}")
        yield f"{trial.path}{' (regression guard)' * trial.is_guard}: {', '.join(results)}"
        if failure := trial.head.failure:
            last = shorten(failure.output.rstrip().rpartition("\n")[2], 200) or "no output"
            yield f"{trial.path}:{failure.predicate.line} {failure.grade} on the head, status {failure.status}: {last}"
        for mutant in trial.survived[:_SURVIVORS_SHOWN]:
            yield f"{trial.path} misses {mutant.path}:{mutant.line}: {mutant.change}"


def _result(attempt: Attempt, trial: Trial) -> str:
    if attempt.grade is not Grade.UNGRADED or attempt is trial.head:
        return attempt.grade
    return "same output" if attempt.agrees_with(trial.head) else "other output"


def _trial_json(trial: Trial) -> dict[str, object]:
    def differs(attempt: Attempt | None) -> bool:
        return attempt is not None and not trial.head.failure and not attempt.agrees_with(trial.head)

    apart = {"base": differs(trial.base), "empty": differs(trial.empty), "mutants": bool(trial.killed)}
    failure = trial.head.failure
    return {
        "path": trial.path,
        "new": trial.is_new,
        "regression_guard": trial.is_guard,
        "head": trial.head.grade,
        "base": trial.base.grade if trial.base else None,
        "empty": trial.empty.grade,
        "tells_apart": [name for name, told in apart.items() if told],
        "failure": failure
        and {"line": failure.predicate.line, "status": failure.status, "output": failure.output[-2000:]},
        "mutation": {
            "total": len(trial.killed) + len(trial.survived),
            "killed": len(trial.killed),
            "survived": len(trial.survived),
            "survivors": [
                {"path": each.path, "line": each.line, "function": each.function, "change": each.change}
                for each in trial.survived
            ],
        },
    }
