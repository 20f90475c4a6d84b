"""Any test command at all: the mutant goes on disk, and the exit status is the answer."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from goalint.analyses.sandbox.sandbox import Job, Limits, Result, Sandbox
from goalint.base.errors import GoalintError
from goalint.tools.review.copies import Copy
from goalint.tools.review.inputs.functions import parse_python
from goalint.tools.review.mutation.bench import BASELINE_SECONDS, Allowance, Status, Survey, Trial
from goalint.tools.review.mutation.mutants import Mutant

THE_COMMAND = "the test command"


class Setting(NamedTuple):
    """What the sandbox must offer for a project's toolchains to work on a copy."""

    read_only: Sequence[str] = ()
    writable: Sequence[str] = ()
    variables: Mapping[str, str] = {}

    def joined(self, other: Setting) -> Setting:
        variables = {**self.variables, **other.variables}
        variables["PATH"] = os.pathsep.join(each.variables["PATH"] for each in (self, other) if each.variables)
        return Setting([*self.read_only, *other.read_only], [*self.writable, *other.writable], variables)

    def job(self, argv: Sequence[str], copy: Copy, folder: str = "", seconds: float | None = None) -> Job:
        limits = Limits(seconds=seconds)
        return Job(argv, copy.jail, copy.root / folder, self.read_only, self.writable, self.variables, limits)


@contextlib.contextmanager
def on_disk(copy: Copy, mutant: Mutant | None) -> Iterator[None]:
    if mutant:
        copy.write(mutant.path, mutant.apply(copy.original(mutant.path)))
    try:
        yield
    finally:
        if mutant:
            copy.write(mutant.path, copy.original(mutant.path))


class CommandSuite(NamedTuple):
    command: str
    folder: str
    sandbox: Sandbox
    setting_for: Callable[[Copy], Setting]
    allowance: Allowance

    def bench(self, copy: Copy, mutants: Sequence[Mutant]) -> CommandBench:
        return CommandBench(self, copy, mutants)


class CommandBench:
    def __init__(self, suite: CommandSuite, copy: Copy, mutants: Sequence[Mutant]) -> None:
        self._suite, self._copy, self._mutants = suite, copy, mutants
        self._setting = suite.setting_for(copy)

    def survey(self, skip: Collection[str]) -> Survey:
        covering = {mutant.number: [THE_COMMAND] for mutant in self._mutants}
        if skip:
            return Survey({THE_COMMAND: 0}, covering, {})
        result = self._test(BASELINE_SECONDS)
        output = result.stdout + result.stderr
        if result.status in (126, 127):
            cause = output.strip().rpartition("\n")[2]
            raise GoalintError(f"the test runner is missing: `{self._suite.command}` says: {cause}")
        return Survey({THE_COMMAND: result.seconds}, covering, {} if result.ok else {THE_COMMAND: output})

    def run(self, mutant: Mutant | None, tests: Mapping[str, float]) -> Trial:
        with on_disk(self._copy, mutant):
            if mutant and not self._compiles(mutant):
                return Trial(Status.INVALID)
            if not tests:
                return Trial(Status.PASSED)
            result = self._test(self._suite.allowance.wall(tests[THE_COMMAND]))
        return Trial(Status.TIMEOUT if result.timed_out else Status.PASSED if result.ok else Status.FAILED, THE_COMMAND)

    def _compiles(self, mutant: Mutant) -> bool:
        """For Go this also fills the build cache, which keeps most of the compiling out of the deadline."""
        if mutant.path.endswith(".go"):
            build = ["go", "test", "-vet=off", "-c", "-o", os.devnull, "."]
            job = self._setting.job(build, self._copy, os.path.dirname(mutant.path), BASELINE_SECONDS)
            return self._suite.sandbox.run(job).ok
        original = self._copy.original(mutant.path)
        return _parses(mutant.apply(original)) or not _parses(original)

    def _test(self, seconds: float) -> Result:
        argv = ["/bin/sh", "-c", self._suite.command]
        return self._suite.sandbox.run(self._setting.job(argv, self._copy, self._suite.folder, seconds))

    def close(self) -> None:
        """Each run has a sandbox of its own, so nothing is left to end."""


def _parses(source: bytes) -> bool:
    try:
        parse_python(source)
    except (SyntaxError, ValueError):
        return False
    return True
