"""Runs the tests of a Go module, from one test binary for each package.

`go list` finds the packages whose tests import a function under test. Each is built once, with all the mutants in it
(`schemata.py`), through an overlay that leaves the copy as it is. A mutant that cannot be a variant is built alone.
Results, times and coverage are read from the output of `-test.v`, in which a hit is a line that says that a mutant's
statement ran. A variant is a mutated copy of a function, and a test is named as `./shop::TestFee`.
"""

from __future__ import annotations

import math
import os
import re
import time
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from goalint.analyses.runners.channel import CommandResult, ShellSession
from goalint.analyses.runners.copies import Copy
from goalint.analyses.runners.go.schemata import ENTERED, HIT, FunctionUnderTest, broken_variants, schemata_files
from goalint.analyses.runners.go.toolchain import BUILD_TEST, overlay
from goalint.analyses.runners.model import FULL_RUN_SECONDS, FullRun, RunResult, RunStatus, SuiteBroken, Timeouts
from goalint.analyses.runners.mutant import Mutant
from goalint.analyses.runners.toolchain import Toolchain
from goalint.analyses.sandbox.sandbox import Sandbox

_EVENT = re.compile(r"(=== RUN|=== CONT|=== PAUSE|--- PASS:|--- FAIL:|--- SKIP:) +([^\s/]+)(?: \(([\d.]+)s\))?$")
"""Matches `--- PASS: TestFee (0.01s)`."""
_LISTING = '{{.ImportPath}}|{{.Dir}}|{{join .Deps ","}}|{{join .IgnoredGoFiles ","}}'
_SETUP = "TestMain"
_SHARED = 0
"""The build that holds all the variants. Any other build goes by the number of its one mutant."""


class GoTestCommand(NamedTuple):
    """A `go test` command, taken apart."""

    command: str
    folder: str
    packages: Sequence[str] = ("./...",)
    build_flags: Sequence[str] = ()
    test_flags: Sequence[str] = ()

    def skipping(self, tests: Collection[str]) -> list[str]:
        """Go takes only the last `-skip`, so the command's own pattern is repeated."""
        own = [flag.partition("=")[2] for flag in self.test_flags if flag.startswith("-test.skip=")][-1:]
        return ["-test.skip=" + "|".join([*own, exactly(tests)])] if tests else []


class GoSuite:
    def __init__(
        self,
        sandbox: Sandbox,
        toolchain: Toolchain,
        test: GoTestCommand,
        functions: Sequence[FunctionUnderTest],
        timeouts: Timeouts,
    ) -> None:
        self.sandbox, self.toolchain, self.test = sandbox, toolchain, test
        self.functions, self.timeouts = functions, timeouts
        self.command = test.command
        self.invalid: set[int] = set()
        self.start_up: dict[str, float] = {}
        """For each package, the seconds that its binary spends outside its tests."""

    def runner(self, copy: Copy, mutants: Sequence[Mutant] = ()) -> GoRunner:
        return GoRunner(self, copy, mutants)


