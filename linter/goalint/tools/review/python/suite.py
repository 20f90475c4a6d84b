"""A pytest or unittest suite that is imported once. Each mutant's code is swapped into a fork of that process."""

from __future__ import annotations

import os
import time
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from goalint.analyses.sandbox.sandbox import Sandbox
from goalint.base.errors import GoalintError
from goalint.engine.link.workspace import source_bytes
from goalint.tools.review.copies import Copy
from goalint.tools.review.inputs.functions import ChangedFunction
from goalint.tools.review.mutation.bench import BASELINE_SECONDS, Allowance, Status, Survey, Trial, failing_baseline
from goalint.tools.review.mutation.command import on_disk
from goalint.tools.review.mutation.mutants import Mutant
from goalint.tools.review.python.agent import Agent
from goalint.tools.review.python.environment import Environment
from goalint.tools.review.stage import PhaseBroke

_GRACE_SECONDS = 30


class CannotFork(Exception):
    """The suite starts threads on import, and a fork would lack them."""


class PythonSuite:
    def __init__(
        self,
        sandbox: Sandbox,
        python: Environment,
        runner: Runner,
        functions: Sequence[ChangedFunction],
        allowance: Allowance,
    ) -> None:
        self.sandbox, self.python, self.runner, self.allowance = sandbox, python, runner, allowance
        self.command = runner.command
        self.spans: dict[str, list[tuple[int, int]]] = {}
        for function in functions:
            self.spans.setdefault(function.path, []).append(function.lines)
        self.cold: set[int] = set()
        """The mutants that need a process of their own, as when their function runs on import."""
        self.slowest = 0.0
        self.collecting = 0.0
        """The seconds that the slowest test took, and that collecting them all did."""

    def bench(self, copy: Copy, mutants: Sequence[Mutant]) -> PythonBench:
        return PythonBench(self, copy, mutants)

    def span_of(self, mutant: Mutant) -> tuple[int, int]:
        return next(span for span in self.spans[mutant.path] if span[0] <= mutant.line <= span[1])


class Runner(NamedTuple):
    framework: str
    arguments: Sequence[str]
    variables: Mapping[str, str]
    command: str


