"""Gives a search the calls that a Go package's tests make, and makes calls on its base and its head.

Each side is built once, with its files rewritten (`languages/go/instrumenting.py`) and with the package
`runners/go/inside`. The head's binary has the tests too: it runs them to record their calls, or else answers a request
and runs none.
"""

from __future__ import annotations

import json
import os
import re
import time
from collections.abc import Mapping, Sequence
from functools import cached_property
from importlib import resources
from typing import Any

from goalint.analyses.runners.channel import CommandResult, ShellSession
from goalint.analyses.runners.copies import Copy, read_back
from goalint.analyses.runners.go.runner import exactly, package_label
from goalint.analyses.runners.go.toolchain import BUILD_TEST, hidden_tests, overlay
from goalint.analyses.runners.model import FULL_RUN_SECONDS, FullRun, Runner
from goalint.base.places import Side
from goalint.engine.facts.nodes import Assign, Call, Function, Name
from goalint.engine.link.files import Definition, SourceFile
from goalint.engine.link.program import Program
from goalint.languages.go.instrumenting import instrumented
from goalint.languages.go.packages import GoPackages
from goalint.tools.review.go.files import go_file
from goalint.tools.review.go.probes import GoProber, comment_on, preamble_of, test_file_of
from goalint.tools.review.go.terms import FAIL_ON_ERROR, GoSource, from_json, to_json
from goalint.tools.review.go.tests import search_test
from goalint.tools.review.inputs.statements import place_of, spans_of
from goalint.tools.review.probes.callers import files_sharing_private_names
from goalint.tools.review.probes.cases import CallEnd, CallResult, Unprobeable, is_destructive
from goalint.tools.review.results import KeptTest, Oracle
from goalint.tools.review.search.model import CARVING_SECONDS, Aspect, Seed, quick_tests
from goalint.tools.review.search.subjects import Subject
from goalint.tools.review.search.terms import Kind, Term

_RUNTIME = "goalintinside"
_LAST_FILE = (
    'package {0}\n\nimport goalint "{1}"\n\ntype goalintOwn int\n\nfunc init() {{ goalint.Serve(goalintOwn(0)) }}\n'
)
_FATAL = r"(?m)^(?:fatal error|panic): (stack overflow|concurrent map .*|runtime error: .*)"
"""Matches a crash that cannot be recovered from: that of the runtime, or of a goroutine that the call started."""
_ACTS_OUTSIDE = r"os(/exec)?|syscall|net(/\w+)?|io/ioutil|database/sql"
"""The imports with which a varied input could do harm where there is no sandbox."""


