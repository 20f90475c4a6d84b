"""Gives a search the calls that a Python project's tests make, and makes calls on its base and its head.

`runners/python/inside/carver.py` records the calls, and `caller.py` there makes them.
"""

from __future__ import annotations

import contextlib
import os
import re
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from goalint.analyses.runners.copies import Copy
from goalint.analyses.runners.model import FullRun, Runner
from goalint.analyses.runners.python.agent import Agent
from goalint.analyses.runners.python.runner import PythonRunner
from goalint.base.places import Role, Side
from goalint.engine.facts.outline import Language
from goalint.engine.link.files import Definition
from goalint.tools.review.inputs.contract import test_files_of
from goalint.tools.review.inputs.statements import Span, spans_of
from goalint.tools.review.probes.cases import CallEnd, CallResult, Unprobeable
from goalint.tools.review.python.files import search_test
from goalint.tools.review.python.probes import IMPORT_SECONDS, LIBRARIES, PythonProber
from goalint.tools.review.python.terms import PythonSource, from_json
from goalint.tools.review.results import KeptTest, Oracle
from goalint.tools.review.search.model import CARVING_SECONDS, Aspect, Seed, quick_tests
from goalint.tools.review.search.subjects import Subject
from goalint.tools.review.search.terms import Kind, Term

_PRIVATE = r"(^|\.)_(?!_\w+__$)\w*(\.\w+)?$"
"""Matches `shop._fee` and `shop._Cart.add`, but not `__len__`."""


