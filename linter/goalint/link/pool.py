"""The worker processes that parse cold files."""

import multiprocessing
import os
import signal
import sys
import threading
import time
from concurrent.futures import Executor, ProcessPoolExecutor

from goalint import limits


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
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.setrecursionlimit(limits.RECURSION)
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()


def _end_with(parent: int) -> None:
    """A killed run must not leave its workers behind."""
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)
