"""Finds the commit in which a key's last reader vanished, so that hiding a read first launders nothing."""

from __future__ import annotations

import os
import re
from functools import cached_property
from typing import NamedTuple

from goalint.analyses.claims.registry import base_registry, head_registry, namespace_of
from goalint.analyses.comparison import Comparison
from goalint.analyses.env.model import Read
from goalint.analyses.env.readset import Extent, read_set
from goalint.analyses.env.sides import head_reads
from goalint.analyses.key_status.novelty import ReadChanges
from goalint.base import limits
from goalint.base.places import Role
from goalint.engine.facts.outline import Language
from goalint.engine.link.program import Program
from goalint.engine.link.roles import language_by_name
from goalint.repo.snapshot.trees import FILE, Commit, Entry, Memory, Overlay

_TRIES = 3
_ROW = r":\d+ \d+ (\w+) (\w+) \w\0([^\0]+)\0|(\w{40,64}) (\w+)[^\0]*\0"


class _Edit(NamedTuple):
    """What one commit did to the words of production code."""

    commit: str
    parent: str
    paths: set[str]
    before: list[frozenset[str]]
    dropped: set[str]
    gained: set[str]


class LookBack:
    """Words pick the commits that may have hidden a read. Only those are solved."""

    def __init__(self, change: Comparison, base: Commit) -> None:
        self._change, self._base = change, base
        self._solved: dict[str, ReadChanges] = {}

    def last_spelled(self, key: str) -> str | None:
        """The last commit that took the key's name out of a production file."""
        return next((edit.commit for edit in self._edits if key in edit.dropped), None)

    def vanishing(self, key: str) -> tuple[str, ReadChanges] | None:
        """The commit that ended the key's last reader and what it did to the reads, if it left anything suspect."""
        tail = key.partition("_")[2] or key
        spellings = {key, tail, f"_{tail}"}
        wildcards = {read.site.path for read in head_reads(self._change).templates(key) if read.can_block}
        suspects = [
            edit
            for edit in self._edits
            if any(not spellings.isdisjoint(words) for words in edit.before)
            and (
                (wildcards and (edit.paths & wildcards or edit.dropped & spellings))
                or any(_may_have_brought(edit, read) for read in self._unlisted)
            )
        ]
        suspects.sort(key=lambda edit: key not in edit.dropped)
        for edit in suspects[: _TRIES if any(key in edit.dropped for edit in suspects) else 1]:
            step = self._step(edit)
            if step.base.readers(key) and not step.head.readers(key):
                return edit.commit, step
        return None

    @cached_property
    def _unlisted(self) -> list[Read]:
        change = self._change
        keys = head_reads(change).keys.items()
        return [
            reads[0]
            for key, reads in keys
            if key not in head_registry(change).rows and not namespace_of(change).allows(key)
        ]

    def _step(self, edit: _Edit) -> ReadChanges:
        if edit.commit not in self._solved:
            change, sides = self._change, []
            for commit in (edit.parent, edit.commit):
                program = Program(Commit(self._base.repository, commit), change.workspace, change.policy.exclude)
                sides.append(read_set(program, change.policy.loaders, Extent.READERS))
            self._solved[edit.commit] = ReadChanges(*sides)
        return self._solved[edit.commit]

    @cached_property
    def _edits(self) -> list[_Edit]:
        """The base's ancestors, the newest first."""
        rows = self._rows()
        blobs = {oid: language_by_name(path) for files in rows.values() for path, *oids in files for oid in oids}
        entries = {oid: Entry(FILE, oid) for oid in blobs if oid.strip("0")}
        listed = [(oid, blobs[oid] or Language.SHELL) for oid in entries]
        found = self._change.workspace.words(Overlay(self._base.repository, Memory(), entries, "history"), listed)
        words, edits = dict(zip(entries, found, strict=True)), []
        for (commit, parent), files in rows.items():
            pairs = [(words.get(old, frozenset()), words.get(new, frozenset())) for _, old, new in files]
            dropped = {word for old, new in pairs for word in old - new}
            gained = {word for old, new in pairs for word in new - old}
            edits.append(_Edit(commit, parent, {row[0] for row in files}, [old for old, _ in pairs], dropped, gained))
        return edits

    def _rows(self) -> dict[tuple[str, str], list[tuple[str, str, str]]]:
        """Each commit's production files, with their blobs before and after."""
        form = ("--raw", "-z", "--no-renames", "--no-abbrev", "--format=%H %P", "--diff-merges=first-parent")
        log = self._base.repository.attempt(
            "log", "--first-parent", *form, f"-n{limits.LOOK_BACK}", self._base.commit, "--"
        )
        program, registry = self._change.base_program, base_registry(self._change)
        rows: dict[tuple[str, str], list[tuple[str, str, str]]] = {}
        files: list[tuple[str, str, str]] = []
        for old, new, path, commit, parent in re.findall(_ROW, os.fsdecode(log.stdout)):
            if commit:
                files = rows.setdefault((commit, parent), [])
            elif program.language(path) or language_by_name(path):
                is_live = program.role(path) is Role.PRODUCTION and not program.excluded(path)
                files += [(path, old, new)] if is_live and path not in registry.paths else []
        return rows


def _may_have_brought(edit: _Edit, read: Read) -> bool:
    return read.key in edit.gained or (
        read.assembled and not edit.gained.isdisjoint(re.findall(r'"(\w+)"', str(read.trail)))
    )
