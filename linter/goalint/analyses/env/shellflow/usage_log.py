"""Gathers the reads, writes and launches of one script, once each, however often the interpreter passes them.

An `Access` is a key and a site, and identifies a read or a write. A read *feeds* the places that its value flows to.
"""

from __future__ import annotations

from collections.abc import Iterable

from goalint.analyses.env.model import HOLE, Launch, Read, Usage, Write
from goalint.analyses.env.shellflow.values import Access, Value
from goalint.base import limits
from goalint.base.places import Gap


class UsageLog:
    def __init__(self) -> None:
        self.reads: dict[Access, Read] = {}
        self.writes: dict[Access, Write] = {}
        self.launches: dict[Launch, None] = {}
        self.gaps: dict[Gap, None] = {}
        self.own_names: set[str] = set()
        """The variables that the script gives a value of its own somewhere."""
        self._feeds: dict[Access, set[str]] = {}
        self._reached: dict[Access, dict[Launch, None]] = {}

    def read(self, read: Read) -> Access:
        self.reads.setdefault((read.key, read.site), read)
        return read.key, read.site

    def record_flow(self, value: Value, name: str) -> None:
        """Records that the reads in `value` flow to the place that `name` labels."""
        for variant in value:
            for access in variant.reads:
                feeds = self._feeds.setdefault(access, set())
                if len(feeds) < limits.SCRIPT_FEEDS and access[0] not in name.split():
                    feeds.add(name)

    def write(self, write: Write) -> Access:
        access = write.key, write.site
        self.writes[access] = merged_write(self.writes[access], write) if access in self.writes else write
        return access

    def launch(self, launch: Launch, writes: Iterable[Access]) -> None:
        """Records a launch, and that its child gets the values of `writes`."""
        self.launches[launch] = None
        for access in writes:
            reached = self._reached.setdefault(access, {})
            if len(reached) < limits.SCRIPT_LAUNCHES or launch.argv[0] != HOLE:
                reached[launch] = None

    def counts(self) -> tuple[int, int, int]:
        """A position in the log, for `usage`."""
        return len(self.reads), len(self.writes), len(self.launches)

    def usage(self, start: tuple[int, int, int], end: tuple[int, int, int]) -> Usage:
        """What was first met between two `counts`."""
        reads = tuple(
            read._replace(feeds=frozenset(self._feeds.get(access, ())))
            for access, read in list(self.reads.items())[start[0] : end[0]]
            # By custom a lower-case name is the script's own, even where some path leaves it unset.
            if read.key.isupper() or read.key not in self.own_names
        )
        writes = tuple(
            write._replace(launches=tuple(self._reached.get(access, ())))
            for access, write in list(self.writes.items())[start[1] : end[1]]
        )
        return Usage(reads, writes, tuple(self.launches)[start[2] : end[2]])


def never_called(function: str) -> str:
    """The reason why the writes in a function are dead."""
    return f"nothing calls {function}"


def merged_write(a: Write, b: Write) -> Write:
    """One write that was reached in two ways. It is dead, or only forwards, if that holds for both."""
    if a.dead or b.dead:
        return b if a.dead and not b.dead else a
    forwards = tuple(sorted({*a.forwards, *b.forwards})) if a.forwards and b.forwards else ()
    return a._replace(forwards=forwards, launches=tuple(dict.fromkeys(a.launches + b.launches)))


def forwarded(value: Value) -> tuple[str, ...]:
    """The keys that the value passes on, if it is nothing but those and constant defaults."""
    if any(variant.computed or (variant.reads and variant.text != HOLE) for variant in value):
        return ()
    return tuple(sorted({key for variant in value for key, _ in variant.reads}))
