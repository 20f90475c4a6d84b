"""Decides whether a mutant is killed, without letting a flaky test count as a kill.

The tests that reach the mutant run until one fails. That test kills it only if it passes several times with no mutant,
and fails again with it. Otherwise the test is marked as flaky, and the others run without it. A test that passes only
after earlier ones is judged together with them. The baseline is a run of the whole suite with no mutant.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from goalint.analyses.runners.copies import Copy
from goalint.analyses.runners.model import FullRun, Runner, RunStatus, SuiteBroken
from goalint.analyses.runners.mutant import Mutant
from goalint.tools.review.results import MutantFate

_QUICK_SECONDS = 0.05
_MOST_REPEATS = 5
_REPEAT_SECONDS = 1.5
"""The time that may go into repeating a run, to see whether it is stable."""
_NEIGHBOUR_SECONDS = _REPEAT_SECONDS / 10
"""The time that may go into the extra tests that `_neighbours` picks."""


class MutantClassifier:
    """Shared by the workers of one suite. Making one runs the baseline."""

    def __init__(self, runner: Runner, command: str) -> None:
        self.flaky: set[str] = set()
        self._stable: dict[tuple[str, ...], bool] = {}
        self.baseline = self._run_baseline(runner, command)

    def _run_baseline(self, runner: Runner, command: str) -> FullRun:
        for _ in range(_MOST_REPEATS):
            baseline = runner.run_all(self.flaky)
            if not baseline.failures:
                return baseline
            for test, output in baseline.failures.items():
                usual = {test: baseline.seconds.get(test, 0)}
                retries = range(1 + _repeats(usual[test]))
                if test in self.flaky or not any(runner.run(None, usual).status is RunStatus.PASSED for _ in retries):
                    raise SuiteBroken(command, f"{output}\nfailed: {', '.join(list(baseline.failures)[:5])}")
                self.flaky.add(test)
        raise SuiteBroken(command, f"other tests fail on each run: {', '.join(sorted(self.flaky))}")

    @property
    def _suite_order(self) -> list[str]:
        """All the tests, in the order in which the baseline ran them."""
        return list(self.baseline.seconds)

    def fate(self, runner: Runner, copy: Copy, mutant: Mutant) -> tuple[MutantFate, str]:
        """The mutant's fate, and the test that killed it."""
        covering = self.baseline.covering.get(mutant.number, ())
        wanted = [*sorted(covering, key=self._run_order), *self._neighbours(covering)]
        while True:
            tests = [test for test in wanted if test not in self.flaky]
            result = runner.run(mutant, self._timed(tests))
            if result.status is RunStatus.INVALID:
                return MutantFate.INVALID, ""
            if result.status is RunStatus.PASSED or not tests:
                return MutantFate.SURVIVED if covering else MutantFate.UNCOVERED, ""
            killer = result.test if result.test in tests else tests[0]
            for sequence in self._sequences_ending_in(killer, tests):
                if self._is_stable(runner, copy, sequence) and (
                    result.status is RunStatus.TIMEOUT or self._fails_again(runner, mutant, sequence)
                ):
                    return MutantFate.TIMEOUT if result.status is RunStatus.TIMEOUT else MutantFate.KILLED, killer
            if self._needs_earlier_tests(runner, copy, killer) and wanted != self._suite_order:
                wanted = self._suite_order
            else:
                self.flaky.add(killer)

    def _sequences_ending_in(self, killer: str, tests: Sequence[str]) -> list[tuple[str, ...]]:
        """Alone, and then after the tests that ran before it."""
        return list(dict.fromkeys([(killer,), tuple(tests[: tests.index(killer) + 1])]))

    def _fails_again(self, runner: Runner, mutant: Mutant, tests: Sequence[str]) -> bool:
        # A longer sequence comes after the test alone. A flaky test could fail one more try by luck, so ask for three.
        rounds = range(1 if len(tests) == 1 else 3)
        return all(runner.run(mutant, self._timed(tests)).status is not RunStatus.PASSED for _ in rounds)

    def _needs_earlier_tests(self, runner: Runner, copy: Copy, test: str) -> bool:
        order = self._suite_order
        earlier = tuple(each for each in order[: order.index(test) + 1] if each not in self.flaky)
        return not self._is_stable(runner, copy, (test,)) and self._is_stable(runner, copy, earlier)

    def _is_stable(self, runner: Runner, copy: Copy, tests: tuple[str, ...]) -> bool:
        """Whether these tests pass unmutated, time after time."""

        def passes() -> bool:
            timed = self._timed(tests)
            return all(runner.run(None, timed).status is RunStatus.PASSED for _ in range(_repeats(sum(timed.values()))))

        if tests not in self._stable:
            # An earlier run may have changed or deleted files of the copy. If so, they are put back for another try.
            self._stable[tests] = passes() or (copy.restore() and passes())
        return self._stable[tests]

    def _neighbours(self, covering: Sequence[str]) -> list[str]:
        """Code that only one test reaches may have left its result in a cache, for the next tests to check."""
        if len(covering) != 1:
            return []
        order, group = self._suite_order, covering[0].partition("::")[0]
        found, spent = [], 0.0
        for test in order[order.index(covering[0]) + 1 :]:
            if test.partition("::")[0] == group and not self._slowness(test) and spent < _NEIGHBOUR_SECONDS:
                found.append(test)
                spent += self.baseline.seconds[test]
        return found

    def _run_order(self, test: str) -> tuple[float, bool]:
        """A test that has killed before is likely to again, and has been checked already."""
        return self._slowness(test), not self._stable.get((test,))

    def _slowness(self, test: str) -> float:
        """Quick tests keep their order, and slow ones come last."""
        seconds = self.baseline.seconds[test]
        return seconds if seconds > _QUICK_SECONDS else 0

    def _timed(self, tests: Iterable[str]) -> dict[str, float]:
        return {test: self.baseline.seconds[test] for test in tests}


def _repeats(seconds: float) -> int:
    return max(1, min(_MOST_REPEATS - 1, int(_REPEAT_SECONDS / max(seconds, 0.001))))
