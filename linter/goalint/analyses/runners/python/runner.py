"""Runs a pytest or unittest suite through an agent that imports it once (`inside/tester.py`).

Each run is a fork of that process, with the mutant's code swapped into the live function. A mutant whose function
runs on import gets a fresh process instead. The full run reports each statement that a test reached, as a "hit":
the number of its file, and its line. An agent's first message, its greeting, has the hits that importing made.
"""

from __future__ import annotations

import os
import time
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from goalint.analyses.runners.copies import Copy
from goalint.analyses.runners.model import (
    FULL_RUN_SECONDS,
    CannotFork,
    FullRun,
    RunnerFailed,
    RunResult,
    RunStatus,
    SuiteBroken,
    Timeouts,
)
from goalint.analyses.runners.mutant import Mutant, on_disk
from goalint.analyses.runners.python.agent import Agent
from goalint.analyses.runners.python.environment import PythonEnvironment
from goalint.analyses.runners.toolchain import Toolchain
from goalint.analyses.sandbox.sandbox import Sandbox
from goalint.base.errors import GoalintError
from goalint.engine.link.files import Definition
from goalint.engine.link.workspace import source_bytes

_GRACE_SECONDS = 30
_UNMUTATED = 0
"""In the place of a mutant's number, the agent that imported the code as it is."""


class PythonTestCommand(NamedTuple):
    """A pytest or unittest command, taken apart."""

    framework: str
    arguments: Sequence[str]
    variables: Mapping[str, str]
    command: str

    def on_top_of(self, usual: Toolchain) -> Toolchain:
        """The toolchain with the command's own variables."""
        path = os.pathsep.join(each["PYTHONPATH"] for each in (self.variables, usual.variables) if "PYTHONPATH" in each)
        return usual._replace(variables={**usual.variables, **self.variables, "PYTHONPATH": path})


def require_pytest(python: PythonEnvironment, output: str) -> None:
    """Raises if `output` is that of an agent that found no pytest."""
    if "No module named 'pytest'" in output.strip().rpartition("\n")[2]:
        raise GoalintError(
            f"the test runner is missing: {python.interpreter} has no pytest; "
            "install it, or pass --python or --test-command"
        )


class PythonSuite:
    def __init__(
        self,
        sandbox: Sandbox,
        python: PythonEnvironment,
        test: PythonTestCommand,
        functions: Sequence[Definition],
        timeouts: Timeouts,
    ) -> None:
        self.sandbox, self.python, self.test, self.timeouts = sandbox, python, test, timeouts
        self.command = test.command
        self.spans: dict[str, list[tuple[int, int]]] = {}
        """By path, the first and last line of each function under test."""
        for function in functions:
            file = function.file
            self.spans.setdefault(file.path, []).append((file.line(function.at), file.last_line(function.at)))
        self.needs_fresh_process: set[int] = set()
        """The mutants that need a process of their own, as when their function runs on import."""
        self.slowest = 0.0
        self.collecting = 0.0
        """The seconds that the slowest test took, and that collecting them all did."""

    def runner(self, copy: Copy, mutants: Sequence[Mutant] = ()) -> PythonRunner:
        return PythonRunner(self, copy, mutants)

    def span_of(self, mutant: Mutant) -> tuple[int, int]:
        return next(span for span in self.spans[mutant.path] if span[0] <= mutant.line <= span[1])


