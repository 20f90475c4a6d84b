"""Plans a Go function's probes, runs their cases, and writes a case out as a test.

A probe is a list of calls, its cases (`probes/cases.py`). A function gets one probe of its arguments, and one for each
faked dependency. Each case becomes a Go test, which prints a line before the call and another after it (`_REPORT`).
How the call ended is read from those lines, or from the panic between them. Tests that do not compile are dropped.
"""

from __future__ import annotations

import itertools
import os
import re
import threading
from collections.abc import Sequence

from goalint.analyses.runners.channel import CommandResult, ShellSession
from goalint.analyses.runners.copies import Copy
from goalint.analyses.runners.go.project import GoProject
from goalint.analyses.runners.go.toolchain import BUILD_TEST, hidden_tests, overlay
from goalint.analyses.runners.model import FULL_RUN_SECONDS
from goalint.base.places import Side
from goalint.engine.facts.nodes import Function, start_of
from goalint.engine.link.files import Definition, SourceFile
from goalint.languages.go.instrumenting import with_hits
from goalint.tools.review.context import ReviewContext
from goalint.tools.review.go.calls import GoCalls
from goalint.tools.review.go.files import go_file
from goalint.tools.review.go.stand_ins import IMPORTS
from goalint.tools.review.go.tests import case_test, go_test, with_stand_ins
from goalint.tools.review.inputs.dependencies import DependencyKind, go_package_name
from goalint.tools.review.inputs.functions import ChangedFunction
from goalint.tools.review.probes.callers import files_sharing_private_names
from goalint.tools.review.probes.cases import (
    FAULT,
    INPUT,
    MOST_CASES,
    CallEnd,
    CallResult,
    Case,
    Probe,
    Stress,
    SwallowCheck,
    require_callable,
)
from goalint.tools.review.results import KeptTest, Oracle

_REPORT = """func goalintSaw(failed, fired, leaked, injected bool, results ...interface{}) {
	fmt.Printf("\\n\\x01saw %t %t %t %t %.80q\\n", failed, fired, leaked, injected, fmt.Sprint(results...))
}

func goalintCalling(t *testing.T) {
	debug.SetMaxStack(32 << 20)
	os.Chdir(t.TempDir())
	fmt.Println("\\x01calling")
	patience, _ := time.ParseDuration(os.Getenv("GOALINT_PATIENCE"))
	go func() {
		for stacks := make([]byte, 1<<20); ; {
			time.Sleep(patience)
			if !strings.Contains(string(stacks[:runtime.Stack(stacks, true)]), "[runnable") {
				panic("deadlock: it waits, and computes nothing")
			}
		}
	}()
}"""
_REACH = """package {}

import (
	goalintos "os"
	goalintsync "sync"
)

var goalintReached goalintsync.Map

func goalintReach(place string) {{
	if _, again := goalintReached.LoadOrStore(place, true); !again {{
		goalintos.Stdout.WriteString("\\x01at " + place + "\\n")
	}}
}}
"""
_AT = re.compile(r"\x01at (\d+):(\d+)\n")
"""Matches what `_REACH` prints for a statement that runs: a file's number and a line."""
_SAW = re.compile(r"\x01calling\n(.*)\n\x01saw (\w+) (\w+) (\w+) (\w+) \"(.*?)\"\n", re.DOTALL)
"""Matches what `_REPORT` prints around the call's own output, ending in `saw false true false false "2"`."""
_PANIC = re.compile(r"(?m)^(?:panic|fatal error): (.*?)(?: \[recovered.*)?$")
"""Matches `panic: runtime error: index out of range`."""
_FRAME = re.compile(r"(?m)^\t(/\S+\.go):(\d+)")
"""Matches the indented `/src/shop.go:12` of a stack trace."""
_TOO_BIG = "out of memory|cannot allocate|out of range$|overflow$|too large"
"""Finds a panic over a size, which is a fair answer to a huge argument: `makeslice: len out of range`."""


