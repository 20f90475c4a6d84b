"""Accounts for one key in one tree, when no reader of it is known: what is left that may read it?

    a read of unknown keys, an escape or a suspect     if its template fits the key: `open_reads`
    the whole key in a production file                 unless its place explains it: `spellings`

Whether an open read counts is for the caller to say, since that depends on whether it is new.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from itertools import chain

from goalint.analyses.env.catalogue import Catalogue
from goalint.analyses.env.escapes.key import KeyUses
from goalint.analyses.env.escapes.names import Kind, Spelling
from goalint.analyses.env.escapes.own_keys import words_of_libraries_that_read
from goalint.analyses.env.escapes.stems import Lines, Stems
from goalint.analyses.env.escapes.suspects import Suspects
from goalint.analyses.env.key_strings import KeyStrings
from goalint.analyses.env.model import Read, Style, Write, spells
from goalint.analyses.env.readset import ReadSet
from goalint.analyses.env.surfaces import may_read_keys
from goalint.analyses.env.text_search.data_files import unexplained_lines
from goalint.analyses.env.text_search.files import files_naming
from goalint.analyses.env.text_search.foreign import foreign_uses
from goalint.analyses.env.text_search.open_reads import builders_of, computed_variables, overridable_files
from goalint.base.places import Role, Site, Step
from goalint.engine.link.program import LOWERED
from goalint.engine.link.words import IMPORTED

_PRODUCTION = (Role.PRODUCTION,)


class Accounting:
    """`edited` gives the changed lines of each file. Files in `skipped`, such as the registry, spell keys freely."""

    def __init__(self, reads: ReadSet, edited: Mapping[str, Collection[int]], skipped: Collection[str]) -> None:
        self._reads, self._program, self._skipped = reads, reads.program, skipped
        self._strings = KeyStrings(reads.program, edited, skipped)
        self._stems = Stems(reads.program, edited, skipped)
        languages = [each for each in LOWERED if reads.program.paths(each, Role.PRODUCTION)]
        parts = [(self._strings.solvers[each], Catalogue(self._program, each, (), ()).for_writes) for each in languages]
        self._key_uses = [KeyUses(*each, _PRODUCTION) for each in parts]
        self._suspects = [Suspects(*each, _PRODUCTION) for each in parts]
        self._made: dict[str, Spelling | None] = {}
        self._open_reads: dict[str, list[Read]] = {}
        self._given: dict[str, list[Read]] = {}

    @cached_property
    def named_libraries(self) -> list[Read]:
        """The libraries and frameworks with no row that may read the environment, going by names."""
        in_code = (read for each in self._suspects for read in chain(each.by_name(), each.by_member()))
        return [*in_code, *overridable_files(self._program), *computed_variables(self._program)]

    def open_reads(self, key: str) -> list[Read]:
        """The reads of templates, the escapes and the suspects that could be of the key."""
        if key not in self._open_reads:
            self._open_reads[key] = self._find_open_reads(key)
        return self._open_reads[key]

    def _find_open_reads(self, key: str) -> list[Read]:
        parts = key.split("_")
        prefixes = ["_".join(parts[:end]) for end in range(1, len(parts)) if parts[end - 1]]
        for prefix in prefixes:
            if prefix not in self._given:
                self._given[prefix] = [read for each in self._suspects for read in each.given(prefix)]
        escapes = [each for each in self._reads.escapes if each.role is Role.PRODUCTION]
        given = [read for prefix in prefixes for read in self._given[prefix]]
        built = (read for read in builders_of(self._program, key) if read.site.path not in self._skipped)
        found: dict[object, Read] = {}
        for read in (*escapes, *self._reads.templates(key), *given, *self.named_libraries, *built):
            if read.can_block and read.may_be(key):
                found.setdefault((read.key, *read.site[:2]), read)
        return list(found.values())

    def source_for(self, read: Read, key: str, writes: Collection[Site], *, anywhere: bool = False) -> Spelling | None:
        """A name, on another line than these writes of the key, from which an open read could make the key."""
        lines = {site[:2] for site in writes}
        found = self._stems.spelling_for(read, key, lines, anywhere=anywhere)
        if found or read.style is not Style.ESCAPE or not read.trail:
            return found
        if key not in self._made:
            self._made[key] = next(self._made_anywhere(key, lines), None)
        return self._made[key]

    def _made_anywhere(self, key: str, explained: Lines) -> Iterator[Spelling]:
        """An environment that has escaped may turn up anywhere, so any place that makes the key counts."""
        strings = self._strings
        joined = (
            where.file.site(each) for where in strings.definitions_near(key) for each in strings.assembled(where, key)
        )
        sites = chain(joined, strings.recased(key))
        yield from (Spelling(site, key, Kind.TEXT) for site in sites if site[:2] not in explained)
        uses: list[Read | Write] = [*self._reads.reads, *self._reads.writes]
        builders = self._stems.builders(key, {step.site[:2] for use in uses for step in use.trail})
        yield from filter(None, (self._stems.spelling_for(each, key, explained) for each in builders))

    def libraries_reading(self, key: str) -> Iterator[Step]:
        """Where production uses a library or a program that is known to read this very key by itself."""
        for word in words_of_libraries_that_read(key):
            others = (path for path, _ in files_naming(self._program, word, may_read_keys) if word[0] != IMPORTED)
            for path in [*self._program.production_mentioning(word), *others][:1]:
                lines = enumerate(self._program.snapshot.text(path).split("\n"), 1)
                line = next((number for number, text in lines if spells(text, word.removeprefix(IMPORTED))), 1)
                yield Step(Site(path, line), f"{word.removeprefix(IMPORTED)} reads this key by itself")

    def spellings(self, key: str, writes: Collection[Site]) -> Iterator[Step]:
        """Where production spells the whole key and nothing explains it."""
        program = self._program
        steps = [
            *(Step(site, "code in another language may read it") for site in foreign_uses(program, key)),
            *(step for each in self._key_uses for step in each.of(key, self._strings)),
            *(step for each in self._suspects for step in each.completing(key)),
            *(
                Step(site, "this line names the key, for a program that may read it")
                for site in unexplained_lines(program, key)
            ),
        ]
        cleared = (read.site for read in self._reads.reads if read.idle and read.key == key)
        lines = {site[:2] for site in (*writes, *cleared)}
        places = {step.site[:2]: step for step in reversed(steps) if step.site.path not in self._skipped}
        return (step for place, step in reversed(places.items()) if place not in lines)
