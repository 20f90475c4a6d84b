"""Lists what stands in the way of proving that a key with no known reader is not read, and what the proof assumes.

    os.getenv("APP_" + name)         # for APP_DB_PORT: a doubt if the change added it, and otherwise an assumption
    os.getenv("APP_DB_" + name)      # always a doubt, since it fits the key by more than the project's prefix

The other doubts are a file that could not be analysed, code in another language, excluded code and an unexplained use.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

from goalint.analyses.claims.registry import head_registry, namespace_of
from goalint.analyses.comparison import Comparison
from goalint.analyses.env.key_strings import KeyStrings
from goalint.analyses.env.model import spells
from goalint.analyses.env.readset import Extent, ReadSet, read_set
from goalint.analyses.env.surfaces import is_surface
from goalint.analyses.env.text_search.files import without_seams
from goalint.analyses.env.text_search.foreign import foreign_uses
from goalint.analyses.env.unexplained import UnexplainedUses
from goalint.analyses.key_status.read_changes import ReadChanges
from goalint.analyses.key_status.unread import gaps_of
from goalint.base.places import Gap, Role, Site, Step

_DATA_SUFFIXES = (
    ".json",
    ".yaml",
    ".yml",
    ".toml",
    ".ini",
    ".cfg",
    ".conf",
    ".csv",
    ".list",
    ".properties",
    ".txt",
    ".tmpl",
)


class Doubts:
    def __init__(self, change: Comparison, reads: ReadChanges) -> None:
        self._change, self._reads = change, reads
        self._program = reads.head.program
        self._changed = [file.new_path for file in change.files if file.new_path]
        edited = {
            path: file.added_lines
            for path in self._changed
            if self._program.language(path) and (file := change.file(path))
        }
        self._unexplained = UnexplainedUses(KeyStrings(self._program, edited, head_registry(change).paths))

    def about(self, key: str, *, was_read: bool) -> tuple[tuple[Step, ...], tuple[Step, ...]]:
        """The doubts, then the assumptions."""
        doubts, assumes = [], []
        for read in self._reads.head.templates(key):
            if read.can_block and read in self._reads.new:
                doubts.append(Step(read.site, f"a new read of {read.key} could be this key"))
            elif read.can_block and namespace_of(self._change).is_specific(read.key, key):
                doubts.append(Step(read.site, f"a read of {read.key} could be this key"))
            elif read.can_block:
                assumes.append(Step(read.site, f"a read of {read.key} that the change left alone"))
        doubts += self._listed_in_data(key) if assumes else ()
        for gap in self._gaps:
            is_blocking = self._is_new(gap) or self._spells(gap.path, key, if_absent=not was_read)
            (doubts if is_blocking else assumes).append(Step(Site(gap.path, gap.line), f"not analysed: {gap.reason}"))
        doubts += (Step(site, "code in another language may read it") for site in foreign_uses(self._program, key))
        doubts += self._in_excluded_code(key)
        doubts += self._unexplained.of(key)
        return tuple(dict.fromkeys(doubts)), tuple(dict.fromkeys(assumes))

    @cached_property
    def _gaps(self) -> list[Gap]:
        every = {*self._reads.head.gaps, *(gap for gap in gaps_of(self._change) if not is_surface(gap.path))}
        return sorted(gap for gap in every if self._program.role(gap.path) is Role.PRODUCTION)

    def _is_new(self, gap: Gap) -> bool:
        """Whether the change brought a gap about: it edited the unreadable file or the line, or the reason is new."""
        file = self._change.file(gap.path)
        if self._program.gaps([gap.path]) or not self._program.file(gap.path):
            return file is not None
        old = (each for each in self._reads.base.gaps if each.path == (file.old_path if file else gap.path))
        return bool(file and gap.line in file.added_lines) or all(each.reason != gap.reason for each in old)

    def _spells(self, path: str, key: str, *, if_absent: bool) -> bool:
        """Whether a file that was not read whole has the key. Large files are searched too."""
        if self._program.file(path) and not self._program.gaps([path]):
            return False
        data = next(self._program.snapshot.read_many([path]))
        if data is None:
            return if_absent
        text = data.replace(b"\0", b"").decode("latin-1")
        return spells(text, key) or (key[-4:] in text and spells(without_seams(text), key))

    def _listed_in_data(self, key: str) -> Iterator[Step]:
        """An old read of a template may take its keys from a file, and the change may have put the key there."""
        for path in self._changed:
            file = self._change.file(path)
            is_data = path.endswith(_DATA_SUFFIXES) and path not in (
                *head_registry(self._change).paths,
                self._change.policy.path,
            )
            is_own = path == self._change.statement.claim_file or self._program.role(path) is not Role.PRODUCTION
            if file and is_data and not is_own and not spells(file.old_text or "", key):
                lines = enumerate((file.new_text or "").split("\n"), 1)
                if line := next((number for number, text in lines if spells(text.partition("#")[0], key)), 0):
                    yield Step(Site(path, line), "a data file newly names it, and a read takes its key from elsewhere")

    def _in_excluded_code(self, key: str) -> Iterator[Step]:
        """The reads of the key in changed files that the policy excludes from analysis."""
        if self._with_excluded:
            for read in (*self._with_excluded.readers(key), *self._with_excluded.templates(key)):
                file, path = self._change.file(read.site.path), read.site.path
                is_new = file is not None and (read.exact or (read.can_block and read.site.line in file.added_lines))
                if is_new and self._program.excluded(path):
                    yield Step(read.site, f"a read of {read.key} moved into excluded code")

    @cached_property
    def _with_excluded(self) -> ReadSet | None:
        program = self._program
        if not any(program.excluded(path) and program.language(path) for path in self._changed):
            return None
        return read_set(program.afresh(excluding=False), self._change.policy.loaders, Extent.READERS)
