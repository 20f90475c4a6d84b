"""One snapshot as a program: its source files, their roles, and an index of the words in them.

    program.paths_mentioning("Getenv", language)     # the files that spell the word; none is parsed
    program.mentioning("Getenv", language)           # parses those, and gives the definitions that spell it

A test, an example or an excluded file is *promoted* to production when production uses it: see `promotion`.
"""

from __future__ import annotations

import copy
import re
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING

from goalint.base.errors import Unreadable
from goalint.base.patterns import matcher
from goalint.base.places import Gap, Role
from goalint.engine.facts.outline import Language
from goalint.engine.link.files import Definition, SourceFile
from goalint.engine.link.roles import language_by_name, may_be_script, role_by_name
from goalint.engine.link.word_index import WordIndex
from goalint.engine.link.workspace import Workspace, fault_of, searched_bytes
from goalint.repo.snapshot.trees import Snapshot
from goalint.repo.snapshot.watched import Watched

if TYPE_CHECKING:
    from goalint.engine.link.callers import Reference
    from goalint.engine.link.names import Names

LOWERED: tuple[Language, ...] = tuple(language for language in Language if language is not Language.SHELL)
"""The languages that have a `SourceFile`."""
_VENDORED = frozenset({"vendor", "node_modules", "site-packages", ".venv", ".tox", ".nox"})
_MAY_BE_OWN = ("vendor", "site-packages")
# Matches `vendor/modules.txt` and `lib/site-packages/click-8.1.dist-info/RECORD`.
_INSTALLER_RECORD = re.compile(r"(.*)/(?:modules\.txt|[^/]+\.dist-info/[^/]+)")


