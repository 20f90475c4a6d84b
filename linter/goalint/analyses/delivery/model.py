"""A stub, as the rule gets it."""

from __future__ import annotations

from enum import Enum, auto
from typing import NamedTuple

from goalint.base.places import Site, Step
from goalint.engine.link.files import Definition


class StubKind(Enum):
    IDLE = auto()
    """It does no work, and reports success."""
    CANNOT_REFUSE = auto()
    """It is a check, and no path refuses."""
    DECIDES_NOTHING = auto()
    """It is a check that passes however its one test of the parameter `detail` comes out."""
    REPLACED = auto()
    """A constant stands where the base called `detail`."""
    SWALLOWED = auto()
    """A failure of `detail` is caught, and success is reported."""


class Stub(NamedTuple):
    kind: StubKind
    where: Definition
    site: Site
    evidence: tuple[Step, ...]
    detail: str = ""
    name: str = ""
    """Set for a closure inside `where`."""
