"""Supervises one command, from its start to the end of its last descendant.

A thread moves its input and output, and asks `usage.Meter` twenty times a second whether it is past a limit. At the
end, the thread kills its process group and every descendant that it has seen.
"""

from __future__ import annotations

import contextlib
import os
import selectors
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Mapping
from typing import IO, Protocol, Self, TypeAlias

from goalint.analyses.sandbox import usage
from goalint.analyses.sandbox.jobs import Job, JobResult, Resource
from goalint.base.errors import GoalintError

Child: TypeAlias = "subprocess.Popen[bytes]"

_TICK_SECONDS = 0.05
_GRACE_SECONDS = 2.0
_CHUNK = 1 << 16
_REAPER = 'read group || exit; read released || kill -s KILL -- "-$group"'
"""Reads a process group's id, and kills the group if its input closes before a second line, as when goalint dies."""


class Spawn(Protocol):
    def __call__(self, argv: list[str], env: Mapping[str, str], pass_fds: tuple[int, ...] = ()) -> Child: ...


class RunningJob:
    """A command that is held to its limits. Closing it ends the command and all that it started.

    An interactive one leaves `stdin` and `stdout` to the caller; its stderr is still collected.
    """

    def __init__(self, job: Job, launch: Callable[[Job, Spawn], None], *, interactive: bool) -> None:
        self._job = job
        self._launch = launch
        self._interactive = interactive
        self._child: Child | None = None
        self._reaper: Child | None = None
        self._result: JobResult | None = None
        self._failure: Exception | None = None
        self._exceeded: Resource | None = None
        self._stdout, self._stderr = bytearray(), bytearray()
        self._started, self._stopping, self._ended = threading.Event(), threading.Event(), threading.Event()
        # The kernel ties a parent-death signal to the thread that forked, so that thread must live as long.
        threading.Thread(target=self._supervise, name="goalint-sandbox", daemon=True).start()

    def await_start(self) -> None:
        try:
            self._started.wait()
        except BaseException:
            self.close()
            raise
        if self._failure:
            raise self._failure

    @property
    def stdin(self) -> IO[bytes]:
        assert self._child and self._child.stdin
        return self._child.stdin

    @property
    def stdout(self) -> IO[bytes]:
        assert self._child and self._child.stdout
        return self._child.stdout

    @property
    def alive(self) -> bool:
        return not self._ended.is_set()

    def wait(self) -> JobResult:
        self.join()
        if self._result is None:
            raise self._failure or GoalintError("the sandbox's watchdog ended without a result")
        return self._result

    def stop(self) -> None:
        """Asks for the end, from any thread, without waiting for it."""
        self._stopping.set()

    def join(self) -> None:
        self._ended.wait()

    def close(self) -> None:
        self.stop()
        self.join()
        self._close_pipes()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _supervise(self) -> None:
        job, began = self._job, time.monotonic()
        meter = usage.Meter(
            job.limits, [os.fspath(each) for each in (job.jail, *job.writable, *job.stand_ins.values())]
        )
        try:
            try:
                self._launch(job, self._spawn)
                self._started.set()
                self._watch(meter, began)
            finally:
                status = self._end_all(meter)
            stdout, stderr = (data.decode(errors="replace") for data in (self._stdout, self._stderr))
            self._result = JobResult(status, stdout, stderr, time.monotonic() - began, self._exceeded)
        except Exception as error:  # It is raised again in the thread that asked for the command.
            self._failure = error
            self._close_pipes()
        finally:
            self._ended.set()
            self._started.set()

    def _spawn(self, argv: list[str], env: Mapping[str, str], pass_fds: tuple[int, ...] = ()) -> Child:
        pipe, nothing = subprocess.PIPE, subprocess.DEVNULL
        try:
            self._reaper = subprocess.Popen(
                ["/bin/sh", "-c", _REAPER],
                stdin=pipe,
                stdout=nothing,
                stderr=nothing,
                bufsize=0,
                env={},
                start_new_session=True,
            )
            self._child = subprocess.Popen(
                argv,
                stdin=pipe,
                stdout=pipe,
                stderr=subprocess.STDOUT if self._job.merge_output else pipe,
                env=env,
                pass_fds=pass_fds,
                # With no controlling terminal, the command cannot type into the user's shell.
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            raise GoalintError(f"cannot start {argv[0]}: {getattr(error, 'strerror', error)}") from None
        assert self._reaper.stdin
        self._reaper.stdin.write(b"%d\n" % self._child.pid)
        return self._child

    def _watch(self, meter: usage.Meter, began: float) -> None:
        """Moves input and output until the command exits, passes a limit or is stopped."""
        child, seconds = self._child, self._job.limits.seconds
        assert child
        due = time.monotonic() + _TICK_SECONDS
        with selectors.DefaultSelector() as selector, contextlib.ExitStack() as opened:
            for stream, kept in self._collected():
                os.set_blocking(stream.fileno(), False)
                selector.register(stream, selectors.EVENT_READ, kept)
            if not self._interactive:
                os.set_blocking(self.stdin.fileno(), False)
                selector.register(self.stdin, selectors.EVENT_WRITE, bytearray(self._job.stdin))
            with contextlib.suppress(AttributeError, OSError):  # Without it, the next tick notices the exit.
                exit_notice = os.pidfd_open(child.pid)
                opened.callback(os.close, exit_notice)
                selector.register(exit_notice, selectors.EVENT_READ)
            while child.poll() is None and not self._exceeded and not self._stopping.is_set():
                for key, _ in selector.select(due - time.monotonic()):
                    self._transfer(selector, key)
                if (now := time.monotonic()) >= due and not self._exceeded:
                    late = seconds is not None and now - began > seconds
                    self._exceeded = Resource.TIME if late else meter.exceeded(child.pid)
                    due = time.monotonic() + _TICK_SECONDS

    def _collected(self) -> list[tuple[IO[bytes], bytearray]]:
        assert self._child
        streams = [(self._child.stderr, self._stderr), (None if self._interactive else self.stdout, self._stdout)]
        return [(stream, kept) for stream, kept in streams if stream]

    def _transfer(self, selector: selectors.BaseSelector, key: selectors.SelectorKey) -> None:
        """`key.data` is the input still to send, or the output so far, or None for the notice of the exit."""
        if key.events == selectors.EVENT_WRITE:
            if not _feed(key.fd, key.data):
                selector.unregister(key.fd)
                self.stdin.close()
        elif key.data is not None and not self._collect(key.fd, key.data):
            selector.unregister(key.fd)

    def _collect(self, descriptor: int, kept: bytearray) -> bool:
        """Keeps the next piece of output, and tells whether more may follow."""
        piece, limit = os.read(descriptor, _CHUNK), self._job.limits.output
        kept += piece
        if limit is not None and len(kept) > limit:
            del kept[limit:]
            self._exceeded = self._exceeded or Resource.OUTPUT
            return False
        return bool(piece)

    def _end_all(self, meter: usage.Meter) -> int:
        """Kills what is left, waits until it is gone, and gives the command's status."""
        status = 0
        if child := self._child:
            known = [*meter.processes, *(usage.process_tree(child.pid) if child.returncode is None else ())]
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(child.pid, signal.SIGKILL)
            status = child.wait()
            end_processes(known)
            for stream, kept in self._collected():
                os.set_blocking(stream.fileno(), False)
                with contextlib.suppress(BlockingIOError):
                    while self._collect(stream.fileno(), kept):
                        pass
            if child.stderr:
                child.stderr.close()
        if self._reaper:
            self._reaper.communicate(b"\n" if child else b"")
        return status if status >= 0 else 128 - status

    def _close_pipes(self) -> None:
        if self._child:
            for stream in (self.stdin, self.stdout):
                with contextlib.suppress(OSError):
                    stream.close()


def _feed(descriptor: int, unsent: bytearray) -> bool:
    """Sends the next piece of input, and tells whether more is to be sent."""
    try:
        del unsent[: os.write(descriptor, unsent[:_CHUNK])]
    except BlockingIOError:
        return True
    except BrokenPipeError:
        return False
    return bool(unsent)


def end_processes(processes: list[usage.Process]) -> None:
    """Kills those of `processes` that still run, and gives them a moment to go."""
    deadline = time.monotonic() + _GRACE_SECONDS
    while (processes := list(filter(usage.is_running, processes))) and time.monotonic() < deadline:
        for each in processes:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.kill(each.pid, signal.SIGKILL)
        time.sleep(0.002)
