"""Talks to a guard that is loaded in the sandbox, through `inside/supervisor.py`.

The caller first says `{"parameters": 2, "file": …, "line": …}`. Then, for each call:

    {"cwd": …, "arguments": [{"keyword": "", "type": "str", "value": "../x"}]}     a constant has no type
    {"returned": [VALUE…]}      each is null, a boolean, text or {"error": …}; a nil error of Go's is left out
    {"raised": …}, {"crashed": …} for the guard's own bug, or {"uncallable": …} for arguments that do not fit
"""

from __future__ import annotations

import dataclasses
import json
import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from goalint.analyses.runners.channel import Channel
from goalint.analyses.sandbox.sandbox import Sandbox, python_mounts
from goalint.base.errors import GoalintError
from goalint.base.escape import printable
from goalint.tools.contain.guard.answers import Answer, Stance, read_reply
from goalint.tools.contain.guard.callers import INSIDE, Caller, Workspace

CALL_SECONDS = 10.0
_LOAD_SECONDS = 120.0


class StandIns(NamedTuple):
    """What the sandbox holds for the inputs to point at."""

    mounts: Mapping[str, Path]
    ports: Sequence[int] = ()
    zone: Mapping[str, Sequence[str]] = {}
    """The addresses of each name that the resolver knows."""
    failing: Sequence[str] = ()
    """The names that it fails on while the guard runs."""


class GuardDefinition(NamedTuple):
    parameters: int
    """How many arguments it needs."""
    file: str
    line: int


class GuardSession:
    """After a call that hangs or exits, the next request gets a new sandbox."""

    def __init__(self, sandbox: Sandbox, workspace: Workspace, caller: Caller, stand_ins: StandIns) -> None:
        self._sandbox, self._workspace, self._caller, self._stand_ins = sandbox, workspace, caller, stand_ins
        self._channel: Channel | None = None
        self._loaded_in = str(workspace.cwd)

    def load(self, cwd: str | None = None) -> GuardDefinition:
        """Loads the guard afresh. Its working folder until the first call is `cwd`, or the one that it last had."""
        self.close()
        self._loaded_in = cwd or self._loaded_in
        python, (mounts, ports, zone, failing) = os.path.realpath(sys.executable), self._stand_ins
        job = self._caller.toolchain.job([python, "-ESB", "-m", f"{INSIDE}.supervisor"], self._workspace.copy)
        read_only = [*job.read_only, *python_mounts(python)]
        job = dataclasses.replace(job, cwd=None, read_only=read_only, stand_ins=mounts, low_ports=bool(ports))
        self._channel = Channel(self._sandbox, job)
        settings = {"argv": self._caller.argv, "cwd": self._loaded_in, "ports": ports, "zone": zone, "failing": failing}
        reply = self._ask(settings, _LOAD_SECONDS)
        if "parameters" not in reply:
            cause = reply.get("uncallable") or f"while it was being loaded, {read_reply(reply).detail}"
            raise self._uncallable(cause)
        return GuardDefinition(reply["parameters"], reply["file"], reply["line"])

    def call(self, arguments: Sequence[Mapping[str, object]], cwd: str) -> Answer:
        reply = self._ask({"call": {"cwd": cwd, "arguments": arguments}}, CALL_SECONDS)
        if "uncallable" in reply:
            raise self._uncallable(f"{reply['uncallable']}. Say what to pass with --args")
        answer = read_reply(reply)
        if answer.stance is Stance.ENDS:
            self.close()
        return answer

    def reaches_listener(self, url: str) -> bool | None:
        """None for a URL on loopback where nothing listens."""
        reached = self._look({"connect": url}, "reached")
        return None if reached is None else bool(reached)

    def real_path(self, path: str) -> str:
        return str(self._look({"resolve": path}, "path"))

    def close(self) -> str:
        channel, self._channel = self._channel, None
        return channel.close() if channel else ""

    def _look(self, request: Mapping[str, str], field: str) -> object:
        reply = self._ask(request, _LOAD_SECONDS)
        if field not in reply:
            raise GoalintError(f"the stand-ins in the sandbox stopped answering: {printable(read_reply(reply).detail)}")
        return reply[field]

    def _ask(self, request: Mapping[str, object], seconds: float) -> dict[str, Any]:
        if self._channel is None:
            self.load()
        assert self._channel
        self._channel.send(json.dumps(request))
        if line := self._channel.receive(seconds):
            return dict(json.loads(line))
        if self._channel.timed_out:
            return {"hung": f"{seconds:g} s"}
        return {"exited": self.close().rpartition("\n")[2] or "no cause was given"}

    def _uncallable(self, cause: str) -> GoalintError:
        return GoalintError(
            f"cannot call {self._caller.target.text}: {printable(self._workspace.as_in_project(cause))}"
        )
