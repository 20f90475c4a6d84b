"""Runs one long piece of work in a forked copy of this process, which sends its result back through a pipe.

In this way the two sides of a change are solved at the same time, and while the other rules run.
"""

from __future__ import annotations

import contextlib
import os
import select
import signal
import sys
import threading
from collections.abc import Callable

from goalint.engine.link.pool import end_with


class ForkedWork:
    """`work` must first let go of the workers and connections that it shares with this process."""

    def __init__(self, work: Callable[[], bytes]) -> None:
        parent = os.getpid()
        reader, writer = os.pipe()
        self._child = os.fork()
        if not self._child:
            try:
                os.close(reader)
                for stream_number in (1, 2):  # Whoever reads the parent's output must not wait for the child too.
                    os.dup2(os.open(os.devnull, os.O_WRONLY), stream_number)
                end_with(parent)
                with open(writer, "wb") as stream:
                    stream.write(work())
                os._exit(0)
            finally:
                os._exit(1)
        os.close(writer)
        self._stream = open(reader, "rb")  # noqa: SIM115

    @staticmethod
    def start(work: Callable[[], bytes]) -> ForkedWork | None:
        """None where forking is not safe or not possible."""
        if sys.platform == "linux" and threading.active_count() == 1:
            with contextlib.suppress(OSError):
                return ForkedWork(work)
        return None

    @property
    def is_done(self) -> bool:
        if self._stream.closed:
            return True
        waiting = select.poll()  # `select.select` fails in a process with many open files.
        waiting.register(self._stream)
        return bool(waiting.poll(0))

    def result(self) -> bytes | None:
        """Waits for the work. None when it failed: the caller then does it itself, and meets the error."""
        with self._stream:
            data = self._stream.read()
        return None if os.waitpid(self._child, 0)[1] else data

    def cancel(self) -> None:
        os.kill(self._child, signal.SIGKILL)
        self._stream.close()
        os.waitpid(self._child, 0)
