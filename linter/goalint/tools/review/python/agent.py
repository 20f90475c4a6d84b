"""Starts one of the programs of `inside` with the project's Python, in the sandbox."""

from __future__ import annotations

import itertools
import json
from importlib import resources
from typing import Any

from goalint.analyses.sandbox.sandbox import Sandbox
from goalint.tools.review.channel import Channel
from goalint.tools.review.copies import Copy, read_back
from goalint.tools.review.mutation.command import Setting
from goalint.tools.review.python.environment import Environment

_PACKAGE = "goalint_inside"
_START = f"""
import json, os, sys
jail, module, job = sys.argv[1:]
sys.path[0] = jail
program = __import__("{_PACKAGE}." + module, fromlist=["main"])
sys.path[0], sys.argv[1:] = os.getcwd(), []
with open(job) as file:
    job = json.load(file)
program.main(job)
"""
_numbers = itertools.count()


class Agent:
    def __init__(
        self, sandbox: Sandbox, copy: Copy, python: Environment, setting: Setting, module: str, job: dict[str, Any]
    ) -> None:
        for file in resources.files("goalint.tools.review.python.inside").iterdir():
            if file.name.endswith(".py"):
                copy.put(f"{_PACKAGE}/{file.name}", file.read_bytes())
        name = f"goalint-{next(_numbers)}"
        self._log = copy.jail / f"{name}.log"
        job_file = copy.put(f"{name}.json", json.dumps({**job, "log": str(self._log), "root": str(copy.root)}).encode())
        argv = [python.interpreter, copy.put("goalint-start.py", _START.encode()), str(copy.jail), module, job_file]
        variables = {**setting.variables, "GOALINT_BASETEMP": str(copy.jail / f"{name}.tmp")}
        self._channel = Channel(sandbox, setting._replace(variables=variables).job(argv, copy, python.folder))

    @property
    def timed_out(self) -> bool:
        return self._channel.timed_out

    def receive(self, seconds: float) -> dict[str, Any] | None:
        line = self._channel.receive(seconds)
        return json.loads(line) if line else None

    def ask(self, request: dict[str, Any], seconds: float) -> dict[str, Any] | None:
        self._channel.send(json.dumps(request))
        return self.receive(seconds)

    def close(self) -> str:
        """Ends the program, and gives all that it printed."""
        cause = self._channel.close()
        return read_back(self._log).decode(errors="replace") + cause
