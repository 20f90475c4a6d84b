"""Everything that one side of a change runs, and the gates that each call comes down to.

    - run: make check           # a run of `make check`
    check: vet                  # which calls `make vet` and `go test`
        go test ./...
    vet:
        go vet ./...

The leaves of this tree of calls are `go vet` and `go test`. A run's `enforcement` says which changes its failure stops:
all, or none after `|| true`. A leaf takes the weakest enforcement of the calls above it.

A tool's `Purpose` says what it checks, such as tests or types. `NONE` is for one that is not named as a gate, and
`PART` for one plain command of a gate, such as `git diff --exit-code` in a script called `verify`.
"""

from __future__ import annotations

from functools import cached_property

from goalint.analyses.ci.gates.files import runs_commands
from goalint.analyses.ci.gates.model import FileRuns, Run, weakest
from goalint.analyses.ci.gates.purposes import Purpose
from goalint.analyses.ci.gates.runs import runs_of
from goalint.analyses.ci.tasks import CiFiles, TaskCall, names_selected
from goalint.engine.facts.outline import Language
from goalint.engine.link.program import Program
from goalint.formats.ci.files import PRE_COMMIT_CONFIGS, Format, format_of

_PIPELINE_FOLDERS = ("", ".github/workflows", ".circleci", ".buildkite", ".gitlab/ci")
_PIPELINES = (Format.GITHUB, Format.GITLAB, Format.OTHER_YAML, Format.PRE_COMMIT)


class Inventory:
    def __init__(self, program: Program) -> None:
        self.program = program
        self._files = CiFiles(program)
        self._runs: dict[str, FileRuns] = {}
        self.faults = self._files.faults

    def of(self, path: str) -> FileRuns:
        """The runs that are written in one file."""
        if path not in self._runs:
            file = self._files.read(path) if self._is_watched(path) else None
            self._runs[path] = runs_of(file) if file else FileRuns()
        return self._runs[path]

    def _is_watched(self, path: str) -> bool:
        return runs_commands(path) or self.program.language(path) is Language.SHELL

    @cached_property
    def automatic_runs(self) -> list[Run]:
        """What the pipelines and git hooks run."""
        paths = [path for folder in _PIPELINE_FOLDERS for path in self.program.snapshot.listdir(folder)]
        files = [self.of(path) for path in paths if format_of(path) in _PIPELINES]
        return [run for file in files if file.has_trigger for run in file.runs]

    def leaves(self, run: Run) -> list[Run]:
        """The gates that `run` comes down to, through the targets and scripts that it calls.

        A gate is a leaf unless it calls something that has a purpose. `pre-commit run` calls every configured hook.
        """
        found, pending, seen = [], [run], set()
        while pending:
            each = pending.pop()
            callee = TaskCall(PRE_COMMIT_CONFIGS) if each.tool.name == "pre-commit run" else each.tool.callee
            if callee is None or callee not in seen:
                seen.add(callee)
                inner = self._called(callee) if callee else []
                pending += [
                    call._replace(enforcement=weakest(each.enforcement, call.enforcement)) for call in reversed(inner)
                ]
                is_gate = each.tool.purpose not in (Purpose.NONE, Purpose.PART)
                found += [each] if is_gate and all(call.tool.purpose is Purpose.NONE for call in inner) else []
        return found

    def _called(self, call: TaskCall) -> list[Run]:
        """The runs that are written in the called tasks. A prerequisite is one of them, as a further call."""
        files = self._files.called(filter(self._is_watched, call.paths))
        names = {name for task in call.tasks for name in names_selected(files, task)}
        runs = []
        for file in files:
            jobs = {job.name for job in file.jobs if names.intersection(job.names)}
            runs += [run for run in self.of(file.path).runs if run.job in jobs or not call.tasks]
        return [run for run in runs if run.tool.purpose is not Purpose.PART or run.tool.callee]
