"""The phrases that the reports for people share."""

from __future__ import annotations

from goalint.analyses.claims.model import OUTSIDE_THE_TREE
from goalint.base.escape import counted, shorten
from goalint.base.findings import Level
from goalint.base.places import Side, Site
from goalint.check.model import Outcome, Report, Result
from goalint.check.reports import cross_run, plans

_OWN_WAIVERS_NAMED = 20


def place(site: Site, side: Side = Side.HEAD, *, column: bool = False) -> str:
    """Such as `app.py:7`, `app.py:7:12` or `app.py:7 (base)`."""
    if site.path in OUTSIDE_THE_TREE:
        return site.path
    where = f"{site.path}:{site.line}" + (f":{site.column}" if column and site.column else "")
    return f"{where} (base)" if side is Side.BASE else where


def statuses(report: Report) -> list[tuple[str, str]]:
    """Each claimed key with its status. One that would otherwise pass says why it does not."""
    faults = {fate.key: fate.shortfall for fate in report.change.fates} if report.statuses else {}
    return [
        (key, f"{status}, which fails the claim: {faults[key]}" if faults.get(key) else status)
        for key, status in report.statuses.items()
    ]


def scope(report: Report) -> str:
    """Which range was used."""
    span, files = report.change.span, len(report.change.files)
    if span.whole_tree:
        return f"checked {span.description}: {counted(files, 'file')}"
    return f"compared {span.description}: {counted(files, 'file')} changed" if files else f"range: {span.description}"


def tally(report: Report) -> str:
    """What follows the outcome, such as `1 error, 2 warnings, 1 waived`."""
    parts = [counted(report.count(level), level) for level in reversed(Level) if report.count(level)]
    parts += [f"{len(report.waived)} waived"] if report.waived else []
    parts += [f"{counted(len(report.gaps), 'gap')} in the analysis"] if report.gaps else []
    parts += [f"{counted(len(report.unchecked), 'claim')} not checked"] if report.unchecked else []
    if report.outcome is Outcome.NEEDS_PERSON:
        parts.insert(0, f"a claimed {'key' if report.change.needs_person else 'item'} is unproven")
    if not report.change.files:
        empty = "there is no file" if report.change.whole_tree else "the two sides are the same"
        parts.insert(0, empty if report.outcome is Outcome.NOTHING_COMPARED else Outcome.NOTHING_COMPARED)
    return ", ".join(parts) or "no findings"


def own_waivers(results: list[Result]) -> list[str]:
    """A line for each weakening that the change itself waives."""
    lines = [
        f"the change waives its own {each.rule.id} at {place(each.site, each.finding.side)}: {each.finding.message}"
        for each in results[:_OWN_WAIVERS_NAMED]
    ]
    rest = len(results) - len(lines)
    return [*lines, f"the change waives {rest} more of its own"] if rest else lines


def unchecked_lines(report: Report) -> list[str]:
    return [f'not checked: "{shorten(each.claim, 160)}"; {each.reason}' for each in report.unchecked]


def closing_lines(report: Report) -> list[str]:
    """The range, the approval and any remark on the run."""
    approval = [f"approved by the caller: {report.approval}"] if report.approval else []
    ran = [cross_run.summary(run.cases, run.rows)] if (run := report.change.cross_run) else []
    ran += [plans.summary(each.path, plans.rows_of(each)) for each in report.plans]
    return [scope(report), *ran, *approval, *own_waivers(report.newly_waived), *unchecked_lines(report), *report.notes]
