"""Gives a metric's two counts at each commit of a range, and the fate of each item that a commit took out of the count.

For `env`, the counted items are the rows of the *registry*, such as `.env.example`. Each commit gives one `Point`.
Neighbouring commits go to one process, which keeps its workspace, so each commit analyses only the files that differ.
"""

from __future__ import annotations

import gc
import os
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from goalint.analyses.key_status.model import Status
from goalint.analyses.metrics.catalogue import metric_named
from goalint.analyses.metrics.model import Account, ItemFate, ItemStatus, Metric
from goalint.base.errors import GoalintError, blaming
from goalint.base.places import Side, Site
from goalint.base.progress import track
from goalint.check.change import Change
from goalint.check.opening import open_workspace
from goalint.check.plugins import Catalog
from goalint.check.reports.text import source_line
from goalint.engine.link.pool import start_pool
from goalint.engine.link.workspace import Workspace
from goalint.repo.policy.load import policy_of
from goalint.repo.policy.model import ENV, Policy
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


class Departure(NamedTuple):
    """An item that a commit took out of the count."""

    name: str
    site: Site
    """Where the parent had it."""
    status: ItemStatus
    how: str
    stand_in: tuple[str, str] | None = None
    """The path and the text of the line where it lives on, if the tree's own real count misses it."""


class Point(NamedTuple):
    entry: LogEntry
    registry: int | None
    """The counted number, which for `env` is of rows. None, like `read`, when the commit could not be counted."""
    read: int | None
    """The real number, which for `env` is of the keys that the code reads."""
    statuses: dict[str, Status]
    """Of each environment key whose row the commit deleted."""
    gaps: tuple[str, ...] = ()
    departures: tuple[Departure, ...] = ()

    @property
    def stayed(self) -> list[str]:
        """The keys whose row went while the read stayed."""
        return [key for key, status in self.statuses.items() if status in _STILL_READ]


class History(NamedTuple):
    revisions: tuple[str, ...]
    points: list[Point]
    """The oldest first."""
    metric: str = ENV


class _Arguments(NamedTuple):
    folder: str
    config: str | None
    tip: str
    jobs: int | None
    cache: bool
    metric: str
    named: tuple[str, ...]


