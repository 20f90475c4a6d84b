"""Evaluates a batch of calls in a fork and in an empty folder, and replies with how each ended.

A request is `{"calls": [[imports, set-up, call, the variables to describe afterwards], …], "cpu": seconds for each}`.
Each result has the fields of a `CallResult`. A call that ends the fork is the last of its reply.
"""

from __future__ import annotations

import contextlib
import gc
import inspect
import logging
import os
import re
import signal
import sys
import tempfile
import time
import warnings
from collections import deque
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from .errors import raised, summary
from .forks import Connection, in_fork, limit_cpu
from .kept import described, file_holding
from .states import state_of
from .targets import Targets

_OUTWARD = (
    *("subprocess.", "os.system", "os.exec", "os.posix_spawn", "os.fork", "os.kill", "os.link", "os.symlink"),
    *("os.chdir", "socket.connect", "socket.sendto", "socket.bind", "socket.getaddrinfo", "socket.gethostby"),
)
"""The audit events of effects outside the process. No varied input may cause one, with or without a sandbox."""
_ON_PATHS = (
    "os.remove",
    "os.rename",
    "os.rmdir",
    "os.mkdir",
    "os.chmod",
    "os.chown",
    "os.truncate",
    "os.utime",
    "shutil.",
    "sqlite3.connect",
)
"""Those that are allowed inside the call's own folder, as opening a file to write is."""
_LONGEST_TEXT = 4000
_PLACES: deque[int] = deque(maxlen=20_000)
"""The statements of the changed functions that the call at hand has run."""


class _Stopped(BaseException):
    """Not an `Exception`, which the code under test might catch."""


class _Batch:
    def __init__(self, job: dict[str, Any], scope: dict[str, Any], cpu: float) -> None:
        self._root, self._scope, self._cpu = job["root"], scope, cpu
        self._jail = os.path.dirname(job["log"])
        self._stop: dict[str, Any] = {}
        self._folder, self._variables = "", dict(os.environ)

    def run(self, calls: list[list[Any]], send: Callable[..., None]) -> None:
        for stream in (1, 2):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
        time.sleep = lambda seconds: None
        warnings.simplefilter("ignore")
        logging.disable()
        signal.signal(signal.SIGVTALRM, lambda *_: self._stopped(end="spun"))
        sys.addaudithook(self._on_event)
        for _, setup, call, watched in calls:
            self._start_afresh()
            limit_cpu(2 * self._cpu + 0.1)  # For C code, which no handler interrupts.
            try:
                signal.setitimer(signal.ITIMER_VIRTUAL, self._cpu)
                seen = self._attempt(setup, call, watched)
                signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            except _Stopped:
                seen = {}
            send(**{**_coverage(), **(self._stop or seen)})

    def _start_afresh(self) -> None:
        """Undoes what the last call did to its folder and to the environment."""
        self._stop = {}
        _PLACES.clear()
        if not self._folder or os.listdir():
            self._folder = ""
            os.chdir(tempfile.mkdtemp(dir=self._jail))
            self._folder = tempfile.tempdir = os.getcwd()
        if os.environ != self._variables:
            os.environ.clear()
            os.environ.update(self._variables)

    def _attempt(self, setup: str, call: str, watched: list[str]) -> dict[str, Any]:
        scope, lazy = dict(self._scope), ""
        try:
            exec(setup, scope)
        except (Exception, SystemExit) as error:
            return {"end": "unrun", "message": summary(error)}
        try:
            result = eval(call, scope)
            if inspect.iscoroutine(result):
                lazy, result = "await", scope["asyncio"].run(result)
            lazy = lazy or ("iterate" if hasattr(type(result), "__next__") else "")
            text = self._text(result) if lazy == "iterate" else None
        except (Exception, SystemExit) as error:
            seen = raised(error, "", self._root)
            return {**seen, "message": self._placeless(seen.get("message", "")), "lazy": lazy}
        seen, arguments = {"end": "returned", "lazy": lazy, **_coverage()}, [scope[name] for name in watched]
        try:
            seen["state"] = self._placeless(state_of([result, *arguments]))[: 2 * _LONGEST_TEXT]
            return {**seen, "result": text or self._text(result), "effect": ", ".join(map(self._text, arguments))}
        except Exception as error:
            return {"end": "unrun", "message": f"its result cannot be described: {summary(error)}"}

    def _text(self, value: object) -> str:
        return self._placeless(described(value))[:_LONGEST_TEXT]

    def _placeless(self, text: str) -> str:
        """Without the folders that differ between the sides, or from run to run."""
        return re.sub(rf"{re.escape(os.path.dirname(self._jail))}/jail-\d+(/tmp\w+)?", "…", text)

    def _on_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR) and arguments[0] != os.devnull
        named = arguments[:1] if writes else arguments[:2] if event.startswith(_ON_PATHS) else ()
        paths = (os.path.abspath(os.fsdecode(each)) for each in named if isinstance(each, (str, bytes, os.PathLike)))
        if self._folder and (
            event.startswith(_OUTWARD) or any(not f"{each}/".startswith(f"{self._folder}/") for each in paths)
        ):
            self._stopped(end="unrun", message=f"it acts outside its process ({event})")

    def _stopped(self, **seen: object) -> None:
        self._stop = self._stop or seen
        raise _Stopped


def _coverage() -> dict[str, Any]:
    """The edges between the places, as `tools/review/inputs/statements.py` reads them."""
    places = list(_PLACES)
    edges = [(before & 0xFFFFF) << 32 | place for before, place in set(zip([0, *places], places))]  # noqa: B905 - 3.8
    return {"edges": edges, "last": places[-1] if places else 0}


def _answer(request: dict[str, Any], job: dict[str, Any], scope: dict[str, Any], tried: set[str]) -> dict[str, Any]:
    for module in sorted({module for imports, *_ in request["calls"] for module in imports} - tried):
        tried.add(module)
        with contextlib.suppress(BaseException):  # The calls that need it then fail on its name.
            exec(f"import {module}", scope)
        gc.freeze()
    batch = _Batch(job, scope, request["cpu"])
    results, end = in_fork(lambda send: batch.run(request["calls"], send), request["seconds"])
    last = [] if end == "done" else [{"end": "spun" if end == "spun" else "unrun", "message": "it did not return"}]
    return {"results": [*results, *last][: len(request["calls"])]}


def main(job: dict[str, Any]) -> None:
    connection, scope = Connection(job["log"]), {"__name__": "probe", "sys": sys, "file_holding": file_holding}
    sys.path += job["folders"]
    Targets(job["spans"]).install(SimpleNamespace(add=_PLACES.append))
    tried: set[str] = set()
    exec("import asyncio", scope)
    for request in connection.requests():
        connection.reply(_answer(request, job, scope, tried))
    os._exit(0)
