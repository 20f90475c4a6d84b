"""Records what an analysis of code depended on, and tells whether an edit can have changed its answer.

    def port(): return os.getenv("PORT")    # opened, since `getenv` was searched for: an edit here is relevant
    def area(r): return 3.14 * r * r        # never opened: an edit is irrelevant, unless it adds a word like `getenv`

An analysis finds code only by searching for words, and learns from a definition only by opening it. So an edit is
irrelevant when every opened definition keeps its shape, and nothing else that changed has a word that was searched for.
A definition is *opened* when its nodes or its flow are asked for. Its *packed* form is the JSON text in which its nodes
are cached, and its *shape* is that text without the nodes' places.
Any other file counts whole, if it was opened or looked for: `repo.snapshot.watched` records that.
"""

from __future__ import annotations

import json
import re
from collections.abc import Collection
from functools import lru_cache
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from goalint.base.places import Role
from goalint.engine.facts.nodes import is_anonymous
from goalint.engine.facts.outline import MODULE, Language
from goalint.engine.language import LanguageSupport, support_for
from goalint.engine.link.program import LOWERED, Program
from goalint.engine.link.reassignments import REASSIGNED, may_assign
from goalint.repo.snapshot.watched import Asked

if TYPE_CHECKING:
    from goalint.engine.link.files import Definition, SourceFile

# Matches the end of a packed node, such as `,4096,-21]`: its place and its tag.
_AT = r",(\d+),(-\d+)\]"
# Matches a JSON string, such as `"getenv"`.
_STRING = r'"([^"\\]*+(?:\\.[^"\\]*+)*+)"'
# Matches a packed `Declare` node, such as `,["port",4096,-38]`, which only marks where another definition stands.
_DECLARE = r',?\["\w+",\d+,-38\]'


class Dependencies(NamedTuple):
    """Sets of words are kept as text, which costs nothing to load."""

    searched: str
    """On a line each, the words that were searched for; as `word@folder` when only there."""
    named: str
    """The words in the opened definitions: every name that can have been looked up."""
    opened: dict[str, list[str]]
    """The names of the opened definitions in each file that was loaded."""
    given: list[str]
    """The tests, examples and excluded files that the analysis was told are production."""
    promoted: list[str]
    """Those, and the ones that it found production to use."""
    with_tests: bool
    languages: list[str]
    """Those that had a file to search."""
    asked: Asked
    """What it asked of the tree. Lowered code is not in it, as that is covered above."""
    lacks_objects: bool
    """Whether a file's content was missing from the clone."""

    @staticmethod
    def of(program: Program, given: list[str], asked: Asked, *, with_tests: bool) -> Dependencies:
        opened = {file.path: [each for each in file.definitions if _is_opened(each)] for file in program.loaded}
        packed = "".join(each.packed for definitions in opened.values() for each in definitions)
        named = set(re.findall(r"\w+", " ".join(set(re.findall(_STRING, packed)))))
        names = {path: [each.qualified_name for each in definitions] for path, definitions in opened.items()}
        languages = [str(each) for each in LOWERED if program.paths(each, None if with_tests else Role.PRODUCTION)]
        lacking = program.snapshot.repository.lacking if program.snapshot.repository else set()
        searched, promoted = "\n".join(sorted(program.searched)), sorted(program.promoted)
        lacks = any(entry.oid in lacking for entry in program.sources.entries.values()) if lacking else False
        return Dependencies(searched, _spaced(named), names, given, promoted, with_tests, languages, asked, lacks)

    def to_bytes(self) -> bytes:
        return json.dumps(self).encode()

    @staticmethod
    def from_bytes(data: bytes) -> Dependencies:
        *plain, asked, lacks_objects = json.loads(data)
        return Dependencies._make([*plain, Asked(*asked), lacks_objects])

    def sees(self, program: Program, path: str) -> bool:
        """Whether the analysis searched the file at all."""
        if path in self.opened or path in self.promoted:
            return True
        return not program.excluded(path) and (self.with_tests or program.role(path) is Role.PRODUCTION)

    def is_irrelevant(self, old: Program, new: Program, path: str) -> bool:
        """Whether the difference in one source file leaves the answer as it is, but for its places."""
        languages = {side.language(path) for side in (old, new)} - {None}
        before, after = old.file(path), new.file(path)
        has_no_gaps = all(not side.gaps([path]) for side in (old, new))
        if len(languages) > 1 or languages.isdisjoint(self.languages) or not has_no_gaps:
            return False
        support = support_for(next(language for language in languages if language))
        if not (before and after) and self._is_module_used(path, support):
            return False
        if before and after and before.package != after.package:
            return False
        opened = set(self.opened.get(path, ()))
        old_by_name, new_by_name = _by_name(before), _by_name(after)
        if [name for name in old_by_name if name in opened] != [name for name in new_by_name if name in opened]:
            return False
        for name in old_by_name.keys() | new_by_name.keys():
            was, now = old_by_name.get(name, []), new_by_name.get(name, [])
            if not self._is_irrelevant_definition(path, name, was, now, is_opened=name in opened):
                return False
        if joins_or_splits_parts(old, new, path, support.language):
            return False
        # An import or a variable that comes or goes matters if opened code can refer to it.
        opened_text = " ".join(each.packed for name in opened for each in old_by_name[name])
        for module, *names in _bindings(before) ^ _bindings(after):
            # Where the top level runs, another file can import from this one what this one imports.
            is_local = bool(module) and not support.top_level_runs
            if any(name == "*" or (f'"{name}' in opened_text if is_local else self._is_named(name)) for name in names):
                return False
        return True

    def _is_irrelevant_definition(
        self, path: str, name: str, was: list[Definition], now: list[Definition], *, is_opened: bool
    ) -> bool:
        """Whether the definitions called `name` are alike on both sides, or the analysis cannot have come upon them."""
        if [each.own_source for each in was] == [each.own_source for each in now]:
            return True
        found = [[self._searched_among(path, each) for each in side] for side in (was, now)]
        if [*map(_shape, was)] == [*map(_shape, now)]:
            return found[0] == found[1]
        is_looked_up = len(was) != len(now) and name != MODULE and not is_anonymous(name)
        is_looked_up = is_looked_up and self._is_named(name.rpartition(".")[2])
        return not (is_opened or any(chain(*found)) or is_looked_up)

    def _searched_among(self, path: str, definition: Definition) -> set[str]:
        searched, here = _words(self.searched), f"@{path.rpartition('/')[0]}"
        found = {word for word in definition.words if word in searched or word + here in searched}
        variables = (word for word in definition.words if REASSIGNED + word + here in searched)
        return found | {REASSIGNED + word for word in variables if may_assign(definition, word)}

    def _is_named(self, word: str) -> bool:
        return not word.isascii() or f" {word} " in self.named

    def _is_module_used(self, path: str, support: LanguageSupport) -> bool:
        """Whether a file that comes or goes was opened, or is a module that an import may have looked for."""
        stem = path.rpartition("/")[2].partition(".")[0]
        return path in self.opened or (not support.folder_is_namespace and (stem == "__init__" or self._is_named(stem)))