class GoProber:
    def __init__(self, context: ReviewContext, project: GoProject) -> None:
        self.context, self.toolchain = context, project.go
        self.build_flags = project.build_flags
        self.building = threading.Lock()
        """Two builds at once would each compile whatever the cache lacks."""

    def plan(self, function: ChangedFunction) -> list[Probe]:
        require_callable(function)
        file, program = function.definition.file, self.context.change.head_program
        package = files_sharing_private_names(program, file)
        calls = GoCalls(function, package)
        plain, hostile = calls.plain(), tuple(itertools.islice(dict.fromkeys(calls.hostile()), MOST_CASES))
        preamble = (*preamble_of(package), *calls.types.declarations)
        documentation = comment_on(function.definition)
        probe = Probe(
            function, INPUT, "its arguments", (plain, *hostile), test_file_of(function), preamble, documentation
        )
        probes = [probe._replace(well_typed=calls.well_typed)]
        faults = [(each.name, each.kind, tuple(calls.faults(each))) for each in calls.types.stand_ins]
        faults += [(name, DependencyKind.FILE_IO, tuple(calls.file_faults(name))) for name in calls.file_parameters]
        for name, kind, cases in faults:
            # With no error result, a failed write to a stream has nowhere to go, and by custom is left unsaid.
            writes_to_stream = any(".Write " in case.label for case in cases)
            without_error = SwallowCheck.OFF if writes_to_stream else SwallowCheck.SAME_RESULT
            swallow_check = SwallowCheck.ANY_RESULT if calls.returns_error else without_error
            if cases and re.search(rf"(?i)\b{name}[.(,)]", function.source.partition("{")[2]):
                faulty = probe._replace(kind=FAULT, target=name, cases=(plain, *cases))
                probes.append(faulty._replace(swallow_check=swallow_check, dependency=kind))
        # With no hostile argument, the input probe is only the plain call, which every fault probe makes too.
        return probes if hostile or len(probes) == 1 else probes[1:]

    def open(self, side: Side, probes: Sequence[Probe]) -> GoObserver:
        return GoObserver(self, side, probes)

    def test(self, probe: Probe, case: Case, seen: CallResult, oracle: Oracle | None) -> KeptTest:
        return case_test(probe, case, oracle, len(_result_types(probe)))


def _result_types(probe: Probe) -> list[str]:
    node = probe.function.definition.node
    assert isinstance(node, Function)
    return [each.type for each in node.results]


def preamble_of(package: Sequence[SourceFile]) -> tuple[str, ...]:
    """The package clause of a generated test, and each import that it might need."""
    own = {each.alias or go_package_name(each.module): each.module for file in package for each in file.imports}
    imports = (f'import {name} "{path}"' for name, path in (own | IMPORTS).items() if name.isidentifier())
    return f"package {package[0].package}", *imports


def test_file_of(function: ChangedFunction) -> str:
    stem = re.sub(r"\W", "_", os.path.basename(function.path).removesuffix(".go"))
    return os.path.join(function.definition.file.folder, f"{stem}_adversarial_test.go")


def comment_on(definition: Definition) -> str:
    above = definition.file.data[: start_of(definition.at)].decode().split("\n")[:-1]
    return "\n".join(itertools.takewhile(lambda line: line.startswith("//"), reversed(above)))


class GoObserver:
    """Builds each package's cases into one binary, and runs each case in a process of its own."""

    def __init__(self, prober: GoProber, side: Side, probes: Sequence[Probe]) -> None:
        self._prober, self._side, self._probes = prober, side, probes
        self._names = {
            (id(probe), case): f"TestGoalint{n}x{m}"
            for n, probe in enumerate(probes)
            for m, case in enumerate(probe.cases)
        }
        self._paths = list(dict.fromkeys(probe.changed.path for probe in probes))
        self._started: tuple[Copy, ShellSession] | None = None
        self._binaries: dict[str, str] = {}
        self._unbuilt: dict[str, str] = {}
        """Why, by the name of the case's test."""

    def observe(self, probe: Probe, case: Case, cpu_seconds: int) -> CallResult:
        if self._started is None:
            copy = self._prober.context.copies.new(self._side)
            self._started = (
                copy,
                ShellSession(self._prober.context.sandbox, self._prober.toolchain.job(["/bin/sh"], copy)),
            )
        copy, shell = self._started
        folder, name = os.path.dirname(probe.test_file), self._names[id(probe), case]
        if folder not in self._binaries:
            with self._prober.building:
                self._binaries[folder] = self._build(copy, shell, folder)
        if name in self._unbuilt:
            return CallResult(CallEnd.UNRUN, message=self._unbuilt[name])
        # After this long, a call in which no goroutine can run counts as blocked.
        patience = {"GOALINT_PATIENCE": "0.3s" if case.stress is Stress.EXTREME else f"{3 * cpu_seconds}s"}
        argv = [self._binaries[folder], f"-test.run=^{name}$"]
        ended = shell.run(argv, str(copy.jail), seconds=60, env=patience, cpu=cpu_seconds)
        own = str(self._paths.index(probe.changed.path))
        lines = [int(line) for file, line in _AT.findall(ended.output) if file == own]
        ended = ended._replace(output=_AT.sub("", ended.output))
        return _call_result(ended, case, str(copy.root), probe.function.path)._replace(edges=lines)

    def _followed(self, probes: Sequence[Probe]) -> dict[str, bytes]:
        """The head's files, made to print each statement of a changed function when it first runs."""
        files = {}
        for file in {probe.changed.definition.file for probe in probes} if self._side is Side.HEAD else ():
            starts = [probe.changed.lines[0] for probe in probes if probe.changed.path == file.path]
            files[file.path] = with_hits(
                file.data, starts, f'goalintReach("{self._paths.index(file.path)}:{{}}")'.format
            )
            files[os.path.join(file.folder, "goalint_reach.go")] = _REACH.format(file.package).encode()
        return files

    def _build(self, copy: Copy, shell: ShellSession, folder: str) -> str:
        probes = [probe for probe in self._probes if os.path.dirname(probe.test_file) == folder]
        tests = {self._names[id(probe), case]: (probe, case) for probe in probes for case in probe.cases}
        label = f"probes-{len(self._binaries)}"
        binary = str(copy.jail / f"goalint-{label}" / "probes.test")
        hidden = hidden_tests(copy, folder)
        while tests:
            code = [_reporting_test(name, *test) for name, test in tests.items()]
            preamble = [piece for probe, _ in tests.values() for piece in probe.preamble]
            source = go_file(with_stand_ins(list(dict.fromkeys(preamble)), "".join(code)), [*code, _REPORT])
            added = {**self._followed(probes), os.path.join(folder, "goalint_probes_test.go"): source.encode()}
            flags = [overlay(copy, label, {**hidden, **added}), *self._prober.build_flags]
            ended = shell.run([*BUILD_TEST, *flags, "-o", binary, "."], str(copy.root / folder), FULL_RUN_SECONDS)
            if ended.status == 0:
                break
            self._unbuilt |= _uncompilable(source, ended.output, tests)
            tests = {name: test for name, test in tests.items() if name not in self._unbuilt}
        return binary

    def close(self) -> None:
        if self._started:
            self._started[1].close()


