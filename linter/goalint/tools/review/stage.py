"""Where a review runs: the sandbox, the trees on disk that copies are made from, and the workers."""

from __future__ import annotations

import itertools
import os
import shutil
import sys
import threading
import time
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from goalint.analyses.sandbox.sandbox import Sandbox
from goalint.base.places import Gap, Side
from goalint.check.change import Change
from goalint.repo.snapshot.git import Repository
from goalint.repo.snapshot.trees import SUBMODULE, Snapshot
from goalint.tools.review.copies import Copy, copy_snapshot

T = TypeVar("T")

_BUILT = (".py", ".so", ".mo", ".go", ".egg-info/")
"""Ignored files that a build leaves among the sources, and that imports need."""


class PhaseBroke(Exception):
    """The machinery of a phase failed, which says nothing about the change."""


class Progress:
    """On a terminal, one line that is rewritten. In a log, a line now and then."""

    def __init__(self) -> None:
        self._terminal = sys.stderr.isatty()
        self._due = time.monotonic() + 10

    def say(self, text: str) -> None:
        text = "".join(character for character in text if character.isprintable())
        print(f"\r\x1b[K{text[:78]}" if self._terminal else f"goalint: {text}\n", end="", file=sys.stderr, flush=True)

    def count(self, label: str, done: int, total: int) -> None:
        if self._terminal or done == total or time.monotonic() > self._due:
            self._due = time.monotonic() + 10
            self.say(f"{label} {done}/{total}")

    def clear(self) -> None:
        if self._terminal:
            self.say("")


class Stage:
    def __init__(self, change: Change, sandbox: Sandbox, folder: Path, jobs: int, without: Collection[str]) -> None:
        self.change, self.sandbox, self.jobs = change, sandbox, jobs
        self.progress = Progress()
        self.gaps: list[Gap] = []
        self._folder, self._without = folder, without
        self._numbers = itertools.count()
        self._originals: dict[Side, Path] = {}
        self._reading = threading.RLock()
        """Held while a snapshot is read, since all reads share one pipe to git."""

    def original(self, side: Side = Side.HEAD) -> Path:
        """A side's tree, in which nothing ever runs."""
        with self._reading:
            if side not in self._originals:
                snapshot = self.change.head if side is Side.HEAD else self.change.base
                repository = snapshot.repository
                root = self._folder / side / (Path(repository.root).name if repository else "tree")
                if missing := copy_snapshot(snapshot, root, self._without):
                    reason = f"{len(missing)} file(s) of the {side} are missing from this clone, and from the copy"
                    self.gaps.append(Gap(missing[0], 1, reason))
                if repository and not repository.bare:
                    _add_built_files(repository, snapshot, root)
                self._originals[side] = root
            return self._originals[side]

    def copy(self, side: Side = Side.HEAD) -> Copy:
        return Copy(self.original(side), self._folder / f"jail-{next(self._numbers)}")

    def together(self, tasks: Sequence[Callable[[], T]]) -> list[T]:
        with ThreadPoolExecutor(self.jobs) as pool:
            try:
                return [future.result() for future in [pool.submit(task) for task in tasks]]
            except (KeyboardInterrupt, SystemExit):
                pool.shutdown(wait=False, cancel_futures=True)
                self.sandbox.close()
                raise


def _add_built_files(repository: Repository, snapshot: Snapshot, root: Path) -> None:
    listing = repository.run("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    built = [path for path in os.fsdecode(listing).split("\0") if path.endswith(_BUILT)]
    for path in [*built, *(path for path, entry in snapshot.entries.items() if entry.mode == SUBMODULE)]:
        source, target = Path(repository.root, path), root / path
        if source.is_symlink() or os.path.lexists(target) or target.parent.resolve() != target.parent:
            continue
        if source.is_dir():
            shutil.copytree(source, target, symlinks=True, ignore=shutil.ignore_patterns(".git"))
        elif source.is_file() and target.parent.is_dir():
            shutil.copy(source, target)