def is_solved_code(old: Program, new: Program, path: str, languages: Collection[Language]) -> bool:
    return old.language(path) in languages or new.language(path) in languages


def joins_or_splits_parts(old: Program, new: Program, path: str, language: Language) -> bool:
    """Whether the edit to a file may change which code is analysed together. Finding that out lists the tree."""
    before, after = (
        {each.module for each in file.imports} if (file := side.file(path)) else None for side in (old, new)
    )
    return before != after and old.names.resolver(language).links(path) != new.names.resolver(language).links(path)


def _is_opened(definition: Definition) -> bool:
    # Where the top level runs, a name is looked up in it without opening it.
    return definition.opened or (definition.is_module and definition.file.support.top_level_runs)


def _spaced(words: set[str]) -> str:
    return " ".join(["", *sorted(words), ""])


@lru_cache(maxsize=4)
def _words(lines: str) -> frozenset[str]:
    return frozenset(lines.split("\n"))


def _by_name(file: SourceFile | None) -> dict[str, list[Definition]]:
    return {each.qualified_name: file.named(each.qualified_name) for each in file.definitions} if file else {}


def _bindings(file: SourceFile | None) -> set[tuple[str, ...]]:
    """A file's imports and declared variables, each with the names by which code can refer to it."""
    if file is None:
        return set()
    imports = {(each.module, *re.findall(r"\w+|\*", " ".join(each[:3]))[-3:]) for each in file.imports}
    return imports | {("", name) for name in file.blob.outline.variables}


def _without_declarations(definition: Definition) -> str:
    return re.sub(_DECLARE, "", definition.packed).replace("[,", "[")


def _shape(definition: Definition) -> str:
    return re.sub(_AT, r",\2]", _without_declarations(definition))


def node_places(definition: Definition) -> list[int]:
    """The `at` of each node. Two definitions of the same shape list theirs in the same order."""
    return [int(at) for at, _ in re.findall(_AT, _without_declarations(definition))]
