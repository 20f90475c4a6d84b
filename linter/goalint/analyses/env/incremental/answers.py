"""Gives a tree's *answer*, the reads or writes that one `Pass` finds in it, from the cheapest source that has it.

    answer_for(base, loaders, Pass.READERS)   # analysed, and cached with its dependencies
    answer_for(head, loaders, Pass.READERS)   # the edit meets no dependency: the base's answer, with its lines moved

The sources are, in order: the cache, a process that `prepare` started, the answer for a similar tree, and an analysis.
A similar tree's answer holds when every difference is *irrelevant*, which `dependencies.py` decides.
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from goalint.analyses.env.analysis import Pass, code_usage, script_and_surface_usage
from goalint.analyses.env.incremental.dependencies import Dependencies, is_solved_code
from goalint.analyses.env.incremental.relevance import is_module_file
from goalint.base import limits
from goalint.base.errors import Unreadable
from goalint.base.places import Role
from goalint.engine.link.program import LOWERED, Program
from goalint.engine.link.roles import is_test_only
from goalint.repo.policy.model import LoaderRow
from goalint.repo.snapshot.diff import changed_paths
from goalint.repo.snapshot.trees import Commit, Entry, Overlay, Snapshot
from goalint.repo.snapshot.watched import Asked, Watched

if TYPE_CHECKING:
    from goalint.analyses.env.model import Usage

_LARGE_TREE = 200
"""The number of source files from which an analysis is worth a process of its own."""


class Answer:
    """One tree's analysis. A stored one's usages are decoded only when they are asked for."""

    def __init__(self, program: Program, dependencies: Dependencies, usages: tuple[Usage, Usage] | bytes) -> None:
        self.program, self.dependencies, self._given = program, dependencies, usages

    @cached_property
    def _usages(self) -> tuple[Usage, Usage]:
        if not isinstance(self._given, bytes):
            return self._given
        from goalint.analyses.env.stored import from_plain

        scripts_and_surfaces, code = map(from_plain, json.loads(self._given))
        return scripts_and_surfaces, code

    @property
    def scripts_and_surfaces(self) -> Usage:
        """The usage of scripts, and of surfaces such as workflows and Makefiles."""
        return self._usages[0]

    @property
    def code(self) -> Usage:
        """The usage of the code that the engine solves."""
        return self._usages[1]

    @staticmethod
    def from_bytes(program: Program, data: bytes | None) -> Answer | None:
        dependencies, _, usages = (data or b"").partition(b"\n")
        return Answer(program, Dependencies.from_bytes(dependencies), usages) if usages else None

    def to_bytes(self) -> bytes:
        from goalint.analyses.env.stored import to_plain

        return self.dependencies.to_bytes() + b"\n" + json.dumps([*map(to_plain, self._usages)]).encode()


class _IrrelevantEdit(NamedTuple):
    """The differences between two trees, when they change nothing in `Answer.code` except lines and columns."""

    code_paths: list[str]
    reaches_scripts: bool
    """Scripts, surfaces or what production imports may differ."""


def answer_for(program: Program, loaders: tuple[LoaderRow, ...], chosen: Pass) -> Answer:
    cache = _AnswerCache(program, loaders, chosen)
    if known := cache.find(_name_of(program.snapshot)):
        return known
    forked = program.workspace.forked.pop(cache.key, None)
    answer = Answer.from_bytes(program, forked.result() if forked else None)
    answer = answer or cache.reused() or _analysed(program, loaders, chosen)
    cache.keep(answer)
    return answer


def prepare(program: Program, loaders: tuple[LoaderRow, ...], chosen: Pass) -> None:
    """Starts on a large tree's answer in another process, because it will probably be asked for."""
    cache, workspace = _AnswerCache(program, loaders, chosen), program.workspace
    name = _name_of(program.snapshot)
    if workspace.jobs < 2 or cache.key in workspace.forked or cache.find(name):
        return
    if answer := cache.reused():
        cache.keep(answer)
    elif sum(len(program.paths(language, Role.PRODUCTION)) for language in LOWERED) >= _LARGE_TREE:
        from goalint.engine.link.forked_work import ForkedWork

        def work() -> bytes:
            workspace.go_alone()
            return _analysed(program, loaders, chosen).to_bytes()

        # Both processes need the words, so they are listed once, before the fork.
        roles = None if chosen.with_tests else Role.PRODUCTION
        program.words(path for language in LOWERED for path in program.paths(language, roles))
        workspace.end_workers()
        if forked := ForkedWork.start(work):
            workspace.forked[cache.key] = forked


def _analysed(program: Program, loaders: tuple[LoaderRow, ...], chosen: Pass) -> Answer:
    tree = Watched(program.snapshot)
    own = program.of(tree)
    scripts_and_surfaces, by_scripts = script_and_surface_usage(own), tree.take()
    code = code_usage(own, loaders, chosen)
    dependencies = Dependencies.of(own, by_scripts, tree.take(), with_tests=chosen.with_tests)
    return Answer(program, dependencies, (scripts_and_surfaces, code))


