"""What a change says that it did to environment keys, and to their number.

The *registry* is the files, such as `.env.example`, that list a tree's keys, with a *row* for each. A *hand-off*, or
`ipc`, is a key that a parent process sets for its child. `gone` and the other statuses are in `key_status/model.py`.
"""

from __future__ import annotations

from collections.abc import Mapping
from enum import StrEnum
from types import MappingProxyType
from typing import NamedTuple

from goalint.base.places import Site, Step


class Demand(StrEnum):
    """What must become of a claimed key."""

    REMOVED = "removed"
    """It must end `gone` or `retired`, or `never-read` if the base had a row for it."""
    IPC = "ipc"
    """It must end `ipc`, or have no reader here."""
    UNLISTED = "unlisted"
    """Its row was deleted, and any status that passes will do."""

    @property
    def promise(self) -> str:
        """Completes "the key …"."""
        return {"removed": "is removed", "ipc": "is a hand-off", "unlisted": "left the registry"}[self]


COMMAND_LINE = Site("<command line>")
MESSAGE = Site("<commit message>")
CLAIM_FILE = Site("<claim file>")
OUTSIDE_THE_TREE = frozenset(site.path for site in (COMMAND_LINE, MESSAGE, CLAIM_FILE))
"""What stands for a path when a claim is in no file of either side."""


def speaker(origin: str) -> str:
    """A claim's origin as the subject of a sentence: `the commit message` for `COMMIT_EDITMSG`."""
    trailer, of, message = origin.partition(" trailer of ")
    if of:
        return f"{trailer}{of}{speaker(message)}"
    if origin.startswith(("the ", "commit ")):
        return origin
    known = {"--removed": "the command line", "stdin": "the message", "COMMIT_EDITMSG": "the commit message"}
    return known.get(origin, f"the message in {origin}")


def place_of(claim: KeyClaim | CountClaim) -> Step:
    """Where a claim is made: its line in the tree, or one of the places `OUTSIDE_THE_TREE`."""
    return claim.step or Step({"--removed": COMMAND_LINE, "the claim file": CLAIM_FILE}.get(claim.origin, MESSAGE), "")


class KeyClaim(NamedTuple):
    """What one source says became of one key."""

    key: str
    demand: Demand
    firm: bool
    """It is certain enough for a finding to be an error. A claim that is only inferred gives a warning."""
    origin: str
    """Who says so, as in `--removed` or `the deleted row`."""
    step: Step | None = None
    """Where, when that is in a file of either side."""
    converted: bool = False
    """It is said to have become a flag or a config field."""

    @property
    def stated(self) -> bool:
        """Whether it is made in words, and not by deleting a row."""
        return self.demand is not Demand.UNLISTED

    @property
    def statement(self) -> str:
        """Such as `the commit message says that APP_PORT is removed`."""
        said = f"{self.key} {self.demand.promise}"
        return f"{speaker(self.origin)} says that {said}" if self.stated else said


class CountClaim(NamedTuple):
    """A count before and after, or only how far it fell."""

    before: int | None
    after: int | None
    fall: int | None
    of_reads: bool
    """It counts the keys that are really read, not the registry's rows."""
    firm: bool
    origin: str
    step: Step | None = None
    in_prose: bool = False


class Claims(NamedTuple):
    """All that a change claims."""

    keys: Mapping[str, tuple[KeyClaim, ...]] = MappingProxyType({})
    counts: tuple[CountClaim, ...] = ()
    behaviour_change: bool | None = None


class Registry(NamedTuple):
    """The keys that one side declares."""

    rows: Mapping[str, Site] = MappingProxyType({})
    paths: tuple[str, ...] = ()
    """The files that hold them. With none, the tree has no registry."""
