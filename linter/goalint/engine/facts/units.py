"""A source file's `Substance`: a hash for each top-level part, without comments, layout or local names.

`analyses.behaviour` compares two of them to tell whether a change does anything. Each language's `tokens` makes one.
"""

from typing import NamedTuple


class Unit(NamedTuple):
    """A definition or a top-level statement."""

    digest: str
    """A hash of its normalised tokens, and of its place where order matters."""
    words: frozenset[str]
    """The names that it uses."""
    handles: tuple[str, ...] = ()
    """The private names that must all be used for it to run, such as a method's and its class's. Empty if none."""


class Substance(NamedTuple):
    units: tuple[Unit, ...]
    scope: str = ""
    """Files of one folder with the same non-empty scope are one namespace, and code may move between them."""
    fragments: frozenset[str] = frozenset()
    """Strings with which a name that the file builds at run time may start. The empty string fits every name."""
