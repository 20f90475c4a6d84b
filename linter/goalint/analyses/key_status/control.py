"""Uses the registry as a control: nobody says that its other rows are dead, so the proof should not pass for them.

    for name, value in os.environ.items():            # .env.example lists WEB_WORKERS and WEB_TIMEOUT
        if name.startswith("WEB_"): server.set(name[4:], value)

Nothing spells `timeout`, but nothing spells `workers` either. So that does not show that WEB_TIMEOUT is gone.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from functools import cached_property

from goalint.analyses.env.escapes.accounting import Accounting
from goalint.analyses.env.escapes.names import Spelling
from goalint.analyses.env.model import HOLE, Read
from goalint.analyses.env.readset import ReadSet
from goalint.base import limits
from goalint.base.places import Site, Step

_FEWEST_UNREAD_ROWS = 3
"""From this many rows with no known reader, if they are most of the rows, the project's loader is not understood."""


class Control:
    """All three arguments are the head's."""

    def __init__(self, rows: Mapping[str, Site], reads: ReadSet, accounting: Accounting) -> None:
        self._rows, self._reads, self._accounting = rows, reads, accounting
        self._spelled: dict[str, bool] = {}

    def unseen_loader(self, key: str) -> Step | None:
        """A row with no known reader, if most of those with the key's prefix have none."""
        siblings = [row for row in self._rows if row != key and _prefix(row) == _prefix(key)] or list(self._rows)
        unread = self._mostly_unread(siblings)
        if len(unread) < _FEWEST_UNREAD_ROWS:
            return None
        note = f"{len(unread)} of {len(siblings)} other rows have no known reader either, such as {unread[0]}"
        return Step(self._rows[unread[0]], f"{note}, so goalint may be blind to how this project loads its keys")

    def served_by(self, read: Read, key: str) -> list[str]:
        """A sample of the other rows that the read fits, if most have no known reader, less those spelled whole.

        The read is then taken for the project's loader, which makes each key from some other name.
        """
        unread = self._mostly_unread([row for row in self._rows if row != key and read.may_be(row)])
        return [row for row in unread[: limits.CONTROL_ROWS] if not self._is_spelled(row)]

    def source_for(self, read: Read, key: str, writes: Collection[Site]) -> Spelling | None:
        """A stem anywhere in production, since any code may give a name to the project's loader."""
        prefix = _prefix(key)
        if read.key == HOLE and any(row != key and _prefix(row) == prefix for row in self._rows):
            read = read._replace(key=f"{prefix}_{HOLE}")
        return self._accounting.source_for(read, key, writes, anywhere=True)

    def without_a_stem(self, read: Read, rows: list[str]) -> Step | None:
        """One of the rows, if half or more have no stem in the tree. A read that fits any key needs several."""
        unseen = [row for row in rows if not self._has_a_stem(row)]
        if len(unseen) < max(len(rows) / 2, _FEWEST_UNREAD_ROWS if read.key == HOLE else 1):
            return None
        return Step(self._rows[unseen[0]], f"it may need no spelling of a key: the row {unseen[0]} has none either")

    def _is_spelled(self, row: str) -> bool:
        if row not in self._spelled:
            accounting, writes = self._accounting, self._writes_of(row)
            sources = (accounting.source_for(read, row, writes) for read in accounting.open_reads(row))
            self._spelled[row] = (
                any(source and source.name == row for source in sources)
                or any(accounting.spellings(row, writes))
                or any(accounting.libraries_reading(row))
            )
        return self._spelled[row]

    def _has_a_stem(self, row: str) -> bool:
        return any(self.source_for(read, row, self._writes_of(row)) for read in self._accounting.open_reads(row))

    def _writes_of(self, row: str) -> list[Site]:
        return [write.site for write in self._reads.writes if write.key == row]

    def _mostly_unread(self, rows: list[str]) -> list[str]:
        unread = [row for row in rows if row.upper() not in self._used_keys]
        return unread if len(unread) > len(rows) / 2 else []

    @cached_property
    def _used_keys(self) -> set[str]:
        written = (write.key for write in self._reads.writes if not write.operator)
        return {key.upper() for key in (*self._reads.keys, *written)}


def _prefix(key: str) -> str:
    return key.partition("_")[0]
