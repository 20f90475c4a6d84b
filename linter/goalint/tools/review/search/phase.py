"""Runs the searches of a review, beside its mutants.

A search builds what it needs while the suite runs unmutated. It then waits to be told which tests reach the change.
"""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError

from goalint.analyses.runners.model import FullRun, Runner
from goalint.base.places import Gap
from goalint.tools.review.go.harness import GoHarness
from goalint.tools.review.go.probes import GoProber
from goalint.tools.review.inputs.functions import ChangedFunction
from goalint.tools.review.probes.cases import Unprobeable
from goalint.tools.review.python.harness import PythonHarness
from goalint.tools.review.python.probes import PythonProber
from goalint.tools.review.results import SearchResult
from goalint.tools.review.search.fuzzing import Fuzzer
from goalint.tools.review.search.judging import Judge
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
                return list(Judge(fuzzer, self._wants_tests).results())
        raise CancelledError


def _harnesses(prober: GoProber | PythonProber, functions: Sequence[ChangedFunction]) -> Iterator[Harness]:
    subjects = [subject_of(prober.context.change, each) for each in functions]
    if isinstance(prober, PythonProber):
        yield from [PythonHarness(prober, subjects)] if subjects else []
        return
    packages = [(each.function.definition.file.folder, each.function.definition.file.package) for each in subjects]
    for package in dict.fromkeys(packages):
        yield GoHarness(prober, [each for each, own in zip(subjects, packages, strict=True) if own == package])