def reads_are_the_same(base: Program, head: Program, loaders: tuple[LoaderRow, ...]) -> bool:
    """Whether it is known, from the base's analysis alone, that the head's reads differ at most in their places."""
    edit = _irrelevant_edit(answer_for(base, loaders, Pass.READERS), head)
    return edit is not None and not edit.reaches_scripts


def _irrelevant_edit(earlier: Answer, new: Program) -> _IrrelevantEdit | None:
    """None when the differences from the earlier tree may change the answer."""
    old, dependencies = earlier.program, earlier.dependencies
    paths = changed_paths(old.snapshot, new.snapshot)

    def meets(asked: Asked, changed: list[str]) -> bool:
        return any(asked.meets(old.snapshot, new.snapshot, path) for path in changed)

    code = [path for path in paths if is_solved_code(old, new, path)]
    seen = [path for path in code if dependencies.sees(new, path)]
    if len(seen) > limits.REUSE_EDITED_FILES or any(map(is_module_file, paths)) or meets(dependencies.by_code, paths):
        return None
    try:
        if not all(dependencies.is_irrelevant(old, new, path) for path in seen):
            return None
    except Unreadable:
        # An earlier working tree's files were never stored.
        return None
    # No script or manifest can start a file that only a test build has.
    others = [path for path in paths if not is_test_only(path) or path in dependencies.by_scripts.opened]
    return _IrrelevantEdit(
        seen,
        meets(dependencies.by_scripts, others) or any(old.language(path) is not new.language(path) for path in others),
    )


def _reused(earlier: Answer, program: Program) -> Answer | None:
    """The answer for `program` that follows from an earlier one, if any does. Scripts may be analysed anew."""
    from goalint.analyses.env.incremental.sites import SiteMap, UnmappedSite
    from goalint.analyses.env.stored import relocated

    edit = _irrelevant_edit(earlier, program)
    if edit is None:
        return None
    dependencies, scripts_and_surfaces = earlier.dependencies, earlier.scripts_and_surfaces
    if edit.reaches_scripts:
        tree = Watched(program.snapshot)
        own = program.of(tree)
        scripts_and_surfaces = script_and_surface_usage(own)
        if sorted(own.promoted) != dependencies.promoted:
            return None
        dependencies = dependencies.after_scripts(own, tree.take())
    try:
        code = relocated(earlier.code, SiteMap(dependencies, earlier.program, program, edit.code_paths).moved)
    except (UnmappedSite, Unreadable):
        return None
    return Answer(program, dependencies, (scripts_and_surfaces, code))


def _name_of(snapshot: Snapshot) -> str | None:
    """A commit and the changes on top of it, from which the cache can make the snapshot again."""
    under, changes = (snapshot.under, snapshot.changes) if isinstance(snapshot, Overlay) else (snapshot, {})
    return json.dumps([under.commit, sorted(changes.items())]) if isinstance(under, Commit) else None


class _AnswerCache:
    """The latest answers of one pass in one repository: those in this run's memory, then those on disk."""

    def __init__(self, program: Program, loaders: tuple[LoaderRow, ...], chosen: Pass) -> None:
        self._program, self._disk = program, program.workspace.cache
        repository = program.snapshot.repository
        self._question = json.dumps([repository and repository.git_dir, chosen, loaders, program.scope])
        self._recent: list[Answer] = program.workspace.answers.setdefault(self._question, [])

    @property
    def key(self) -> str:
        return self._key(_name_of(self._program.snapshot) or str(id(self._program.snapshot)))

    def _key(self, name: str) -> str:
        return f"{self._question} {name}"

    def _names(self) -> list[str]:
        names: list[str] = json.loads(self._disk.get("answers", self._question) or b"[]")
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
        return Answer.from_bytes(program, self._disk.get("answer", self._key(name)))

    def reused(self) -> Answer | None:
        """The answer for this tree, if that of a similar one holds for it."""
        return next(filter(None, (_reused(earlier, self._program) for earlier in self._similar())), None)

    def _similar(self) -> Iterator[Answer]:
        yield from self._recent[: limits.REUSE_TRIES]
        repository = self._program.snapshot.repository
        for name in self._names()[: limits.REUSE_TRIES] if repository and not self._recent else ():
            commit, changes = json.loads(name)
            if repository and repository.find_commit(commit):
                laid = {path: entry and Entry(*entry) for path, entry in changes}
                tree = Overlay(repository, Commit(repository, commit), laid, "an earlier tree")
                if answer := self._load(name, self._program.of(tree)):
                    yield answer

    def _remember(self, answer: Answer) -> None:
        self._recent[:] = [answer, *self._recent][: limits.REUSE_ANSWERS]

    def keep(self, answer: Answer) -> None:
        self._remember(answer)
        name = _name_of(answer.program.snapshot)
        # A missing object may be fetched later, and the answer would then be another.
        if (
            name
            and self._disk.enabled
            and not any("missing" in gap.reason for gap in (*answer.scripts_and_surfaces.gaps, *answer.code.gaps))
        ):
            self._disk.put("answer", self._key(name), answer.to_bytes())
            names = list(dict.fromkeys([name, *self._names()]))[: limits.REUSE_ANSWERS]
            self._disk.put("answers", self._question, json.dumps(names).encode())
