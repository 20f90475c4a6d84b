"""Turns a word into fields, which become a command's arguments, for any kind of value.

With `x="1 2"`, the word `{a,b}$x"*"` goes through these steps:

    expand_braces    a$x"*"                    b$x"*"
    the analysis     a, "1 2", "*"             b, "1 2", "*"      one `Segment` for each part
    fields           [a, 1]  [2, "*"]          [b, 1]  [2, "*"]

The second step needs the script's variables and may run commands, so each analysis takes it on its own kind of state.
It also joins each field's chunks, and decides what a field with an unquoted wildcard matches.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import Generic, NamedTuple, TypeVar

from goalint.base import limits
from goalint.engine.facts import shell as sh

V = TypeVar("V")
"""What an analysis knows of one string."""

DEFAULT_SEPARATORS = " \t\n"
"""The value of `IFS` until a script sets it."""

# Matches `1..5`, `a..z` and `0..100..10`.
_SEQUENCE = re.compile(r"(?:-?\d+\.\.-?\d+|[A-Za-z]\.\.[A-Za-z])(?:\.\.-?\d+)?")
# Matches `1..5`, but not `01..05` or `1..500`.
_SHORT_SEQUENCE = re.compile(r"([1-9]?\d)\.\.([1-9]?\d)")

_Parts = tuple[sh.Part, ...]


class Segment(NamedTuple, Generic[V]):
    """What one part of a word came to. A list such as `"$@"` gives any number of values."""

    part: sh.Part
    values: Sequence[V]

    @property
    def quoted(self) -> bool:
        """Whether its wildcards stand for themselves. A part that cannot be quoted gives no pattern either."""
        return getattr(self.part, "quoted", True)


class Chunk(NamedTuple, Generic[V]):
    """A stretch of one field."""

    value: V
    quoted: bool


def fields(segments: Iterable[Segment[V]], split: Callable[[V], Sequence[V | None]]) -> list[list[Chunk[V]]]:
    """The fields of a word. Each value of a list, and each separator in an unquoted expansion, starts a new one.

    `split` cuts a value at its separators, and gives None where nothing is before, between or after them.
    """
    found: list[list[Chunk[V]]] = [[]]
    for segment in segments:
        quoted = segment.quoted
        is_split = not quoted and not isinstance(segment.part, sh.Text)
        cut = [each for value in segment.values for each in split(value) or [None]] if is_split else segment.values
        for place, value in enumerate(cut):
            if place:
                found.append([])
            if value is not None:
                found[-1].append(Chunk(value, quoted))
    return [field for field in found if field]


def split_text(text: str, separators: str = DEFAULT_SEPARATORS, limit: int = 0) -> list[str]:
    """Cuts at each run of separators, at most `limit` times if that is given. A run at an end leaves an empty text."""
    return re.split(f"[{re.escape(separators)}]+", text, maxsplit=limit) if separators else [text]


def expand_braces(word: sh.Word) -> list[sh.Word] | None:
    """The words that `{a,b}` and `{1..3}` stand for, or None if they are too many or a sequence is not a short one."""
    if not any("{" in _bare(part) for part in word.parts):
        return [word]
    done: list[sh.Word] = []
    pending = [tuple(atom for part in word.parts for atom in _atoms(part))]
    while pending:
        atoms = pending.pop()
        if (marks := _first_group(atoms)) is None:
            done.append(sh.Word(_rejoined(atoms), word.at))
            continue
        choices = _choices(atoms, marks)
        if not choices or len(atoms) > limits.NESTING or len(done) + len(pending) + len(choices) > limits.ALTERNATIVES:
            return None
        pending += [(*atoms[: marks[0]], *choice, *atoms[marks[-1] + 1 :]) for choice in reversed(choices)]
    return done


def _bare(part: sh.Part) -> str:
    """The part's text if it is unquoted text, and otherwise nothing."""
    return part.value if isinstance(part, sh.Text) and not part.quoted else ""


def _atoms(part: sh.Part) -> list[sh.Part]:
    """The part, with each unquoted brace and comma as a text of its own."""
    return [sh.Text(text) for text in re.split(r"([{,}])", _bare(part)) if text] or [part]


def _rejoined(atoms: _Parts) -> _Parts:
    parts: list[sh.Part] = []
    for atom in atoms:
        parts.append(sh.Text(_bare(parts.pop()) + _bare(atom)) if parts and _bare(parts[-1]) and _bare(atom) else atom)
    return tuple(parts)


def _first_group(atoms: _Parts) -> list[int] | None:
    """The indexes of the braces and the commas of the leftmost group. Braces around anything else are only text."""
    unclosed: list[list[int]] = []
    groups = []
    for place, text in enumerate(map(_bare, atoms)):
        if text == "{":
            unclosed.append([place])
        elif text == "," and unclosed:
            unclosed[-1].append(place)
        elif text == "}" and unclosed:
            marks = [*unclosed.pop(), place]
            if len(marks) > 2 or (place - marks[0] == 2 and _SEQUENCE.fullmatch(_bare(atoms[place - 1]))):
                groups.append(marks)
    return min(groups, default=None)


def _choices(atoms: _Parts, marks: list[int]) -> list[_Parts]:
    if len(marks) > 2:
        return [atoms[before + 1 : after] for before, after in pairwise(marks)]
    ends = _SHORT_SEQUENCE.fullmatch(_bare(atoms[marks[0] + 1]))
    return [(sh.Text(str(number)),) for number in range(int(ends[1]), int(ends[2]) + 1)] if ends else []
