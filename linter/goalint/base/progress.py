"""Progress for long work: a bar on a terminal, and nothing in a pipe."""

import sys
import threading
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

_QUIET_SECONDS = 0.5
_LOCK = threading.RLock()
"""Takes the place of tqdm's own lock, which imports `multiprocessing` and makes a semaphore."""


def track(items: Iterable[T], label: str, total: int) -> Iterator[T]:
    """Yields `items`, and draws a bar on stderr once the work has lasted long enough to notice."""
    if not sys.stderr.isatty():
        yield from items
        return
    # tqdm has a `delay` of its own, but importing it would slow every short run.
    remaining, due = iter(items), time.monotonic() + _QUIET_SECONDS
    for done, item in enumerate(remaining, 1):
        yield item
        if done < total and time.monotonic() >= due:
            yield from _with_bar(remaining, label, done, total)
            return


def _with_bar(remaining: Iterator[T], label: str, done: int, total: int) -> Iterator[T]:
    import shutil

    from tqdm import tqdm

    # goalint forks workers only while it has one thread, so tqdm must not start its monitor thread.
    tqdm.monitor_interval = 0
    tqdm.set_lock(_LOCK)
    # Left to measure it, tqdm draws nothing on a terminal that reports no size, as some containers' do.
    width, height = shutil.get_terminal_size()
    yield from tqdm(remaining, label, total, initial=done, leave=False, miniters=1, ncols=width - 1, nrows=height)
