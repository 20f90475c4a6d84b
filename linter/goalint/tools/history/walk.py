"""Counts the registry's rows and the real reads at each commit of a range, and judges each row that a commit deleted.

The *registry* is the project's own list of its keys, such as `.env.example`. Each commit gives one `Point`.
Neighbouring commits go to one process, which keeps its workspace, so each commit analyses only the files that differ.
"""

from __future__ import annotations

import gc
import os
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from goalint.analyses.key_status.counts import count_read
from goalint.analyses.key_status.model import Status
from goalint.base.errors import GoalintError, blaming
from goalint.base.progress import track
from goalint.check.change import Change
from goalint.check.opening import open_workspace
from goalint.engine.link.pool import start_pool
from goalint.engine.link.workspace import Workspace
from goalint.repo.policy.load import policy_of
from goalint.repo.policy.model import Policy
from goalint.repo.snapshot.git import Repository
from goalint.repo.snapshot.span import Span
from goalint.repo.snapshot.trees import Commit, Memory, Snapshot

_BATCH = 25
"""How many neighbouring commits one process takes at a time. Each commit's analysis starts from the one before."""
_BATCHES_PER_WORKSPACE = 4
_MAX_WORKERS = 8
_MIN_COMMITS_PER_WORKER = 8
_STILL_READ = (Status.SURVIVES, Status.IPC, Status.IPC_FABRICATED)


class LogEntry(NamedTuple):
    """A commit as `git log` gives it."""

    commit: str
    parents: tuple[str, ...]
    date: str
    subject: str


class Point(NamedTuple):
    entry: LogEntry
    registry: int | None
    """None, like `read`, when the commit's registry could not be read."""
    read: int | None
    """How many keys the code reads, as `registry` is how many rows there are."""
    statuses: dict[str, Status]
    """Of each key whose row the commit deleted."""
    gaps: tuple[str, ...] = ()

    @property
    def stayed(self) -> list[str]:
        """The keys whose row went while the read stayed."""
        return [key for key, status in self.statuses.items() if status in _STILL_READ]


class History(NamedTuple):
    revisions: tuple[str, ...]
    points: list[Point]
    """The oldest first."""


class _Arguments(NamedTuple):
    folder: str
    config: str | None
    tip: str
    jobs: int | None
    cache: bool


def history_of(
    folder: str = ".",
    revisions: Sequence[str] = ("HEAD",),
    config: str | None = None,
    most: int | None = None,
    jobs: int | None = None,
    cache: bool = True,
) -> History:
    """The counts at each commit that `git log REVISIONS` lists, all by one policy: `config`, or the newest commit's."""
    repository = Repository(folder)
    entries = _log(repository, revisions, most)
    if not entries:
        return History(tuple(revisions), [])
    arguments = _Arguments(folder, config, entries[-1].commit, jobs, cache)
    policy_of(Commit(repository, arguments.tip), config)  # A bad policy fails here, before any worker starts.
    repository.close()
    workers = min(jobs or os.cpu_count() or 1, _MAX_WORKERS, len(entries) // _MIN_COMMITS_PER_WORKER)
    size = min(_BATCH, -(-len(entries) // max(workers, 1)))
    pool = start_pool(workers) if workers > 1 else None
    try:
        if pool is None:
            found = map(partial(_point, arguments), entries)
            return History(tuple(revisions), list(track(found, "commits", len(entries))))
        shared = pool.map(partial(_point, arguments._replace(jobs=1)), entries, chunksize=size)
        return History(tuple(revisions), list(track(shared, "commits", len(entries))))
    finally:
        _CommitAnalyser.finish()
        if pool:
            pool.shutdown(cancel_futures=True)


def _log(repository: Repository, revisions: Sequence[str], most: int | None) -> list[LogEntry]:
    for revision in revisions:
        if revision.startswith("-") or not revision.strip():
            raise GoalintError(f"unknown revision {revision!r}; write a range such as v1.0..HEAD")
    form = ("--topo-order", "-z", "--format=%H %P%n%cs%n%s", *([f"--max-count={most}"] if most else []))
    log = repository.attempt("log", *form, *revisions, "--")
    if log.returncode:
        fix = "run `git fetch --unshallow`" if repository.shallow else "check the spelling, or fetch it"
        raise GoalintError(f"unknown revision in {' '.join(revisions)!r}; {fix}")
    entries = []
    for row in log.stdout.decode(errors="replace").split("\0")[:-1]:
        ids, date, subject = row.split("\n", 2)
        entries.append(LogEntry(ids.split()[0], tuple(ids.split()[1:]), date, subject))
    return entries[::-1]


def _point(arguments: _Arguments, entry: LogEntry) -> Point:
    with blaming("goalint"):
        return _CommitAnalyser.of(arguments).point(entry)


class _CommitAnalyser:
    """What one process keeps from commit to commit."""

    _current: _CommitAnalyser | None = None

    def __init__(self, arguments: _Arguments) -> None:
        self._repository = Repository(arguments.folder)
        self._workspace: Workspace = open_workspace(arguments.jobs, arguments.cache)
        self._policy: Policy = policy_of(Commit(self._repository, arguments.tip), arguments.config)
        self._last: Commit | None = None
        self._commits_left = _BATCH * _BATCHES_PER_WORKSPACE

    @classmethod
    def of(cls, arguments: _Arguments) -> _CommitAnalyser:
        # The facts of files that are long gone would otherwise fill the memory.
        if cls._current is None or cls._current._commits_left <= 0:
            cls.finish()
            gc.collect()
            cls._current = cls(arguments)
        return cls._current

    @classmethod
    def finish(cls) -> None:
        if cls._current:
            cls._current._workspace.close()
            cls._current = None

    def _tree(self, commit: str) -> Commit:
        return self._last if self._last and self._last.commit == commit else Commit(self._repository, commit)

    def point(self, entry: LogEntry) -> Point:
        self._commits_left -= 1
        head = Commit(self._repository, entry.commit)
        parents: list[Snapshot] = [*map(self._tree, entry.parents)] or [Memory()]
        self._last = head
        first, *others = (
            Change(Span(each, head, ""), policy=self._policy, workspace=self._workspace) for each in parents
        )
        try:
            rows = first.head_registry.rows
            # A merge answers only for the rows that every parent still had.
            lost = set(first.base_registry.rows).difference(rows)
            lost = lost.intersection(*(other.base_registry.rows for other in others if lost))
            statuses = {fate.key: fate.status for fate in (first.fates if lost else ()) if fate.key in lost}
        except GoalintError as error:
            return Point(entry, registry=None, read=None, statuses={}, gaps=(str(error),))
        reads = first.head_reads
        unread = (gap for gap in reads.gaps if reads.program.gaps([gap.path]))
        gaps = tuple(f"{gap.path}:{gap.line}: {gap.reason}" for gap in unread)
        return Point(entry, len(rows), count_read(first, reads), statuses, gaps)
