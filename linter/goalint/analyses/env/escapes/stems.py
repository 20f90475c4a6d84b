"""Tells whether a tree still spells a key, or its stem, where a read of unknown keys could take it from.

    for field in fields(Settings): os.getenv("APP_" + field.name.upper())     # a read of APP_{?}
    class Settings: retries: int                                              # so this may be APP_RETRIES
    retries = 3                                                               # and this local may not

The *stem* is the part of the key that the read leaves open. `names.py` finds its spellings, and `reach.py` what kinds
of name the read can take. The key as it is counts anywhere. Any other spelling counts in the files near the read, in a
member of a type that is named there, in a variable of a module that is imported there, on an object with a name such as
`config`, and in a file of settings. For a read with a prefix, or one in outside code, it also counts on any line that
the change wrote.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property

from goalint.analyses.env.escapes.known_libraries import may_read
from goalint.analyses.env.escapes.names import Kind, Names, Spelling, letters
from goalint.analyses.env.escapes.reach import ABOUT_SETTINGS, Reach, Reaches, is_for_settings
from goalint.analyses.env.model import HOLE, Read, Style, spells
from goalint.analyses.env.text_search import data_files
from goalint.base.places import Role, Site, Step
from goalint.engine.facts.nodes import Call
from goalint.engine.link.callers import references
from goalint.engine.link.files import Definition, SourceFile
from goalint.engine.link.names import Variable
from goalint.engine.link.program import Program

# Matches `TrimPrefix` and `name[len(prefix):]`, by which an entry of the environment loses its prefix.
_CUTS_A_PREFIX = r"(?i)(?:trim|remove|cut)prefix|\[(?:len\(|\d+:)|lstrip|replace|split\(\W+_"
# With the prefix `APP_`, matches `"APP_"`, `f"APP_{`, `"APP_%s` and `name = "APP_"`, with any fixed end.
_BUILDS = (
    r"""(?:(?P<name>\w+)(?:: str| string)? :?= )?f?["'`]%s"""
    r"""(?:[{%%]|["'`](?! *\+ *["'`]))(?:.*[}s"'](?P<end>_[A-Z][A-Z0-9_]*)["'`])?"""
)
# Matches what a name is asked of: `app.config["`, `settings().`, `conf.get("` and `getattr(settings, "`.
_RECEIVER = r"""[\w.]+(?:\(\))?(?:[.(\[]+\W*|, *["'])\Z"""
_DOTTED = r"\w+(?:\.\w+)*"

Lines = Collection[tuple[str, int]]


