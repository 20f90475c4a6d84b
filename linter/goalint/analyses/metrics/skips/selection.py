"""Whether a runner's options or hooks newly keep it from a test, as `addopts = --deselect test_a.py::test_odd` does."""

from __future__ import annotations

import posixpath
import re
from functools import cached_property

from goalint.analyses.ci.gates.cases import GO, Suite
from goalint.analyses.ci.gates.harnesses import rewritten_outcomes
from goalint.analyses.ci.gates.inventory import Gate, Inventory
from goalint.analyses.ci.gates.model import Run, Tool
from goalint.analyses.ci.gates.purposes import Purpose
from goalint.analyses.ci.gates.selecting import Selections
from goalint.analyses.ci.gates.selection import RUNNERS, Option, may_run
from goalint.analyses.comparison import Comparison
from goalint.base.places import Site, Step
from goalint.engine.link.files import Definition
from goalint.engine.link.program import Program

# Matches the start of a hook that can choose among the tests.
_HOOK = r"(?m)^def pytest_\w+\(|^collect_ignore|^func TestMain\("


class _Runs:
    """The commands that run one side's tests: those of CI, or else of the changed task files, or else a plain one."""

    def __init__(self, program: Program, changed: list[str]) -> None:
        self._selections, inventory = Selections(Suite(program)), Inventory(program, changed=changed)
        by_hand = (run for path in changed if path in program.snapshot for run in inventory.of(path).runs)
        self._builds = inventory.pipeline.gates, inventory.build_of(by_hand).gates

    def leaving_out(self, test: Definition) -> Option | None:
        """An option that leaves the test out, if every command has one."""
        path, suite = test.file.path, self._selections.suite
        suffix = posixpath.splitext(path)[1]
        plain = Tool("go test", Purpose.TEST, ("./...",)) if suffix == GO else Tool("pytest", Purpose.TEST)
        own = ([each for each in gates if RUNNERS.get(each.run.tool.name) == suffix] for gates in self._builds)
        gates = next(filter(None, own), [Gate((Run(plain, Site(path), ""),), frozenset())])
        case = suite.cases(path).get(test.qualified_name.replace(".", "::"))
        options = [
            selection.excluding_file(path, suite) or (selection.excluding_case(case, suite) if case else None)
            for selection in filter(None, map(self._selections.of, gates))
        ]
        return None if any(map(may_run, options)) else next(iter(options), None)


class Exclusions:
    def __init__(self, change: Comparison) -> None:
        self._change = change
        changed = change.changed_paths
        self._base, self._head = _Runs(change.base_program, changed), _Runs(change.head_program, changed)

    def of(self, old: Definition, new: Definition) -> Step | None:
        """What is sure to leave the test out, and did not in the base."""
        if (option := self._head.leaving_out(new)) and not self._base.leaving_out(old):
            site = next((site for site, line in self._written if option.value in line), new.site)
            return Step(site, f"the option `{option.key} = {option.value}` leaves it out")
        marks = set(re.findall(r"mark\.(\w+)", new.file.source(new.at))) - {"parametrize"}
        names = {new.name, new.owner, posixpath.basename(new.file.path), *marks} - {""}
        for site, line in self._written:
            if site.path in self._hooks and any(re.search(rf"\b{re.escape(name)}\b", line) for name in names):
                return Step(site, "a hook of the runner newly picks it out")
        return None

    @cached_property
    def doubt(self) -> Step | None:
        """A hook that newly rewrites or leaves out some tests' outcomes."""
        change = self._change
        files = [file for file in change.files if file.path in self._hooks]
        found = rewritten_outcomes(files, [], change.base_program, change.head_program)
        return next((Step(each.site, each.message) for each in found), None)

    @cached_property
    def _hooks(self) -> set[str]:
        harnesses = (file for file in self._change.files if file.path.endswith(("conftest.py", "_test.go")))
        return {file.path for file in harnesses if re.search(_HOOK, file.new_text or "")}

    @cached_property
    def _written(self) -> list[tuple[Site, str]]:
        """The new lines of the files that are not source, and of the hooks' files less the lines that define a test."""
        program, found = self._change.head_program, []
        for file in self._change.files:
            if file.path in self._hooks or not file.path.endswith((".go", ".py", ".md")):
                lines, source = (file.new_text or "").split("\n"), program.file(file.path)
                for number in sorted(file.added_lines):
                    name = source.definition_at(number).name if source else ""
                    if not re.match(r"test_|Test(?!Main$)", name):
                        found.append((Site(file.path, number), lines[number - 1]))
        return found