class GoRunner:
    def __init__(self, suite: GoSuite, copy: Copy, mutants: Sequence[Mutant]) -> None:
        self._suite, self._copy, self._mutants = suite, copy, mutants
        self._shell = ShellSession(suite.sandbox, suite.toolchain.job(["/bin/sh"], copy))
        self._variants = {m.number for m in mutants if any(s.holds(m) and s.can_have_variants for s in suite.functions)}
        self._instrumented = True
        self._overlays: dict[int, str] = {}
        self._binaries: dict[tuple[int, str], str] = {}
        """By build and package."""

    def run_all(self, skip: Collection[str] = ()) -> FullRun:
        seconds: dict[str, float] = {}
        covering: dict[int, list[str]] = {number: [] for number in (ENTERED, *(m.number for m in self._mutants))}
        failures: dict[str, str] = {}
        tested, elsewhere = self._packages()
        for package in dict.fromkeys([*tested, *(os.path.dirname(mutant.path) for mutant in self._mutants)]):
            self._build_shared(package)
        for package in tested:
            left_out = [test.partition("::")[2] for test in skip if test.partition("::")[0] == package_label(package)]
            flags = self._suite.test.skipping(left_out)
            began = time.monotonic()
            ended = self._execute(_SHARED, package, flags, FULL_RUN_SECONDS, {"GOALINT_HITS": self._shell.log})
            log = _TestLog(package_label(package), ended)
            self._suite.start_up[package] = max(0, time.monotonic() - began - sum(log.seconds.values()))
            seconds |= log.seconds
            failures |= dict.fromkeys(log.failed, log.text)
            for number, tests in covering.items():
                tests += log.covering(number) if self._instrumented else log.seconds
        if not tested and elsewhere:  # The module has tests, though none that reaches the change.
            seconds[f"{package_label(elsewhere[0])}::{_SETUP}"] = 0
        reaching = covering.pop(ENTERED)
        return FullRun(seconds, covering, failures, reaching)

    def _packages(self) -> tuple[list[str], list[str]]:
        """The folders with tests that import a changed package, its own first, and the other folders with tests.

        With no function under test, every folder is of the first kind.
        """
        test = self._suite.test
        changed = {os.path.dirname(function.path) for function in self._suite.functions}
        # With no module, a package cannot import its neighbours. That is an error only once it has to be built.
        flags = ["-test", *(["-e"] if "GO111MODULE" in self._suite.toolchain.variables else []), *test.build_flags]
        listed = self._go(["go", "list", "-f", _LISTING, *flags, *test.packages], test.folder)
        if listed.status != 0:
            raise SuiteBroken(test.command, listed.output)
        rows = [line.split("|") for line in listed.output.splitlines() if line.count("|") == 3]
        folders = {name: os.path.relpath(folder, self._copy.root).removesuffix(".") for name, folder, _, _ in rows}
        unbuilt = {os.path.join(folders[name], file) for name, _, _, files in rows for file in files.split(",")}
        self._suite.invalid |= {mutant.number for mutant in self._mutants if mutant.path in unbuilt}
        reaches = {
            folders[name]: not changed
            or not changed.isdisjoint(folders.get(each) for each in imports.split(","))
            or not changed <= set(folders.values())
            for name, _, imports, _ in rows
            if name.endswith(".test")
        }
        ordered = sorted(reaches, key=lambda folder: folder not in changed)
        return [each for each in ordered if reaches[each]], [each for each in ordered if not reaches[each]]

    def run(self, mutant: Mutant | None, tests: Mapping[str, float]) -> RunResult:
        by_package: dict[str, dict[str, float]] = {}
        for test, seconds in tests.items():
            label, _, name = test.partition("::")
            by_package.setdefault(label.removeprefix(".").removeprefix("/"), {})[name] = seconds
        for package in by_package:
            self._build_shared(package)
        if mutant and mutant.number in self._suite.invalid:
            return RunResult(RunStatus.INVALID)
        build = mutant.number if mutant and mutant.number not in self._variants else _SHARED
        for package in by_package or ([os.path.dirname(mutant.path)] if mutant else []):
            if mutant and build != _SHARED and not self._built_alone(mutant, package):
                return RunResult(RunStatus.INVALID)
            if names := by_package.get(package):
                result = self._run_package(build, package, names, str(mutant.number) if mutant else "")
                if result.status is not RunStatus.PASSED:
                    return result
        return RunResult(RunStatus.PASSED)

    def _run_package(self, build: int, package: str, tests: Mapping[str, float], chosen: str) -> RunResult:
        usual, timeouts = sum(tests.values()) + self._suite.start_up.get(package, 0), self._suite.timeouts
        flags = ["-test.failfast", f"-test.run={exactly(tests)}"]
        variables, cpu = {"GOALINT_MUTANT": chosen}, math.ceil(timeouts.cpu(usual * (os.cpu_count() or 1) / 2))
        ended = self._execute(build, package, flags, timeouts.wall(usual), variables, cpu)
        if ended.status == 0:
            return RunResult(RunStatus.PASSED)
        status = RunStatus.TIMEOUT if ended.status is None or ended.spun else RunStatus.FAILED
        failed = _TestLog(package_label(package), ended).failed[0]
        return RunResult(
            status, failed if failed.partition("::")[2] in tests else f"{package_label(package)}::{next(iter(tests))}"
        )

    def _execute(
        self, build: int, package: str, flags: Sequence[str], seconds: float, variables: dict[str, str], cpu: int = 0
    ) -> CommandResult:
        argv = [self._binaries[build, package], "-test.v", "-test.paniconexit0", *self._suite.test.test_flags, *flags]
        # A test that builds the program itself must get the same code.
        variables["GOFLAGS"] = f"-buildvcs=false '{self._overlays[build]}'"
        return self._shell.run(argv, str(self._copy.root / package), seconds, variables, cpu)

    def _build_shared(self, package: str) -> None:
        """Builds until it compiles: dropping the variants that the compiler blames, or else all that was added."""
        while (_SHARED, package) not in self._binaries:
            self._variants -= self._suite.invalid
            files = schemata_files(self._suite.functions, self._mutants, self._variants) if self._instrumented else {}
            ended = self._build(_SHARED, package, files)
            if ended.status == 0:
                break
            if broken := broken_variants(ended.output) & self._variants:
                self._suite.invalid |= broken
            elif self._instrumented:  # Either the code does not compile, or the added code breaks it.
                self._instrumented, self._variants = False, set()
            else:
                raise SuiteBroken(self._suite.command, ended.output)

    def _built_alone(self, mutant: Mutant, package: str) -> bool:
        if (mutant.number, package) not in self._binaries:
            for key in [key for key in self._binaries if key[0] not in (_SHARED, mutant.number)]:
                del self._binaries[key]
            self._build(mutant.number, package, {mutant.path: mutant.apply(self._copy.original(mutant.path))})
        return (mutant.number, package) in self._binaries

    def _build(self, build: int, package: str, files: Mapping[str, bytes]) -> CommandResult:
        name = "shared" if build == _SHARED else "alone"
        self._overlays[build] = overlay(self._copy, name, files)
        binary = str(self._copy.jail / f"goalint-{name}" / f"{package.replace('/', '%') or 'root'}.test")
        flags = [self._overlays[build], *self._suite.test.build_flags]
        ended = self._go([*BUILD_TEST, *flags, "-o", binary, "."], package)
        if ended.status == 0:
            self._binaries[build, package] = binary
        return ended

    def _go(self, argv: Sequence[str], folder: str) -> CommandResult:
        return self._shell.run(argv, str(self._copy.root / folder), FULL_RUN_SECONDS)

    def close(self) -> None:
        self._shell.close()


