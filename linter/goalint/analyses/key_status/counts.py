"""Counts a project's environment keys on both sides of a change, to check a claim such as "12 flags -> 9".

One count is of the rows in its *registry*, a file such as `.env.example`. The other is of the keys that it reads.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from goalint.analyses.claims.gather import claims_of
from goalint.analyses.claims.model import CountClaim
from goalint.analyses.claims.registry import base_registry, head_registry, namespace_of
from goalint.analyses.comparison import Comparison
from goalint.analyses.env.readset import ReadSet
from goalint.analyses.env.sides import base_reads, head_reads
from goalint.analyses.key_status.retirement.keys import retired_keys


class Count(NamedTuple):
    """A true count in the base and in the head. `noun` says of what."""

    noun: str
    before: int
    after: int

    def confirms(self, claim: CountClaim) -> bool:
        """Whether each number that a claim gives is right."""
        said = (claim.before, claim.after, claim.fall)
        actual = (self.before, self.after, self.before - self.after)
        return all(one in (None, other) for one, other in zip(said, actual, strict=True))


class KeyCounts(NamedTuple):
    """The count of the registry's rows, and that of the project's keys which production really reads."""

    registry: Count
    read: Count


def metric_of(change: Comparison) -> KeyCounts:
    return KeyCounts(_rows(change), _keys_read(change))


def went_and_came(change: Comparison) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The keys that only the base reads, and those that only the head does, in or out of the project's namespace."""
    before, after = (side.keys.keys() - retired_keys(side) for side in (base_reads(change), head_reads(change)))
    return tuple(sorted(before - after)), tuple(sorted(after - before))


def _rows(change: Comparison) -> Count:
    return Count("registry rows", len(base_registry(change).rows), len(head_registry(change).rows))


def _keys_read(change: Comparison) -> Count:
    return Count("keys read", count_read(change, base_reads(change)), count_read(change, head_reads(change)))


def count_read(change: Comparison, side: ReadSet) -> int:
    """How many of the project's own keys one side really reads. A retired key is not among them."""
    return len(namespace_of(change).counted(side) - retired_keys(side))


def miscounts(change: Comparison) -> Iterator[tuple[CountClaim, Count]]:
    """The claimed counts that are wrong, each with the true one."""
    for claim in claims_of(change).counts:
        has_registry = bool(base_registry(change).paths or head_registry(change).paths)
        count = _rows(change) if has_registry and not claim.of_reads else _keys_read(change)
        # Prose does not say which of the two it counts.
        if not count.confirms(claim) and not (claim.in_prose and _keys_read(change).confirms(claim)):
            yield claim, count
