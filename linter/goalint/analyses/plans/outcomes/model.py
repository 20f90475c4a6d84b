"""What became of a promise."""

from __future__ import annotations

from enum import StrEnum
from typing import NamedTuple

from goalint.base.places import Site


class Status(StrEnum):
    MISSING = "missing"
    DONE = "done"
    NOT_CHECKABLE = "not checkable"


class Outcome(NamedTuple):
    status: Status
    note: str
    site: Site | None = None
    """The line of the code."""


def missing_if(is_sure: object, note: str, site: Site | None = None) -> Outcome:
    return Outcome(Status.MISSING if is_sure else Status.NOT_CHECKABLE, note, site)
