"""Tells a command's options from its operands, as `getopt` does.

    split_options(["-qm1", "--color=never", "TODO", "-e", "x"], valued="me")
    # options {"q": [""], "m": ["1"], "--color": ["never"], "e": ["x"]}, operands ["TODO"]

A short option is named by its letter, and a long one keeps its dashes. `valued` holds the letters of the short options
that take a value, and `long_valued` the long options that may take it from the next word.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple


class Option(NamedTuple):
    name: str
    value: str
    place: int
    """The index of the word that holds the value."""


def leading_options(
    words: Sequence[str], valued: str = "", long_valued: Collection[str] = (), start: int = 0
) -> tuple[list[Option], int]:
    """The options from `start` up to the first operand, and that operand's index. Builtins read them in this way."""
    options, end = _read(words, valued, long_valued, start)
    return options, end + ("--" in words[end : end + 1])


def split_options(
    words: Sequence[str], valued: str = "", long_valued: Collection[str] = ()
) -> tuple[dict[str, list[str]], list[str]]:
    """The values of each option, and the operands. Options may follow operands, as they may for GNU tools."""
    values: dict[str, list[str]] = {}
    operands: list[str] = []
    place = 0
    while place < len(words):
        options, place = _read(words, valued, long_valued, place)
        for option in options:
            values.setdefault(option.name, []).append(option.value)
        if "--" in words[place : place + 1]:
            return values, [*operands, *words[place + 1 :]]
        operands += words[place : place + 1]
        place += 1
    return values, operands


def _read(words: Sequence[str], valued: str, long_valued: Collection[str], place: int) -> tuple[list[Option], int]:
    """The options from `place` up to an operand or `--`, and the index at which they end."""
    options = []
    while place < len(words) and (word := words[place]).startswith("-") and word not in ("-", "--"):
        if word.startswith("--"):
            name, _, value = word.partition("=")
            takes_next = word in long_valued
        else:
            # In a cluster such as `-qm1`, what follows the first letter that takes a value is that value.
            last = next((index for index in range(1, len(word)) if word[index] in valued), len(word) - 1)
            options += [Option(letter, "", place) for letter in word[1:last]]
            name, value = word[last], word[last + 1 :]
            takes_next = name in valued and not value
        if takes_next and place + 1 < len(words):
            place += 1
            value = words[place]
        options.append(Option(name, value, place))
        place += 1
    return options, place