class PythonHarness:
    def __init__(self, prober: PythonProber, subjects: Sequence[Subject]) -> None:
        self._prober, self.subjects = prober, subjects
        program = prober.context.change.head_program
        self._test_files = program.paths(Language.PYTHON, Role.TEST)
        self._related = {path for each in subjects for path in test_files_of(program, each.function)}
        self._homes = {each.function.path: prober.home_of(each.function) for each in subjects}
        self._from_signatures: list[tuple[Definition, bool, Term]] = []
        """Each with the function that it calls, and whether that is guarded."""
        callers = {caller.definition: (caller, False) for each in subjects for caller in each.callers}
        for function, guarded in (
            callers | {s.function.definition: (s.function, s.guarded) for s in subjects}
        ).values():
            with contextlib.suppress(Unprobeable):
                self._from_signatures += [(function.definition, guarded, call) for call in prober.seeds(function)]
        self._recorded: list[dict[str, Any]] = []
        self._agents: dict[tuple[Side, bool], Agent] = {}
        self._copies: dict[Side, Copy] = {}

    def _spans(self, side: Side, root: Path) -> dict[str, list[Span]]:
        spans = spans_of(filter(None, (subject.definition(side) for subject in self.subjects)))
        return {str(root / path): each for path, each in spans.items()}

    def prepare(self) -> None:
        imports = sorted({module for *_, call in self._from_signatures for module in PythonSource(call).imports})
        for side in Side:
            self._ask(side, [[[*LIBRARIES, *imports], "", "None", []]], cpu=1, seconds=10)

    def choose_tests(self, runner: Runner, baseline: FullRun) -> None:
        if isinstance(runner, PythonRunner):
            owners = [each.function.definition.owner for each in self.subjects if each.function.definition.owner]
            names = {os.path.basename(path) for path in self._related} if owners else set()
            related = [test for test in baseline.seconds if os.path.basename(test.partition("::")[0]) in names]
            job = {"owners": owners, "test_files": [str(runner.root / path) for path in self._test_files]}
            tests = quick_tests(baseline, related)
            self._recorded = runner.carve(tests, job, CARVING_SECONDS) if tests else []

    def seeds(self) -> list[Seed]:
        calls = [each for each in self._recorded if "owner" not in each]
        by_tests = {each["term"][1] for each in calls if each["direct"]}
        recorded = [self._recorded_seed(each, by_tests) for each in calls]
        return [*recorded, *self._signature_seeds({each.term.callee for each in recorded})]

    def _recorded_seed(self, record: dict[str, Any], by_tests: set[str]) -> Seed:
        """A function that no test calls itself is taken for an inner part, unless its package exports it."""
        call = from_json(record["term"])
        made_by = next((each.value for each in call.walk() if each.kind is Kind.CALL), "")
        is_private = bool(re.search(_PRIVATE, call.value) or re.search(_PRIVATE, made_by))
        is_exported = call.kind is Kind.CALL and "." not in call.type
        guarded = is_private or (call.value not in by_tests and not is_exported)
        return Seed(
            call, record["test"], record["returned"], record["direct"], guarded, record["about"], record["looks"]
        )

    def _signature_seeds(self, recorded: set[str]) -> Iterator[Seed]:
        """Guessed arguments are no evidence of what a function takes, once its tests have shown that."""
        objects: dict[str, list[Term]] = {}
        for each in (each for each in self._recorded if "owner" in each):
            objects.setdefault(each["owner"], []).append(from_json(each["term"]))
        for definition, guarded, call in self._from_signatures:
            if call.undeclared and call.callee in recorded:
                continue
            is_method = call.kind is Kind.METHOD and call.callee == definition.name
            receivers = objects.get(definition.owner, [])[:3] if is_method else []
            for made in [_on(receiver, call) for receiver in receivers] or [call]:
                documentation = self._prober.documentation[definition]
                yield Seed(made._replace(undeclared=False), None, True, False, guarded, documentation)

    def run(self, side: Side, calls: Sequence[Term], cpu: float, seconds: float, anew: bool) -> list[CallResult]:
        sources = [PythonSource(call, watch=True) for call in calls]
        rows = [[sorted(each.imports), "\n".join(each.setup), each.call, each.watched] for each in sources]
        results: list[CallResult] = []
        deadline = time.monotonic() + seconds
        while len(results) < len(rows) and (left := deadline - time.monotonic()) > 0:
            answers = self._ask(side, rows[len(results) :], cpu, left, anew)
            results += [CallResult.of(each) for each in answers]
        return results + [CallResult(CallEnd.UNRUN)] * (len(rows) - len(results))

    def _ask(
        self, side: Side, rows: Sequence[object], cpu: float, seconds: float, anew: bool = False
    ) -> list[dict[str, Any]]:
        if (side, anew) not in self._agents:
            context, python = self._prober.context, self._prober.project.python
            copy = self._copies[side] = self._copies.get(side) or context.copies.new(side)
            (copy.root / python.folder).mkdir(parents=True, exist_ok=True)
            folders = dict.fromkeys(str(copy.root / each) for home in self._homes.values() for each in home.folders)
            job = {"spans": self._spans(side, copy.root), "folders": list(folders)}
            toolchain = python.toolchain(copy, self._prober.paths)
            self._agents[side, anew] = Agent(context.sandbox, copy, python, toolchain, "caller", job)
        reply = self._agents[side, anew].ask({"calls": rows, "cpu": cpu, "seconds": seconds}, IMPORT_SECONDS)
        if reply is None:
            raise Unprobeable(f"importing the {side} does not end, or ends the process")
        results: list[dict[str, Any]] = reply["results"]
        return results

    def shown(self, call: Term) -> str:
        source = PythonSource(call)
        return "; ".join([*source.setup, source.call])

    def test(self, subject: Subject, call: Term, wanted: CallResult, about: Oracle | Aspect) -> KeptTest:
        source, home = PythonSource(call, watch=about is Aspect.EFFECT), self._homes[subject.function.path]
        return search_test(subject.function.name, home.test_file, home.preamble(source.imports), source, wanted, about)

    def close(self) -> None:
        while self._agents:
            self._agents.popitem()[1].close()


def _on(receiver: Term, call: Term) -> Term:
    """A method's call with a test's object in the place of each that was made from its constructor's signature."""
    made = call.parts[0].value
    return call.with_parts([receiver._replace(name=each.name) if each.value == made else each for each in call.parts])
