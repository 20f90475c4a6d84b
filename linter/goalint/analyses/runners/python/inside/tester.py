"""Imports and collects a suite once, and then runs its tests in a fresh fork for each request.

`{"skip": […]}` asks for a full run, which reports each test's time, failure and hits: the statements that it reached.
`{"mutant": [number, path, first line, last line], "tests": {name: processor seconds}}` runs those tests until one
fails, with that function's code as the file now has it. The status `unfit` says that this process cannot do so.
`{"carve": [names], …}` runs those tests, and reports the calls that they make (`carver.py`).
"""

from __future__ import annotations

import gc
import os
import sys
import threading
from collections.abc import Callable
from typing import Any

from .carver import Carver
from .forks import Connection, in_fork, limit_cpu
from .frameworks import Framework, with_pytest, with_unittest
from .targets import Targets, places


class _Reporter:
    """Reports on a full run if `cpu` is None. Otherwise it limits each test's processor time, and reports a failure."""

    def __init__(self, send: Callable[..., None], targets: Targets, cpu: dict[str, float] | None) -> None:
        self._send, self._targets, self._cpu = send, targets, cpu

    def starting(self, name: str) -> None:
        self._send(starting=name)
        if self._cpu is None:
            self._targets.clear_caches()
        else:
            limit_cpu(self._cpu[name])

    def ended(self, name: str, seconds: float, shared_hits: set[int], failure: str) -> bool:
        if self._cpu is None:
            hits = places(self._targets.take_hits() | shared_hits)
            self._send(test=name, seconds=seconds, hits=hits, failure=failure[-4000:])
        elif failure:
            self._send(failed=name)
        return self._cpu is None or not failure


class _Server:
    def __init__(self, connection: Connection, targets: Targets, root: str) -> None:
        self._connection, self._targets, self._root = connection, targets, root
        self._prepared: tuple[object, Any] = (None, [])
        """The last mutant, and what `Targets.swaps` gave for it."""

    def serve(self, framework: Framework) -> None:
        self._framework = framework
        self._targets.find_live(self._root)
        gc.freeze()  # A fork's collector then leaves the shared pages alone.
        imported = places(self._targets.take_hits())
        self._connection.reply({"tests": list(framework.tests), "hits": imported, "threads": threading.active_count()})
        for request in self._connection.requests():
            answer = self._run_all if "skip" in request else self._carve if "carve" in request else self._run_some
            self._connection.reply(answer(request))
        os._exit(0)

    def _carve(self, request: dict[str, Any]) -> dict[str, Any]:
        def work(send: Callable[..., None]) -> None:
            self._targets.clear_caches()
            self._framework.run(request["carve"], Carver(request, self._targets, self._root, send), explain=False)

        return {"calls": in_fork(work, request["seconds"])[0]}

    def _run_all(self, request: dict[str, Any]) -> dict[str, Any]:
        def work(send: Callable[..., None]) -> None:
            self._targets.watch_for_unseen_runs()
            names = [name for name in self._framework.tests if name not in request["skip"]]
            self._framework.run(names, _Reporter(send, self._targets, None), explain=True)
            send(**self._targets.loaded())

        messages, end = in_fork(work, request["seconds"])
        return {"messages": messages, "end": end}

    def _run_some(self, request: dict[str, Any]) -> dict[str, Any]:
        mutant, cpu = request["mutant"], request["tests"]
        if self._prepared[0] != mutant:
            try:
                self._prepared = (mutant, self._targets.swaps(*mutant[1:]) if mutant else [])
            except (SyntaxError, ValueError):
                return {"status": "invalid"}
        if not cpu:
            return {"status": "passed"}
        if self._prepared[1] is None or not cpu.keys() <= self._framework.tests.keys():
            return {"status": "unfit"}

        def work(send: Callable[..., None]) -> None:
            for function, code in self._prepared[1]:
                function.__code__ = code
            self._framework.run(list(cpu), _Reporter(send, self._targets, cpu), explain=False)

        messages, end = in_fork(work, request["seconds"])
        last = messages[-1] if messages else {}
        if end == "done" and "failed" not in last:
            return {"status": "passed"}
        timed_out = end in ("timeout", "spun") and "failed" not in last
        return {"status": "timeout" if timed_out else "failed", "test": last.get("failed") or last.get("starting", "")}


def main(job: dict[str, Any]) -> None:
    connection, targets = Connection(job["log"]), Targets(job["spans"])
    targets.install()
    collect = with_pytest if job["framework"] == "pytest" else with_unittest
    sys.exit(collect(job["arguments"], targets, _Server(connection, targets, job["root"]).serve))
