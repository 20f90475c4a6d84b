"""Lists what stands in the way of proving that a key with no known reader is not read, and what the proof assumes.

An *open read* is a read of a template, an escape or a suspect library (`env/escapes`). For APP_DB_PORT:

    os.getenv("APP_" + name)         # a doubt if the change added it, or if the head spells `db_port` within its reach
    os.getenv("APP_DB_" + name)      # always a doubt, since it fits the key by more than the project's prefix

Any other open read is an assumption. The other doubts are a place that spells the whole key with no explanation, a file
that could not be analysed, excluded code, outside code that may read the key by itself (`namesakes.py`), and a registry
whose other rows would pass the same proof (`control.py`).
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from functools import cached_property
from typing import NamedTuple

from goalint.analyses.claims.registry import base_registry, head_registry, namespace_of
from goalint.analyses.comparison import Comparison
from goalint.analyses.env.escapes.accounting import Accounting
from goalint.analyses.env.model import HOLE, Read, Style, spells
from goalint.analyses.env.readset import Extent, ReadSet, read_set
from goalint.analyses.env.surfaces import is_surface
from goalint.analyses.env.text_search.data_files import is_data, is_named_in_data
from goalint.analyses.env.text_search.files import without_seams
from goalint.analyses.env.text_search.mentions import surface_of
from goalint.analyses.env.wording import described
from goalint.analyses.key_status.control import Control
from goalint.analyses.key_status.namesakes import namesakes_of
from goalint.analyses.key_status.read_changes import ReadChanges
from goalint.analyses.key_status.unread import gaps_of
from goalint.base.places import Gap, Role, Site, Step
from goalint.engine.facts.outline import Language
from goalint.engine.language import support_for
from goalint.engine.link.program import LOWERED

_INCLUDE = "delete the read, or stop excluding that code"
_LOADER_ROW = "name the function that reads the keys under `env.loaders` in the policy"


class Doubt(NamedTuple):
    steps: tuple[Step, ...]
    """What to look at. The first says why."""
    remedy: str
    """What would settle it."""


class Account(NamedTuple):
    doubts: list[Doubt]
    assumes: list[Step]


class Doubts:
    def __init__(self, change: Comparison, reads: ReadChanges) -> None:
        self._change, self._reads = change, reads
        self._program = reads.head.program
        self._changed = [file.new_path for file in change.files if file.new_path]
        edited = {
            path: file.added_lines
            for path in self._changed
            if (self._program.language(path) or is_data(path)) and (file := change.file(path))
        }
        own = (change.policy.path or "", change.statement.claim_file or "")
        self._head = Accounting(reads.head, edited, (*head_registry(change).paths, *own))
        self._control = Control(head_registry(change).rows, reads.head, self._head)
        self._base = Accounting(reads.base, {}, (*base_registry(change).paths, *own))

    def of(self, key: str, writes: list[Site], *, was_read: bool) -> Account:
        """`writes` are the places where the head sets the key, or only says that it is ignored."""
        doubts, assumes = [], []
        for read in self._head.open_reads(key):
            if doubt := self._about_open_read(read, key, writes):
                doubts.append(doubt)
            else:
                assumes.append(Step(read.site, f"{_in_words(read)}; the change left that alone"))
        for gap in self._gaps:
            step = Step(Site(gap.path, gap.line), f"not analysed: {gap.reason}")
            if self._is_new(gap) or self._spells(gap.path, key, if_absent=not was_read):
                doubts.append(Doubt((step,), "mend or simplify this code, so that goalint can follow it"))
            else:
                assumes.append(step)
        remedy = f"delete the key there; if a function reads it by that name, {_LOADER_ROW}"
        doubts += (Doubt((step,), remedy) for step in self._head.spellings(key, writes))
        doubts += (Doubt((step,), _INCLUDE) for step in self._in_excluded_code(key))
        outside = (*self._head.libraries_reading(key), *namesakes_of(self._change, key))
        doubts += (Doubt((step,), "keep the key, or have a person approve") for step in outside)
        if not was_read and (row := self._control.unseen_loader(key)):
            doubts.append(Doubt((row,), f"{_LOADER_ROW}, or delete the dead rows"))
        for step, may_be_loaded in self._outside_production(key):
            if may_be_loaded:
                doubts.append(Doubt((step,), "delete the key there too"))
            else:
                assumes.append(step)
        return Account(doubts, [*dict.fromkeys(assumes)])

    def hiding_places(self, key: str) -> set[str]:
        """The files in which a read of the key that an earlier commit hid may live on."""
        return {*(read.site.path for read in self._head.open_reads(key)), *self._excluded_spelling(key)}

    def since(self, key: str, earlier: ReadChanges, when: str) -> list[Doubt]:
        """The doubts that an earlier commit, which ended the key's last reader, would have met and that still stand."""
        old, new = (Accounting(side, {}, ()).open_reads(key) for side in (earlier.base, earlier.head))
        brought = {_identity(read) for read in earlier.new if read.can_block}
        brought |= {_identity(read) for read in new if read.style is Style.ESCAPE} - set(map(_identity, old))
        doubts = [
            Doubt((Step(read.site, f"{_in_words(read)}; that came {when}"),), _remedy_for(read))
            for read in self._head.open_reads(key)
            if _identity(read) in brought
        ]
        # An excluded file counts if that commit made or changed it.
        sides = earlier.base.program.snapshot, earlier.head.program.snapshot
        moved = [path for path in self._excluded_spelling(key) if sides[0].entry(path) != sides[1].entry(path)]
        readers = (read for read in (self._with_excluded.readers(key) if moved else ()) if read.site.path in moved)
        return doubts + [
            Doubt((Step(read.site, f"its read moved into excluded code {when}"),), _INCLUDE) for read in readers
        ]

    def possible_readers(self, key: str) -> list[Read]:
        """For a key with no known reader in the base, what may have read it there, going by how the base spelled it."""
        last = key.rstrip("_").rpartition("_")[2].lower()
        if last not in self._edited_text:
            return []
        writes = [write.site for write in self._reads.base.writes if write.key == key]
        sources = ((read, self._base.source_for(read, key, writes)) for read in self._base.open_reads(key))
        found = [read._replace(site=source.site) for read, source in sources if source]
        steps = () if found else self._base.spellings(key, writes)
        return found or [
            Read(key, step.site, "by name, in code that goalint cannot follow", Role.PRODUCTION) for step in steps
        ]

    @cached_property
    def _edited_text(self) -> str:
        """The old text, in lower case, of the changed production files that are neither documents nor the registry."""
        program, registry = self._reads.base.program, base_registry(self._change).paths
        files = (
            (file.old_path, file) for file in self._change.files if file.old_path and file.old_path not in registry
        )
        live = (
            file for path, file in files if program.role(path) is Role.PRODUCTION and surface_of(path) != "document"
        )
        return "\n".join(file.old_text or "" for file in live).lower()

    def _about_open_read(self, read: Read, key: str, writes: list[Site]) -> Doubt | None:
        is_escape, what, remedy = read.style is Style.ESCAPE, _in_words(read), _remedy_for(read)
        if self._is_new_read(read, key):
            return Doubt(
                (Step(read.site, f"{what}; that is new, and could read this key"), *read.trail[:is_escape]), remedy
            )
        if not is_escape and (self.is_specific(read, key) or self._is_scan_in_its_script(read, key)):
            return Doubt((Step(read.site, f"{what}, which could be this key"),), remedy)
        source = self._head.source_for(read, key, writes)
        if not source and (rows := self._control.served_by(read, key)):
            source = self._control.source_for(read, key, writes)
            if not source and (step := self._control.without_a_stem(read, rows)):
                return Doubt((Step(read.site, f"{what}, and {step.note}"), step), f"{remedy}, or delete the dead rows")
        if source:
            site, name, _ = source
            place = f"{site.path}:{site.line}"
            steps = Step(read.site, f"{what}, and {place} still spells {name}"), Step(site, f"{name} is spelled here")
            return Doubt(steps, f"delete or rename {name} at {place}, or {remedy}")
        return None

    def _is_scan_in_its_script(self, read: Read, key: str) -> bool:
        """Whether a script goes through a prefix's keys, and read this one or serves other rows. It spells no stems."""
        is_scan = (
            read.style is Style.SCAN and read.key != HOLE and self._program.language(read.site.path) is Language.SHELL
        )
        had_the_key = any(each.site.path == read.site.path for each in self._reads.base.readers(key))
        return is_scan and (had_the_key or bool(self._control.served_by(read, key)))

    def is_specific(self, read: Read, key: str) -> bool:
        """Whether a template fits the key by more than the project's prefix, which may be longer than one word."""
        namespace, (start, _, rest) = namespace_of(self._change), read.key.partition(HOLE)
        known = {*self._reads.base.keys, *base_registry(self._change).rows} - {key}
        siblings = [each for each in known if each.partition("_")[0] == key.partition("_")[0]]
        is_shared = all(each.startswith(start) for each in siblings) and (siblings or read.style is not Style.DIRECT)
        return namespace.is_specific(read.key, key) and (
            bool(rest.replace(HOLE, "").strip("_")) or namespace.is_declared or not is_shared
        )

    def _is_new_read(self, read: Read, key: str) -> bool:
        if read.style is not Style.ESCAPE:
            return read in self._reads.new
        is_edited = any(self._change.file(site.path) for site in (read.site, *(step.site for step in read.trail)))
        return (is_edited or bool(read.trail)) and _identity(read) not in map(_identity, self._base.open_reads(key))

    def _outside_production(self, key: str) -> Iterator[tuple[Step, bool]]:
        """The examples that spell the key, and the files with it that the change made tests or examples.

        Each comes with whether production may load it, though no import or launch was traced to it.
        """
        program, before = self._program, self._reads.base.program
        examples = {path for each in Language for path in program.paths_mentioning(key, each, (Role.EXAMPLE,))}
        for path in dict.fromkeys([*sorted(examples), *self._changed]):
            file, role = self._change.file(path), program.role(path)
            is_new = file is not None and (
                before.role(file.old_path) is Role.PRODUCTION if file.old_path else path in examples
            )
            if role is not Role.PRODUCTION and (path in examples or (is_new and program.having(key, [path]))):
                if self._loader and (is_new or is_named_in_data(program, path)):
                    yield Step(Site(path), f"this {role} spells the key, and {self._loader} loads code by name"), True
                else:
                    yield Step(Site(path), f"this {role} spells the key, and production is not seen to run it"), False

    @cached_property
    def _loader(self) -> str:
        """A production file that loads code whose name may come from anywhere."""
        loaders = sorted(word for language in LOWERED for word in support_for(language).loaders)
        return next((path for word in loaders for path in self._program.production_mentioning(word)), "")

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

    def _in_excluded_code(self, key: str) -> Iterator[Step]:
        """The reads of the key in changed files that the policy excludes from analysis."""
        if any(self._program.excluded(path) and self._program.language(path) for path in self._changed):
            for read in (*self._with_excluded.readers(key), *self._with_excluded.templates(key)):
                file, path = self._change.file(read.site.path), read.site.path
                is_new = file is not None and (read.exact or (read.can_block and read.site.line in file.added_lines))
                if is_new and self._program.excluded(path):
                    yield Step(read.site, f"{described(read.key)} moved into excluded code")

    def _excluded_spelling(self, key: str) -> list[str]:
        """The source files that spell the key, and are left out though they are named as production code."""
        program = self._program
        every = (path for paths in program.all_paths.values() for path in paths)
        return program.having(
            key, (path for path in every if program.excluded(path) and program.role(path) is Role.PRODUCTION)
        )

    @cached_property
    def _with_excluded(self) -> ReadSet:
        return read_set(self._program.afresh(excluding=False), self._change.policy.loaders, Extent.READERS)


def _in_words(read: Read) -> str:
    return read.via if read.style is Style.ESCAPE else f"there is {described(read.key)}"


def _remedy_for(read: Read) -> str:
    if read.style is not Style.ESCAPE:
        return "take the key from a constant, or from a table of constants"
    return f"pass on only the keys that are needed, or {_LOADER_ROW}" if read.trail else _LOADER_ROW


def _identity(read: Read) -> Hashable:
    """What stays the same when an open read moves within its function. A library is the same anywhere."""
    return read.key, read.via, bool(read.trail) and read.function
