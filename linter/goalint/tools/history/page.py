"""A history as one HTML page with a chart. It has no script and loads nothing."""

from __future__ import annotations

import html
from collections.abc import Iterator

from goalint.base.escape import printable
from goalint.repo.policy.model import ENV
from goalint.tools.history.report import Labels, disguised_in, doubtful, labels_of, number, summary
from goalint.tools.history.walk import History, Point

_WIDTH, _HEIGHT = 960, 340
_LEFT, _RIGHT, _TOP, _BOTTOM = 48, 110, 16, 32
_STYLE = """
:root { color-scheme: light dark; --rows: #2563eb; --read: #d97706; --bad: #dc2626; --faint: #8884 }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 64rem; margin: 2rem auto; padding: 0 1rem }
svg { width: 100%; height: auto } svg text { fill: currentColor; font-size: 12px }
.grid { stroke: var(--faint) } .apart { fill: var(--read); opacity: .14 } .mark { fill: var(--bad) }
polyline { fill: none; stroke-width: 2 } polyline.rows { stroke: var(--rows) }
polyline.read { stroke: var(--read); stroke-dasharray: 6 3 }
svg text.rows { fill: var(--rows) } svg text.read { fill: var(--read) }
table { border-collapse: collapse; width: 100% }
th, td { border-bottom: 1px solid var(--faint); padding: .25rem .5rem; text-align: left; vertical-align: top }
td:nth-child(2) { white-space: nowrap } td:last-child { overflow-wrap: anywhere }
.count { text-align: right } .bad { color: var(--bad) } tr:target { background: var(--faint) }
"""


def page(history: History) -> str:
    option = [] if history.metric == ENV else ["--metric", history.metric]
    title = f"goalint history {_text(' '.join([*option, *history.revisions]))}"
    labels = labels_of(history)
    counted = [point for point in history.points if point.registry is not None]
    lines = [
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">""",
        f"<title>{title}</title>\n<style>{_STYLE}</style>\n<h1>{title}</h1>\n<p>{_text(summary(history))}</p>",
        *(_chart(counted, labels) if counted else ()),
        '<table>\n<tr><th>Commit<th>Date<th class="count">{}<th class="count">{}<th>Subject'.format(*labels.headings),
        *map(_row, history.points),
        "</table>\n</html>\n",
    ]
    return "\n".join(lines)


def _text(text: str) -> str:
    return html.escape(printable(text))


def _row(point: Point) -> str:
    entry = point.entry
    notes = [f"<code>{_text(key)}</code> {_text(status)}" for key, status in doubtful(point)]
    notes += (f"not analysed: {_text(gap)}" for gap in point.gaps)
    counts = "".join(f'<td class="count">{number(count)}' for count in (point.registry, point.read))
    return (
        f'<tr id="c{entry.commit}"><td><code>{entry.commit[:8]}</code><td>{_text(entry.date)}{counts}'
        f"<td>{_text(entry.subject)}" + "".join(f'<div class="bad">{note}</div>' for note in notes)
    )


def _chart(points: list[Point], labels: Labels) -> Iterator[str]:
    highest = max(1, *(max(point.registry or 0, point.read or 0) for point in points))
    # Grid lines are 1, 2, 5, 10, 20… apart: the least that needs at most six. `top` is rounded up to one.
    step: int = next(size for power in range(9) for each in (1, 2, 5) if (size := each * 10**power) * 6 >= highest)
    top = -(-highest // step) * step
    end = _WIDTH - _RIGHT

    def x(position: int) -> float:
        return round(_LEFT + (end - _LEFT) * position / len(points), 1)

    def y(count: int | None) -> float:
        return round(_HEIGHT - _BOTTOM - (_HEIGHT - _BOTTOM - _TOP) * (count or 0) / top, 1)

    def staircase(counts: list[int | None]) -> list[str]:
        corners = ((x(at + side), y(count)) for at, count in enumerate(counts) for side in (0, 1))
        return [f"{across},{down}" for across, down in corners]

    rows, read = staircase([point.registry for point in points]), staircase([point.read for point in points])
    about = _text(f"{' and '.join(labels.nouns).capitalize()}, by commit")
    yield f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" aria-label="{about}">'
    for count in range(0, top + 1, step):
        yield f'<line class="grid" x1="{_LEFT}" x2="{end}" y1="{y(count)}" y2="{y(count)}"/>'
        yield f'<text x="{_LEFT - 8}" y="{y(count) + 4}" text-anchor="end">{count}</text>'
    yield f'<polygon class="apart" points="{" ".join([*rows, *reversed(read)])}"/>'
    yield f'<polyline class="rows" points="{" ".join(rows)}"/>\n<polyline class="read" points="{" ".join(read)}"/>'
    last = points[-1]
    # The two labels move apart when the lines end together.
    nudge = max(0.0, 7 - abs(y(last.registry) - y(last.read)) / 2) * (1 if y(last.registry) > y(last.read) else -1)
    one, other = labels.lines
    yield f'<text class="rows" x="{end + 8}" y="{y(last.registry) + 4 + nudge}">{last.registry} {one}</text>'
    yield f'<text class="read" x="{end + 8}" y="{y(last.read) + 4 - nudge}">{last.read} {other}</text>'
    for at, point in enumerate(points):
        if names := disguised_in(point):
            tip = _text(f"{point.entry.commit[:8]}: {', '.join(dict.fromkeys(names))}")
            circle = f'<circle class="mark" cx="{x(at)}" cy="{y(point.registry)}" r="4"><title>{tip}</title></circle>'
            yield f'<a href="#c{point.entry.commit}">{circle}</a>'
    yield f'<text x="{_LEFT}" y="{_HEIGHT - 10}">{_text(points[0].entry.date)}</text>'
    yield f'<text x="{end}" y="{_HEIGHT - 10}" text-anchor="end">{_text(last.entry.date)}</text>\n</svg>'
    yield f"<p>The shaded band is the gap between the counts. A red dot is {labels.dot}.</p>"
