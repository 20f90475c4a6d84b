"""Everything that one side of a change runs, and what each call comes down to."""

from __future__ import annotations

import posixpath
from collections.abc import Callable
from functools import cached_property

from goalint.analyses.ci.gates import github, pipelines, recipes
from goalint.analyses.ci.gates.files import Host, host_of
from goalint.analyses.ci.gates.model import Callee, Purpose, Run, Runs, weakest
from goalint.base.errors import Unreadable
from goalint.engine.facts.outline import Language
from goalint.engine.link.program import Program

_READERS: dict[Host, Callable[[str, str], Runs]] = {
    Host.GITHUB: github.workflow_runs,
    Host.GITLAB: pipelines.gitlab_runs,
    Host.OTHER_PIPELINE: pipelines.other_pipeline_runs,
    Host.PRE_COMMIT: pipelines.pre_commit_runs,
    Host.MAKE: recipes.makefile_runs,
    Host.TOX: recipes.tox_runs,
    Host.PACKAGE: recipes.package_runs,
    Host.SCRIPT: recipes.script_runs,
}
_OTHER_NAMES = {
    "Makefile": ("GNUmakefile", "makefile"),
    "tox.ini": ("tox.toml", "pyproject.toml", "setup.cfg"),
    "action.yml": ("action.yaml",),
    "taskfile": ("Taskfile.yml", "Taskfile.yaml"),
}
_PIPELINE_FOLDERS = ("", ".github/workflows", ".circleci", ".buildkite", ".gitlab/ci")


class Inventory:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.faults: dict[str, Unreadable] = {}
        self._files: dict[str, Runs] = {}

    def of(self, path: str) -> Runs:
        if path not in self._files:
            try:
                self._files[path] = self._read(path) if path in self.program.snapshot else Runs()
            except Unreadable as fault:
                self._files[path], self.faults[path] = Runs(), fault
        return self._files[path]

    def _read(self, path: str) -> Runs:
        host = host_of(path) or (Host.SCRIPT if self.program.language(path) is Language.SHELL else None)
        if host is Host.NOX and (file := self.program.file(path)):
            return recipes.nox_runs(file)
        return _READERS[host](path, self.program.snapshot.text(path)) if host in _READERS else Runs()

    @cached_property
    def automatic(self) -> list[Run]:
        """What the pipelines and git hooks run."""
        paths = [path for folder in _PIPELINE_FOLDERS for path in self.program.snapshot.listdir(folder)]
        files = [self.of(path) for path in paths if host_of(path) not in (None, Host.MAKE, Host.TOX, Host.PACKAGE)]
        return [run for file in files if file.starts_itself for run in file.runs]

    def leaves(self, run: Run) -> list[Run]:
        """The gates that `run` comes down to, through the targets and scripts that it calls."""
        found, pending, seen = [], [run], set()
        while pending:
            each = pending.pop()
            callee = Callee(".pre-commit-config.yaml") if each.tool.name == "pre-commit run" else each.tool.callee
            if callee is None or callee not in seen:
                seen.add(callee)
                inner = self._called(callee) if callee else []
                pending += [call._replace(hold=weakest(each.hold, call.hold)) for call in reversed(inner)]
                is_gate = each.tool.purpose not in (Purpose.NONE, Purpose.PART)
                found += [each] if is_gate and all(call.tool.purpose is Purpose.NONE for call in inner) else []
        return found

    def _called(self, callee: Callee) -> list[Run]:
        folder, name = posixpath.split(callee.path)
        for path in (callee.path, *(posixpath.join(folder, other) for other in _OTHER_NAMES.get(name, ()))):
            runs = [run for run in self.of(path).runs if callee.unit in (None, run.unit)]
            if not runs and name == "tox.ini":
                # It may be a factor, which selects every environment that has it in its name.
                runs = [run for run in self.of(path).runs if callee.unit in run.unit.split("-")]
            if runs := [run for run in runs if run.tool.purpose is not Purpose.PART or run.tool.callee]:
                return runs
        return []