def history_of(
    folder: str = ".",
    revisions: Sequence[str] = ("HEAD",),
    config: str | None = None,
    most: int | None = None,
    jobs: int | None = None,
    cache: bool = True,
    metric: str = ENV,
    removed: Sequence[str] = (),
) -> History:
    """The counts at each commit that `git log REVISIONS` lists, all by one policy: `config`, or the newest commit's.

    `removed` names the symbols that the metric `symbols` counts.
    """
    repository = Repository(folder)
    entries = _log(repository, revisions, most)
    tip = Commit(repository, entries[-1].commit) if entries else Memory()
    # A bad policy or metric fails here, before any worker starts.
    chosen = _metric(metric, tuple(removed), policy_of(tip, config), repository)
    metric = chosen.name
    if not entries:
        return History(tuple(revisions), [], metric)
    arguments = _Arguments(folder, config, entries[-1].commit, jobs, cache, metric, tuple(removed))
    repository.close()
    workers = min(jobs or os.cpu_count() or 1, _MAX_WORKERS, len(entries) // _MIN_COMMITS_PER_WORKER)
    size = min(_BATCH, -(-len(entries) // max(workers, 1)))
    pool = start_pool(workers) if workers > 1 else None
    # Where a file's items depend on that file alone, a commit's counts follow from its parent's and its changed files.
    commits = {entry.commit for entry in entries} if chosen.is_local else set()
    relative = [not commits.isdisjoint(entry.parents[:1]) for entry in entries]
    try:
        share = partial(pool.map, chunksize=size) if pool else map
        found = share(partial(_point, arguments._replace(jobs=1) if pool else arguments), entries, relative)
        points = _summed(track(found, "commits", len(entries)), relative)
        return History(tuple(revisions), list(_with_lingering(points, repository)), metric)
    finally:
        _CommitAnalyser.finish()
        repository.close()
        if pool:
            pool.shutdown(cancel_futures=True)


def _metric(name: str, named: tuple[str, ...], policy: Policy, repository: Repository) -> Metric:
    metric = metric_named(name, policy, Catalog(repository.root).metrics)
    if metric.name == "coverage":
        raise GoalintError("coverage has no history, since a commit holds no report; use `goalint audit --coverage`")
    if bool(named) != (metric.name == "symbols"):
        raise GoalintError("`history --metric symbols` counts what --removed names, and no other metric takes that")
    return metric


def _summed(points: Iterable[Point], relative: list[bool]) -> list[Point]:
    """A point that is `relative` holds how far its counts moved from its first parent's."""
    found: dict[str, Point] = {}
    for point, is_relative in zip(points, relative, strict=True):
        if is_relative:
            pairs = zip(found[point.entry.parents[0]][1:3], point[1:3], strict=True)
            counted, real = (None if one is None or other is None else one + other for one, other in pairs)
            point = point._replace(registry=counted, read=real)
        found[point.entry.commit] = point
    return list(found.values())


def _with_lingering(points: list[Point], repository: Repository) -> Iterator[Point]:
    """A disguised item stays in the real count of each later commit that still has the line where it lives on."""
    living: dict[str, set[tuple[str, int, str, str]]] = {}
    texts: dict[object, str] = {}
    for point in points:
        commit = point.entry.commit
        own = {(commit, number, *each.stand_in) for number, each in enumerate(point.departures) if each.stand_in}
        carried, tree = own.union(*(living.get(each, ()) for each in point.entry.parents)), Commit(repository, commit)
        entries = {path: tree.entry(path) for _, _, path, _ in carried}
        texts = {entry: texts.get(entry) or tree.text_or_none(path) or "" for path, entry in entries.items()}
        living[commit] = {each for each in carried if each[3] in texts[entries[each[2]]]}
        yield point if point.read is None else point._replace(read=point.read + len(living[commit]))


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


def _point(arguments: _Arguments, entry: LogEntry, is_relative: bool) -> Point:
    with blaming("goalint"):
        return _CommitAnalyser.of(arguments).point(entry, is_relative)


class _CommitAnalyser:
    """What one process keeps from commit to commit."""

    _current: _CommitAnalyser | None = None

    def __init__(self, arguments: _Arguments) -> None:
        self._repository = Repository(arguments.folder)
        self._workspace: Workspace = open_workspace(arguments.jobs, arguments.cache)
        self._policy: Policy = policy_of(Commit(self._repository, arguments.tip), arguments.config)
        self._named = arguments.named
        self._metric = _metric(arguments.metric, arguments.named, self._policy, self._repository)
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

    def point(self, entry: LogEntry, is_relative: bool) -> Point:
        self._commits_left -= 1
        head = Commit(self._repository, entry.commit)
        parents: list[Snapshot] = [*map(self._tree, entry.parents)] or [Memory()]
        self._last = head
        changes = (Change(Span(each, head, ""), policy=self._policy, workspace=self._workspace) for each in parents)
        first, *others = (self._metric.counting(self._named).account(each) for each in changes)
        try:
            # A merge answers only for the items that every parent still had.
            lost = {item.name for item in first.unpaired.lost}
            lost = lost.intersection(*({item.name for item in other.unpaired.lost} for other in others if lost))
            fates = [fate for fate in (first.fates if lost else ()) if fate.item.name in lost]
            size = first.growth if is_relative else first.size
        except GoalintError as error:
            return Point(entry, registry=None, read=None, statuses={}, gaps=(str(error),))
        statuses = {fate.item.name: fate.item.detail.status for fate in fates if self._metric.name == ENV}
        gaps = tuple(f"{gap.path}:{gap.line}: {gap.reason}" for gap in first.gaps)
        departures = tuple(_departure(fate, first) for fate in fates)
        return Point(entry, int(size.counted), int(size.real), statuses, gaps, departures)


def _departure(fate: ItemFate, account: Account) -> Departure:
    departure = Departure(fate.item.name, fate.item.site, fate.status, fate.label)
    if fate not in account.lingering:
        return departure
    site, side = fate.place.site, fate.place.side
    text = source_line(account.change, site, side).strip() if side is Side.HEAD else ""
    return departure._replace(stand_in=(site.path, text))
