"""Which reads a change brought about, and which it deleted."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable
from functools import cached_property

from goalint.analyses.claims.gather import claims_of
from goalint.analyses.claims.registry import namespace_of
from goalint.analyses.comparison import Comparison
from goalint.analyses.env.incremental.answers import may_alter_reads, reads_are_the_same
from goalint.analyses.env.model import Read
from goalint.analyses.env.readset import ReadSet
from goalint.analyses.env.sides import base_reads, head_reads
from goalint.base.places import Site
from goalint.repo.snapshot.trees import Snapshot


class ReadChanges:
    """Two whole trees' reads, set side by side. A read that only moved is neither new nor lost."""

    def __init__(self, base: ReadSet, head: ReadSet) -> None:
        self.base, self.head = base, head

    @cached_property
    def new(self) -> list[Read]:
        return _beyond(self.head, self.base)

    @cached_property
    def lost(self) -> list[Read]:
        return _beyond(self.base, self.head)


def read_changes(change: Comparison) -> ReadChanges | None:
    sides = change.base_program, change.head_program
    if not (claims_of(change).keys or claims_of(change).counts):
        paths = (path for file in change.files for path in (file.old_path, file.new_path) if path)
        if not any(may_alter_reads(*sides, path) for path in paths):
            return None
        if not namespace_of(change).exists if change.whole_tree else reads_are_the_same(*sides, change.policy.loaders):
            return None
    return ReadChanges(base_reads(change), head_reads(change))


def text_at(snapshot: Snapshot, site: Site) -> str:
    """The text of a site, without its white space."""
    lines = (snapshot.text_or_none(site.path) or "").split("\n")[site.line - 1 : max(site.line, site.end_line)]
    if lines and site.column:
        lines[-1] = lines[-1][: site.end_column - 1 if site.end_column else None]
        lines[0] = lines[0][site.column - 1 :]
    return "".join("".join(lines).split())


def _beyond(own: ReadSet, other: ReadSet) -> list[Read]:
    """The reads of `own` that are left when each of `other` takes its twin away, the closest twins first."""
    left, spare = own.production, other.production
    for is_close in (True, False):
        counts = Counter(map(_identity(other, is_close), spare))
        identity, taken, rest = _identity(own, is_close), Counter[Hashable](), []
        for read in left:
            if counts[key := identity(read)] > taken[key]:
                taken[key] += 1
            else:
                rest.append(read)
        left, spare = rest, _without(spare, taken, _identity(other, is_close))
    return left


def _without(reads: list[Read], taken: Counter[Hashable], identity: Callable[[Read], Hashable]) -> list[Read]:
    kept = []
    for read in reads:
        taken[key := identity(read)] -= 1
        if taken[key] < 0:
            kept.append(read)
    return kept


def _identity(reads: ReadSet, is_close: bool) -> Callable[[Read], Hashable]:
    def identity(read: Read) -> Hashable:
        # An old wrapper with a new argument is a new read, though its template is the same.
        spelling = "" if read.exact else text_at(reads.program.snapshot, read.site)
        place = (read.site.path, read.function) if is_close else ()
        return read.key, read.style, read.assembled, read.copies, read.idle, spelling, place

    return identity
