"""Finds the successor of a key: another key whose new read feeds what the deleted read fed.

    config.retries = os.getenv("APP_RETRIES")      # the base
    config.retries = os.getenv("APP_ATTEMPTS")     # the head: the same sink, so APP_ATTEMPTS is the successor

A read *feeds* its *sinks*: the fields, variables and calls that its value goes to (`env/feeds.py`). Each pair of a
deleted read and a new one is scored by the sinks that they share and by how alike their keys are. The best pair wins,
and of those with the weakest evidence, the nearest.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cached_property

from goalint.analyses.env.feeds import Sink, sinks_of
from goalint.analyses.env.model import Read
from goalint.analyses.env.namespace import Namespace
from goalint.analyses.env.readset import ReadSet
from goalint.analyses.key_status.model import Successor
from goalint.analyses.key_status.read_changes import ReadChanges, text_at
from goalint.analyses.key_status.uses import Uses, uses_of
from goalint.base.places import Site

_COMMON_NAME_LENGTH = 8
"""The length up to which two files may have a sink of the same name by chance."""


class Successors:
    def __init__(self, reads: ReadChanges, namespace: Namespace) -> None:
        self._reads, self._namespace = reads, namespace
        self._sinks: dict[tuple[bool, Read], set[Sink]] = {}
        self._uses: dict[tuple[bool, Read], Uses] = {}

    def of(self, deleted: Sequence[Read]) -> Successor | None:
        pairs = [(self._score(old, new), old, new) for old in deleted if old.exact for new in self._candidates]
        pairs.sort(key=lambda pair: abs(pair[1].site.line - pair[2].site.line) if pair[0] == 1 else 0)
        score, *best = max(pairs, key=lambda pair: pair[0], default=(0,))
        return Successor(*best) if score else None

    @cached_property
    def _candidates(self) -> list[Read]:
        return [read for read in self._reads.new if read.exact and not self._namespace.allows(read.key)]

    def _sinks_of(self, reads: ReadSet, read: Read) -> set[Sink]:
        key = reads is self._reads.base, read
        if key not in self._sinks:
            is_shared = len({each.key for each in reads.production if each.site == read.site}) > 1
            self._sinks[key] = (_table_row_of(reads, read) if is_shared else set()) or sinks_of(reads.program, read)
            if is_shared and not any(sink.kind == "row" for sink in self._sinks[key]):
                # What a loop over several keys feeds is particular to none of them.
                self._sinks[key] = {sink._replace(kind="call") for sink in self._sinks[key]}
        return self._sinks[key]

    def _uses_of(self, reads: ReadSet, read: Read, other: ReadSet) -> Uses:
        key = reads is self._reads.base, read
        if key not in self._uses:
            self._uses[key] = uses_of(read, self._sinks_of(reads, read), reads.program, other.program)
        return self._uses[key]

    def _score(self, old: Read, new: Read) -> int:
        """How surely `new` stands in for `old`, or 0 when it does not. The evidence, from the strongest:

        5. The keys differ only in letter case and punctuation.
        3 or 4. Both reads feed the same field or variable. Similar keys give the higher score.
        2 or 3. They feed sinks whose names have the same letters, and their languages differ or their keys are similar.
            Or the new key's variable or field is used where the old one's was (`uses.py`).
        1. The keys have one stem in two languages, or the reads share only a sink that says little, such as a call.
            Or the key gains or loses words, and the rest of its line stays.
        """
        base, head = self._reads.base, self._reads.head
        if new.key == old.key:
            return 0
        earlier = base.readers(new.key)
        if letters(new.key) == letters(old.key) and not earlier:
            return 5
        before = self._sinks_of(base, old)
        fed = self._sinks_of(head, new).difference(*(self._sinks_of(base, read) for read in earlier))
        is_similar = _are_similar(old.key, new.key)
        is_near = _folder_of(old) == _folder_of(new)
        distinctive = {sink for sink in before if sink.is_distinctive}
        if any(sink.scope or is_near or is_similar or self._has_moved(old, sink) for sink in distinctive & fed):
            return 3 + is_similar
        is_other_language = base.program.language(old.site.path) is not head.program.language(new.site.path)
        words = {sink.word for sink in distinctive} - {""}
        if (is_other_language or is_similar) and not words.isdisjoint(sink.word for sink in fed if sink.is_distinctive):
            return 2 + is_similar
        if is_other_language:
            return int(not earlier and stem(old.key) == stem(new.key))
        if distinctive and not earlier:
            uses = self._uses_of(base, old, head)
            if uses.are_taken_over_by(self._uses_of(head, new, base), keys_are_similar=is_similar):
                return 2 + is_similar
        if not earlier and self._is_respelled(old, new):
            return 1
        is_vague = not distinctive and not any(sink.is_distinctive for sink in fed)
        return int(bool(before & fed) and (is_vague or is_similar) and (is_similar or before == fed))

    def _is_respelled(self, old: Read, new: Read) -> bool:
        """Whether a key only gains or loses words, in a line that is otherwise the same."""
        fewer, more = sorted((set(old.key.split("_")), set(new.key.split("_"))), key=len)
        before, after = (
            text_at(side.program.snapshot, Site(read.site.path, read.site.line)).replace(read.key, "")
            for side, read in ((self._reads.base, old), (self._reads.head, new))
        )
        return len(fewer) > 1 and fewer <= more and old.site.path == new.site.path and before == after

    def _has_moved(self, old: Read, sink: Sink) -> bool:
        """Whether a sink's name is enough to link two files: it has gone from the first, or is too long for chance."""
        return not self._reads.head.program.having(sink.name, [old.site.path]) or len(sink.name) > _COMMON_NAME_LENGTH


def _table_row_of(reads: ReadSet, read: Read) -> set[Sink]:
    """What stands beside the key in the table that a loop takes it from."""
    for step in read.trail:
        if step.note == f'the text "{read.key}"':
            line = text_at(reads.program.snapshot, Site(step.site.path, step.site.line))
            words = re.findall(r"\w+", line.replace(read.key, " ", 1))
            is_alone = not any(word in reads.keys for word in words)
            return {Sink("row", " ".join(words))} if words and is_alone else set()
    return set()


def _folder_of(read: Read) -> str:
    return read.site.path.rpartition("/")[0]


def letters(key: str) -> str:
    """`appdbport` for `APP_DB_PORT`."""
    return re.sub(r"[\W_]", "", key).lower()


def stem(key: str) -> str:
    """`dbport` for `APP_DB_PORT`."""
    return letters(key.strip("_").partition("_")[2] or key)


def _are_similar(old: str, new: str) -> bool:
    """Whether one key has in it all of the other but its prefix."""
    return stem(old) in letters(new) or (len(stem(new)) > 3 and stem(new) in letters(old))
