"""What became of a key that a change claims to remove: its status, with the evidence.

The *registry* is the files, such as `.env.example`, that list a tree's keys, with a *row* for each. A *hand-off* is a
key that a parent process sets for its child, as opposed to the *operator*, who runs the program.
"""

from __future__ import annotations

from enum import StrEnum
from typing import NamedTuple

from goalint.analyses.claims.model import Demand, KeyClaim, speaker
from goalint.analyses.env.model import Launch, Read, Write
from goalint.base.places import Step


class Verdict(StrEnum):
    PASS = "PASS"
    UNPROVEN = "UNPROVEN"
    FAIL = "FAIL"


class Status(StrEnum):
    GONE = "gone"
    """The base read it, and the head does not."""
    NEVER_READ = "never-read"
    IPC = "ipc"
    """It is read, but only as a value that a parent hands to its child."""
    REPLACED = "replaced"
    """Another key took its place, and has a row in the registry."""
    SURVIVES = "survives"
    RENAMED = "renamed"
    """Another key took its place, with no row of its own or in spite of a claim of removal."""
    IPC_FABRICATED = "ipc-fabricated"
    """It is presented as a hand-off, and is none."""
    UNPROVEN = "unproven"
    RETIRED = "retired"
    """It is looked up only to tell the operator that it does nothing any more."""


class HandOff(NamedTuple):
    """A parent sets a key, starts a child, and the child reads it."""

    write: Write
    launch: Launch
    read: Read


class Successor(NamedTuple):
    """A read of another key that newly feeds what the claimed key fed."""

    old: Read
    new: Read


class Fate(NamedTuple):
    """What became of one claimed key, with the evidence."""

    key: str
    status: Status
    claims: tuple[KeyClaim, ...]
    reason: str
    """Why it has this status, in a clause."""
    deleted_readers: tuple[Read, ...] = ()
    """The base's readers that the head no longer has."""
    readers: tuple[Read, ...] = ()
    writers: tuple[Write, ...] = ()
    hand_off: HandOff | None = None
    successor: Successor | None = None
    forwarded: bool = False
    """Its only writers pass on what the operator set."""
    doubts: tuple[Step, ...] = ()
    """What stands in the way of a proof, or shows that a hand-off is none."""
    assumes: tuple[Step, ...] = ()
    """The wildcard reads and unreadable files that the change left alone, which are taken not to read the key."""
    had_row: bool = False
    """The base's registry lists it."""
    remedy: str = ""
    """What would settle an `unproven` key, as an instruction."""

    @property
    def firm(self) -> bool:
        return any(claim.firm for claim in self.claims)

    @property
    def lost_row(self) -> bool:
        return any(not claim.stated and claim.step for claim in self.claims)

    @property
    def claim(self) -> KeyClaim:
        """The claim that weighs most."""
        return max(self.claims, key=lambda claim: (claim.firm, claim.stated))

    @property
    def claimed(self) -> str:
        """Completes "the key …" with that claim."""
        claim = self.claim
        return claim.demand.promise + (f", according to {speaker(claim.origin)}" if claim.stated else "")

    @property
    def claim_steps(self) -> tuple[Step, ...]:
        return tuple(claim.step for claim in self.claims if claim.step)

    @property
    def unmet(self) -> tuple[KeyClaim, ...]:
        """The claims that differ from a status which would otherwise pass."""
        passing = (Status.GONE, Status.RETIRED, Status.NEVER_READ, Status.IPC, Status.REPLACED)
        return tuple(claim for claim in self.claims if self.status in passing and not self._meets(claim))

    @property
    def shortfall(self) -> str:
        """Why a status that would otherwise pass does not meet a claim, in a clause. Empty when all are met."""
        if not self.unmet:
            return ""
        if self.status is Status.IPC:
            return "it is still read, as a hand-off"
        if self.successor:
            return self.reason
        verb = "used" if self.status is Status.RETIRED else "read"
        return f"the base neither {verb} it nor had a row for it, so there was nothing to remove"

    def _meets(self, claim: KeyClaim) -> bool:
        if claim.demand is Demand.REMOVED:
            if self.status in (Status.NEVER_READ, Status.RETIRED):
                return self.had_row or bool(self.deleted_readers)
            return self.status is Status.GONE
        return claim.demand is Demand.UNLISTED or self.status is not Status.REPLACED

    @property
    def verdict(self) -> Verdict:
        if self.status in (Status.SURVIVES, Status.RENAMED, Status.IPC_FABRICATED) or self.unmet:
            return Verdict.FAIL
        return Verdict.UNPROVEN if self.status is Status.UNPROVEN else Verdict.PASS
