"""The Python API: each command as one function. docs/api.md describes it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TypedDict, Unpack

from goalint.analyses.comparison import RunOptions, Statement
from goalint.analyses.key_status.model import Status, Verdict
from goalint.base.errors import GoalintError
from goalint.base.findings import Level
from goalint.check.model import GateSettings, Outcome, Report
from goalint.check.opening import Request
from goalint.check.reads import list_reads as reads
from goalint.check.reports.render import render
from goalint.check.run import run_check
from goalint.repo.snapshot.ranges import Range
from goalint.tools.audit.certificate import Certificate, run_audit
from goalint.tools.graph.paths import flow_of as graph
from goalint.tools.history.walk import history_of as history

__all__ = [
    "Certificate",
    "GoalintError",
    "Level",
    "Outcome",
    "Report",
    "RunOptions",
    "Status",
    "Verdict",
    "audit",
    "check",
    "graph",
    "history",
    "reads",
    "render",
]


class ChangeOptions(TypedDict, total=False):
    """The command line's options of the same names."""

    staged: bool
    base: str
    head: str
    whole_tree: bool
    message: str
    removed: Iterable[str]
    metric: str
    counts: tuple[float | None, float | None]
    """`--from` and `--to`."""
    coverage: tuple[str, str]
    claim: str
    config: str
    jobs: int
    cache: bool


def check(
    folder: str = ".",
    *,
    select: Iterable[str] = (),
    ignore: Iterable[str] = (),
    fail_on: Level | None = Level.ERROR,
    approved: str = "",
    baseline: str | None = None,
    run: RunOptions | bool = False,
    plans: Iterable[str] = (),
    **options: Unpack[ChangeOptions],
) -> Report:
    """`goalint check`. Raises `GoalintError` where the command would exit with 2."""
    request = _request(folder, options)
    request = request._replace(statement=request.statement._replace(plans=tuple(plans)))
    if run:
        request = request._replace(statement=request.statement._replace(run=RunOptions() if run is True else run))
    return run_check(request, GateSettings(tuple(select), tuple(ignore), fail_on, approved, baseline))


def audit(folder: str = ".", **options: Unpack[ChangeOptions]) -> Certificate:
    """`goalint audit`."""
    return run_audit(_request(folder, options))


def _request(folder: str, options: ChangeOptions) -> Request:
    if unknown := sorted(options.keys() - ChangeOptions.__annotations__.keys()):
        raise TypeError(f"unexpected keyword argument {unknown[0]!r}")
    sides = options.get("staged", False), options.get("base"), options.get("head")
    chosen = Range(*sides, options.get("whole_tree", False), options.get("message"))
    statement = Statement(tuple(options.get("removed", ())), options.get("claim"), metric=options.get("metric"))
    statement = statement._replace(counts=options.get("counts", (None, None)), coverage=options.get("coverage", ()))
    return Request(folder, chosen, options.get("config"), statement, options.get("jobs"), options.get("cache", True))
