"""One run of goalint, as a file sets it up.

`goalint check --ignore G1` is an `Invocation` of the command `check`, whose options are `{"ignore": Argument("G1")}`.
"""

from __future__ import annotations

import posixpath
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from goalint.base.places import Site

if TYPE_CHECKING:
    from goalint.formats.ci.model import Event

GATES = ("check", "audit", "evals", "review", "plan", "hook")
"""The commands that can refuse a change."""

APPROVED_VARIABLE = "GOALINT_APPROVED"

FOLDER_VARIABLE = "PWD"
"""Holds the folder that a command runs in, from the repository's root."""

_SWITCHES = ("staged", "all", "no-cache", "no-sandbox", "run", "help", "version", "commit-msg")
_REPEATABLE = ("select", "ignore", "removed")
_SHORT = {"-h": "help", "-C": "C", "-o": "output", "-j": "jobs"}


class Argument(NamedTuple):
    """A text and where it is written: a word of a command line, a variable's value, or a reason for a message.

    A part of a word that is only known at run time keeps its `$`.
    """

    text: str
    site: Site


Environment = Mapping[str, Argument]


class Invocation(NamedTuple):
    site: Site
    command: str
    options: Mapping[str, Argument]
    """By name, without the dashes."""
    disarmed: Argument | None = None
    """Why its failure stops nothing, and where."""
    events: frozenset[Event] | None = None
    """Those on which it runs. None when no file says."""

    def value(self, option: str) -> str:
        return self.options[option].text.strip() if option in self.options else ""

    def selectors(self, option: str) -> list[str]:
        return self.value(option).replace(",", " ").upper().split()

    def disarm(self, why: Argument | None) -> Invocation:
        return self._replace(disarmed=self.disarmed or why)

    def under(self, environment: Environment) -> Invocation:
        """The invocation with the approval that its environment gives."""
        if APPROVED_VARIABLE not in environment or self.value("approved"):
            return self
        return self._replace(options={**self.options, "approved": environment[APPROVED_VARIABLE]})


def folder_in(environment: Environment, *steps: str) -> str:
    """The path that `steps` lead to from the folder that a command runs in."""
    start = environment[FOLDER_VARIABLE].text if FOLDER_VARIABLE in environment else ""
    return posixpath.normpath(posixpath.join(start, *steps))


def invocation_of(site: Site, arguments: Sequence[Argument]) -> Invocation | None:
    """The invocation that the words after `goalint` spell, when they name a command that is a gate."""
    options, words = options_in(arguments)
    if not words or words[0] not in GATES or (words[0] == "hook" and words[1:2] != ["stop"]):
        return None
    return Invocation(site, words[0], options)


def options_in(arguments: Iterable[Argument]) -> tuple[dict[str, Argument], list[str]]:
    """The options by name, and the other words."""
    options: dict[str, Argument] = {}
    words = []
    rest = iter(arguments)
    for argument in rest:
        name, equals, value = argument.text.partition("=")
        if not (name in _SHORT or (name.startswith("--") and name != "--")):
            words.append(argument.text)
            continue
        name = _SHORT.get(name, name[2:])
        if name in _SWITCHES:
            value = name
        elif not equals:
            value = next(rest, argument._replace(text="")).text
        if name in _REPEATABLE and name in options:
            value = f"{options[name].text},{value}"
        options[name] = Argument(value, argument.site)
    return options, words
