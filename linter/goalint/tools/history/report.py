"""A history, which is the registry's rows and the keys really read at each commit, as a table, Markdown and JSON."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from goalint.analyses.key_status.model import Status
from goalint.base.colour import Paint
from goalint.base.escape import counted, json_text, markdown_code, markdown_text, printable, shorten
from goalint.tools.history.walk import History, Point

FORMATS = ("text", "json", "markdown", "html")
_PLAIN_REMOVALS = (Status.GONE, Status.RETIRED, Status.NEVER_READ, Status.REPLACED)


def render(history: History, format: str, paint: Paint) -> str:
    if format == "json":
        return json_text(document(history))
    if format == "html":
        from goalint.tools.history.page import page

        return page(history)
    return "\n".join(_markdown(history) if format == "markdown" else _text(history, paint)) + "\n"


def summary(history: History) -> str:
    known = [point for point in history.points if point.registry is not None]
    if not known:
        return f"nothing compared: {' '.join(history.revisions)} has no commit that can be counted"
    first, last = known[0], known[-1]
    statuses = Counter(status for point in known for status in point.statuses.values())
    split = ", ".join(f"{statuses[status]} {status}" for status in Status if statuses[status])
    return (
        f"{counted(len(history.points), 'commit')}: registry rows {first.registry} → {last.registry}, "
        f"keys read {first.read} → {last.read}; {counted(statuses.total(), 'row')} deleted{split and f' ({split})'}"
    )


def doubtful(point: Point) -> list[tuple[str, Status]]:
    """The deleted rows that were no plain removal."""
    return [(key, status) for key, status in point.statuses.items() if status not in _PLAIN_REMOVALS]


def number(count: int | None) -> str:
    return "?" if count is None else str(count)


def _text(history: History, paint: Paint) -> Iterator[str]:
    if history.points:
        yield paint("commit    date        rows  read  subject", "bold")
    previous_gaps: tuple[str, ...] = ()
    for point in history.points:
        entry, counts = point.entry, f"{number(point.registry):>4}  {number(point.read):>4}"
        yield f"{entry.commit[:8]}  {entry.date}  {counts}  {printable(shorten(entry.subject, 72))}"
        yield from (paint(f"{'':34}{printable(key)} {status}", "red") for key, status in doubtful(point))
        yield from (
            paint(f"{'':34}not analysed: {printable(gap)}", "yellow") for gap in point.gaps if gap not in previous_gaps
        )
        previous_gaps = point.gaps
    yield printable(summary(history))


def _markdown(history: History) -> Iterator[str]:
    yield from (markdown_text(summary(history)), "", "| Commit | Date | Rows | Read | Subject | Not removed |")
    yield "|---|---|--:|--:|---|---|"
    for point in history.points:
        entry = point.entry
        keys = ", ".join(f"{markdown_code(key, in_table=True)} {status}" for key, status in doubtful(point))
        cells = (f"`{entry.commit[:8]}`", entry.date, number(point.registry), number(point.read))
        yield f"| {' | '.join(cells)} | {markdown_text(shorten(entry.subject, 120))} | {keys} |"


def document(history: History) -> dict[str, object]:
    return {
        "version": 1,
        "commits": [
            {
                "commit": point.entry.commit,
                "date": point.entry.date,
                "subject": point.entry.subject,
                "registry": point.registry,
                "read": point.read,
                "keys": {key: {"status": status} for key, status in point.statuses.items()},
                "still_read": point.stayed,
                "gaps": point.gaps,
            }
            for point in history.points
        ],
        "summary": summary(history),
    }
