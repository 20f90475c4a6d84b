"""A source file as the parts that decide what it does, with everything that cannot matter left out."""

from typing import NamedTuple


class Unit(NamedTuple):
    """A definition or a top-level statement."""

    digest: str
    """A hash of its normalised tokens, and of its place where order matters."""
    words: frozenset[str]
    """The names that it uses."""
    handles: tuple[str, ...] = ()
    """For private code, the names that must all be used for it to run. Empty when anyone can reach it."""


class Substance(NamedTuple):
    units: tuple[Unit, ...]
    scope: str = ""
    """Files of one folder with the same non-empty scope are one namespace, and code may move between them."""
    fragments: frozenset[str] = frozenset()
    """Strings from which the file may build a name at run time."""
