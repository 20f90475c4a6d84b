"""Keeps the latest answers to each question about a repository: in this run's memory, and on disk."""

from __future__ import annotations

import json
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from goalint.analyses.env.analysis import Question
from goalint.analyses.env.incremental.dependencies import Dependencies
from goalint.base import limits
from goalint.engine.link.program import Program
from goalint.repo.snapshot.trees import Commit, Entry, Overlay, Snapshot

if TYPE_CHECKING:
    from goalint.analyses.env.model import Usage


class Answer:
    """One pass over one tree. A stored one's usage is decoded only when it is asked for."""

    def __init__(self, program: Program, dependencies: Dependencies, usage: Usage | bytes) -> None:
        self.program, self.dependencies, self._given = program, dependencies, usage

    @cached_property
    def usage(self) -> Usage:
        from goalint.analyses.env.stored import from_plain

        return from_plain(json.loads(self._given)) if isinstance(self._given, bytes) else self._given

    @staticmethod
    def from_bytes(program: Program, data: bytes | None) -> Answer | None:
        dependencies, _, usage = (data or b"").partition(b"\n")
        return Answer(program, Dependencies.from_bytes(dependencies), usage) if usage else None

    def to_bytes(self) -> bytes:
        from goalint.analyses.env.stored import to_plain

        return self.dependencies.to_bytes() + b"\n" + json.dumps(to_plain(self.usage)).encode()


class AnswerCache:
    """The answers to one question, as seen from the tree of `program`."""

    def __init__(self, program: Program, question: Question) -> None:
        self._program, self._disk, self._name = program, program.workspace.cache, _name_of(program.snapshot)
        repository = program.snapshot.repository
        self._question = json.dumps([repository and repository.git_dir, question, program.scope])
        self._recent: list[Answer] = program.workspace.answers.setdefault(self._question, [])

    @property
    def key(self) -> str:
        """Names the question and this tree."""
        return self._key(self._name or str(id(self._program.snapshot)))

    def remembered(self) -> Answer | None:
        """The answer for exactly this tree, if it is in memory."""
        trees = ((answer, answer.program.snapshot) for answer in self._recent)
        own, name = self._program.snapshot, self._name
        return next((answer for answer, tree in trees if tree is own or (name and name == _name_of(tree))), None)

    def find(self) -> Answer | None:
        """The answer for exactly this tree, from memory or the disk."""
        found = self.remembered()
        if not found and self._name and (found := self._load(self._name, self._program)):
            self._remember(found)
        return found

    def is_at_hand(self) -> bool:
        """Whether the answer is known, or another process is working it out."""
        workspace = self._program.workspace
        return any(self.key in keys for keys in (workspace.received, *workspace.forked.values())) or bool(self.find())

    def similar(self) -> Iterator[Answer]:
        """The answers for the latest other trees."""
        yield from self._recent[: limits.REUSE_TRIES]
        repository = self._program.snapshot.repository
        for name in self._names()[: limits.REUSE_TRIES] if repository and not self._recent else ():
            commit, changes = json.loads(name)
            if repository and repository.find_commit(commit):
                laid = {path: entry and Entry(*entry) for path, entry in changes}
                tree = Overlay(repository, Commit(repository, commit), laid, "an earlier tree")
                if answer := self._load(name, self._program.of(tree)):
                    yield answer

    def keep(self, answer: Answer) -> None:
        self._remember(answer)
        # A missing object may be fetched later, and the answer would then be another.
        if self._name and self._disk.enabled and not answer.dependencies.lacks_objects:
            self._disk.put("answer", self._key(self._name), answer.to_bytes())
            names = list(dict.fromkeys([self._name, *self._names()]))[: limits.REUSE_ANSWERS]
            self._disk.put("answers", self._question, json.dumps(names).encode())

    def _key(self, name: str) -> str:
        return f"{self._question} {name}"

    def _names(self) -> list[str]:
        names: list[str] = json.loads(self._disk.get("answers", self._question) or b"[]")
        return names

    def _load(self, name: str, program: Program) -> Answer | None:
        return Answer.from_bytes(program, self._disk.get("answer", self._key(name)))

    def _remember(self, answer: Answer) -> None:
        self._recent[:] = [answer, *self._recent][: limits.REUSE_ANSWERS]


def _name_of(snapshot: Snapshot) -> str | None:
    """A commit and the changes on top of it, from which the cache can make the snapshot again."""
    under, changes = (snapshot.under, snapshot.changes) if isinstance(snapshot, Overlay) else (snapshot, {})
    return json.dumps([under.commit, sorted(changes.items())]) if isinstance(under, Commit) else None
