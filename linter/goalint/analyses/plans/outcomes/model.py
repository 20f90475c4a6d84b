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
    rests_on_the_diff: bool = False
    """It is missing only in that this change did not do it, so an earlier one may have."""


def missing_if(is_sure: object, note: str, site: Site | None = None) -> Outcome:
    return Outcome(Status.MISSING if is_sure else Status.NOT_CHECKABLE, note, site)


def unedited_if(is_sure: object, note: str, site: Site | None = None) -> Outcome:
    return missing_if(is_sure, note, site)._replace(rests_on_the_diff=True)
