"""Runs one suite unmutated and then against each mutant, with workers that take mutants from one queue."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

from goalint.analyses.runners.copies import Copy
from goalint.analyses.runners.model import FullRun, Runner, RunnerFailed, Suite, SuiteBroken
from goalint.analyses.runners.mutant import Mutant
from goalint.base.errors import GoalintError
from goalint.tools.review.context import ReviewContext
from goalint.tools.review.mutation.classifier import MutantClassifier
from goalint.tools.review.results import MutantFate, MutantResult

_SECONDS_A_MUTANT = 0.08
"""What a mutant is expected to cost, beside the time of its tests."""


class Mutation(NamedTuple):
    results: list[MutantResult]
    flaky: set[str]
    tests: int


def mutate(
    context: ReviewContext, suite: Suite, mutants: Sequence[Mutant], after_baseline: Callable[[Runner, FullRun], None]
) -> Mutation:
    """Raises `GoalintError` when the tests do not pass unmutated."""
    began, copy = time.monotonic(), context.copies.new()
    runner = suite.runner(copy, mutants)
    try:
        context.progress.say(f"running `{suite.command}` unmutated")
        classifier = MutantClassifier(runner, suite.command)
        if not classifier.baseline.seconds and not classifier.flaky:
            return Mutation([], set(), 0)
        start_up = time.monotonic() - began - sum(classifier.baseline.seconds.values())
        after_baseline(runner, classifier.baseline)
        run = _MutantQueue(context, suite, classifier, mutants)
        run.run_on_workers(runner, copy, start_up)
    except SuiteBroken as broken:
        raise _failing_baseline(broken) from None
    finally:
        runner.close()
    results = [_result(mutant, *run.fates[mutant.number], copy) for mutant in mutants]
    return Mutation(results, classifier.flaky, len(classifier.baseline.seconds) + len(classifier.flaky))


def _failing_baseline(broken: SuiteBroken) -> GoalintError:
    tail = "\n".join(f"  {line[:300]}" for line in broken.output.strip().split("\n")[-25:])
    advice = " Run `go mod download` first." if "GOPROXY=off" in broken.output else ""
    return GoalintError(
        f"the baseline fails: `{broken.command}` must pass before any code is mutated. Fix the tests, or name others "
        f"with --test-command. They run on a copy, with no network.{advice}\n{tail}"
    )


class _MutantQueue:
    def __init__(
        self, context: ReviewContext, suite: Suite, classifier: MutantClassifier, mutants: Sequence[Mutant]
    ) -> None:
        self._context, self._suite, self._classifier, self._mutants = context, suite, classifier, mutants
        self._waiting = deque(mutants)
        self.fates: dict[int, tuple[MutantFate, str]] = {}
        """By the mutant's number: what became of it, and the test that killed it."""

    def run_on_workers(self, runner: Runner, copy: Copy, start_up: float) -> None:
        """Another worker is added only while the expected work outweighs the seconds that one takes to start."""
        baseline = self._classifier.baseline
        work = sum(
            _SECONDS_A_MUTANT + sum(map(baseline.seconds.__getitem__, each)) for each in baseline.covering.values()
        )
        worth_starting = int(work / max(start_up, 0.1))
        extra_workers = max(0, min(self._context.jobs, len(self._mutants), worth_starting) - 1)
        self._context.together([lambda: self._work(runner, copy), *[self._work_on_new_copy] * extra_workers])
        # A test may turn out flaky after it was given a kill.
        while doubted := [each for each in self._mutants if self.fates[each.number][1] in self._classifier.flaky]:
            self._waiting.extend(doubted)
            self._work(runner, copy)

    def _work_on_new_copy(self) -> None:
        copy = self._context.copies.new()
        runner = self._suite.runner(copy, self._mutants)
        try:
            self._work(runner, copy)
        finally:
            runner.close()

    def _work(self, runner: Runner, copy: Copy) -> None:
        while True:
            try:
                mutant = self._waiting.popleft()
            except IndexError:
                break
            self.fates[mutant.number] = self._classifier.fate(runner, copy, mutant)
            self._context.progress.count("mutants", len(self.fates), len(self._mutants))
        if unrestored := copy.differing({mutant.path for mutant in self._mutants}):
            raise RunnerFailed(f"{unrestored[0]} was not restored after its mutants; a test may be rewriting it")


def _result(mutant: Mutant, fate: MutantFate, test: str, copy: Copy) -> MutantResult:
    diff = mutant.diff(copy.original(mutant.path)) if fate.is_survival else ""
    place = (mutant.number, mutant.path, mutant.line, mutant.function)
    return MutantResult(*place, mutant.operator, mutant.change, diff, mutant.on_changed_line, fate, test)
