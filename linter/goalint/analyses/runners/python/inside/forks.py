"""The connection to goalint, and a way to run work in a fork that reports back over a pipe."""

from __future__ import annotations

import contextlib
import json
import os
import select
import signal
import sys
import time
import traceback
import warnings
from collections.abc import Callable, Iterator
from typing import Any


class Connection:
    """Takes standard input and output for itself. What the project prints goes to a log."""

    def __init__(self, log: str) -> None:
        self._requests = os.fdopen(os.dup(0))
        self._replies = os.fdopen(os.dup(1), "w")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        descriptor = os.open(log, os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_APPEND)
        os.dup2(descriptor, 1)
        os.dup2(descriptor, 2)

    def requests(self) -> Iterator[dict[str, Any]]:
        return map(json.loads, iter(self._requests.readline, ""))

    def reply(self, answer: dict[str, Any]) -> None:
        self._replies.write(json.dumps(answer) + "\n")
        self._replies.flush()


def in_fork(
    work: Callable[[Callable[..., None]], None], seconds: float, patient: bool = False
) -> tuple[list[dict[str, Any]], str]:
    """Runs `work(send)` in a fork. Gives the messages that it sent, and its end: `done`, `timeout`, `spun` or `died`.

    `send(key=value)` sends a line of JSON, and an empty line means done. `spun` means that `limit_cpu` ended the fork.
    With `patient`, a fork that is still computing is left to its limit on processor time, however busy the machine.
    """
    reader, writer = os.pipe()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        child = os.fork()
    if not child:
        os.close(reader)
        _be_the_child(work, writer)
    os.close(writer)
    data, end = _listen(reader, time.monotonic() + seconds)
    while patient and end == "timeout" and not data and _is_computing(child):
        data, end = _listen(reader, time.monotonic() + 1)
    os.close(reader)
    for kill in (os.killpg, os.kill):
        with contextlib.suppress(OSError):
            kill(child, signal.SIGKILL)
    status = os.waitpid(child, 0)[1]
    if end == "died" and os.WIFSIGNALED(status) and os.WTERMSIG(status) == signal.SIGPROF:
        end = "spun"
    return [json.loads(line) for line in data.split(b"\n")[:-1] if line], end


def limit_cpu(seconds: float) -> None:
    """Ends this process, even inside C code, once it has used this much more processor time."""
    signal.setitimer(signal.ITIMER_PROF, seconds)


def _be_the_child(work: Callable[[Callable[..., None]], None], writer: int) -> None:
    # Tests patch anything, so these are taken before one runs.
    write, encode, leave, own_id, child = os.write, json.dumps, os._exit, os.getpid, os.getpid()

    def send(**message: object) -> None:
        # A process that a test forks must not write to the pipe too.
        data = (encode(message) + "\n").encode() if own_id() == child else b""
        while data:
            data = data[write(writer, data) :]

    try:
        os.setpgid(0, 0)
        signal.signal(signal.SIGPROF, signal.SIG_DFL)
        work(send)
        write(writer, b"\n\n")
    except BaseException:
        traceback.print_exc(file=sys.__stderr__)
    finally:
        leave(0)


def _is_computing(process: int) -> bool:
    try:
        with open(f"/proc/{process}/stat") as file:
            return file.read().rpartition(") ")[2].startswith("R")
    except OSError:
        return False


def _listen(reader: int, deadline: float) -> tuple[bytes, str]:
    data = bytearray()
    while not data.endswith(b"\n\n"):
        if not select.select([reader], [], [], max(0, deadline - time.monotonic()))[0]:
            return bytes(data), "timeout"
        piece = os.read(reader, 1 << 20)
        if not piece:
            return bytes(data), "died"
        data += piece
    return bytes(data), "done"