def _reporting_test(name: str, probe: Probe, case: Case) -> str:
    kinds = _result_types(probe)
    results = [f"result{n}" for n in range(len(kinds))]
    failed = f"{results[-1]} != nil" if kinds[-1:] == ["error"] else "false"
    conditions = [failed, *(condition or "false" for condition in (case.fault_reached, case.leaked, case.injected))]
    call = f"{', '.join(results)} := {case.call}" if results else case.call
    return go_test(name, [*case.setup, "goalintCalling(t)", call, f"goalintSaw({', '.join([*conditions, *results])})"])


def _uncompilable(source: str, output: str, tests: dict[str, tuple[Probe, Case]]) -> dict[str, str]:
    """The tests that do not compile, or that need a stand-in that does not. All of them, if none can be told."""
    lines = source.split("\n")
    blamed: dict[str, str] = {}
    for number, error in re.findall(r"(?m)(?:goalint_probes_test|/\d+)\.go:(\d+):\d+: (.*)", output):
        start = next((line for line in reversed(lines[: int(number)]) if line.startswith("func ")), "")
        for word in re.findall(r"TestGoalint\w+|standInFor\w+", start):
            blamed |= {
                name: error for name, (probe, _) in tests.items() if word == name or word in "".join(probe.preamble)
            }
    return blamed or dict.fromkeys(tests, output.strip().rpartition("\n")[2])


def _call_result(ended: CommandResult, case: Case, root: str, path: str) -> CallResult:
    if saw := _SAW.search(ended.output):
        failed, reached, leaked, injected = (word == "true" for word in saw.groups()[1:5])
        result = re.sub(r"0x[0-9a-f]+", "a pointer", saw[6])
        returned = CallResult(CallEnd.RETURNED, result=result or '""', failed=failed, logged=bool(saw[1]))
        return returned._replace(fault_reached=reached, leaked=leaked, injected=injected)
    panic = _PANIC.search(ended.output)
    if "\x01calling" not in ended.output and not (panic and panic[1].startswith("runtime error")):
        told = re.sub(r"(?s)^--- .*?\.go:\d+: ", "", ended.output.strip())  # What follows `--- FAIL: … x_test.go:9: `.
        return CallResult(CallEnd.UNRUN, message=panic[1] if panic else told.partition("\n")[0])
    if ended.status is None or ended.spun or (panic and "deadlock" in panic[1]):
        return CallResult(CallEnd.SPUN if ended.spun else CallEnd.BLOCKED)
    if panic is None:
        return CallResult(CallEnd.RAISED, "exit", f"status {ended.status}", deliberate=True)
    frames = [(file, int(line)) for file, line in _FRAME.findall(ended.output, panic.end())]
    outside = [file for file, _ in frames if "/src/runtime/" not in file and "/src/testing/" not in file]
    by_runtime = panic[0].startswith("fatal") or re.match(
        "runtime error|interface conv|assignment to|close of|send on", panic[1]
    )
    # A panic is deliberate if the innermost frame, leaving out Go's runtime and testing, is the project's.
    deliberate = not by_runtime and bool(outside) and outside[0].startswith(root)
    too_big = case.stress is Stress.EXTREME and bool(re.search(_TOO_BIG, panic[1]))
    line = next((line for file, line in frames if file == f"{root}/{path}"), 0)
    excused = deliberate or too_big
    return CallResult(
        CallEnd.RAISED, "panic", panic[1], accidental=not excused, deliberate=excused, line=line, fault_reached=True
    )
