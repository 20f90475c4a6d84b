"""What every test runner offers, whatever the language, and what comes of a run.

    with closing(suite.runner(copy, mutants)) as runner:
        full = runner.run_all()                  # times, failures, and the tests that reach each mutant
        runner.run(mutants[0], full.seconds)     # these tests, with one mutant in place

With no mutants, a runner simply runs tests.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple, Protocol

from goalint.analyses.runners.copies import Copy
from goalint.analyses.runners.mutant import Mutant
from goalint.base.errors import GoalintError

FULL_RUN_SECONDS = 3600
"""How long a build, or a whole unmutated suite, may take."""


class SuiteBroken(GoalintError):
    """The tests cannot be built, collected or run to their end, with no mutant in place."""

    def __init__(self, command: str, output: str) -> None:
        super().__init__(f"`{command}` does not run to its end:\n{output.strip()}")
        self.command, self.output = command, output


class RunnerFailed(Exception):
    """goalint's own machinery failed, which says nothing about the code under test."""


class CannotFork(Exception):
    """The suite starts threads on import, and a fork would lack them. Its plain command can still be run."""


class RunStatus(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    TIMEOUT = "timeout"
    INVALID = "invalid"
    """The mutant does not compile."""


class RunResult(NamedTuple):
    """One run of some tests, which stops at the first failure."""

    status: RunStatus
    test: str = ""
    """The test at which it stopped."""


class FullRun(NamedTuple):
    """One unmutated run of a whole suite."""

    seconds: Mapping[str, float]
    """For each test, in the suite's order. A name's part before `::` is its file or package."""
    covering: Mapping[int, Sequence[str]]
    """The tests that reach each mutant, by its number."""
    failures: Mapping[str, str]
    """The output of each test that failed."""
    reaching: Sequence[str] = ()
    """The tests that reach a function under test. Where it is known, those that add a statement come first."""


class Timeouts(NamedTuple):
    """How many seconds tests may take, given what they took in the full run."""

    least: float

    def wall(self, usual: float) -> float:
        return max(self.least, 2 * usual + 1)

    def cpu(self, usual: float) -> float:
        """An endless loop is stopped long before `wall`. Processor time does not stretch on a busy machine."""
        return 1 + 10 * usual


class Runner(Protocol):
    """Runs a suite's tests on one copy. Only one thread may use it."""

    def run_all(self, skip: Collection[str] = ()) -> FullRun:
        """Runs the suite unmutated. Raises `SuiteBroken` or `CannotFork`."""

    def run(self, mutant: Mutant | None, tests: Mapping[str, float]) -> RunResult:
        """Runs tests, given with their usual times, until one fails. With none, it only compiles the mutant."""

    def close(self) -> None: ...


class Suite(Protocol):
    """The tests of one project, and what its runners on several copies learn together."""

    @property
    def command(self) -> str:
        """How a person would run it."""

    def runner(self, copy: Copy, mutants: Sequence[Mutant] = ()) -> Runner:
        """`mutants` are all that the runner may be asked to put in place."""
