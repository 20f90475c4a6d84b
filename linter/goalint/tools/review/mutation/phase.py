"""Runs one suite against its mutants, on as many copies as are worth making."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from goalint.tools.review.copies import Copy
from goalint.tools.review.mutation.bench import Bench, Suite
from goalint.tools.review.mutation.judge import Judge
from goalint.tools.review.mutation.mutants import Mutant
from goalint.tools.review.results import Fate, MutantResult
from goalint.tools.review.stage import PhaseBroke, Stage

_SECONDS_A_MUTANT = 0.08


class Mutation(NamedTuple):
    results: list[MutantResult]
    flaky: set[str]
    tests: int


def mutate(stage: Stage, suite: Suite, mutants: Sequence[Mutant]) -> Mutation:
    """Raises `GoalintError` when the tests do not pass unmutated."""
    began, copy = time.monotonic(), stage.copy()
    bench = suite.bench(copy, mutants)
    try:
        stage.progress.say(f"running `{suite.command}` unmutated")
        judge = Judge(bench, suite.command)
        if not judge.survey.seconds and not judge.flaky:
            return Mutation([], set(), 0)
        run = _Run(stage, suite, judge, mutants)
        run.everywhere(bench, copy, start_up=time.monotonic() - began - sum(judge.survey.seconds.values()))
    finally:
        bench.close()
    results = [_result(mutant, *run.fates[mutant.number], copy) for mutant in mutants]
    return Mutation(results, judge.flaky, len(judge.survey.seconds) + len(judge.flaky))


class _Run:
    def __init__(self, stage: Stage, suite: Suite, judge: Judge, mutants: Sequence[Mutant]) -> None:
        self._stage, self._suite, self._judge, self._mutants = stage, suite, judge, mutants
        self._waiting = deque(mutants)
        self.fates: dict[int, tuple[Fate, str]] = {}

    def everywhere(self, bench: Bench, copy: Copy, start_up: float) -> None:
        survey = self._judge.survey
        work = sum(_SECONDS_A_MUTANT + sum(map(survey.seconds.__getitem__, each)) for each in survey.covering.values())
        others = max(0, min(self._stage.jobs, len(self._mutants), int(work / max(start_up, 0.1))) - 1)
        self._stage.together([lambda: self._work(bench, copy), *[self._work_elsewhere] * others])
        # A test may turn out flaky after it was given a kill.
        while doubted := [each for each in self._mutants if self.fates[each.number][1] in self._judge.flaky]:
            self._waiting.extend(doubted)
            self._work(bench, copy)

    def _work_elsewhere(self) -> None:
        copy = self._stage.copy()
        bench = self._suite.bench(copy, self._mutants)
        try:
            self._work(bench, copy)
        finally:
            bench.close()

    def _work(self, bench: Bench, copy: Copy) -> None:
        while True:
            try:
                mutant = self._waiting.popleft()
            except IndexError:
                break
            self.fates[mutant.number] = self._judge.fate(bench, copy, mutant)
            self._stage.progress.count("mutants", len(self.fates), len(self._mutants))
        if unrestored := copy.differing({mutant.path for mutant in self._mutants}):
            raise PhaseBroke(f"{unrestored[0]} was not restored after its mutants; a test may be rewriting it")


def _result(mutant: Mutant, fate: Fate, test: str, copy: Copy) -> MutantResult:
    diff = mutant.diff(copy.original(mutant.path)) if fate.is_survival else ""
    place = (mutant.number, mutant.path, mutant.line, mutant.function)
    return MutantResult(*place, mutant.operator, mutant.change, diff, mutant.on_changed_line, fate, test)
