"""Gives a tree's analysis, carried over from that of a similar tree wherever the differences are inert."""

from __future__ import annotations

import json
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from goalint.analyses.env.analysis import Pass, code_usage, outer_usage
from goalint.analyses.env.footprint import Footprint, Moved, Places, is_code
from goalint.base.errors import Unreadable
from goalint.base.places import Role
from goalint.engine.facts.outline import Language
from goalint.engine.link.program import LOWERED, Program
from goalint.repo.policy.model import LoaderRow
from goalint.repo.snapshot.diff import changed_paths
from goalint.repo.snapshot.trees import Commit, Entry, Overlay, Snapshot

if TYPE_CHECKING:
    from goalint.analyses.env.model import Usage

_KEPT = 6
_TRIED = 2
_LARGE_TREE = 200
_EDITED_FILES = 300
_MODULE_FILES = ("go.mod", "go.work")
_NEVER_RUN = (".md", ".rst", ".adoc", ".png", ".jpg", ".svg", ".html", ".css", ".json", ".jsonl", ".sum", "_test.go")


class Answer:
    """One tree's analysis. A stored one's usages are decoded only when they are asked for."""

    def __init__(self, program: Program, footprint: Footprint, usages: tuple[Usage, Usage] | bytes) -> None:
        self.program, self.footprint, self._given = program, footprint, usages

    @cached_property
    def _usages(self) -> tuple[Usage, Usage]:
        if not isinstance(self._given, bytes):
            return self._given
        from goalint.analyses.env.stored import from_plain

        outer, code = map(from_plain, json.loads(self._given))
        return outer, code

    @property
    def outer(self) -> Usage:
        """That of scripts and surfaces."""
        return self._usages[0]

    @property
    def code(self) -> Usage:
        return self._usages[1]

    @staticmethod
    def from_bytes(program: Program, data: bytes | None) -> Answer | None:
        footprint, _, usages = (data or b"").partition(b"\n")
        return Answer(program, Footprint.from_bytes(footprint), usages) if usages else None

    def to_bytes(self) -> bytes:
        from goalint.analyses.env.stored import to_plain

        return self.footprint.to_bytes() + b"\n" + json.dumps([*map(to_plain, self._usages)]).encode()


class Edit(NamedTuple):
    """Differences that leave the answer for Go and Python as it is."""

    code_paths: list[str]
    reaches_scripts: bool
    """Scripts, surfaces or what production imports may differ."""


def answer_for(program: Program, loaders: tuple[LoaderRow, ...], chosen: Pass) -> Answer:
    shelf = _Shelf(program, loaders, chosen)
    if known := shelf.find(_name_of(program.snapshot)):
        return known
    aside = program.workspace.asides.pop(shelf.key, None)
    answer = Answer.from_bytes(program, aside.result() if aside else None)
    answer = answer or shelf.carried() or _analysed(program, loaders, chosen)
    shelf.keep(answer)
    return answer


def prepare(program: Program, loaders: tuple[LoaderRow, ...], chosen: Pass) -> None:
    """Starts on a large tree's answer in another process, because it will probably be asked for."""
    shelf, workspace = _Shelf(program, loaders, chosen), program.workspace
    name = _name_of(program.snapshot)
    if workspace.jobs < 2 or shelf.key in workspace.asides or shelf.find(name):
        return
    if answer := shelf.carried():
        shelf.keep(answer)
    elif sum(len(program.paths(language, Role.PRODUCTION)) for language in LOWERED) >= _LARGE_TREE:
        from goalint.engine.link.aside import Aside

        def work() -> bytes:
            workspace.go_alone()
            return _analysed(program, loaders, chosen).to_bytes()

        # Both processes need the words, so they are listed once, before the two part.
        roles = None if chosen.with_tests else Role.PRODUCTION
        program.words(path for language in LOWERED for path in program.paths(language, roles))
        workspace.end_workers()
        if aside := Aside.start(work):
            workspace.asides[shelf.key] = aside


def _analysed(program: Program, loaders: tuple[LoaderRow, ...], chosen: Pass) -> Answer:
    own = program.afresh()
    usages = outer_usage(own), code_usage(own, loaders, chosen)
    return Answer(program, Footprint.of(own, with_tests=chosen.with_tests), usages)


def reads_are_the_same(base: Program, head: Program, loaders: tuple[LoaderRow, ...]) -> bool:
    """Whether it is known, from the base's analysis alone, that the head's reads differ at most in their places."""
    edit = _inert_edit(answer_for(base, loaders, Pass.READERS), head)
    return edit is not None and not edit.reaches_scripts


def may_alter_reads(old: Program, new: Program, path: str) -> bool:
    """Whether a changed file can matter at all, going by its name and first line."""
    from goalint.analyses.env.surfaces import has_own_reader

    is_source = bool(old.language(path) or new.language(path)) and not path.endswith("_test.go")
    return is_source or has_own_reader(path) or path.endswith(_MODULE_FILES)


