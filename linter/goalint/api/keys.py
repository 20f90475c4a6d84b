"""The public API for rules about environment keys: what was claimed, what became of each key, and what is read."""

from __future__ import annotations

from collections.abc import Iterator

from goalint.analyses.claims.model import CountClaim, Demand, KeyClaim, place_of, speaker
from goalint.analyses.env.model import Read, Style, Write
from goalint.analyses.env.wording import described
from goalint.analyses.key_status.model import Fate, Status
from goalint.base.findings import Level
from goalint.check.change import Change

__all__ = [
    "CountClaim",
    "Demand",
    "Fate",
    "KeyClaim",
    "Read",
    "Status",
    "Style",
    "Write",
    "described",
    "fates",
    "level_for",
    "new_reads",
    "place_of",
    "prepare_reads",
    "speaker",
    "was_read",
]


def fates(change: Change, *statuses: Status) -> list[Fate]:
    """The claimed keys that have one of these statuses."""
    return [fate for fate in change.fates if fate.status in statuses]


def level_for(claim: Fate | KeyClaim | CountClaim) -> Level | None:
    """What rests on an inferred claim is at most a warning."""
    return None if claim.firm else Level.WARNING


def new_reads(change: Change) -> Iterator[Read]:
    """Production's reads that the change brought about, less those of a key that is retired or already at fault."""
    if (changes := change.read_changes) is not None:
        failed = fates(change, Status.SURVIVES, Status.IPC_FABRICATED, Status.RENAMED)
        blamed = {fate.key for fate in failed} | {fate.successor.new.key for fate in failed if fate.successor}
        yield from (read for read in changes.new if not (read.key in blamed or changes.is_retired(read)))


def prepare_reads(change: Change) -> None:
    """The `prepare` of a rule that asks for `new_reads`."""
    from goalint.analyses.key_status.read_changes import prepare_read_changes

    prepare_read_changes(change)


def was_read(change: Change, key: str) -> bool:
    """Whether the base read the key of one of `new_reads` too, in another place or way."""
    return change.read_changes is not None and bool(change.read_changes.base.readers(key))
