"""Records what is asked of a snapshot, so that an answer can be kept for as long as none of that changes.

tree = Watched(snapshot)
tree.text_or_none("config.json")                    # there or not, the answer now depends on this path
tree.take().meets(snapshot, edited, "config.json")  # True
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from goalint.repo.snapshot.trees import Entry, Snapshot

_EVERY_FOLDER = "/"


class Asked(NamedTuple):
    opened: list[str]
    """The paths whose content or blob id was asked for."""
    looked_for: list[str]
    """Those of which it was asked only whether they exist."""
    listed: list[str]
    """The folders that were listed."""

    def meets(self, old: Snapshot, new: Snapshot, path: str) -> bool:
        """Whether any question has another answer in `new`, because the two trees differ at `path`."""
        if path in self.opened:
            return True
        before, after = old.entry(path), new.entry(path)
        if before and after and before.mode == after.mode:
            return False
        return path in self.looked_for or _EVERY_FOLDER in self.listed or path.rpartition("/")[0] in self.listed


class Watched(Snapshot):
    """The same tree as `under`."""

    def __init__(self, under: Snapshot) -> None:
        self.under, self.label, self.commit, self.repository = under, under.label, under.commit, under.repository
        self._opened: set[str] = set()
        self._looked_for: set[str] = set()
        self._listed: set[str] = set()

    def take(self) -> Asked:
        """What was asked since the last call."""
        records = self._opened, self._looked_for, self._listed
        asked = Asked(*map(sorted, records))
        for record in records:
            record.clear()
        return asked

    @property
    def root(self) -> str:
        return self.under.root

    @property
    def entries(self) -> Mapping[str, Entry]:
        self._listed.add(_EVERY_FOLDER)
        return self._entries

    @cached_property
    def _entries(self) -> dict[str, Entry]:
        return {path: _WatchedEntry.of(entry, path, self._opened) for path, entry in self.under.entries.items()}

    def entry(self, path: str) -> Entry | None:
        self._opened.add(path)
        return self.under.entry(path)

    def __contains__(self, path: str) -> bool:
        self._looked_for.add(path)
        return path in self.under

    def listdir(self, folder: str) -> list[str]:
        self._listed.add(folder)
        return self.under.listdir(folder)

    def read(self, path: str) -> bytes:
        self._opened.add(path)
        return self.under.read(path)

    def read_many(self, paths: Iterable[str]) -> Iterator[bytes | None]:
        wanted = list(paths)
        self._opened.update(wanted)
        return self.under.read_many(wanted)


class _WatchedEntry(Entry):
    """An entry of the whole listing. Taking its blob id counts as opening the file, as a cache is keyed by that."""

    path: str
    opened: set[str]

    @staticmethod
    def of(entry: Entry, path: str, opened: set[str]) -> Entry:
        watched = _WatchedEntry(*entry)
        watched.path, watched.opened = path, opened
        return watched

    @property
    def oid(self) -> str:
        self.opened.add(self.path)
        return self[1]