def _inert_edit(earlier: Answer, new: Program) -> Edit | None:
    old, footprint = earlier.program, earlier.footprint
    paths = changed_paths(old.snapshot, new.snapshot)
    code = [path for path in paths if is_code(old, new, path)]
    seen = [path for path in code if footprint.sees(new, path)]
    if len(seen) > _EDITED_FILES or any(path.endswith(_MODULE_FILES) for path in paths):
        return None
    try:
        if not all(footprint.is_inert(old, new, path) for path in seen):
            return None
    except Unreadable:
        # An earlier working tree's files were never stored.
        return None
    # What production imports was searched for, so only a file that comes or goes can change what is promoted.
    edited = {path for path in code if old.language(path) is new.language(path)}
    others = (path for path in paths if path not in edited and not path.endswith(_NEVER_RUN))
    return Edit(seen, any(others) or any(new.language(path) is Language.SHELL for path in paths))


def _carried(earlier: Answer, program: Program) -> Answer | None:
    from goalint.analyses.env.stored import relocated

    edit = _inert_edit(earlier, program)
    if edit is None:
        return None
    footprint, outer = earlier.footprint, earlier.outer
    if edit.reaches_scripts:
        own = program.afresh()
        outer = outer_usage(own)
        if sorted(own.promoted) != footprint.promoted:
            return None
        footprint = footprint.also_searching(own.searched)
    try:
        code = relocated(earlier.code, Places(footprint, earlier.program, program, edit.code_paths).moved)
    except (Moved, Unreadable):
        return None
    return Answer(program, footprint, (outer, code))


def _name_of(snapshot: Snapshot) -> str | None:
    """A commit and what is laid over it, from which `_Shelf` can make the snapshot again."""
    under, changes = (snapshot.under, snapshot.changes) if isinstance(snapshot, Overlay) else (snapshot, {})
    return json.dumps([under.commit, sorted(changes.items())]) if isinstance(under, Commit) else None


class _Shelf:
    """The latest answers to one question in one repository: this run's, then the cache's."""

    def __init__(self, program: Program, loaders: tuple[LoaderRow, ...], chosen: Pass) -> None:
        self._program, self._cache = program, program.workspace.cache
        repository = program.snapshot.repository
        self._question = json.dumps([repository and repository.git_dir, chosen, loaders, program.scope])
        self._recent: list[Answer] = program.workspace.answers.setdefault(self._question, [])

    @property
    def key(self) -> str:
        return self._key(_name_of(self._program.snapshot) or str(id(self._program.snapshot)))

    def _key(self, name: str) -> str:
        return f"{self._question} {name}"

    def _names(self) -> list[str]:
        names: list[str] = json.loads(self._cache.get("answers", self._question) or b"[]")
        return names

    def find(self, name: str | None) -> Answer | None:
        """The answer for exactly this tree."""
        for answer in self._recent:
            if answer.program.snapshot is self._program.snapshot or (
                name and name == _name_of(answer.program.snapshot)
            ):
                return answer
        if found := self._load(name, self._program) if name else None:
            self._remember(found)
        return found

    def _load(self, name: str, program: Program) -> Answer | None:
        return Answer.from_bytes(program, self._cache.get("answer", self._key(name)))

    def carried(self) -> Answer | None:
        """The answer for this tree, if that of a similar one holds for it."""
        return next(filter(None, (_carried(earlier, self._program) for earlier in self._similar())), None)

    def _similar(self) -> Iterator[Answer]:
        yield from self._recent[:_TRIED]
        repository = self._program.snapshot.repository
        for name in self._names()[:_TRIED] if repository and not self._recent else ():
            commit, changes = json.loads(name)
            if repository and repository.find_commit(commit):
                laid = {path: entry and Entry(*entry) for path, entry in changes}
                tree = Overlay(repository, Commit(repository, commit), laid, "an earlier tree")
                if answer := self._load(name, self._program.of(tree)):
                    yield answer

    def _remember(self, answer: Answer) -> None:
        self._recent[:] = [answer, *self._recent][:_KEPT]

    def keep(self, answer: Answer) -> None:
        self._remember(answer)
        name = _name_of(answer.program.snapshot)
        # A missing object may be fetched later, and the answer would then be another.
        if (
            name
            and self._cache.enabled
            and not any("missing" in gap.reason for gap in (*answer.outer.gaps, *answer.code.gaps))
        ):
            self._cache.put("answer", self._key(name), answer.to_bytes())
            names = list(dict.fromkeys([name, *self._names()]))[:_KEPT]
            self._cache.put("answers", self._question, json.dumps(names).encode())
