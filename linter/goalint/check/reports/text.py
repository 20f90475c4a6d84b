"""The text report: each finding with its source line and its proof."""

from __future__ import annotations

from collections.abc import Iterator
from unicodedata import combining, east_asian_width

from goalint.analyses.comparison import Comparison
from goalint.base.colour import Paint
from goalint.base.escape import printable, shorten
from goalint.base.findings import Level
from goalint.base.places import Side, Site
from goalint.check.change import Change
from goalint.check.model import Outcome, Report, Result
from goalint.check.reports import cross_run, plans
from goalint.check.reports.wording import closing_lines, place, statuses, tally
from goalint.check.waivers.ledger import WaiverKind

_LEVEL_COLOURS = {Level.ERROR: "red", Level.WARNING: "yellow", Level.NOTE: "cyan"}
_OUTCOME_COLOURS = {Outcome.PASSED: "green", Outcome.FAILED: "red"}
_SHOWN_CHARACTERS = 160
_MESSAGE_CHARACTERS = 1000
_ALIGNED_CHARACTERS = 48
"""The notes of a finding's evidence line up after the longest `path:line` that is no longer than this."""
_LISTED_BASELINED = 20
"""Past this many, baselined findings are only counted."""


def render(report: Report, paint: Paint) -> str:
    sections = [
        *(result_lines(result, report.change, paint) for result in report.results),
        _section("claimed keys", _status_lines(report), paint),
        _section(cross_run.TITLE, cross_run.lines(cross_run.rows_of(report)), paint),
        *(_section(f"steps of {_plain(each.path)}", plans.lines(plans.rows_of(each)), paint) for each in report.plans),
        _section("waived", list(_waived_lines(report)), paint),
        _section("not analysed", [f"{gap.path}:{gap.line}: {gap.reason}" for gap in report.gaps], paint),
        _summary_lines(report, paint),
    ]
    return "\n\n".join("\n".join(lines) for lines in sections if lines) + "\n"


def result_lines(result: Result, change: Change, paint: Paint) -> list[str]:
    """One finding: its headline, the marked source, the evidence and the help."""
    finding, colour = result.finding, _LEVEL_COLOURS[result.level]
    number = str(finding.site.line).rjust(2)
    margin = " " * len(number)
    lines = [
        f"{paint(f'{result.level}[{printable(result.rule.id)}]', colour)} {paint(_plain(finding.message), 'bold')}",
        f"{margin}{paint('-->', 'blue')} {printable(place(finding.site, finding.side, column=True))}",
    ]
    if source := source_line(change, finding.site, finding.side):
        before, marked, after = excerpt(source, finding.site)
        bar = paint("|", "blue")
        marks = paint(f"{'^' * max(1, _width(marked))} {_plain(finding.label)}".rstrip(), colour)
        lines.append(f"{margin} {bar}")
        lines.append(f"{paint(number, 'blue')} {bar} {before}{marked}{after}")
        lines.append(f"{margin} {bar} {' ' * _width(before)}{marks}")
    places = [printable(place(step.site, step.side)) for step in finding.evidence]
    width = max((len(where) for where in places if len(where) <= _ALIGNED_CHARACTERS), default=0)
    for where, step in zip(places, finding.evidence, strict=True):
        lines.append(f"{margin} {paint('=', 'blue')} {where:<{width}} {_plain(step.note)}".rstrip())
    if finding.help:
        lines.append(f"{paint('help', 'cyan')}: {_plain(finding.help)}")
    return lines


def source_line(change: Comparison, site: Site, side: Side) -> str:
    """The text of the line at `site`; empty when there is none to show."""
    text = (change.base if side is Side.BASE else change.head).text_or_none(site.path) or ""
    return "".join(text.split("\n", site.line)[site.line - 1 : site.line]).rstrip()


def excerpt(source: str, site: Site) -> tuple[str, str, str]:
    """The printable text before, at and after `site` on its first line, cut to fit a screen."""
    start = site.column - 1 if site.column else len(source) - len(source.lstrip())
    end = site.end_column - 1 if site.end_column and site.end_line in (0, site.line) else len(source)
    before, marked, after = source[:start], source[start:end], source[max(start, end) :]
    if len(source) > _SHOWN_CHARACTERS:
        quarter = _SHOWN_CHARACTERS // 4
        before = "…" + before[-quarter:] if len(before) > quarter else before
        after = shorten(after, quarter) if len(marked) <= 2 * quarter else ""
        marked = shorten(marked, 2 * quarter)
    before, marked, after = (printable(part.replace("\t", "    ")) for part in (before, marked, after))
    return before, marked, after


def _plain(text: str) -> str:
    return printable(shorten(text, _MESSAGE_CHARACTERS))


def _width(text: str) -> int:
    """How many columns of a terminal `text` takes."""
    return sum(0 if combining(letter) else 2 if east_asian_width(letter) in "WF" else 1 for letter in text)


def _section(title: str, lines: list[str], paint: Paint) -> list[str]:
    return [paint(f"{title}:", "bold"), *(f"  {_plain(line)}" for line in lines)] if lines else []


def _status_lines(report: Report) -> list[str]:
    width = max(map(len, report.statuses), default=0)
    return [f"{key:<{width}}  {status}" for key, status in statuses(report)]


def _waived_lines(report: Report) -> Iterator[str]:
    baselined = [result for result in report.waived if result.waiver and result.waiver.kind is WaiverKind.BASELINED]
    folded = len(baselined) > _LISTED_BASELINED
    for result in report.waived:
        if result.waiver and not (folded and result.waiver.kind is WaiverKind.BASELINED):
            yield f"{result.level}[{result.rule.id}] {place(result.site, result.finding.side)} {result.finding.message}"
            yield f"  {result.waiver.kind}: {result.waiver.reason}"
    if folded:
        yield f"{len(baselined)} findings are in the baseline; `--format json` lists them"


def _summary_lines(report: Report, paint: Paint) -> list[str]:
    outcome = paint(report.outcome, _OUTCOME_COLOURS.get(report.outcome, "yellow"))
    return [*map(_plain, closing_lines(report)), f"{outcome}: {tally(report)}"]
