"""The symbols that stand for unknown text. Each is one private-use character, so that a string stays a plain `str`.

    out=$(./app); [ "$out" = "$out" ]    # both sides are the same symbol, so they are equal whatever ./app prints

A symbol's code point also says what it may be: any text, an integer that is not negative, or a positive one.
"""

from __future__ import annotations

import math
import re
from collections.abc import Hashable

from goalint.base import limits
from goalint.base.errors import Unreadable
from goalint.engine.shell.arithmetic import Range
from goalint.engine.shell.unknowns import UNKNOWNS, is_known

ANY_WORDS = "\U000f0000"
"""Marks a word that may really be any number of words, such as an unquoted `$x` whose value is unknown."""
ROOT = "/\U000f0001"
"""The root of the tree."""
TEMPORARY = "/\U000f0002"
"""Where `mktemp` makes things."""

_TEXT, _COUNT, _POSITIVE = 0xF0010, 0x100000, 0x108000
"""The first code point of each kind of symbol."""


class Unknowns:
    """Gives each `origin`, a key for where a value arose, its own symbol: the same one on every path."""

    def __init__(self) -> None:
        self._numbers: dict[Hashable, int] = {}

    def text(self, origin: Hashable) -> str:
        return chr(_TEXT + self._number(origin))

    def integer(self, origin: Hashable, bounds: Range = (0, math.inf)) -> str:
        """The digits if `bounds` allow one value, and otherwise the kind of symbol that keeps the lower bound."""
        low, high = bounds
        if low == high and math.isfinite(low):
            return str(int(low))
        return chr((_POSITIVE if low >= 1 else _COUNT if low >= 0 else _TEXT) + self._number(origin))

    def _number(self, origin: Hashable) -> int:
        if len(self._numbers) >= limits.EVAL_UNKNOWNS:
            raise Unreadable("it has more unknown values than goalint follows")
        return self._numbers.setdefault(origin, len(self._numbers))


def is_count(text: str) -> bool:
    """Whether `text` is one symbol for an integer that is not negative."""
    return len(text) == 1 and ord(text) >= _COUNT


def may_be_empty(text: str) -> bool:
    """Whether `text` has no known letter, and no symbol for a number."""
    return all(ord(ANY_WORDS) <= ord(letter) < _COUNT for letter in text)


def bounds_of(text: str) -> Range | None:
    """The least and the most that `text` can be, if it is certainly an integer."""
    text = text.strip()
    if is_count(text):
        return (int(ord(text) >= _POSITIVE), math.inf)
    return (int(text), int(text)) if re.fullmatch(r"[-+]?[0-9]{1,15}", text) else None


def display(text: str) -> str:
    """`text` for a person, with the root left out."""
    if is_known(text):
        return text
    text = text.replace(ROOT + "/", "").replace(ROOT, ".").replace(TEMPORARY, "/tmp")
    return re.sub(UNKNOWNS.pattern + "+", "…", text)