class Stems:
    """`edited` gives the changed lines of each file. Files in `skipped` never count."""

    def __init__(self, program: Program, edited: Mapping[str, Collection[int]], skipped: Collection[str]) -> None:
        self._program, self._edited, self._skipped = program, edited, skipped
        self._names = Names(program)
        self._reaches = Reaches(program, self._names, skipped)

    def spelling_for(self, read: Read, key: str, explained: Lines, *, anywhere: bool = False) -> Spelling | None:
        """A name, on a line that is not `explained`, from which the read could make the key.

        With `anywhere`, the read can take a string or a member from any production file, in any letter case.
        """
        reach = self._reaches.of(read)
        # A library that is given the prefix is a loader, which any code may give a name to.
        if anywhere or (read.style is Style.ESCAPE and read.key != HOLE and reach.is_opaque and not read.trail):
            reach = reach._replace(paths=frozenset(self._sources), is_opaque=True)
        any_case = read.any_case or reach.changes_case
        for words, is_guess in _stems(read, key, reach):
            for path in (*self._sources_with(words), *reach.data):
                for found in self._names.spellings(path, words, any_case, reach.holders):
                    if found.site[:2] not in explained and self._counts(found, key, read, reach, is_guess=is_guess):
                        return found
            if anywhere and not is_guess and (found_in_pieces := self._in_pieces(words, explained)):
                return found_in_pieces
        return self._last_word_in_the_change(read, key, reach, explained)

    def _last_word_in_the_change(self, read: Read, key: str, reach: Reach, explained: Lines) -> Spelling | None:
        """For a read that picks by the key's prefix, a string that the change wrote and that is the key's last word.

        Such a read may hand on a part of its settings, whose user asks for `ttl`. The file must have the other words.
        """
        prefix, *rest = _words(key) or ("",)
        picks = re.search(rf"""(?i)["'`]{re.escape(prefix)}["'`]""", reach.code) and reach.changes_case
        for path, written in self._edited.items() if rest and (picks or not read.key.startswith(HOLE)) else ():
            text = "\n".join(self._names.lines(path)).lower() if self._is_live(path) else ""
            if all(word.lower() in text for word in rest):
                for found in self._names.spellings(path, (rest[-1],), reach.changes_case, frozenset()):
                    if found.kind is Kind.TEXT and found.site.line in written and found.site[:2] not in explained:
                        return found
        return None

    def _is_live(self, path: str) -> bool:
        is_data = not data_files.is_parsed(path) and data_files.is_live(self._program, path, "")
        return path not in self._skipped and (is_data or path in self._sources)

    def _in_pieces(self, words: tuple[str, ...], explained: Lines) -> Spelling | None:
        """The first of two strings that make the words, as `"DB"` and `"HOST"` do, in any production files."""
        for cut in range(1, len(words)):
            first, second = (self._string_of(each, explained) for each in (words[:cut], words[cut:]))
            if first and second:
                return first._replace(name=f"{first.name} and {second.name}")
        return None

    def _string_of(self, words: tuple[str, ...], explained: Lines) -> Spelling | None:
        name = "_".join(words)
        sites = (site for site, line in self._lines_with(name) if re.search(f"[\"']{re.escape(name)}[\"']", line))
        return next((Spelling(site, name, Kind.TEXT) for site in sites if site[:2] not in explained), None)

    def builders(self, key: str, known: Lines) -> Iterator[Read]:
        """The places, other than the `known` lines, that have a prefix of the key as a string, each as a read.

        Once the environment has escaped, any such place may build a key for it, or pick its entries.
        """
        for prefix in (key[: found.end()] for found in re.finditer("_", key)):
            for site, line in self._lines_with(prefix):
                found = re.search(_BUILDS % re.escape(prefix), line)
                if found and site[:2] not in known and key.endswith(found["end"] or ""):
                    uses = tuple(
                        Step(each, "") for each, _ in (self._lines_with(found["name"]) if found["name"] else ())
                    )
                    yield Read(prefix + HOLE, site, "a copy of the environment", Role.PRODUCTION, uses)

    def _lines_with(self, word: str) -> Iterator[tuple[Site, str]]:
        for path in self._program.production_mentioning(word):
            lines = enumerate(self._names.lines(path) if path not in self._skipped else (), 1)
            yield from ((Site(path, number), line) for number, line in lines if spells(line, word))

    def _sources_with(self, words: tuple[str, ...]) -> list[str]:
        ends = (letters("".join(words[start:])) for start in range(len(words)))
        return sorted({path for end in ends for path in self._by_letters.get(end, ())}.difference(self._skipped))

    @cached_property
    def _sources(self) -> list[str]:
        program = self._program
        return [path for language in program.all_paths for path in program.paths(language, Role.PRODUCTION)]

    @cached_property
    def _by_letters(self) -> dict[str, list[str]]:
        """The production source files, by the letters of each of their words."""
        found: dict[str, list[str]] = {}
        for path, words in self._program.words(self._sources).items():
            for word in set(" ".join(words).replace("_", "").lower().split()):
                found.setdefault(word, []).append(path)
        return found

    def _counts(self, found: Spelling, key: str, read: Read, reach: Reach, *, is_guess: bool) -> bool:
        site, kind = found.site, found.kind
        if found.name == key and kind is not Kind.GLOBAL:
            return True
        file = self._program.file(site.path)
        # A loader with a prefix can be given a member's name in more ways than its text shows, as an enum's is.
        is_taken = reach.takes(kind) or (kind is Kind.MEMBER and not read.key.startswith(HOLE))
        if not is_taken or file is None:
            return is_taken and (site.path in reach.data or site.path in reach.paths) and not is_guess
        where, before = file.definition_at(site.line), self._names.lines(site.path)[site.line - 1][: site.column - 1]
        if is_guess:
            # Only a member right beside the read counts, or one of a type that is named there or given to a library.
            is_beside = spells(reach.code, where.name) if where.is_class else site[:2] == read.site[:2]
            return kind is Kind.MEMBER and ((reach.is_opaque and is_beside) or self._is_given_to_a_library(where))
        if found.name == key or site.path in reach.paths or kind is Kind.FLAG:
            return True
        if (read.key != HOLE or reach.is_opaque) and site.line in self._edited.get(site.path, ()):
            return True
        if kind is Kind.GLOBAL:
            return is_for_settings(site.path) or self._is_imported(file, found.name, reach)
        if where.is_class or (where.owner and "def " in before):
            return self._is_named(self._program.names.owner(where) or where, reach)
        receiver = re.search(_RECEIVER, before)
        return bool(receiver and re.search(ABOUT_SETTINGS, receiver.group())) and not file.support.static_types

    def _is_named(self, kind: Definition, reach: Reach) -> bool:
        """Whether the code near the read names a type, or another type of its file, which may hold it."""
        names, near = self._program.names, self._program.files(reach.paths)
        own = {each.name for each in kind.file.definitions if each.is_class}
        own |= {each.alias for file in near for each in file.imports if each.name in own}
        written = set(re.findall(_DOTTED, reach.context))
        types = {text[: found.end()] for text in written for found in re.finditer(r"\w+", text) if found[0] in own}
        found = (each for text in types for file in near for each in names.type_named(file, text))
        return any(isinstance(each, Definition) and each.file is kind.file for each in found)

    def _is_imported(self, file: SourceFile, name: str, reach: Reach) -> bool:
        """Whether a file near the read imports a variable, or a module that has it and that is named near the read."""
        names, near = self._program.names, self._program.files(reach.paths)
        texts = [name, *(f"{each}.{name}" for each in set(re.findall(_DOTTED, reach.context)))]
        return any(Variable(file, name) in names.named(each, text) for each in near for text in texts)

    def _is_given_to_a_library(self, kind: Definition) -> bool:
        for use in references(self._program, kind, (Role.PRODUCTION,)) if kind.is_class else ():
            calls = (event.node for event in use.caller.flow.events if isinstance(event.node, Call))
            callees = (call.callee for call in calls if use.node in call.args)
            names = (self._program.names.qualified(use.caller.file, callee) for callee in callees)
            if any(may_read(name or "", kind.file.language) for name in names):
                return True
        return False