class PythonRunner:
    def __init__(self, suite: PythonSuite, copy: Copy, mutants: Sequence[Mutant]) -> None:
        self._suite, self._copy, self._mutants = suite, copy, mutants
        self._toolchain = suite.test.on_top_of(suite.python.toolchain(copy, list(suite.spans)))
        self._agents: dict[int, tuple[Agent, dict[str, Any]]] = {}
        """Each agent with its first message, by the mutant that it imported."""

    def run_all(self, skip: Collection[str] = ()) -> FullRun:
        began = time.monotonic()
        agent, greeting = self._unmutated()
        self._suite.collecting = max(self._suite.collecting, time.monotonic() - began)
        if greeting["threads"] > 1:
            raise CannotFork
        reply = agent.ask({"skip": list(skip), "seconds": FULL_RUN_SECONDS}, FULL_RUN_SECONDS + _GRACE_SECONDS)
        if reply is None or reply["end"] != "done":
            during = [each["starting"] for each in (reply or {}).get("messages", ()) if "starting" in each][-1:]
            raise SuiteBroken(self._suite.command, f"{self._end(_UNMUTATED)}\nthe run stopped {' '.join(during)}")
        ran, loaded = [message for message in reply["messages"] if "test" in message], reply["messages"][-1]
        self._require_the_copy(loaded["elsewhere"], [hit for message in (greeting, *ran) for hit in message["hits"]])
        covering = {m.number: self._covering(m, ran, greeting, loaded["uncounted"]) for m in self._mutants}
        self._suite.slowest = max((message["seconds"] for message in ran), default=0)
        failures = {message["test"]: message["failure"] for message in ran if message["failure"]}
        return FullRun({message["test"]: message["seconds"] for message in ran}, covering, failures, _reaching(ran))

    def carve(self, tests: Sequence[str], job: Mapping[str, object], seconds: float) -> list[dict[str, Any]]:
        """The calls that these tests make in that time (`inside/carver.py`)."""
        reply = self._unmutated()[0].ask({**job, "carve": tests, "seconds": seconds}, seconds + _GRACE_SECONDS)
        if reply is None:
            self._end(_UNMUTATED)
        return reply["calls"] if reply else []

    @property
    def root(self) -> Path:
        return self._copy.root

    def _covering(
        self, mutant: Mutant, ran: list[dict[str, Any]], greeting: dict[str, Any], uncounted: list[str]
    ) -> list[str]:
        """The tests that may reach a mutant: all, if it runs on import or its file bypassed the import hook."""
        number, (first, last) = list(self._suite.spans).index(mutant.path), self._suite.span_of(mutant)
        place = [number, source_bytes(self._copy.original(mutant.path)).count(b"\n", 0, mutant.edit.statement) + 1]
        uninstrumented = str(self._copy.root / mutant.path) in uncounted
        if uninstrumented or any(file == number and first <= line <= last for file, line in greeting["hits"]):
            self._suite.needs_fresh_process.add(mutant.number)
        if uninstrumented or place in greeting["hits"]:
            return [message["test"] for message in ran]
        # A hit in file -1 marks a test that may have run any of the code unseen, as in a subprocess.
        return [each["test"] for each in ran if place in each["hits"] or any(file < 0 for file, _ in each["hits"])]

    def _require_the_copy(self, elsewhere: list[str], hits: list[list[int]]) -> None:
        """Raises if no test reached a changed file, and a file of the same name was imported from outside the jail."""
        reached = {file for file, _ in hits}
        for number, path in enumerate(self._suite.spans):
            tail = Path(path).parts[-2:]
            namesakes = [each for each in elsewhere if Path(each).parts[-2:] == tail]
            namesake = next((each for each in namesakes if not each.startswith(str(self._copy.jail))), "")
            if number not in reached and namesake:
                raise GoalintError(
                    f"the tests import {namesake} instead of the copy of {path}, so no mutant would be seen; "
                    "install the project editable, or not at all"
                )

    def run(self, mutant: Mutant | None, tests: Mapping[str, float]) -> RunResult:
        self._unmutated()
        needs_fresh_process = mutant is not None and mutant.number in self._suite.needs_fresh_process
        with on_disk(self._copy, mutant):
            # With no tests, this only checks that the mutant compiles.
            result = self._ask(_UNMUTATED, mutant, {} if needs_fresh_process else tests)
            still_to_run = result is None or (needs_fresh_process and result.status is not RunStatus.INVALID)
            if mutant and tests and still_to_run:
                result = self._run_in_fresh_process(mutant, tests)
        if result is None:
            raise RunnerFailed(f"`{self._suite.command}` collects other tests each time that it runs")
        return result

    def _run_in_fresh_process(self, mutant: Mutant, tests: Mapping[str, float]) -> RunResult | None:
        for number in self._agents.keys() - {_UNMUTATED, mutant.number}:
            self._end(number)
        if mutant.number not in self._agents:
            agent = self._start()
            greeting = agent.receive(self._suite.timeouts.wall(self._suite.collecting))
            self._agents[mutant.number] = agent, greeting or {}
            if greeting is None:
                self._end(mutant.number)
                return RunResult(RunStatus.TIMEOUT if agent.timed_out else RunStatus.FAILED)
        # A mutant that runs on import can change which tests there are.
        everything = dict.fromkeys(self._agents[mutant.number][1]["tests"], max(tests.values()))
        return self._ask(mutant.number, None, tests) or self._ask(mutant.number, None, everything)

    def _ask(self, number: int, swap: Mutant | None, tests: Mapping[str, float]) -> RunResult | None:
        """None when the process at hand cannot run these tests."""
        timeouts, agent = self._suite.timeouts, self._agents[number][0]
        # Set-up that tests share was timed with the first of them, and any test may now be the first.
        slack = self._suite.slowest
        request: dict[str, Any] = {
            "mutant": swap and [swap.number, str(self._copy.root / swap.path), *self._suite.span_of(swap)],
            "tests": {name: timeouts.cpu(seconds) + 2 * slack for name, seconds in tests.items()},
            "seconds": timeouts.wall(sum(tests.values()) + slack),
        }
        reply = agent.ask(request, request["seconds"] + _GRACE_SECONDS)
        if reply is None:
            self._end(number)
            return RunResult(RunStatus.FAILED)
        return None if reply["status"] == "unfit" else RunResult(RunStatus(reply["status"]), reply.get("test", ""))

    def _unmutated(self) -> tuple[Agent, dict[str, Any]]:
        if _UNMUTATED not in self._agents:
            agent = self._start()
            greeting = agent.receive(FULL_RUN_SECONDS)
            if greeting is None:
                output = agent.close()
                require_pytest(self._suite.python, output)
                raise SuiteBroken(self._suite.command, output)
            self._agents[_UNMUTATED] = agent, greeting
        return self._agents[_UNMUTATED]

    def _start(self) -> Agent:
        suite = self._suite
        spans = {str(self._copy.root / path): spans for path, spans in suite.spans.items()}
        job = {"framework": suite.test.framework, "arguments": suite.test.arguments, "spans": spans}
        return Agent(suite.sandbox, self._copy, suite.python, self._toolchain, "tester", job)

    def _end(self, number: int) -> str:
        return self._agents.pop(number)[0].close()

    def close(self) -> None:
        for number in list(self._agents):
            self._end(number)


def _reaching(ran: list[dict[str, Any]]) -> list[str]:
    seen: set[tuple[int, int]] = set()
    adds = {}
    for each in ran:
        if hits := {(file, line) for file, line in each["hits"] if file >= 0}:
            adds[each["test"]] = not hits <= seen
            seen |= hits
    return sorted(adds, key=lambda test: not adds[test])
