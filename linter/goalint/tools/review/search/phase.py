"""Runs the searches of a review, beside its mutants.

A search builds what it needs while the suite runs unmutated. It then waits to be told which tests reach the change.
"""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError

from goalint.analyses.runners.model import FullRun, Runner
from goalint.base.places import Gap, Side
from goalint.tools.review.go.harness import GoHarness
from goalint.tools.review.go.probes import GoProber
from goalint.tools.review.inputs.functions import ChangedFunction
from goalint.tools.review.probes.cases import CallEnd, Unprobeable
from goalint.tools.review.python.harness import PythonHarness
from goalint.tools.review.python.probes import PythonProber
from goalint.tools.review.results import SearchResult
from goalint.tools.review.search.crashes import Crashes
from goalint.tools.review.search.differences import Differences, SeedDifferences
from goalint.tools.review.search.fuzzing import Fuzzer
from goalint.tools.review.search.groups import ENDED, aspect_of
from goalint.tools.review.search.model import Harness
from goalint.tools.review.search.subjects import subject_of


class ProjectSearch:
    def __init__(
        self, prober: GoProber | PythonProber, functions: Sequence[ChangedFunction], wants_tests: bool
    ) -> None:
        """`wants_tests` asks for a test of each difference."""
        self._harnesses, self._wants_tests = list(_harnesses(prober, functions)), wants_tests
        self._stopped = prober.context.stopped
        self._baseline_ended, self._mutants_ended = threading.Event(), threading.Event()

    def after_baseline(self, runner: Runner, baseline: FullRun) -> None:
        for harness in self._harnesses:
            harness.choose_tests(runner, baseline)
        self._baseline_ended.set()

    def after_mutants(self) -> None:
        """Is called also when there was no baseline to wait for."""
        self._mutants_ended.set()
        self._baseline_ended.set()

    def results(self) -> list[SearchResult | Gap]:
        found: list[SearchResult | Gap] = []
        for harness in self._harnesses:
            with contextlib.closing(harness):
                try:
                    found += self._searched(harness)
                except Unprobeable as reason:
                    function = harness.subjects[0].function
                    found.append(Gap(function.path, function.lines[0], f"its inputs were not varied: {reason}"))
        return found

    def _searched(self, harness: Harness) -> list[SearchResult]:
        harness.prepare()
        while not self._stopped.is_set():
            if self._baseline_ended.wait(0.05):
                fuzzer = Fuzzer(harness)
                fuzzer.search(self._mutants_ended)
                return list(results_of(fuzzer, self._wants_tests))
        raise CancelledError


def results_of(fuzzer: Fuzzer, wants_tests: bool) -> Iterator[SearchResult]:
    seeds, subjects = SeedDifferences.of(fuzzer), fuzzer.harness.subjects
    fuzzer.lift([each for each in fuzzer.trials if each.seed.guarded and (each.head.accidental or aspect_of(each))])
    crashes = Crashes(fuzzer, seeds.new_behaviour)
    bugs = [tuple(crashes.bugs(number)) for number in range(len(subjects))]
    differences = Differences(fuzzer, seeds, crashes.sites, wants_tests)
    ran = [(each, fuzzer.subjects_in(each.head)) for each in fuzzer.trials if each.head.end is not CallEnd.UNRUN]
    reached = {each for trial, _ in ran for each in fuzzer.statements_in(trial) if each.side is Side.HEAD}
    for number, subject in enumerate(subjects):
        if own := [trial for trial, numbers in ran if number in numbers]:
            yield SearchResult(
                subject.function.path,
                subject.function.name,
                seeds=sum(each.is_seed and each.seed.test is not None for each in own),
                calls=len(own),
                compared=sum(each.base.end in ENDED and each.seed.term not in seeds.unstable for each in own),
                reached=tuple(sorted(each.span[0] for each in reached if each.subject == number)),
                bugs=bugs[number],
                differences=tuple(differences.of(number)),
            )


def _harnesses(prober: GoProber | PythonProber, functions: Sequence[ChangedFunction]) -> Iterator[Harness]:
    subjects = [subject_of(prober.context.change, each) for each in functions]
    if isinstance(prober, PythonProber):
        yield from [PythonHarness(prober, subjects)] if subjects else []
        return
    packages = [(each.function.definition.file.folder, each.function.definition.file.package) for each in subjects]
    for package in dict.fromkeys(packages):
        yield GoHarness(prober, [each for each, own in zip(subjects, packages, strict=True) if own == package])
