"""Measures, from outside, what a tree of processes uses. Without Linux's /proc it sees only files."""

from __future__ import annotations

import contextlib
import os
import stat
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from goalint.analyses.sandbox.jobs import Limits, Resource

_PAGE = os.sysconf("SC_PAGE_SIZE")
_SMALLEST_FILE = 4096
"""What an empty file is charged, so that the disk limit bounds the number of files too."""
_CLOCK_SLACK_NS = 20_000_000
"""File times come from a coarser clock than `time_ns`."""
_WALK_SHARE = 0.02
"""How much of the time may go on routine walks of the writable folders."""


class Process(NamedTuple):
    """A process. Its id and start time together never name another."""

    pid: int
    parent: int
    started: int
    threads: int
    resident: int
    ended: bool


def process_of(pid: int) -> Process | None:
    # The fields after the name, from 0: state, parent, …, threads (17), start time (19), resident pages (21).
    fields = _read(f"/proc/{pid}/stat").rpartition(b")")[2].split()
    if len(fields) < 22:
        return None
    threads = int(fields[17])
    ended = fields[0] in b"ZX" and threads <= 1
    return Process(pid, int(fields[1]), int(fields[19]), threads, int(fields[21]) * _PAGE, ended)


def is_running(known: Process) -> bool:
    now = process_of(known.pid)
    return now is not None and now.started == known.started and not now.ended


def all_pids() -> list[int]:
    return [int(name) for name in _names("/proc") if name.isdigit()]


def process_tree(root: int) -> Iterator[Process]:
    """`root` and its descendants."""
    children = _listed_children if os.path.exists("/proc/thread-self/children") else _scanned_children().__getitem__
    pending, seen = [root], set()
    while pending:
        pid = pending.pop()
        if pid not in seen and (found := process_of(pid)):
            seen.add(pid)
            yield found
            pending.extend(children(pid))


def _listed_children(pid: int) -> list[int]:
    threads = f"/proc/{pid}/task"
    return [int(child) for thread in _names(threads) for child in _read(f"{threads}/{thread}/children").split()]


def _scanned_children() -> defaultdict[int, list[int]]:
    children = defaultdict(list)
    for found in filter(None, map(process_of, all_pids())):
        children[found.parent].append(found.pid)
    return children


class Meter:
    """Tells which limit a running command is past. `folders` are the ones that it can write."""

    def __init__(self, limits: Limits, folders: Sequence[str]) -> None:
        self._limits = limits
        self._folders = folders
        self._since = time.time_ns() - _CLOCK_SLACK_NS
        self._free_at_start = self._free_at_walk = self._free()
        self._walk_due = time.monotonic() + 1
        self._written = 0
        self.processes: list[Process] = []

    def exceeded(self, root: int) -> Resource | None:
        limits = self._limits
        self.processes, threads = [], 0
        for found in process_tree(root):
            self.processes.append(found)
            threads += found.threads
            if limits.processes is not None and threads > limits.processes:
                return Resource.PROCESSES
        if limits.memory is not None and self._holds_more_than(limits.memory):
            return Resource.MEMORY
        if limits.disk is not None and self._wrote_more_than(limits.disk):
            return Resource.DISK
        return None

    def _holds_more_than(self, limit: int) -> bool:
        # Resident sizes count a shared page once for each process, but cost far less to read than true shares.
        resident = sum(each.resident for each in self.processes)
        return resident > limit and sum(map(_proportional_size, self.processes)) > limit

    def _wrote_more_than(self, limit: int) -> bool:
        """Adds up the changed files by a walk of the folders. If one cannot be read, the fall in free space counts."""
        began, free = time.monotonic(), self._free()
        # Free space moves with other programs' work too, so it only says when a walk is worth its cost.
        if began >= self._walk_due or self._written + self._free_at_walk - free > limit:
            named, complete = _changed_bytes(self._folders, self._since)
            in_folders = named if complete else max(named, self._free_at_start - free)
            self._written = in_folders + _unlinked_bytes(self.processes)
            self._free_at_walk = free
            self._walk_due = began + max(1, (time.monotonic() - began) / _WALK_SHARE)
        return self._written > limit

    def _free(self) -> int:
        devices = {}
        for folder in self._folders:
            with contextlib.suppress(OSError):
                space = os.statvfs(folder)
                devices[os.stat(folder).st_dev] = space.f_bfree * space.f_frsize
        return sum(devices.values())


def _proportional_size(process: Process) -> int:
    for line in _read(f"/proc/{process.pid}/smaps_rollup").splitlines():
        if line.startswith(b"Pss:"):
            return int(line.split()[1]) * 1024
    return process.resident if is_running(process) else 0


def _changed_bytes(folders: Sequence[str], since: int) -> tuple[int, bool]:
    """The space of the files changed after `since`, and whether every folder could be read."""
    sizes, complete, pending = {}, True, list(folders)
    while pending:
        try:
            with os.scandir(pending.pop()) as entries:
                for entry in entries:
                    with contextlib.suppress(FileNotFoundError):
                        status = entry.stat(follow_symlinks=False)
                        if stat.S_ISDIR(status.st_mode):
                            pending.append(entry.path)
                        if status.st_ctime_ns >= since:
                            sizes[status.st_dev, status.st_ino] = max(status.st_blocks * 512, _SMALLEST_FILE)
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:
            complete = False
    return sum(sizes.values()), complete


def _unlinked_bytes(processes: Sequence[Process]) -> int:
    """The space of the files that are open but have no name, which no walk finds."""
    sizes = {}
    for process in processes:
        for descriptor in _names(f"/proc/{process.pid}/fd"):
            with contextlib.suppress(OSError):
                status = os.stat(f"/proc/{process.pid}/fd/{descriptor}")
                if stat.S_ISREG(status.st_mode) and not status.st_nlink:
                    sizes[status.st_dev, status.st_ino] = status.st_blocks * 512
    return sum(sizes.values())


def _read(path: str) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read()
    except OSError:
        return b""


def _names(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []
