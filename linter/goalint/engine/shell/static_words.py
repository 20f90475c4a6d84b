"""Guesses what a word comes to from the text alone, for readers that do not follow the script.

    pytest $ARGS "${DIR:-tests}" "$(date)"    # with ARGS="-x -q": pytest, -x, -q, tests, …

The reader says which variables it knows, and what to write for the rest.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from goalint.engine.facts import shell as sh

DEFAULTING = (":-", "-", ":=")
"""The operators whose operand is taken as the value of a variable that is not known."""


class StaticExpander(NamedTuple):
    value_of: Callable[[sh.Parameter], str | None]
    """A variable's value, if the reader knows it."""
    stand_in: Callable[[sh.Part], str]
    """What is written for an expansion that is not known."""

    def text(self, word: sh.Word) -> str:
        return "".join(map(self._part, word.parts))

    def fields(self, word: sh.Word) -> list[str]:
        """A word that holds an unquoted variable or an array is split at its blanks."""
        splits = any(isinstance(part, sh.Parameter) and (part.index or not part.quoted) for part in word.parts)
        return self.text(word).split() if splits else [self.text(word)]

    def _part(self, part: sh.Part) -> str:
        if isinstance(part, sh.Text):
            return part.value
        if isinstance(part, sh.Array):
            return " ".join(map(self.text, part.items))
        if isinstance(part, sh.Parameter):
            if (value := self.value_of(part)) is not None:
                return value
            if part.operator in DEFAULTING and part.operands:
                return self.text(part.operands[0])
        return self.stand_in(part)
