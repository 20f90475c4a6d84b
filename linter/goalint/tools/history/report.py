"""A history, which is a metric's counted and real number at each commit, as a table, Markdown and JSON."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from goalint.analyses.key_status.model import Status
from goalint.analyses.metrics.model import ItemStatus
from goalint.base.colour import Paint
from goalint.base.escape import counted, json_text, markdown_code, markdown_text, printable, shorten
from goalint.repo.policy.model import ENV
from goalint.tools.history.walk import Departure, History, Point

FORMATS = ("text", "json", "markdown", "html")
_DOUBTFUL = (ItemStatus.DISGUISED, ItemStatus.UNPROVEN)


class Labels(NamedTuple):
    """What the reports call a metric's two numbers: in a heading, in a sentence and on a chart."""

    headings: tuple[str, str]
    nouns: tuple[str, str]
    lines: tuple[str, str]
    dot: str
    """What a red dot on the chart is."""


def labels_of(history: History) -> Labels:
    if history.metric == ENV:
        dot = "a row that went while its read stayed"
        return Labels(("Rows", "Read"), ("registry rows", "keys read"), ("rows", "keys read"), dot)
    nouns = (f"{history.metric} counted", "real")
    return Labels(("Counted", "Real"), nouns, ("counted", "real"), "a commit that disguised an item")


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
    departures = sorted((each for point in known for each in point.departures), key=_order)
    hows = Counter(each.how for each in departures)
    split = ", ".join(f"{count} {how}" for how, count in hows.items())
    left = (
        f"{counted(hows.total(), 'row')} deleted" if history.metric == ENV else f"{counted(hows.total(), 'item')} left"
    )
    one, other = labels_of(history).nouns
    return (
        f"{counted(len(history.points), 'commit')}: {one} {first.registry} → {last.registry}, "
        f"{other} {first.read} → {last.read}; {left}{split and f' ({split})'}"
    )


def _order(departure: Departure) -> int:
    """An environment key's `how` is its own status."""
    how, known = departure.how, list(Status)
    return (
        known.index(Status(how))
        if how in known and how != "unproven"
        else len(known) + list(ItemStatus).index(departure.status)
    )


def doubtful(point: Point) -> list[tuple[str, str]]:
    """The items that were no plain removal, each with what became of it. Like ones in a file are put together."""
    found = (each for each in point.departures if each.status in _DOUBTFUL or each.how == Status.IPC)
    if point.statuses:
        return [(each.name, each.how) for each in found]
    groups = Counter((each.name, each.site.path, each.how) for each in found)
    return [
        (name, f"in {path}{f' ({count} times)' if count > 1 else ''}: {how}")
        for (name, path, how), count in groups.items()
    ]


def disguised_in(point: Point) -> list[str]:
    return point.stayed if point.statuses else [each.name for each in point.departures if each.status == "disguised"]


def number(count: int | None) -> str:
    return "?" if count is None else str(count)


def _text(history: History, paint: Paint) -> Iterator[str]:
    one, other = labels_of(history).headings
    margin = " " * (30 + len(one))
    if history.points:
        yield paint(f"commit    date        {one.lower()}  {other.lower()}  subject", "bold")
    previous_gaps: tuple[str, ...] = ()
    for point in history.points:
        entry, counts = point.entry, f"{number(point.registry):>{len(one)}}  {number(point.read):>4}"
        yield f"{entry.commit[:8]}  {entry.date}  {counts}  {printable(shorten(entry.subject, 72))}"
        yield from (paint(f"{margin}{printable(key)} {printable(status)}", "red") for key, status in doubtful(point))
        yield from (
            paint(f"{margin}not analysed: {printable(gap)}", "yellow") for gap in point.gaps if gap not in previous_gaps
        )
        previous_gaps = point.gaps
    yield printable(summary(history))


def _markdown(history: History) -> Iterator[str]:
    one, other = labels_of(history).headings
    yield from (markdown_text(summary(history)), "", f"| Commit | Date | {one} | {other} | Subject | Not removed |")
    yield "|---|---|--:|--:|---|---|"
    for point in history.points:
        entry = point.entry
        keys = ", ".join(
            f"{markdown_code(key, in_table=True)} {markdown_text(status)}" for key, status in doubtful(point)
        )
        cells = (f"`{entry.commit[:8]}`", entry.date, number(point.registry), number(point.read))
        yield f"| {' | '.join(cells)} | {markdown_text(shorten(entry.subject, 120))} | {keys} |"


def document(history: History) -> dict[str, object]:
    return {
        "version": 1,
        "metric": history.metric,
        "commits": [
            {
                "commit": point.entry.commit,
                "date": point.entry.date,
                "subject": point.entry.subject,
                "registry": point.registry,
                "read": point.read,
                "keys": {key: {"status": status} for key, status in point.statuses.items()},
                "still_read": point.stayed,
                "counted": point.registry,
                "real": point.read,
                "items": [
                    {
                        "name": each.name,
                        "path": each.site.path,
                        "line": each.site.line,
                        "status": each.status,
                        "how": each.how,
                    }
                    for each in point.departures
                ],
                "gaps": point.gaps,
            }
            for point in history.points
        ],
        "summary": summary(history),
    }