class GoHarness:
    def __init__(self, prober: GoProber, subjects: Sequence[Subject]) -> None:
        self._prober, self.subjects = prober, subjects
        change, self._file = prober.context.change, subjects[0].function.definition.file
        self._package = files_sharing_private_names(change.head_program, self._file)
        self._definitions = {each.qualified_name: each for file in self._package for each in file.definitions[1:]}
        self._fallible = {name for name, each in self._definitions.items() if len(_results(each)) == 2}
        self._destructive = {name for name, each in self._definitions.items() if is_destructive(each)}
        self._imports = {each.module for file in self._package for each in file.imports}
        self._preamble = preamble_of(self._package)
        programs = {Side.HEAD: change.head_program, Side.BASE: change.base_program}
        self._files = {side: self._overlay(side, program) for side, program in programs.items()}
        tests = change.head_program.files(_test_paths(change.head_program, self._file.folder))
        self._tests_have_effects = any(map(_calls_on_load, tests))
        """Whether merely linking the tests in may change the package's state. A result is then confirmed without."""
        self._sessions: dict[Side, tuple[Copy, ShellSession]] = {}
        self._tests: tuple[str, list[str]] = (self._file.folder, [])
        """The folder whose tests are recorded, and their names."""

    def _overlay(self, side: Side, program: Program) -> dict[str, bytes | None]:
        folder, packages = self._file.folder, GoPackages(program)
        found = program.files(packages.built_paths(folder))
        files = [each for each in found if each.package == self._file.package and not each.error_line]
        changed = [each for subject in self.subjects if (each := subject.definition(side))]
        if not files or not changed:
            return {}
        runtime = f"{'.' if packages.root(folder) is None else packages.import_path(folder)}/{_RUNTIME}"
        rewritten: dict[str, bytes | None] = {each.path: _rewritten(each, runtime, changed, side) for each in files}
        rewritten[os.path.join(folder, "zzzz_goalint.go")] = _LAST_FILE.format(self._file.package, runtime).encode()
        rewritten[os.path.join(folder, "goalint_test.go")] = f"package {self._file.package}\n".encode()
        for part in resources.files("goalint.analyses.runners.go").joinpath("inside").iterdir():
            if part.name != "http.go" or "net/http" in self._imports:
                rewritten[os.path.join(folder, _RUNTIME, part.name)] = part.read_bytes()
        return rewritten

    def prepare(self) -> None:
        context = self._prober.context
        if context.sandbox.name == "none" and any(re.fullmatch(_ACTS_OUTSIDE, each) for each in self._imports):
            raise Unprobeable("its package reaches files, processes or the network, and there is no sandbox")
        for side in (Side.HEAD, Side.BASE):
            if self._files[side]:
                copy = context.copies.new(side)
                self._sessions[side] = (
                    copy,
                    ShellSession(context.sandbox, self._prober.toolchain.job(["/bin/sh"], copy)),
                )
                hidden = hidden_tests(copy, self._file.folder) if side is Side.BASE else {}
                built = self._build(side, self._file.folder, {**self._files[side], **hidden}, "calls")
                if built.status != 0:
                    self._sessions.pop(side)[1].close()
                    if side is Side.HEAD:
                        raise Unprobeable(f"it does not build: {' '.join(built.output.splitlines()[1:2])}")

    def _build(self, side: Side, folder: str, files: Mapping[str, bytes | None], name: str) -> CommandResult:
        copy, shell = self._sessions[side]
        flags = [overlay(copy, name, files), *self._prober.build_flags, "-o", str(copy.jail / f"goalint-{name}.test")]
        with self._prober.building:
            return shell.run([*BUILD_TEST, *flags, "."], str(copy.root / folder), FULL_RUN_SECONDS)

    def choose_tests(self, runner: Runner, baseline: FullRun) -> None:
        """Those of the package itself, unless only another package's reach the change."""
        own = package_label(self._file.folder)
        labels = [test.partition("::")[0] for test in baseline.reaching if "::" in test]
        label = own if own in labels or not labels else labels[0]
        inside = baseline._replace(reaching=[test for test in baseline.reaching if test.startswith(f"{label}::")])
        tests = quick_tests(inside, (test for test in baseline.seconds if test.startswith(f"{label}::")))
        self._tests = label.removeprefix(".").removeprefix("/"), [test.partition("::")[2] for test in tests]

    def seeds(self) -> list[Seed]:
        records = self._recorded()
        calls = [(from_json(each["term"]), each) for each in records if "owner" not in each]
        seeds = [
            self._seed(call, each["test"], each["direct"])._replace(only_looks=each["looks"]) for call, each in calls
        ]
        wanted = dict.fromkeys(each.name for subject in self.subjects for each in (subject.function, *subject.callers))
        names = [name for name in wanted if all(seed.term.value != name for seed in seeds)]
        objects = [each["term"] for each in records if "owner" in each]
        plain = self._ask(Side.HEAD, {"Plain": names, "Objects": objects[:40]}, 10) if names else []
        seeds += [self._seed(_guessed(from_json(each["term"])), None, False) for each in plain if "term" in each]
        return [seed for seed in seeds if self._destructive.isdisjoint(each.value for each in seed.term.walk())]

    def _recorded(self) -> list[dict[str, Any]]:
        (folder, tests), name = self._tests, "calls"
        if folder != self._file.folder:
            name = "tests"
            self._build(Side.HEAD, folder, self._files[Side.HEAD], name)
        # Each test has a process of its own, so that a long one cannot use up the limits. With no list of them, as
        # under a command that goalint cannot read, all of the package's run together for a while.
        records: list[dict[str, Any]] = []
        deadline = time.monotonic() + CARVING_SECONDS
        for test in tests or [""]:
            if (left := deadline - time.monotonic()) > 0:
                variables = {"GOALINT_CARVE": f"{left / (3 if tests else 1):.3f}s"}
                flags = [f"-test.run={exactly([test]) if test else '.'}"]
                records += [
                    each | {"test": test} for each in self._execute(Side.HEAD, name, flags, variables, 10, folder)
                ]
        return records

    def _seed(self, call: Term, test: str | None, direct: bool) -> Seed:
        guards = {each.function.name: each.guarded for each in self.subjects}
        definition = self._definitions.get(call.value)
        # Go's `Must…` functions panic by custom.
        custom = " panic" if call.callee.lower().startswith("must") else ""
        documentation = (comment_on(definition) if definition else "") + custom
        return Seed(call, test, True, direct, guards.get(call.value, not call.callee[0].isupper()), documentation)

    def run(self, side: Side, calls: Sequence[Term], cpu: float, seconds: float, anew: bool) -> list[CallResult]:
        results: list[CallResult] = []
        binary = self._without_tests if anew and self._tests_have_effects else "calls"
        deadline = time.monotonic() + seconds
        while side in self._sessions and len(results) < len(calls) and (left := deadline - time.monotonic()) > 0:
            answers = self._ask(side, {"Calls": list(map(to_json, calls[len(results) :])), "CPU": cpu}, left, binary)
            results += map(CallResult.of, answers)
            # A call that is too slow, or that crashes its process, has its answer. One that exits has none.
            if not answers or ("edges" in answers[-1] and answers[-1].get("message") != "it did not return"):
                results.append(CallResult(CallEnd.UNRUN, message="it ended its process"))
        return (results + [CallResult(CallEnd.UNRUN)] * len(calls))[: len(calls)]

    @cached_property
    def _without_tests(self) -> str:
        files = {**self._files[Side.HEAD], **hidden_tests(self._sessions[Side.HEAD][0], self._file.folder)}
        self._build(Side.HEAD, self._file.folder, files, "bare")
        return "bare"

    def _ask(
        self, side: Side, request: dict[str, object], seconds: float, binary: str = "calls"
    ) -> list[dict[str, Any]]:
        copy = self._sessions[side][0]
        path = copy.put("goalint-request.json", json.dumps({"CPU": 1, **request, "Root": str(copy.root)}).encode())
        variables = {"GOALINT_REQUEST": path, "PATH": "/none", "SHELL": "/none"}  # So that no input starts a program.
        return self._execute(side, binary, ["-test.run=^$"], variables, seconds, None)

    def _execute(
        self, side: Side, name: str, flags: list[str], variables: dict[str, str], seconds: float, folder: str | None
    ) -> list[dict[str, Any]]:
        """Runs a binary in a folder of the tree, or in an empty one, and gives its replies."""
        copy, shell = self._sessions[side]
        replies = copy.put("goalint-replies.json", b"")
        start = os.path.dirname(copy.put("goalint-empty/.keep", b"")) if folder is None else str(copy.root / folder)
        ended = shell.run(
            [str(copy.jail / f"goalint-{name}.test"), *flags], start, seconds, variables | {"GOALINT_REPLIES": replies}
        )
        # The jail and the folders of `standInHolding` differ from run to run.
        placeless = re.sub(
            rb"/adversarial\d+|%b/jail-\d+" % re.escape(bytes(copy.jail.parent)), b"", read_back(replies)
        )
        answers = [json.loads(line) for line in placeless.split(b"\n")[:-1]]
        if folder is None and ended.status and (fatal := re.search(_FATAL, ended.output)):
            answers.append({"end": "raised", "error": "panic", "message": fatal[1], "accidental": True})
        return answers

    def _source(self, call: Term, watch: bool = False) -> GoSource:
        return GoSource(call, self._file.package, self._fallible, watch)

    def shown(self, call: Term) -> str:
        source = self._source(call)
        return "; ".join(line for line in [*source.setup, source.call] if line != FAIL_ON_ERROR)

    def test(self, subject: Subject, call: Term, wanted: CallResult, about: Oracle | Aspect) -> KeptTest | None:
        """None if it does not compile, as when it needs a type that the package does not import."""
        source, file = self._source(call, watch=about is Aspect.EFFECT), test_file_of(subject.function)
        test = search_test(subject.function.name, file, self._preamble, source, wanted, about)
        files = {
            **hidden_tests(self._sessions[Side.HEAD][0], self._file.folder),
            file: go_file(test.preamble, [test.code]).encode(),
        }
        built = self._build(Side.HEAD, self._file.folder, files, "kept")
        return test if built.status == 0 else None

    def close(self) -> None:
        for _, shell in self._sessions.values():
            shell.close()


