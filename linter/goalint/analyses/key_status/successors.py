"""Finds the key that newly feeds what a deleted read fed."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cached_property

from goalint.analyses.env.feeds import Sink, sinks_of
from goalint.analyses.env.model import Read
from goalint.analyses.env.namespace import Namespace
from goalint.analyses.env.readset import ReadSet
from goalint.analyses.key_status.model import Successor
from goalint.analyses.key_status.novelty import ReadChanges, text_at
from goalint.base.places import Site


class Successors:
    def __init__(self, reads: ReadChanges, namespace: Namespace) -> None:
        self._reads, self._namespace = reads, namespace
        self._sinks: dict[tuple[bool, Read], set[Sink]] = {}

    def of(self, deleted: Sequence[Read]) -> Successor | None:
        pairs = [(self._likeness(old, new), old, new) for old in deleted if old.exact for new in self._candidates]
        likeness, *best = max(pairs, key=lambda pair: pair[0], default=(0,))
        return Successor(*best) if likeness else None

    @cached_property
    def _candidates(self) -> list[Read]:
        return [read for read in self._reads.new if read.exact and not self._namespace.allows(read.key)]

    def _fed(self, reads: ReadSet, read: Read) -> set[Sink]:
        key = reads is self._reads.base, read
        if key not in self._sinks:
            is_shared = len({each.key for each in reads.production if each.site == read.site}) > 1
            self._sinks[key] = (_row_of(reads, read) if is_shared else set()) or sinks_of(reads.program, read)
            if is_shared and not any(sink.kind == "row" for sink in self._sinks[key]):
                # What a loop over several keys feeds is particular to none of them.
                self._sinks[key] = {sink._replace(kind="call") for sink in self._sinks[key]}
        return self._sinks[key]

    def _likeness(self, old: Read, new: Read) -> int:
        """How surely `new` stands in for `old`; 0 when it does not."""
        base, head = self._reads.base, self._reads.head
        if new.key == old.key:
            return 0
        earlier = base.readers(new.key)
        if letters(new.key) == letters(old.key) and not earlier:
            return 5
        before = self._fed(base, old)
        fed = self._fed(head, new).difference(*(self._fed(base, read) for read in earlier))
        is_akin = _are_akin(old.key, new.key)
        is_near = _home(old) == _home(new)
        telling = {sink for sink in before if sink.telling}
        if any(sink.scope or is_near or is_akin or self._is_vacated(old, sink) for sink in telling & fed):
            return 3 + is_akin
        is_foreign = base.program.language(old.site.path) is not head.program.language(new.site.path)
        words = {sink.word for sink in telling} - {""}
        if (is_foreign or is_akin) and not words.isdisjoint(sink.word for sink in fed if sink.telling):
            return 2 + is_akin
        if is_foreign:
            return int(not earlier and stem(old.key) == stem(new.key))
        is_bare = not telling and not any(sink.telling for sink in fed)
        return int(bool(before & fed) and (is_bare or is_akin) and (is_akin or before == fed))

    def _is_vacated(self, old: Read, sink: Sink) -> bool:
        """A field's name alone links two files when the code that filled it has gone from the first."""
        return not self._reads.head.program.having(sink.name, [old.site.path]) or len(sink.name) > 8


def _row_of(reads: ReadSet, read: Read) -> set[Sink]:
    """What stands beside the key in the table that a loop takes it from."""
    for step in read.trail:
        if step.note == f'the text "{read.key}"':
            line = text_at(reads.program.snapshot, Site(step.site.path, step.site.line))
            words = re.findall(r"\w+", line.replace(read.key, " ", 1))
            is_alone = not any(word in reads.keys for word in words)
            return {Sink("row", " ".join(words))} if words and is_alone else set()
    return set()


def _home(read: Read) -> str:
    return read.site.path.rpartition("/")[0]


def letters(key: str) -> str:
    return re.sub(r"[\W_]", "", key).lower()


def stem(key: str) -> str:
    return letters(key.strip("_").partition("_")[2] or key)


def _are_akin(old: str, new: str) -> bool:
    """Whether one key has in it all of the other but its prefix."""
    return stem(old) in letters(new) or (len(stem(new)) > 3 and stem(new) in letters(old))
