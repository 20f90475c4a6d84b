"""A Go module as a project: where it starts, and how its `go test` command is read."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from functools import cached_property

from goalint.analyses.runners.copies import Copy
from goalint.analyses.runners.go.cases import GoCases
from goalint.analyses.runners.go.runner import GoSuite, GoTestCommand
from goalint.analyses.runners.go.schemata import FunctionUnderTest
from goalint.analyses.runners.go.toolchain import go_toolchain
from goalint.analyses.runners.model import FULL_RUN_SECONDS, Timeouts
from goalint.analyses.runners.mutant import Mutant
from goalint.analyses.runners.project import Project, command_words, needs_a_shell
from goalint.analyses.runners.toolchain import Toolchain
from goalint.analyses.sandbox.sandbox import Sandbox
from goalint.engine.facts.outline import Language
from goalint.engine.link.program import Program

_IGNORED_FLAGS = "count|timeout|vet|p|shuffle|cover(?:profile|mode|pkg)"
_FLAG = (
    r"--?(?:(race|trimpath|(?:tags|mod)=.+)|(short|(?:run|skip)=[^/]+|parallel=\d+)"
    rf"|v|json|failfast|cover|(?:{_IGNORED_FLAGS})=.+)"
)
"""Group 1 is a flag for the build (`-race`), and group 2 one for the test binary (`-short`).

The rest (`-count=1`) do not bear on which tests pass.
"""


class GoProject(Project):
    language = Language.GO
    test_file = r".*_test\.go"

    @cached_property
    def go(self) -> Toolchain:
        """A tree from before modules is built without them."""
        usual = go_toolchain()
        has_module = any(os.path.basename(path) == "go.mod" for path in self.program.snapshot.entries)
        return usual if has_module else usual._replace(variables={**usual.variables, "GO111MODULE": "off"})

    @classmethod
    def starts_at(cls, program: Program, folder: str) -> bool:
        return f"{folder}/go.mod" in program.snapshot

    @staticmethod
    def owns(command: str) -> bool:
        return bool(re.match(r"go\s", command))

    def usual_command(self) -> str:
        return "go test ./..."

    @property
    def build_flags(self) -> Sequence[str]:
        """Those of the test command, such as its tags."""
        test = _read_command(self.command or "", self.folder)
        return test.build_flags if test else ()

    def native_suite(self, sandbox: Sandbox, timeouts: Timeouts) -> GoSuite | None:
        test = _read_command(self.command or "", self.folder)
        return test and GoSuite(
            sandbox, self.go, test, [FunctionUnderTest.of(each) for each in self.functions], timeouts
        )

    def case_runner(self, sandbox: Sandbox, sources: Sequence[str]) -> GoCases | None:
        test = _read_command(self.command or "", self.folder)
        return test and GoCases(sandbox, self.go, test)

    def toolchain(self, copy: Copy) -> Toolchain:
        return self.go.joined(self.python.toolchain(copy))

    def compiles(self, mutant: Mutant, copy: Copy, sandbox: Sandbox, toolchain: Toolchain) -> bool:
        """This also fills the build cache, which keeps most of the compiling out of the tests' deadline."""
        build = ["go", "test", "-vet=off", "-c", "-o", os.devnull, "."]
        return sandbox.run(toolchain.job(build, copy, os.path.dirname(mutant.path), FULL_RUN_SECONDS)).ok


def _read_command(command: str, folder: str) -> GoTestCommand | None:
    """None unless it is one `go test` whose every flag is known."""
    if not re.match(r"go +test\b", command) or needs_a_shell(command):
        return None
    # `-tags slow` becomes `-tags=slow`, so that each flag is one word.
    words = command_words(re.sub(rf" --?(tags|mod|run|skip|parallel|{_IGNORED_FLAGS}) +", r" -\1=", command))[2:]
    flags = [re.fullmatch(_FLAG, word) for word in words if word.startswith("-")]
    if not all(flags):
        return None
    build_flags = [f"-{flag[1]}" for flag in flags if flag and flag[1]]
    test_flags = [f"-test.{flag[2]}" for flag in flags if flag and flag[2]]
    packages = [word for word in words if not word.startswith("-")] or ["."]
    return GoTestCommand(command, folder, packages, build_flags, test_flags)
