"""Reads, writes and launches: what the read-set is made of.

The *operator* is whoever runs the program and sets its environment, as opposed to a parent process of the same tree.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from goalint.base.places import Gap, Role, Site, Step

HOLE = "{?}"
"""Stands in a template for a part that is not known, as in `APP_{?}_MODEL`."""


def fits(template: str, key: str) -> bool:
    """Whether `key` is one of the strings that `template` stands for."""
    first, *rest = template.split(HOLE)
    if not rest:
        return template == key
    last = rest.pop()
    if len(key) < len(first) + len(last) or not key.startswith(first) or not key.endswith(last):
        return False
    position, end = len(first), len(key) - len(last)
    for part in rest:
        position = key.find(part, position, end)
        if position < 0:
            return False
        position += len(part)
    return True


def spells(text: str, key: str) -> bool:
    """Whether `text` has `key` as a whole word."""
    return key in text and re.search(rf"(?<!\w){re.escape(key)}(?!\w)", text) is not None


class Style(StrEnum):
    """How a read gets at the environment."""

    DIRECT = "direct"
    REFLECTION = "reflection"
    """Through `getattr`, `eval`, a struct tag, a field's name or the like."""
    SCAN = "scan"
    """By going through the whole environment."""
    ESCAPE = "escape"
    """By a use of the environment that no model explains. Its key is a template, and `via` says what happens."""


class Read(NamedTuple):
    """One place that chooses a key to read."""

    key: str
    """The key, or a template when part of it is unknown."""
    site: Site
    via: str
    """The API or syntax that does the reading, such as `os.Getenv` or `${…}`."""
    role: Role
    trail: tuple[Step, ...] = ()
    """The steps from where the key is written to the API."""
    style: Style = Style.DIRECT
    assembled: bool = False
    """No one literal spells the key, so a text search misses it."""
    function: str = ""
    """The definition around `site`."""
    feeds: frozenset[str] = frozenset()
    """Names for where the value goes, which stay the same when only the key is changed."""
    any_case: bool = False
    """The reader ignores the key's letter case."""
    copies: bool = False
    """A scan that only copies the matching entries elsewhere. It is listed, but is no read of any one key."""
    idle: bool = False
    """No value comes of it: it is the inside of a wrapper that nothing calls, or only clears the key."""
    cut: bool = False
    """A longer search might list the values of its holes."""

    @property
    def exact(self) -> bool:
        return HOLE not in self.key

    @property
    def can_block(self) -> bool:
        """Whether it is a template that may really look a key up, and so can block the proof that a key is gone."""
        return not (self.exact or self.copies or self.idle)

    def may_be(self, key: str) -> bool:
        """Whether it reads `key`, or as a template could."""
        return fits(self.key.upper(), key.upper()) if self.any_case else fits(self.key, key)


class Launch(NamedTuple):
    """The start of a child process."""

    site: Site
    argv: tuple[str, ...]
    """The program and its arguments, as templates. A Python program's own interpreter is `python`."""


class Write(NamedTuple):
    """One place that sets a key."""

    key: str
    site: Site
    via: str
    role: Role
    trail: tuple[Step, ...] = ()
    launches: tuple[Launch, ...] = ()
    """The launches whose child gets this value."""
    forwards: tuple[str, ...] = ()
    """The keys whose values, as the operator set them, are all that it passes on."""
    dead: str = ""
    """Why it never runs, when that is known."""
    operator: bool = False
    """It is a CI, container or dotenv setting: the operator's, never a parent's."""
    function: str = ""


class Usage(NamedTuple):
    """What one analysis found."""

    reads: tuple[Read, ...] = ()
    writes: tuple[Write, ...] = ()
    launches: tuple[Launch, ...] = ()
    gaps: tuple[Gap, ...] = ()


def united(usages: Sequence[Usage]) -> Usage:
    return Usage(
        tuple(read for usage in usages for read in usage.reads),
        tuple(write for usage in usages for write in usage.writes),
        tuple(launch for usage in usages for launch in usage.launches),
        tuple(gap for usage in usages for gap in usage.gaps),
    )
