"""The statements of a function that a change touched, and which of them a call reached.

A running call reports *places*, each of which is a file's number and a line in one integer. An *edge* is a place with
the line that ran before it.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import TypeAlias, get_args

from goalint.engine.facts.nodes import Outer, Stmt, walk
from goalint.engine.link.files import Definition
from goalint.tools.review.inputs.platforms import lines_of_other_platforms

Span: TypeAlias = tuple[int, int]
"""A first and a last line."""

_LINE_BITS = 20
_RUNNING = tuple(kind for kind in get_args(Stmt) if kind is not Outer)


def changed_statements(definition: Definition, lines: Collection[int]) -> list[Span]:
    """The innermost statement around each line, or the whole function if only its signature changed."""
    file, elsewhere = definition.file, lines_of_other_platforms(definition)
    spans = [(file.line(node), file.last_line(node)) for node in walk(definition.node) if isinstance(node, _RUNNING)]
    found = set()
    for line in set(lines) - elsewhere:
        around = [span for span in spans if span[0] <= line <= span[1]]
        found |= {min(around, key=lambda span: span[1] - span[0])} if around else set()
    whole = [(definition.lines[0], definition.lines[-1])]
    return sorted(found) or (whole if set(lines) - elsewhere else [])


def spans_of(definitions: Iterable[Definition]) -> dict[str, list[Span]]:
    """By file. A place's number is that of its file in this order."""
    found: dict[str, list[Span]] = {}
    for each in definitions:
        found.setdefault(each.file.path, []).append((each.lines[0], each.lines[-1]))
    return found


def place_of(file: int, line: int) -> int:
    return file << _LINE_BITS | line


def file_and_line(edge: int) -> tuple[int, int]:
    """Where an edge, or a place, leads."""
    return divmod(edge & 0xFFFFFFFF, 1 << _LINE_BITS)


def reached(statements: Iterable[Span], lines: Collection[int]) -> list[Span]:
    return [(first, last) for first, last in statements if any(first <= line <= last for line in lines)]
