"""Tells which reads a change brought about, and which it deleted.

    def load(): os.getenv("APP_PORT")      # the base
    def serve(): os.getenv("APP_PORT")     # the head: the read only moved, so it is neither new nor lost

Reads are paired off by their key and by how they read it, first within a function. What is left over is new or lost.
"""

from __future__ import annotations

from collections.abc import Hashable
from functools import cached_property
from typing import NamedTuple

from goalint.analyses.claims.gather import has_claims
from goalint.analyses.claims.registry import namespace_of
from goalint.analyses.comparison import Comparison
from goalint.analyses.difference import Difference, difference
from goalint.analyses.env.analysis import Question
from goalint.analyses.env.incremental.answers import answer_for, with_roles
from goalint.analyses.env.incremental.reach import reach_of
from goalint.analyses.env.model import Read
from goalint.analyses.env.readset import ReadSet
from goalint.analyses.env.sides import base_keys, base_reads, head_keys, head_reads
from goalint.base.places import Site
from goalint.repo.snapshot.trees import Snapshot


class _SpelledRead(NamedTuple):
    read: Read
    spelling: str
    """The text of a read whose key is a template. An old wrapper with a new argument is a new read."""


class ReadChanges:
    """Two whole trees' reads, set side by side."""

    def __init__(self, base: ReadSet, head: ReadSet) -> None:
        self._compared = base, head

    @property
    def base(self) -> ReadSet:
        return self._compared[0]

    @property
    def head(self) -> ReadSet:
        return self._compared[1]

    @cached_property
    def new(self) -> list[Read]:
        return [each.read for each in self._difference.new]

    @cached_property
    def lost(self) -> list[Read]:
        return [each.read for each in self._difference.lost]

    @cached_property
    def _difference(self) -> Difference[_SpelledRead]:
        before, after = map(_spelled, self._compared)
        return difference(before, after, _identity_in_function, _identity)

    def is_retired(self, new: Read) -> bool:
        """Whether each read of the key of this new one only serves a notice that the key is ignored."""
        from goalint.analyses.key_status.retirement.keys import is_retired, notices_of

        return new.exact and bool(notices_of(self._compared[1].program, new)) and is_retired(self.head, new.key)


class _ReachedReadChanges(ReadChanges):
    """It compares only the passes that the edit reaches. The rest of a side is analysed if that side is asked for."""

    def __init__(self, change: Comparison, questions: list[Question]) -> None:
        sides = change.base_program, change.head_program
        super().__init__(*(ReadSet(with_roles(side), [answer_for(side, q).usage for q in questions]) for side in sides))
        self._change = change

    @property
    def base(self) -> ReadSet:
        return base_keys(self._change)

    @property
    def head(self) -> ReadSet:
        return head_keys(self._change)


def read_changes(change: Comparison) -> ReadChanges | None:
    """None when nothing is claimed and no read can have changed, or when a whole tree has no keys of its own."""
    if has_claims(change):
        return ReadChanges(base_reads(change), head_reads(change))
    if change.whole_tree:
        has_keys = not reach_of(change).is_nothing and namespace_of(change).exists
        return ReadChanges(base_keys(change), head_keys(change)) if has_keys else None
    questions = reach_of(change).questions
    if questions is None:
        return ReadChanges(base_keys(change), head_keys(change))
    return _ReachedReadChanges(change, questions) if questions else None


def prepare_read_changes(change: Comparison) -> None:
    """Starts on what `read_changes` needs in another process."""
    if not (has_claims(change) or change.whole_tree):
        reach_of(change).prepare()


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
