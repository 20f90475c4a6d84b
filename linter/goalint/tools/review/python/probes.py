"""Plans a Python function's probes, runs their cases, and writes a case out as a test.

A probe is a list of calls, its cases (`probes/cases.py`). A function gets one probe of its arguments, and one for each
mocked dependency. The cases run in an agent: `runners/python/inside/prober.py`, in the sandbox.
"""

from __future__ import annotations

import ast
import itertools
import os
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from goalint.analyses.runners.project import Project
from goalint.analyses.runners.python.agent import Agent
from goalint.base.places import Side
from goalint.engine.link.files import Definition
from goalint.tools.review.context import ReviewContext
from goalint.tools.review.inputs.contract import test_files_of
from goalint.tools.review.inputs.functions import ChangedFunction
from goalint.tools.review.inputs.statements import file_and_line, spans_of
from goalint.tools.review.probes.cases import (
    FAULT,
    INPUT,
    MOST_CASES,
    CallEnd,
    CallResult,
    Case,
    Probe,
    Stress,
    Unprobeable,
    is_special_method,
    require_callable,
)
from goalint.tools.review.python.calls import PythonCalls, node_of
from goalint.tools.review.python.files import python_test
from goalint.tools.review.python.guesses import expected_errors
from goalint.tools.review.python.modules import Module, Modules
from goalint.tools.review.python.routes import requests_to
from goalint.tools.review.python.stand_ins import WAITS_FOR_EVER, swallow_check_of
from goalint.tools.review.results import KeptTest, Oracle
from goalint.tools.review.search.terms import Term

LIBRARIES = ("asyncio", "contextlib", "datetime", "decimal", "io", "itertools", "os", "pathlib", "uuid")
_ERROR_MODULES = ("sqlite3", "requests", "httpx", "urllib.error")
"""They hold the exceptions that faults raise. A mock needs the one whose first six letters its name starts with."""
IMPORT_SECONDS = 120


class TestHome(NamedTuple):
    """Where a function's kept tests go."""

    test_file: str
    folders: tuple[str, ...]
    """Those that its modules are imported from. The first comes before any installed package."""

    def preamble(self, modules: Iterable[str], libraries: Iterable[str] = ()) -> tuple[str, ...]:
        """What a test file needs above its tests: imports, and the lines that put the folders on `sys.path`."""
        first, *others = (os.path.relpath(each, os.path.dirname(self.test_file) or ".") for each in self.folders)
        return (
            *(f"import {name}" for name in (*LIBRARIES, "sys", *libraries)),
            "from unittest import mock",
            "HERE = pathlib.Path(__file__).resolve().parent",
            f"sys.path.insert(0, str(HERE / {first!r}))",
            *(f"sys.path.append(str(HERE / {each!r}))" for each in others),
            *(f"import {name}  # noqa: E402" for name in sorted(set(modules) - set(LIBRARIES))),
        )


