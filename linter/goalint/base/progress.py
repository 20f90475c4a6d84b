"""Progress for long work: one line on a terminal, nothing in a pipe."""

import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

_QUIET_SECONDS = 0.5


def track(items: Iterable[T], label: str, total: int) -> Iterator[T]:
    """Yields `items`, and counts them on stderr once the work has lasted long enough to notice."""
    if not sys.stderr.isatty():
        yield from items
        return
    due = time.monotonic() + _QUIET_SECONDS
    shown = False
    try:
        for done, item in enumerate(items, 1):
            yield item
            if (now := time.monotonic()) >= due:
                print(f"\r\x1b[K{label} {done}/{total}", end="", file=sys.stderr, flush=True)
                due, shown = now + 0.1, True
    finally:
        if shown:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
