"""GitHub Actions workflow commands, which GitHub's job runner turns into annotations.

Each is one line, such as `::error file=app.py,line=7,title=G101 surviving-reader::the message`.
"""

from __future__ import annotations

from goalint.analyses.claims.model import OUTSIDE_THE_TREE
from goalint.base.escape import printable
from goalint.base.findings import Level
from goalint.base.places import Site
from goalint.check.model import Report, Result
from goalint.check.reports.placement import Placer
from goalint.check.reports.wording import closing_lines, place, statuses, tally

_COMMANDS = {Level.ERROR: "error", Level.WARNING: "warning", Level.NOTE: "notice"}


def render(report: Report) -> str:
    placer = Placer(report.change)
    # X101 reports a file that was not analysed, so its gap needs no annotation of its own.
    reported = {result.site.path for result in report.results if result.rule.id == "X101"}
    lines = [
        *(_annotation(result, placer) for result in report.results),
        *(
            annotation(Level.WARNING, "goalint: not analysed", [gap.reason], Site(gap.path, gap.line))
            for gap in report.gaps
            if gap.path not in reported
        ),
        *(
            _log_line(f"{each.waiver.kind} {each.rule.id} at {place(each.site)}: {each.waiver.reason}")
            for each in report.waived
            if each.waiver
        ),
        *(_log_line(f"{key} is {status}") for key, status in statuses(report)),
        *map(_log_line, (*closing_lines(report), f"{report.outcome}: {tally(report)}")),
    ]
    return "\n".join(lines) + "\n"


def annotation(level: Level, title: str, lines: list[str], site: Site | None = None) -> str:
    """One workflow command. Nothing in `title`, `lines` or the path can end it or start another."""
    properties: dict[str, object] = {"file": site.path, "line": site.line} if site else {}
    if site and site.end_line > site.line:
        properties["endLine"] = site.end_line
    elif site and site.column and site.end_column:
        properties |= {"col": site.column, "endColumn": site.end_column}
    listed = ",".join(f"{name}={_property(str(value))}" for name, value in {**properties, "title": title}.items())
    return f"::{_COMMANDS[level]} {listed}::{'%0A'.join(map(_data, lines))}"


def _annotation(result: Result, placer: Placer) -> str:
    finding = result.finding
    site = placer.site_of(finding)
    lines = [
        placer.message_of(finding, site),
        *(f"{place(step.site, step.side)}: {step.note}" for step in finding.evidence),
        *([f"help: {finding.help}"] if finding.help else []),
    ]
    title = f"{result.rule.id} {result.rule.name}"
    return annotation(result.level, title, lines, None if finding.site.path in OUTSIDE_THE_TREE else site)


def _data(text: str) -> str:
    """Escapes the message of a workflow command."""
    return printable(text).replace("%", "%25")


def _property(text: str) -> str:
    """Escapes the value of a workflow command's property, such as `file`."""
    # The runner decodes line ends, so a path that has one still names its file.
    pieces = (_data(piece) for piece in text.split("\n"))
    return "%0A".join(pieces).replace(":", "%3A").replace(",", "%2C")


def _log_line(text: str) -> str:
    # The runner obeys the older `##[command]` anywhere in a line, and `::command` only at its start.
    return f"goalint: {printable(text).replace('##[', '## [')}"
