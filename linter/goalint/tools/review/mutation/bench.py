"""What phase A needs from a test runner, whatever the language."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple, Protocol

from goalint.base.errors import GoalintError
from goalint.tools.review.copies import Copy
from goalint.tools.review.mutation.mutants import Mutant

BASELINE_SECONDS = 3600
"""How long a build, or a whole unmutated suite, may take."""


class Status(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    TIMEOUT = "timeout"
    INVALID = "invalid"


class Trial(NamedTuple):
    status: Status
    test: str = ""
    """The test at which it stopped."""


class Survey(NamedTuple):
    """One unmutated run of a suite."""

    seconds: Mapping[str, float]
    """For each test, in the suite's order. A name's part before `::` is its file or package."""
    covering: Mapping[int, Sequence[str]]
    """The tests that reach each mutant, by its number."""
    failures: Mapping[str, str]


class Allowance(NamedTuple):
    """How long tests may take under a mutant, given what they took without one."""

    timeout: float

    def wall(self, usual: float) -> float:
        return max(self.timeout, 2 * usual + 1)

    def cpu(self, usual: float) -> float:
        """A spinning test is stopped long before the timeout. Processor time does not stretch on a busy machine."""
        return 1 + 10 * usual


class Bench(Protocol):
    """A runner on one worker's copy."""

    def survey(self, skip: Collection[str]) -> Survey:
        """Runs the suite unmutated. Raises `GoalintError` when it cannot be built or collected."""

    def run(self, mutant: Mutant | None, tests: Mapping[str, float]) -> Trial:
        """Runs tests, given with their usual times, until one fails. With none, it only compiles the mutant."""

    def close(self) -> None: ...


class Suite(Protocol):
    """The tests of one project."""

    @property
    def command(self) -> str:
        """How a person would run it."""

    def bench(self, copy: Copy, mutants: Sequence[Mutant]) -> Bench: ...


def failing_baseline(command: str, output: str) -> GoalintError:
    tail = "\n".join(f"  {line[:300]}" for line in output.strip().split("\n")[-25:])
    advice = " Run `go mod download` first." if "GOPROXY=off" in output else ""
    return GoalintError(
        f"the baseline fails: `{command}` must pass before any code is mutated. Fix the tests, or name others with "
        f"--test-command. They run on a copy, with no network.{advice}\n{tail}"
    )
