"""Places in a tree, and what is said about them."""

from enum import StrEnum
from typing import NamedTuple


class Side(StrEnum):
    """Which side of a change a place is on."""

    BASE = "base"
    HEAD = "head"


class Role(StrEnum):
    """What a file is for."""

    PRODUCTION = "production"
    TEST = "test"
    EXAMPLE = "example"


class Site(NamedTuple):
    """A stretch of a file. Lines and columns count characters from 1; 0 means the whole line.

    `end_column` is the first column after the stretch.
    """

    path: str
    line: int = 1
    column: int = 0
    end_line: int = 0
    end_column: int = 0


class Step(NamedTuple):
    """One labelled piece of evidence."""

    site: Site
    note: str
    side: Side = Side.HEAD

    def in_base(self) -> "Step":
        return self._replace(side=Side.BASE)


class Gap(NamedTuple):
    """Something that was not analysed, and why."""

    path: str
    line: int
    reason: str