class PythonBench:
    def __init__(self, suite: PythonSuite, copy: Copy, mutants: Sequence[Mutant]) -> None:
        self._suite, self._copy, self._mutants = suite, copy, mutants
        usual, given = suite.python.setting(copy, list(suite.spans)), suite.runner.variables
        path = os.pathsep.join(each["PYTHONPATH"] for each in (given, usual.variables) if "PYTHONPATH" in each)
        self._setting = usual._replace(variables={**usual.variables, **given, "PYTHONPATH": path})
        self._agents: dict[int, tuple[Agent, dict[str, Any]]] = {}
        """By the mutant that each imported; 0 is none."""

    def survey(self, skip: Collection[str]) -> Survey:
        began = time.monotonic()
        agent, greeting = self._unmutated()
        self._suite.collecting = max(self._suite.collecting, time.monotonic() - began)
        if greeting["threads"] > 1:
            raise CannotFork
        reply = agent.ask({"skip": list(skip), "seconds": BASELINE_SECONDS}, BASELINE_SECONDS + _GRACE_SECONDS)
        if reply is None or reply["end"] != "done":
            during = [news["starting"] for news in (reply or {}).get("news", ()) if "starting" in news][-1:]
            raise failing_baseline(self._suite.command, f"{self._end(0)}\nthe run stopped {' '.join(during)}")
        ran = [news for news in reply["news"] if "test" in news]
        self._require_the_copy(
            reply["news"][-1]["elsewhere"], [hit for news in (greeting, *ran) for hit in news["hits"]]
        )
        covering = {m.number: self._covering(m, ran, greeting, reply["news"][-1]["uncounted"]) for m in self._mutants}
        self._suite.slowest = max((news["seconds"] for news in ran), default=0)
        failures = {news["test"]: news["failure"] for news in ran if news["failure"]}
        return Survey({news["test"]: news["seconds"] for news in ran}, covering, failures)

    def _covering(
        self, mutant: Mutant, ran: list[dict[str, Any]], greeting: dict[str, Any], uncounted: list[str]
    ) -> list[str]:
        number, (first, last) = list(self._suite.spans).index(mutant.path), self._suite.span_of(mutant)
        place = [number, source_bytes(self._copy.original(mutant.path)).count(b"\n", 0, mutant.edit.statement) + 1]
        blind = str(self._copy.root / mutant.path) in uncounted
        if blind or any(file == number and first <= line <= last for file, line in greeting["hits"]):
            self._suite.cold.add(mutant.number)
        if blind or place in greeting["hits"]:
            return [news["test"] for news in ran]
        return [news["test"] for news in ran if place in news["hits"] or any(file < 0 for file, _ in news["hits"])]

    def _require_the_copy(self, elsewhere: list[str], hits: list[list[int]]) -> None:
        reached = {file for file, _ in hits}
        for number, path in enumerate(self._suite.spans):
            tail = Path(path).parts[-2:]
            twins = [each for each in elsewhere if Path(each).parts[-2:] == tail]
            if number not in reached and (
                twin := next((t for t in twins if not t.startswith(str(self._copy.jail))), "")
            ):
                raise GoalintError(
                    f"the tests import {twin} instead of the copy of {path}, so no mutant would be seen; "
                    "install the project editable, or not at all"
                )

    def run(self, mutant: Mutant | None, tests: Mapping[str, float]) -> Trial:
        self._unmutated()
        cold = mutant is not None and mutant.number in self._suite.cold
        with on_disk(self._copy, mutant):
            trial = self._ask(0, mutant, {} if cold else tests)
            if mutant and tests and (trial is None or (cold and trial.status is not Status.INVALID)):
                trial = self._from_the_start(mutant, tests)
        if trial is None:
            raise PhaseBroke(f"`{self._suite.command}` collects other tests each time that it runs")
        return trial

    def _from_the_start(self, mutant: Mutant, tests: Mapping[str, float]) -> Trial | None:
        for number in self._agents.keys() - {0, mutant.number}:
            self._end(number)
        if mutant.number not in self._agents:
            agent = self._start()
            greeting = agent.receive(self._suite.allowance.wall(self._suite.collecting))
            self._agents[mutant.number] = agent, greeting or {}
            if greeting is None:
                self._end(mutant.number)
                return Trial(Status.TIMEOUT if agent.timed_out else Status.FAILED)
        # A mutant that runs on import can change which tests there are.
        everything = dict.fromkeys(self._agents[mutant.number][1]["tests"], max(tests.values()))
        return self._ask(mutant.number, None, tests) or self._ask(mutant.number, None, everything)

    def _ask(self, number: int, swap: Mutant | None, tests: Mapping[str, float]) -> Trial | None:
        """None when the process at hand cannot run the trial."""
        allowance, agent = self._suite.allowance, self._agents[number][0]
        # Set-up that tests share was timed with the first of them, and any test may now be the first.
        slack = self._suite.slowest
        request: dict[str, Any] = {
            "mutant": swap and [swap.number, str(self._copy.root / swap.path), *self._suite.span_of(swap)],
            "tests": {name: allowance.cpu(seconds) + 2 * slack for name, seconds in tests.items()},
            "seconds": allowance.wall(sum(tests.values()) + slack),
        }
        reply = agent.ask(request, request["seconds"] + _GRACE_SECONDS)
        if reply is None:
            self._end(number)
            return Trial(Status.FAILED)
        return None if reply["status"] == "unfit" else Trial(Status(reply["status"]), reply.get("test", ""))

    def _unmutated(self) -> tuple[Agent, dict[str, Any]]:
        if 0 not in self._agents:
            agent = self._start()
            greeting = agent.receive(BASELINE_SECONDS)
            if greeting is None:
                output = agent.close()
                if "No module named 'pytest'" in output.strip().rpartition("\n")[2]:
                    raise GoalintError(
                        f"the test runner is missing: {self._suite.python.interpreter} has no pytest; "
                        "install it, or pass --python or --test-command"
                    )
                raise failing_baseline(self._suite.command, output)
            self._agents[0] = agent, greeting
        return self._agents[0]

    def _start(self) -> Agent:
        suite = self._suite
        spans = {str(self._copy.root / path): spans for path, spans in suite.spans.items()}
        job = {"framework": suite.runner.framework, "arguments": suite.runner.arguments, "spans": spans}
        return Agent(suite.sandbox, self._copy, suite.python, self._setting, "tester", job)

    def _end(self, number: int) -> str:
        return self._agents.pop(number)[0].close()

    def close(self) -> None:
        for number in list(self._agents):
            self._end(number)