class Program:
    """Everything is loaded on demand: asking about one file never lists the tree."""

    def __init__(
        self,
        snapshot: Snapshot,
        workspace: Workspace | None = None,
        exclude: tuple[str, ...] = (),
        vendor: bool = False,
    ) -> None:
        self.snapshot = snapshot
        self.sources = snapshot.under if isinstance(snapshot, Watched) else snapshot
        """The tree, unrecorded. It is for lowered code, on which an answer depends by words and definitions."""
        self.workspace = workspace or Workspace()
        self.exclude = exclude
        self._vendor = vendor
        self._vendored_folders = _VENDORED - {"vendor"} if vendor else _VENDORED
        self._matches_exclude = matcher(exclude)
        self.promoted: set[str] = set()
        self.searched: set[str] = set()
        """The words that were searched for; as `word@folder` when only there."""
        self._languages: dict[str, Language | None] = {}
        self._files: dict[str, SourceFile | None] = {}
        self._faults: dict[str, Unreadable | None] = {}
        self._words: dict[str, frozenset[str]] = {}
        self.references: dict[tuple[Definition, tuple[Role, ...]], list[Reference]] = {}
        """What `callers.references` has found so far."""
        self._indexes: dict[tuple[Language, Role], WordIndex] = {}
        self._paths: dict[tuple[Language, Role | None], list[str]] = {}

    def afresh(self, *, excluding: bool = True) -> Program:
        """The same tree, for an analysis whose promotions must not show in any other."""
        return Program(self.snapshot, self.workspace, self.exclude if excluding else (), self._vendor or not excluding)

    def of(self, snapshot: Snapshot) -> Program:
        """Another tree, with the same files left out."""
        return Program(snapshot, self.workspace, self.exclude, self._vendor)

    @property
    def scope(self) -> tuple[object, ...]:
        """What decides, besides the tree, which files are analysed."""
        return self.exclude, self._vendor

    def language(self, path: str) -> Language | None:
        """A regular file's language, by its name or else its first line."""
        if path not in self._languages:
            self._find_languages([path])
        return self._languages[path]

    def _find_languages(self, paths: Iterable[str]) -> None:
        unnamed = []
        for path in paths:
            entry = self.sources.entry(path)
            language = self._languages[path] = language_by_name(path) if entry and entry.is_file else None
            if entry and entry.is_file and not language and may_be_script(path, entry.mode):
                unnamed.append(path)
        self._languages.update(zip(unnamed, self.workspace.shebangs(self.sources, unnamed), strict=True))

    def role(self, path: str) -> Role:
        """A file's role by its path, unless it was found to be part of production."""
        return Role.PRODUCTION if path in self.promoted else role_by_name(path)

    def excluded(self, path: str) -> bool:
        """Whether the policy leaves a file out, or it is a vendored copy, and production was not found to use it."""
        return path not in self.promoted and (self.vendored(path) or self._matches_exclude(path))

    def vendored(self, path: str) -> bool:
        return not self._vendored_folders.isdisjoint(path.split("/")[:-1])

    def installed(self, path: str) -> bool:
        """Whether a package manager put a vendored file there. It is then a library, even if production imports it."""
        folders = path.split("/")[:-1]
        return any(
            name not in _MAY_BE_OWN or "/".join(folders[:depth]) in self._installation_folders
            for depth, name in enumerate(folders, 1)
            if name in self._vendored_folders
        )

    @cached_property
    def _installation_folders(self) -> set[str]:
        folders = {found[1] for path in self.sources.entries if (found := _INSTALLER_RECORD.fullmatch(path))}
        return {folder for folder in folders if f"{folder}/__init__.py" not in self.sources}

    def promote(self, paths: Iterable[str]) -> None:
        """Records that production code imports, sources or launches these files."""
        fresh = set(paths) - self.promoted
        if fresh:
            self.promoted |= fresh
            self._indexes.clear()
            self._paths.clear()
            self.references.clear()

    @cached_property
    def used_by_production(self) -> frozenset[str]:
        """The files that production code and manifests would promote. Asking promotes none."""
        from goalint.engine.link.promotion import promote_used

        own = self.afresh()
        promote_used(own)
        return frozenset(own.promoted)

    def paths(self, language: Language, role: Role | None = None) -> list[str]:
        """The files of a language that are not excluded."""
        if (language, role) not in self._paths:
            chosen = (path for path in self.all_paths[language] if role is None or self.role(path) is role)
            self._paths[language, role] = [path for path in chosen if not self.excluded(path)]
        return list(self._paths[language, role])

    def part(self, language: Language, paths: Iterable[str]) -> Program:
        """The same program, whose searches in this language find only these files. It shares what is loaded."""
        own = copy.copy(self)
        own.all_paths = self.all_paths | {language: list(paths)}
        own._indexes, own._paths, own.references = {}, {}, {}
        vars(own).pop("names", None)
        return own

    @cached_property
    def all_paths(self) -> dict[Language, list[str]]:
        """The source files by language, excluded ones too."""
        found: dict[Language, list[str]] = {language: [] for language in Language}
        self._find_languages(path for path in self.sources.entries if path not in self._languages)
        for path in self.sources.entries:
            if language := self.language(path):
                found[language].append(path)
        return found

    def file(self, path: str) -> SourceFile | None:
        """A Go or Python file's facts. None for any other path, and for one whose `gap` left nothing to read."""
        if path not in self._files:
            self.files([path])
        return self._files[path]

    def files(self, paths: Iterable[str]) -> list[SourceFile]:
        """`file` for many paths at once, which parses them in parallel."""
        wanted = list(paths)
        fresh = self._lowerable(path for path in wanted if path not in self._files)
        for (path, language), blob in zip(fresh, self.workspace.blobs(self.sources, fresh), strict=True):
            self._faults[path] = fault_of(blob)
            if not isinstance(blob, Unreadable):
                self._files[path] = SourceFile(self.sources, path, language, blob, self.searched)
        return [file for path in wanted if (file := self._files.setdefault(path, None))]

    @property
    def loaded(self) -> list[SourceFile]:
        return [file for file in self._files.values() if file]

    def forget(self, paths: Iterable[str]) -> None:
        """Frees the nodes and the flows of these files. What an answer's dependencies need of them stays."""
        for file in filter(None, map(self._files.get, paths)):
            file.blob.packed.update(
                {number: each.packed for number, each in enumerate(file.definitions) if each.opened}
            )
            file.blob.forget()

    def was_loaded(self, path: str) -> bool:
        return path in self._files

    def _lowerable(self, paths: Iterable[str]) -> list[tuple[str, Language]]:
        return [(path, language) for path in dict.fromkeys(paths) if (language := self.language(path)) in LOWERED]

    def gaps(self, paths: Iterable[str]) -> list[Gap]:
        """Those of these Go and Python files that cannot be read or parsed whole."""
        wanted = list(paths)
        fresh = self._lowerable(path for path in wanted if path not in self._faults)
        self._faults.update(zip((path for path, _ in fresh), self.workspace.faults(self.sources, fresh), strict=True))
        return [Gap(path, fault.line, fault.reason) for path in wanted if (fault := self._faults.get(path))]

    def words(self, paths: Iterable[str]) -> dict[str, frozenset[str]]:
        """The words in each of these source files."""
        wanted = list(paths)
        fresh = [(path, language) for path in wanted if path not in self._words and (language := self.language(path))]
        if fresh:
            self._words.update(zip((path for path, _ in fresh), self.workspace.words(self.sources, fresh), strict=True))
        return {path: self._words[path] for path in wanted if path in self._words}

    def having(self, word: str, paths: Iterable[str]) -> list[str]:
        """Those of these source files that have `word`."""
        wanted = list(paths)
        known = self._words if all(map(self._words.__contains__, wanted)) else self.words(wanted)
        self.searched.update(f"{word}@{folder}" for folder in {path.rpartition("/")[0] for path in wanted})
        return [path for path in wanted if word in known.get(path, ())]

    def matching(self, pattern: re.Pattern[bytes], paths: Iterable[str]) -> list[str]:
        """Those of these source files whose text may match, which saves parsing the others.

        It narrows a search for a word that each match has, so it adds nothing to what an answer depends on.
        """
        wanted = list(dict.fromkeys(paths))
        unparsed = [path for path in wanted if path not in self._files]
        contents = zip(unparsed, self.sources.read_many(unparsed), strict=True)
        unmatched = {
            path
            for path, data in contents
            if data and (language := self.language(path)) and not pattern.search(searched_bytes(data, language))
        }
        return [path for path in wanted if path not in unmatched]

    def paths_mentioning(
        self, word: str, language: Language, roles: Iterable[Role] = tuple(Role), folder: str | None = None
    ) -> list[str]:
        """The files that have `word`, in code, a string or a comment; with `folder`, those in it. None is parsed."""
        self.searched.add(word if folder is None else f"{word}@{folder}")
        found: list[str] = []
        for role in roles:
            if (language, role) not in self._indexes:
                self._indexes[language, role] = WordIndex(self.words(self.paths(language, role)))
            found += self._indexes[language, role].having(word, folder)
        return found

    def production_mentioning(self, word: str) -> list[str]:
        """The production files of every language that have `word`."""
        return [path for language in Language for path in self.paths_mentioning(word, language, (Role.PRODUCTION,))]

    def mentioning(self, word: str, language: Language, roles: Iterable[Role] = tuple(Role)) -> list[Definition]:
        """The definitions whose text has `word`."""
        files = self.files(self.paths_mentioning(word, language, roles))
        return [definition for file in files for definition in file.mentioning(word)]

    @cached_property
    def names(self) -> Names:
        """What names refer to, across imports."""
        from goalint.engine.link.names import Names

        return Names(self)
