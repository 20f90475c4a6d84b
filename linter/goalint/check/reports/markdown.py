"""The Markdown report, for a job summary or a review comment."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from goalint.base.escape import counted, markdown_block, markdown_code, markdown_text, shorten
from goalint.check.change import Change
from goalint.check.model import Report, Result
from goalint.check.reports import cross_run, plans
from goalint.check.reports.text import excerpt, source_line
from goalint.check.reports.wording import closing_lines, place, statuses, tally

MAX_BYTES = 900_000
"""GitHub drops a job summary of more than 1 MiB."""
_TABLE_ROWS = 200
_CELL_CHARACTERS = 300


def render(report: Report) -> str:
    opening = [
        f"## goalint: {report.outcome}",
        *(markdown_text(_sentence(line)) for line in (tally(report), *closing_lines(report))),
        *_table("Claimed keys", ("Key", "Status"), statuses(report)),
    ]
    waived = [
        (place(each.site, each.finding.side), each.rule.id, each.finding.message, each.waiver.kind, each.waiver.reason)
        for each in report.waived
        if each.waiver
    ]
    closing = [
        *_table(cross_run.TITLE.capitalize(), cross_run.COLUMNS, cross_run.cells(cross_run.rows_of(report))),
        *(
            part
            for each in report.plans
            for part in _table(f"Steps of {markdown_text(each.path)}", plans.COLUMNS, plans.cells(plans.rows_of(each)))
        ),
        *_table("Waived", ("Where", "Rule", "Finding", "How", "Reason"), waived),
        *_table("Not analysed", ("Where", "Why"), [(f"{gap.path}:{gap.line}", gap.reason) for gap in report.gaps]),
    ]
    room = MAX_BYTES - sum(len(part.encode()) for part in (*opening, *closing))
    return "\n\n".join([*opening, *_findings(report, room), *closing]) + "\n"


def _findings(report: Report, room: int) -> Iterable[str]:
    """The gravest findings that fit in `room` bytes, and a count of the rest."""
    gravest_first = sorted(report.results, key=lambda result: -result.level.rank)
    for shown, result in enumerate(gravest_first):
        text = _finding(result, report.change)
        room -= len(text.encode()) + 2
        if room < 0:
            yield f"{counted(len(gravest_first) - shown, 'more finding')} did not fit; the JSON report has them all."
            return
        yield text


def _finding(result: Result, change: Change) -> str:
    finding = result.finding
    parts = [
        f"### {result.level} {markdown_text(f'{result.rule.id} {result.rule.name}')}",
        f"{markdown_code(place(finding.site, finding.side))}: {markdown_text(finding.message)}",
    ]
    if source := source_line(change, finding.site, finding.side):
        parts.append(markdown_block("".join(excerpt(source, finding.site)).strip()))
    if finding.evidence:
        steps = (
            f"- {markdown_code(place(step.site, step.side))} {markdown_text(step.note)}" for step in finding.evidence
        )
        parts.append("\n".join(steps))
    if finding.help:
        parts.append(f"Help: {markdown_text(finding.help)}")
    return "\n\n".join(parts)


def _table(title: str, columns: Sequence[str], rows: Sequence[Sequence[str]]) -> list[str]:
    """A titled table whose first column is code; nothing when it has no row."""
    lines = [" | ".join(columns), " | ".join("---" for _ in columns)]
    for first, *rest in rows[:_TABLE_ROWS]:
        cells = (markdown_text(shorten(cell, _CELL_CHARACTERS)) for cell in rest)
        lines.append(" | ".join([markdown_code(first, in_table=True), *cells]))
    cut = [f"{len(rows) - _TABLE_ROWS} more are in the JSON report."] if len(rows) > _TABLE_ROWS else []
    return [f"### {title}", "\n".join(f"| {line} |" for line in lines), *cut] if rows else []


def _sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:].removesuffix('.')}."
