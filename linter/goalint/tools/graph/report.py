"""A key's journey as text, Mermaid and JSON."""

from __future__ import annotations

import re
from collections.abc import Iterator

from goalint.base.colour import Paint
from goalint.base.escape import json_text, markdown_block, printable
from goalint.tools.graph.paths import Journey, Stop

FORMATS = ("text", "mermaid", "markdown", "json")
_SHAPES = {"operator": ("([", "])"), "launch": ("[[", "]]"), "step": ("(", ")")}


def render(journey: Journey, format: str, paint: Paint) -> str:
    if format == "json":
        return json_text(_document(journey))
    text = "\n".join(_text(journey, paint) if format == "text" else _mermaid(journey))
    return (markdown_block(text, "mermaid") if format == "markdown" else text) + "\n"


def _label(stop: Stop) -> str:
    return printable(f"{stop.site.path}:{stop.site.line} {stop.note}" if stop.site else stop.note)


def _remark(journey: Journey) -> str:
    hint = f"; did you mean {journey.suggestion}?" if journey.suggestion else ""
    return printable(f"no production code in {journey.tree} is known to read or set {journey.key}{hint}")


def _text(journey: Journey, paint: Paint) -> Iterator[str]:
    yield paint(printable(f"{journey.key} in {journey.tree}"), "bold")
    shown: list[Stop] = []
    for path in journey.paths:
        for depth, stop in enumerate(path):
            if path[: depth + 1] != shown[: depth + 1]:
                yield f"{'   ' * depth}{'-> ' if depth else ''}{_label(stop)}"
        shown = path
        yield from (
            paint(f"{'   ' * (len(path) + 1)}{_label(step)}", "dim") for step in journey.details.get(path[-1], ())
        )
    if journey.suggestion or not journey.paths:
        yield _remark(journey)


def _quoted(text: str) -> str:
    """Mermaid reads markup even between quotes, so all but the plainest characters are written as codes."""
    return '"' + re.sub(r"[^A-Za-z0-9_ .,:/=+'-]", lambda found: f"#{ord(found[0])};", text) + '"'


def _mermaid(journey: Journey) -> Iterator[str]:
    steps = [(step, stop) for stop, own in journey.details.items() for step in own if step.site != stop.site]
    stops = dict.fromkeys([*(stop for path in journey.paths for stop in path), *(step for step, _ in steps)])
    names = {stop: f"n{number}" for number, stop in enumerate(stops)}
    yield "flowchart LR"
    for stop, name in names.items():
        opening, closing = _SHAPES.get(stop.kind, ("[", "]"))
        yield f"    {name}{opening}{_quoted(_label(stop))}{closing}"
    key = _quoted(printable(journey.key))
    yield from (f"    {names[start]} -->|{key}| {names[end]}" for start, end in journey.edges)
    yield from (f"    {names[step]} -.- {names[stop]}" for step, stop in steps)
    if not stops:
        yield f"    n0[{_quoted(_remark(journey))}]"


def _document(journey: Journey) -> dict[str, object]:
    def fields(stop: Stop) -> dict[str, object]:
        place = {"path": stop.site.path, "line": stop.site.line} if stop.site else {}
        steps = {"steps": [*map(fields, journey.details[stop])]} if stop in journey.details else {}
        return {"kind": stop.kind, "note": stop.note, **place, **steps}

    paths = [[*map(fields, path)] for path in journey.paths]
    return {"version": 1, "key": journey.key, "paths": paths, "nearest": journey.suggestion}
