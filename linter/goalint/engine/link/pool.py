"""The worker processes that parse cold files."""

import multiprocessing
import os
import signal
import sys
import threading
import time
from concurrent.futures import Executor, ProcessPoolExecutor

from goalint.base import limits


def start_pool(jobs: int) -> Executor | None:
    """A pool of `jobs` workers, or None on a system that cannot run one."""
    # Other ways to start a worker import the main module anew, with the current folder on the path.
    if sys.platform != "linux" or threading.active_count() > 1:
        return None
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
    threading.Thread(target=_watch, args=(parent,), daemon=True).start()


def _watch(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)
