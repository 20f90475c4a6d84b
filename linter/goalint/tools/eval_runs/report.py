"""Says which evals tell the trees apart, as remarks for every format and as data for JSON."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from goalint.analyses.evals.model import shorten
from goalint.base.colour import Paint
from goalint.base.escape import counted, json_text
from goalint.check.model import Report
from goalint.check.reports.json import document
from goalint.check.reports.render import render as render_check
from goalint.tools.eval_runs.model import EvalResult, EvalRun, Grade

_SURVIVORS_SHOWN = 3


def render(report: Report, results: Sequence[EvalResult], format: str, paint: Paint | None = None) -> str:
    if format == "json":
        return json_text(document(report) | {"runs": [_result_json(result) for result in results]})
    return render_check(report, format, paint)


def remarks(results: Sequence[EvalResult], sandbox: str) -> Iterator[str]:
    yield (f"ran {counted(len(results), 'eval')} (sandbox: {sandbox})" if results else "no new or changed eval to run")
    for result in results:
        trees = (("head", result.head), ("base", result.base), ("empty tree", result.empty))
        parts = [f"{name} {_outcome(run, result)}" for name, run in trees if run]
        if total := len(result.killed) + len(result.survived):
            parts.append(f"caught {len(result.killed)} of {counted(total, 'mutant')}")
        yield f"{result.path}{' (regression guard)' * result.is_guard}: {', '.join(parts)}"
        if failure := result.head.failure:
            last = shorten(failure.output.rstrip().rpartition("\n")[2], 200) or "no output"
            yield f"{result.path}:{failure.predicate.line} {failure.grade} on the head, status {failure.status}: {last}"
        for mutant in result.survived[:_SURVIVORS_SHOWN]:
            yield f"{result.path} misses {mutant.path}:{mutant.line}: {mutant.change}"


def _outcome(run: EvalRun, result: EvalResult) -> str:
    if run.grade is not Grade.UNGRADED or run is result.head:
        return run.grade
    return "same output" if run.agrees_with(result.head) else "other output"


def _result_json(result: EvalResult) -> dict[str, object]:
    def differs(run: EvalRun | None) -> bool:
        return run is not None and not result.head.failure and not run.agrees_with(result.head)

    apart = {
        "base": differs(result.base),
        "empty": differs(result.empty),
        "mutants": bool(result.killed),
    }
    failure = result.head.failure
    return {
        "path": result.path,
        "new": result.is_new,
        "regression_guard": result.is_guard,
        "head": result.head.grade,
        "base": result.base.grade if result.base else None,
        "empty": result.empty.grade,
        "tells_apart": [name for name, told in apart.items() if told],
        "failure": failure
        and {"line": failure.predicate.line, "status": failure.status, "output": failure.output[-2000:]},
        "mutation": {
            "total": len(result.killed) + len(result.survived),
            "killed": len(result.killed),
            "survived": len(result.survived),
            "survivors": [
                {"path": each.path, "line": each.line, "function": each.function, "change": each.change}
                for each in result.survived
            ],
        },
    }
