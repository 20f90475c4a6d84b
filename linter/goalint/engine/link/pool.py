"""The worker processes that parse cold files."""

from __future__ import annotations

import os
import signal
import sys
import threading
from typing import TYPE_CHECKING

from goalint.base import limits

if TYPE_CHECKING:
    from concurrent.futures import Executor

_WATCH_SECONDS = 0.2


def start_pool(jobs: int) -> Executor | None:
    """A pool of `jobs` workers, or None on a system that cannot run one."""
    # Other ways to start a worker import the main module anew, with the current folder on the path.
    if sys.platform != "linux" or threading.active_count() > 1:
        return None
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    try:
        return ProcessPoolExecutor(jobs, multiprocessing.get_context("fork"), _prepare, (os.getpid(),))
    except (OSError, NotImplementedError):
        return None


def _prepare(parent: int) -> None:
    sys.setrecursionlimit(limits.RECURSION)
    end_with(parent)


def end_with(parent: int) -> None:
    """Ties this process to its parent: a killed run must not leave its workers behind."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # A timer needs no thread, so this process can still fork.
    signal.signal(signal.SIGALRM, lambda *_: os.getppid() == parent or os._exit(1))
    signal.setitimer(signal.ITIMER_REAL, _WATCH_SECONDS, _WATCH_SECONDS)