def _stems(read: Read, key: str, reach: Reach) -> Iterator[tuple[tuple[str, ...], bool]]:
    """The words of what a template leaves open, and those without a prefix that may be added where it is not seen.

    Code that goalint cannot see may know a prefix that nothing here spells. The stem is then marked as a guess.
    """
    first, *middle, last = read.key.split(HOLE)
    words = _words(key[len(first) : len(key) - len(last)])
    yield from [(words, False)] if words else ()
    is_escape = read.style is Style.ESCAPE
    may_be_cut = is_escape and re.search(_CUTS_A_PREFIX, reach.code)
    for start in range(1, len(words)):
        prefix = "[_.-]".join(map(re.escape, words[:start]))
        # These match `"app"` or `"APP_"`, and `"app_" +` or `f"app_{`.
        is_spelled = re.search(rf"""(?i)["'`]\^?{prefix}(?:[_.-]{{1,2}}(?!\w)|["'`])""", reach.context)
        is_in_parts = all(re.search(rf"""(?i)["']{re.escape(each)}["']""", reach.context) for each in words[:start])
        is_joined = re.search(rf"""(?i)["'`]{prefix}[_.-]*(?:["'`] *[+,] *[^\s"'`]|[{{%])""", reach.code)
        if middle or ((is_spelled or is_in_parts) and (reach.is_opaque or may_be_cut)) or (is_joined and not is_escape):
            yield words[start:], False
        elif (reach.is_opaque or is_escape) and start == 1 and not first:
            yield words[start:], True
    yield from [(_words(key), False)] if first else ()


def _words(name: str) -> tuple[str, ...]:
    return tuple(filter(None, name.split("_")))
