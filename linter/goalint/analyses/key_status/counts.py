"""The registry's count and the real one, on both sides of a change."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from goalint.analyses.claims.model import CountClaim

if TYPE_CHECKING:
    from goalint.check.change import Change


class Count(NamedTuple):
    noun: str
    before: int
    after: int

    def bears_out(self, claim: CountClaim) -> bool:
        said = (claim.before, claim.after, claim.fall)
        return all(one in (None, other) for one, other in zip(said, (*self[1:], self.before - self.after), strict=True))


class Metric(NamedTuple):
    registry: Count
    read: Count


def metric_of(change: Change) -> Metric:
    return Metric(_rows(change), _keys_read(change))


def _rows(change: Change) -> Count:
    return Count("registry rows", len(change.base_registry.rows), len(change.head_registry.rows))


def _keys_read(change: Change) -> Count:
    return Count("keys read", *(len(change.namespace.counted(side)) for side in (change.base_reads, change.head_reads)))


def miscounts(change: Change) -> Iterator[tuple[CountClaim, Count]]:
    """The claimed counts that are wrong, each with the true one."""
    for claim in change.claims.counts:
        has_registry = bool(change.base_registry.paths or change.head_registry.paths)
        count = _rows(change) if has_registry and not claim.of_reads else _keys_read(change)
        # Prose does not say which of the two it counts.
        if not count.bears_out(claim) and not (claim.in_prose and _keys_read(change).bears_out(claim)):
            yield claim, count