class PythonProber:
    def __init__(self, context: ReviewContext, project: Project) -> None:
        self.context, self.project = context, project
        self.paths = project.paths
        self._modules = Modules(context.change.head, project.python.import_roots(context.copies.original(), self.paths))
        self.documentation: dict[Definition, str] = {}
        """Each function's docstring, with the errors that tests expect of it."""

    def _open(self, function: ChangedFunction) -> tuple[Module, list[ast.Module]]:
        """The function's module, and its tests."""
        require_callable(function)
        module = self._modules.at(function.path)
        if module is None or not module.name.replace(".", "_").isidentifier() or module.name.endswith("__main__"):
            raise Unprobeable("its file cannot be imported" if module else "its syntax is newer than goalint's Python")
        found = map(self._modules.at, test_files_of(self.context.change.head_program, function))
        tests, node = [each.tree for each in found if each], node_of(module.tree, function)
        if function.definition not in self.documentation:
            told = [ast.get_docstring(node) or "", *expected_errors(tests, node.name)]
            self.documentation[function.definition] = "\n".join(told)
        return module, tests

    def seeds(self, function: ChangedFunction) -> list[Term]:
        """Calls for a search to start from, going by the signature alone. Raises `Unprobeable`."""
        module, tests = self._open(function)
        requests = list(requests_to(node_of(module.tree, function), self._modules, module))
        return requests or PythonCalls(function, self._modules, module, tests).terms()

    def plan(self, function: ChangedFunction) -> list[Probe]:
        module, tests = self._open(function)
        if is_special_method(function.definition.name):
            raise Unprobeable("Python calls it, and expects some exceptions from it")
        calls, home = PythonCalls(function, self._modules, module, tests), self.home_of(function)
        plain, hostile = calls.plain(), tuple(itertools.islice(dict.fromkeys(calls.hostile()), MOST_CASES))
        error_modules = [name for name in _ERROR_MODULES if any(s.name.startswith(name[:6]) for s in calls.stand_ins)]
        preamble = (*home.preamble({module.name, *calls.types.imports}, error_modules), WAITS_FOR_EVER)
        documentation = self.documentation[function.definition]
        probe = Probe(function, INPUT, "its arguments", (plain, *hostile), home.test_file, preamble, documentation)
        probes = [probe._replace(well_typed=calls.well_typed)]
        for stand_in in calls.stand_ins:
            if faults := tuple(map(calls.faulty, stand_in.faults())):
                faulty = probe._replace(kind=FAULT, target=stand_in.spelt, cases=(plain, *faults))
                probes.append(faulty._replace(swallow_check=swallow_check_of(calls.node), dependency=stand_in.kind))
        # With no hostile argument, the input probe is only the plain call, which every fault probe makes too.
        return probes if hostile or len(probes) == 1 else probes[1:]

    def home_of(self, function: ChangedFunction) -> TestHome:
        known = test_files_of(self.context.change.head_program, function) or self.project.test_paths
        tests = os.path.dirname(known[0]) if known else os.path.join(self.project.folder, "tests")
        stem = function.path.removesuffix(".py").removesuffix("/__init__").rpartition("/")[2]
        module, folder = self._modules.at(function.path), os.path.dirname(function.path) or "."
        loose = [
            each for each in (folder, tests or ".") if os.path.join(each, "__init__.py") not in self.context.change.head
        ]
        folders = dict.fromkeys([module.root if module else folder, *loose])
        return TestHome(os.path.join(tests, f"test_adversarial_{stem}.py"), tuple(folders))

    def open(self, side: Side, probes: Sequence[Probe]) -> PythonObserver:
        return PythonObserver(self, side, [probe.changed for probe in probes])

    def test(self, probe: Probe, case: Case, seen: CallResult, oracle: Oracle | None) -> KeptTest:
        return python_test(probe, case, seen, oracle)


class PythonObserver:
    def __init__(self, prober: PythonProber, side: Side, functions: Sequence[ChangedFunction]) -> None:
        self._prober, self._side = prober, side
        self._spans = spans_of(each.definition for each in functions if side is Side.HEAD)
        self._agent: Agent | None = None
        self._hanging_preambles: set[tuple[str, ...]] = set()

    def observe(self, probe: Probe, case: Case, cpu_seconds: int) -> CallResult:
        if probe.preamble in self._hanging_preambles:
            return CallResult(CallEnd.UNRUN, message="importing it does not end")
        agent = self._agent or self._start()
        request = case._asdict() | {
            "stress": case.stress.name,
            "setup": "\n".join(["cleanup = contextlib.ExitStack()", *case.setup]),
            "preamble": "\n".join(probe.preamble),
            "test_file": str(self._root / probe.test_file),
            "file": str(self._root / probe.function.path),
            "cpu": cpu_seconds / 4 if case.stress is Stress.EXTREME else cpu_seconds,
            "seconds": 3 * cpu_seconds,
        }
        reply = agent.ask(request, IMPORT_SECONDS)
        if reply is None:
            self._hanging_preambles.add(probe.preamble)
            last = self.close().strip().rpartition("\n")[2]
            return CallResult(CallEnd.UNRUN, message=f"importing it does not end, or ends the process: {last}")
        reply["message"] = re.sub(rf"{re.escape(str(self._root.parent))}[^\s'\"]*/", "", reply.get("message", ""))
        places = map(file_and_line, reply.pop("edges", ()))
        own = [line for file, line in places if list(self._spans)[file] == probe.changed.path]
        return CallResult.of(reply)._replace(edges=own)

    def _start(self) -> Agent:
        context, python = self._prober.context, self._prober.project.python
        copy = context.copies.new(self._side)
        (copy.root / python.folder).mkdir(parents=True, exist_ok=True)
        self._root = copy.root
        job = {"spans": {str(copy.root / path): spans for path, spans in self._spans.items()}}
        self._agent = Agent(context.sandbox, copy, python, python.toolchain(copy, self._prober.paths), "prober", job)
        return self._agent

    def close(self) -> str:
        agent, self._agent = self._agent, None
        return agent.close() if agent else ""