class _TestLog:
    """What a verbose run of one package's tests printed, with the hits in between."""

    def __init__(self, label: str, ended: CommandResult) -> None:
        self.seconds: dict[str, float] = {}
        self.failed: list[str] = []
        self.text = re.sub(rf"{HIT.pattern}\n|(?m:^ *(=== |--- PASS).*\n)", "", ended.output)
        self._hits: dict[int, set[str]] = {}
        self._hit_in_setup: set[int] = set()
        self._hot: set[int] = set()
        """The mutants that were hit so often that their logging stopped. Every later test counts as reaching them."""
        self._running: list[str] = []
        for line in ended.output.split("\n"):
            if hit := HIT.search(line):
                self._note_hit(int(hit[1]), hot=bool(hit[2]))
            elif event := _EVENT.search(line):
                self._note_event(event[1], f"{label}::{event[2]}", float(event[3] or 0))
        if ended.status != 0 and not self.failed:
            self.failed = self._running[-1:] or [f"{label}::{_SETUP}"]

    def _note_hit(self, number: int, hot: bool) -> None:
        self._hits.setdefault(number, set()).update(self._running)
        if hot:
            self._hot.add(number)
        if not self._running:
            self._hit_in_setup.add(number)

    def _note_event(self, event: str, test: str, seconds: float) -> None:
        self.seconds[test] = seconds
        self._running = [each for each in self._running if each != test]
        if event in ("=== RUN", "=== CONT"):
            self._running.append(test)
            for number in self._hot:
                self._hits[number].add(test)
        elif event == "--- FAIL:":
            self.failed.append(test)

    def covering(self, number: int) -> list[str]:
        return [test for test in self.seconds if number in self._hit_in_setup or test in self._hits.get(number, ())]


def package_label(package: str) -> str:
    return f"./{package}" if package else "."


def exactly(names: Collection[str]) -> str:
    return f"^({'|'.join(names)})$"
