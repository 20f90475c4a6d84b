"""What both phases of a review work with: the change, the sandbox, copies of the code, and worker threads."""

from __future__ import annotations

import sys
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from typing import TypeVar

from goalint.analyses.runners.copies import Copies
from goalint.analyses.sandbox.sandbox import Sandbox
from goalint.check.change import Change

T = TypeVar("T")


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


class ReviewContext:
    def __init__(self, change: Change, sandbox: Sandbox, copies: Copies, jobs: int) -> None:
        self.change, self.sandbox, self.copies, self.jobs = change, sandbox, copies, jobs
        self.progress = Progress()
        self.stopped = threading.Event()
        """Set once the review has failed or is interrupted. No task begins after that."""

    def together(self, tasks: Sequence[Callable[[], T]]) -> list[T]:
        """Runs the tasks on `jobs` threads. An interrupt also ends what they started in the sandbox."""
        # The pool does not wait for a thread whose start is interrupted, so no task begins until all are handed over.
        released, stopped = threading.Event(), self.stopped

        def when_released(task: Callable[[], T]) -> T:
            released.wait()
            if stopped.is_set():
                raise CancelledError
            return task()

        with ThreadPoolExecutor(self.jobs) as pool:
            try:
                futures = [pool.submit(when_released, task) for task in tasks]
                released.set()
                return [future.result() for future in futures]
            except (KeyboardInterrupt, SystemExit):
                stopped.set()
                pool.shutdown(wait=False, cancel_futures=True)
                self.sandbox.close()
                raise
            finally:
                released.set()
