"""Runs the stand-in resolver and listener, and beside them the caller: the process that has loaded the guard.

Its first line of input is its settings. Then each line is a request, in JSON, and gets one line in reply:

    {"call": {…}}       what the caller answers, or {"exited": …}; and "connected", if the guard reached the listener
    {"connect": URL}    {"reached": …}: whether it leads to the listener, or null for a closed port on loopback
    {"resolve": PATH}   {"path": …}, with its symlinks resolved

The caller talks on descriptors 3 and 4, so that the guard may print and read what it likes.
"""

from __future__ import annotations

import json
import os
import select
import subprocess
import sys
import tempfile
from typing import Any

from .listener import Listener
from .resolver import Resolver

_REDIRECT = 'exec "$@" 3<&0 4>&1 </dev/null >&2'
_LAST_BYTES = 2000


class Supervisor:
    def __init__(self, settings: dict[str, Any]) -> None:
        self._listener = Listener(settings["ports"])
        self._resolver = Resolver(settings["zone"]) if settings["zone"] else None
        self._failing = settings["failing"]
        self._output = tempfile.TemporaryFile()  # noqa: SIM115 - It lasts as long as this process.
        argv, pipe = ["/bin/sh", "-c", _REDIRECT, "caller", *settings["argv"]], subprocess.PIPE
        self._caller = subprocess.Popen(argv, cwd=settings["cwd"], stdin=pipe, stdout=pipe, stderr=self._output)

    def answer(self, request: dict[str, Any]) -> dict[str, Any]:
        if "connect" in request:
            return {"reached": self._listener.is_reached_by(request["connect"])}
        if "resolve" in request:
            return {"path": os.path.realpath(request["resolve"].partition("\0")[0])}
        if self._resolver:
            self._resolver.failing = self._failing
        self._listener.accept_waiting()
        reply = self.receive(json.dumps(request["call"]) + "\n")
        if self._resolver:
            self._resolver.failing = ()
        return reply

    def receive(self, after_sending: str = "") -> dict[str, Any]:
        """The caller's next line. Connections are closed as they come, so that a guard which makes one goes on."""
        assert self._caller.stdin and self._caller.stdout
        try:
            os.write(self._caller.stdin.fileno(), after_sending.encode())
        except BrokenPipeError:
            return self._exit()
        connections, answered, replies = 0, False, self._caller.stdout.fileno()
        while not answered:
            answered = (
                replies in select.select([replies, *(each.fileno() for each in self._listener.sockets)], [], [])[0]
            )
            connections += self._listener.accept_waiting()
        line = self._caller.stdout.readline()
        return {**(json.loads(line) if line else self._exit()), "connected": connections > 0}

    def _exit(self) -> dict[str, Any]:
        status = self._caller.wait()
        self._output.seek(max(0, self._output.seek(0, os.SEEK_END) - _LAST_BYTES))
        last_words = self._output.read().decode(errors="replace").strip().rpartition("\n")[2]
        return {"exited": f"status {status}" + (f": {last_words}" if last_words else "")}


def main() -> None:
    supervisor = Supervisor(json.loads(input()))
    print(json.dumps(supervisor.receive()), flush=True)
    for line in sys.stdin:
        print(json.dumps(supervisor.answer(json.loads(line))), flush=True)


if __name__ == "__main__":
    main()
