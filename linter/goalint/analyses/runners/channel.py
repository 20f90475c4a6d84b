"""Talks to a long-lived process in the sandbox, which saves setting up a sandbox for each run."""

from __future__ import annotations

import contextlib
import os
import select
import shlex
import time
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from goalint.analyses.runners.copies import read_back
from goalint.analyses.sandbox.sandbox import Job, RunningJob, Sandbox

_LONGEST_LINE = 256 << 20
_PARTING_SECONDS = 0.3


class Channel:
    """Sends lines to one process, and reads its lines with a deadline."""

    def __init__(self, sandbox: Sandbox, job: Job) -> None:
        self._running: RunningJob = sandbox.start(job)
        self._unread = bytearray()
        self.timed_out = False

    def send(self, line: str) -> None:
        with contextlib.suppress(BrokenPipeError, ValueError):
            self._running.stdin.write(line.encode(errors="surrogateescape") + b"\n")
            self._running.stdin.flush()

    def receive(self, seconds: float) -> str | None:
        """The next line. None when the process has ended or the time is up."""
        deadline, descriptor = time.monotonic() + seconds, self._running.stdout.fileno()
        while b"\n" not in self._unread:
            self.timed_out = not select.select([descriptor], [], [], max(0, deadline - time.monotonic()))[0]
            if self.timed_out or len(self._unread) > _LONGEST_LINE or not (piece := os.read(descriptor, 1 << 20)):
                return None
            self._unread += piece
        line, _, self._unread = self._unread.partition(b"\n")
        return line.decode(errors="replace")

    def close(self) -> str:
        """Ends the process, and says what the sandbox had to say about it."""
        with contextlib.suppress(OSError):
            self._running.stdin.close()
        # One that is left to end by itself is reaped, and its processor time is then counted as goalint's.
        deadline = time.monotonic() + (0 if self.timed_out else _PARTING_SECONDS)
        while self._running.alive and time.monotonic() < deadline:
            time.sleep(0.002)
        self._running.close()
        result = self._running.wait()
        return f"it went past the sandbox's limit on {result.exceeded}" if result.exceeded else result.stderr.strip()


class CommandResult(NamedTuple):
    status: int | None
    """None when the time was up."""
    output: str

    @property
    def spun(self) -> bool:
        """Whether the limit on processor time ended it, by SIGKILL (9) or SIGXCPU (24)."""
        return self.status in (128 + 9, 128 + 24)


class ShellSession:
    """Runs one command after another in one sandbox."""

    def __init__(self, sandbox: Sandbox, job: Job) -> None:
        self._sandbox, self._job = sandbox, job
        self._channel: Channel | None = None
        self.log = os.path.join(self._job.jail, "goalint-output")
        """Where a command's output is appended."""

    def run(
        self, argv: Sequence[str], cwd: str, seconds: float, env: Mapping[str, str] | None = None, cpu: int = 0
    ) -> CommandResult:
        self._channel = self._channel or Channel(self._sandbox, self._job)
        steps = [f"cd {shlex.quote(cwd)}", *([f"ulimit -t {cpu}"] if cpu else [])]
        steps += [f"export {name}={shlex.quote(value)}" for name, value in (env or {}).items()]
        log = shlex.quote(self.log)
        self._channel.send(f": >{log}; ({' && '.join(steps)} && exec {shlex.join(argv)}) </dev/null >>{log} 2>&1")
        self._channel.send("echo $?")
        answer = self._channel.receive(seconds)
        if answer and answer.isdigit():
            return CommandResult(int(answer), read_back(self.log).decode(errors="replace"))
        timed_out, cause = self._channel.timed_out, self.close()
        return CommandResult(None if timed_out else 1, read_back(self.log).decode(errors="replace") + cause)

    def close(self) -> str:
        channel, self._channel = self._channel, None
        return channel.close() if channel else ""
