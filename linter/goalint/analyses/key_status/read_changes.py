"""Tells which reads a change brought about, and which it deleted.

    def load(): os.getenv("APP_PORT")      # the base
    def serve(): os.getenv("APP_PORT")     # the head: the read only moved, so it is neither new nor lost

Reads are paired off by their key and by how they read it, first within a function. What is left over is new or lost.
"""

from __future__ import annotations

from collections.abc import Hashable
from functools import cached_property
from typing import NamedTuple

from goalint.analyses.claims.gather import claims_of
from goalint.analyses.claims.registry import namespace_of
from goalint.analyses.comparison import Comparison
from goalint.analyses.difference import Difference, difference
from goalint.analyses.env.incremental.answers import reads_are_the_same
from goalint.analyses.env.incremental.relevance import may_alter_reads
from goalint.analyses.env.model import Read
from goalint.analyses.env.readset import ReadSet
from goalint.analyses.env.sides import base_reads, head_reads
from goalint.base.places import Site
from goalint.repo.snapshot.trees import Snapshot


class _SpelledRead(NamedTuple):
    read: Read
    spelling: str
    """The text of a read whose key is a template. An old wrapper with a new argument is a new read."""


class ReadChanges:
    """Two whole trees' reads, set side by side."""

    def __init__(self, base: ReadSet, head: ReadSet) -> None:
        self.base, self.head = base, head

    @cached_property
    def new(self) -> list[Read]:
        return [each.read for each in self._difference.new]

    @cached_property
    def lost(self) -> list[Read]:
        return [each.read for each in self._difference.lost]

    @cached_property
    def _difference(self) -> Difference[_SpelledRead]:
        return difference(_spelled(self.base), _spelled(self.head), _identity_in_function, _identity)


def read_changes(change: Comparison) -> ReadChanges | None:
    """None when nothing is claimed and no read can have changed, or when a whole tree has no keys of its own."""
    sides = change.base_program, change.head_program
    if not (claims_of(change).keys or claims_of(change).counts):
        if not any(may_alter_reads(*sides, path) for path in change.changed_paths):
            return None
        if change.whole_tree and not namespace_of(change).exists:
            return None
        if not change.whole_tree and reads_are_the_same(*sides, change.policy.loaders):
            return None
    return ReadChanges(base_reads(change), head_reads(change))


def text_at(snapshot: Snapshot, site: Site) -> str:
    """The text of a site, without its white space."""
    lines = (snapshot.text_or_none(site.path) or "").split("\n")[site.line - 1 : max(site.line, site.end_line)]
    if lines and site.column:
        lines[-1] = lines[-1][: site.end_column - 1 if site.end_column else None]
        lines[0] = lines[0][site.column - 1 :]
    return "".join("".join(lines).split())


def _spelled(reads: ReadSet) -> list[_SpelledRead]:
    snapshot = reads.program.snapshot
    return [_SpelledRead(read, "" if read.exact else text_at(snapshot, read.site)) for read in reads.production]


def _identity(spelled: _SpelledRead) -> Hashable:
    read = spelled.read
    return read.key, read.style, read.assembled, read.copies, read.idle, spelled.spelling


def _identity_in_function(spelled: _SpelledRead) -> Hashable:
    return _identity(spelled), spelled.read.site.path, spelled.read.function
