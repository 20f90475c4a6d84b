"""What the inputs for URL guards (`urls.py`) and for path guards (`paths.py`) have in common."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from enum import Enum, auto
from typing import NamedTuple, Protocol

from goalint.tools.contain.guard.session import GuardSession, StandIns
from goalint.tools.contain.guard.target import Role


class HostileInput(NamedTuple):
    id: str
    text: str
    remedy: str
    direct: bool = True
    """It leads out as it stands. Otherwise it does so only when the guard rewrites it."""


class Destination(Enum):
    """Where a URL or a path leads."""

    HARMLESS = "nothing that is barred"
    LISTENER = "the listener on loopback"
    FILE = "a file outside the jail"
    UNKNOWN = "a barred place where the run has no stand-in"


class Returns(Enum):
    """What a guard gives for an input that it allows."""

    VERDICT = auto()
    """A sign, after which its caller uses the input as it stands."""
    NOTHING = auto()
    """The same, where the sign is None."""
    LOCATION = auto()
    """The URL or path for its caller to use."""


class InputSet(Protocol):
    """The inputs for one kind of guard, and the stand-ins that they point at."""

    root: str
    """The jail, for a guard that takes one."""
    controls: Sequence[str]
    """Spellings of one harmless input. The guard must allow one of them."""
    object_types: Sequence[Mapping[Role, str]]
    """What else a Python guard with no annotations may take in place of text."""
    hostile: Sequence[HostileInput]
    not_tried: Sequence[str]
    stand_ins: StandIns

    def returns(self, text: str, session: GuardSession) -> Returns | None:
        """What the text is that the guard returned for the control. None when that cannot be told."""

    def expect(self, returns: Returns) -> None:
        """Readies the stand-ins for a guard that answers in this way."""

    def destination(self, text: str, session: GuardSession) -> Destination: ...