def _rewritten(file: SourceFile, runtime: str, changed: Sequence[Definition], side: Side) -> bytes:
    paths = list(spans_of(changed))
    lines = [each.lines[0] for each in changed if each.file.path == file.path]

    def hit(line: int) -> str:
        return f"goalint.Hit({place_of(paths.index(file.path), line)})"

    return instrumented(file.data, runtime, lines, hit, carve=side is Side.HEAD)


def _test_paths(program: Program, folder: str) -> list[str]:
    return [path for path in GoPackages(program).paths(folder) if path.endswith("_test.go")]


def _calls_on_load(file: SourceFile) -> bool:
    """Whether a variable of the file is what a function of its package gives: `var port = Int("port", 80)`."""
    values = (node.value for node in file.module.node.body if isinstance(node, Assign))
    return any(isinstance(value, Call) and isinstance(value.callee, Name) for value in values)


def _results(definition: Definition) -> Sequence[object]:
    return definition.node.results if isinstance(definition.node, Function) else ()


def _guessed(term: Term) -> Term:
    """Marks the parts of a plain call that no caller may ever pass: a missing value, or made-up private fields."""
    made_up = term.kind is Kind.NIL or (term.kind is Kind.RECORD and len(term.variable_parts) < len(term.parts))
    return term._replace(
        parts=tuple(map(_guessed, term.parts)), undeclared=made_up and not term.type.startswith(("[]", "sync."))
    )
