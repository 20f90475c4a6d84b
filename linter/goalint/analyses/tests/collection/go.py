"""What `go test ./...` runs: by a file's place and build constraint, a function's signature, and a suite's runner."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache

from goalint.analyses.tests.collection.commands import Commands, holds_commands, reach_of
from goalint.analyses.tests.collection.go_builds import Builds, build_constraint, builds_of, platform_in_name
from goalint.analyses.tests.collection.model import (
    Collector,
    Obstacle,
    Test,
    TestKind,
    functions_of,
    gravest,
    is_under,
    last_name,
    mildest,
)
from goalint.base.places import Role
from goalint.engine.facts.nodes import Call, Field, Function, Param, end_of, start_of
from goalint.engine.facts.outline import Language
from goalint.engine.link.files import Definition, SourceFile
from goalint.engine.link.names import External
from goalint.engine.link.packages import ancestors, joined
from goalint.engine.link.program import Program

_PARAMETER = {TestKind.TEST: "T", TestKind.FUZZ: "F", TestKind.BENCHMARK: "B"}
# Matches a command that visits every module: `find . -name go.mod`, `**/go.mod` or `go list -m`.
_EVERY_MODULE = r"""(?:-name +|\*/?)["']?go\.mod|ls-files.*go\.mod|go +list +-m|go +test\b.* work\b"""
# Matches a line that only lints, builds or formats the packages that it names.
_RUNS_NO_TEST = r"(?m)^(?!.*\btest\b).*\b(?:golangci-lint|staticcheck|gofmt|go (?:vet|build|fmt|install))\b.*"
# Matches a call that is handed a suite: testify's `suite.Run`, gocheck's `Suite`, `RunSubTests`.
_RUNS_A_SUITE = r"(?i)run|suite"


class GoCollector(Collector):
    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self._commands = Commands(program.snapshot)
        self._folder_obstacle = cache(self._obstacle_in)
        self._is_left_out = cache(self._has_no_command)
        self._builds: dict[str, Builds] = {}
        self._suites: dict[tuple[str, str], Obstacle | None] = {}

    def candidates(self, file: SourceFile) -> Iterator[Test]:
        named = [(each, kind) for each in functions_of(file) if (kind := _kind_of(each)) and not self._exports(each)]
        around = self._file_obstacle(file) if named else None
        is_off_linux = bool(named) and self._is_off_linux(file)
        for definition, kind in named:
            own = self._method_obstacle(definition) if definition.owner else _function_obstacle(definition, kind)
            yield Test(definition, kind, *(gravest(around, own) or Obstacle("")), is_off_linux)

    def affected(self, path: str, other: Collector) -> Iterable[str]:
        assert isinstance(other, GoCollector)
        folder, _, name = path.rpartition("/")
        if name.endswith("_test.go"):
            return self._files_with_suites(path)
        if name == "go.mod":
            return self._tests_under(folder) if self._module_facts(path) != other._module_facts(path) else ()
        if holds_commands(path):
            folder = reach_of(path)
            if self._builds_in(folder) != other._builds_in(folder) or self._visited(folder) != other._visited(folder):
                return self._obstructed_otherwise(self._tests_under(folder), other)
        return ()

    def _obstructed_otherwise(self, paths: list[str], other: GoCollector) -> Iterator[str]:
        """Those of these files that the two sides' commands treat differently. None is parsed."""
        for path, source in zip(paths, self.program.snapshot.read_many(paths), strict=True):
            folder = path.rpartition("/")[0]
            ours, theirs = (
                (each._build_obstacle(path, source or b""), each._folder_obstacle(folder)) for each in (self, other)
            )
            if ours != theirs:
                yield path

    def _tests_under(self, folder: str) -> list[str]:
        return [path for path in self.program.paths(Language.GO, Role.TEST) if is_under(path, folder)]

    def _text(self, path: str) -> str:
        return self.program.snapshot.text_or_none(path) or ""

    # Files

    def _file_obstacle(self, file: SourceFile) -> Obstacle | None:
        name = file.path.rpartition("/")[2]
        if not name.endswith("_test.go") or name.startswith(("_", ".")):
            return Obstacle(f"`go test` does not read tests from a file called {name}")
        return gravest(self._build_obstacle(file.path, file.data), self._folder_obstacle(file.folder))

    def _build_obstacle(self, path: str, source: bytes) -> Obstacle | None:
        written, implied = build_constraint(source), platform_in_name(path)
        if not written and not implied:
            return None
        builds = self._builds_in(path.rpartition("/")[0])
        if implied and not builds.include(implied):
            return Obstacle(f"its file's name limits it to `{implied}`, where this project runs no tests", True)
        if written and not builds.include(f"({written[1]}) && {implied or 'gc'}"):
            reason = f"the build constraint `{written[1]}` keeps its file out of a plain `go test`"
            return Obstacle(reason, written[1] != "ignore")
        return None

    def _is_off_linux(self, file: SourceFile) -> bool:
        written, implied = build_constraint(file.data), platform_in_name(file.path)
        if not written and not implied:
            return False
        on_linux = self._builds_in(file.folder)._replace(systems=frozenset({"linux"}))
        return not on_linux.include(f"({written[1] if written else 'gc'}) && {implied or 'gc'}")

    def _builds_in(self, folder: str) -> Builds:
        if folder not in self._builds:
            go_mod = self._text(joined(self._commands.nearest("go.mod", folder) or "", "go.mod"))
            self._builds[folder] = builds_of(self._commands.around(folder), go_mod, self._commands.has_pipeline)
        return self._builds[folder]

    def _obstacle_in(self, folder: str) -> Obstacle | None:
        root = self._commands.nearest("go.mod", folder) or ""
        inside = folder[len(root) :].strip("/")
        steps = inside.split("/")
        for depth, step in enumerate(steps, 1):
            # A package that is itself called vendor is matched, but none below it.
            is_apart = step.startswith(("_", ".")) or step == "testdata" or (step == "vendor" and depth < len(steps))
            if is_apart and not self._commands.names(joined(root, "/".join(steps[:depth])), folder):
                return Obstacle(f"`go test ./...` passes over a folder called {step}", step != "testdata")
        for pattern in _directives(self._text(joined(root, "go.mod")), "ignore"):
            wanted = f"/{pattern.removeprefix('./').strip('/')}/"
            if f"/{inside}/".startswith(wanted) if pattern.startswith("./") else wanted in f"/{inside}/":
                return Obstacle(f"`ignore {pattern}` in {joined(root, 'go.mod')} keeps it out of `go test ./...`", True)
        if self._is_left_out(root):
            return Obstacle(f"{root}/go.mod makes it a module of its own, which `go test ./...` does not enter", True)
        return None

    def _has_no_command(self, root: str) -> bool:
        """Whether a module lies inside another, and no command enters it. `./...` does not, even with a go.work."""
        if not root or self._commands.nearest("go.mod", ancestors(root)[1]) is None:
            return False
        commands = re.sub(_RUNS_NO_TEST, "", self._commands.around(root))
        is_named = re.search(
            rf"""(?:\./|\bcd +|-C +|directory: *|[-\[,] *["']?){re.escape(root)}(?![\w.-])""", commands
        )
        has_its_own = any(map(holds_commands, self.program.snapshot.listdir(root)))
        return not (is_named or has_its_own or re.search(_EVERY_MODULE, commands))

    def _visited(self, folder: str) -> set[str]:
        """The words of commands that may take a folder or a module in."""
        return set(
            re.findall(rf"(?:\./|\bcd +|-C +|directory: *)[\w./-]+|{_EVERY_MODULE}", self._commands.around(folder))
        )

    def _module_facts(self, path: str) -> tuple[object, ...]:
        text = self._text(path)
        return path in self.program.snapshot, _directives(text, "go"), _directives(text, "ignore")

    # Suites

    def _exports(self, function: Definition) -> bool:
        """Whether it is a method that a test file adds to a production type, to let tests at its private parts."""
        kind = self.program.names.owner(function) if function.owner else None
        return kind is not None and function.file.path.endswith("_test.go") and not kind.file.path.endswith("_test.go")

    def _method_obstacle(self, method: Definition) -> Obstacle | None:
        kind = self.program.names.owner(method)
        node = method.node
        assert isinstance(node, Function)
        lineage = self.program.names.lineage(kind) if kind else []
        is_testify = any(isinstance(each, External) and each.name.endswith("/suite.Suite") for each in lineage)
        if is_testify and len(node.params) > 1:
            return Obstacle("a testify suite does not run a method that takes arguments")
        key = method.file.folder, method.owner
        if key not in self._suites:
            unrun = Obstacle(f"it is a method, and no test runs `{method.owner}` as a suite")
            self._suites[key] = mildest([*self._runs_of(method.owner, method.file.folder), unrun])
        if self._suites[key] and any(self._is_run(each) for each in self._users(method.name, method.file.folder)):
            return None
        return self._suites[key]

    def _is_run(self, function: Definition) -> bool:
        return not function.owner and _kind_of(function) is TestKind.TEST and not self._file_obstacle(function.file)

    def _runs_of(self, suite: str, folder: str) -> Iterator[Obstacle | None]:
        """Follows a suite's name through embedding types, variables and helpers, to the tests that run it."""
        pending, seen = [(suite, False)], {(suite, False)}
        while pending:
            name, was_handed = pending.pop()
            for user in self._users(name, folder):
                if user.owner:
                    continue
                is_handed = was_handed or (not user.is_class and _starts_a_suite(user))
                is_entry = user.is_module or user.name in ("init", "TestMain") or _kind_of(user) is TestKind.TEST
                if is_entry and is_handed:
                    yield self._file_obstacle(user.file)
                names = user.file.blob.outline.variables if user.is_module else () if is_entry else (user.name,)
                fresh = {(each, is_handed) for each in names} - seen
                seen |= fresh
                pending += fresh

    def _users(self, name: str, folder: str) -> list[Definition]:
        paths = (path for path in self.program.snapshot.listdir(folder) if path.endswith("_test.go"))
        files = self.program.files(self.program.having(name, paths))
        return [each for file in files for each in file.mentioning(name) if each.name != name]

    def _files_with_suites(self, path: str) -> Iterator[str]:
        """The other files of a package that have methods named like tests."""
        if re.search(r"\bsuite\b|Suite|RunSub", self._text(path)):
            listed = self.program.snapshot.listdir(path.rpartition("/")[0])
            siblings = (each for each in listed if each.endswith("_test.go"))
            yield from (each for each in siblings if re.search(r"(?m)^func \([^)]*\) Test", self._text(each)))


def _kind_of(function: Definition) -> TestKind | None:
    named = re.match(r"(Test|Example|Fuzz|Benchmark)(.?)", function.name)
    if not named or named[2].islower() or function.is_class:
        return None
    kind = TestKind(named[1])
    if function.name == "TestMain" and not function.owner:
        return kind if _takes(function, "T") else None
    if function.owner:
        # A fake's `TestConnection() error` is no test.
        return (
            kind
            if kind is TestKind.TEST and isinstance(function.node, Function) and not function.node.results
            else None
        )
    return kind


def _takes(function: Definition, type_name: str) -> bool:
    """As `go test` does, it looks only at the type's last name, since `testing` may be imported under any."""
    node = function.node
    assert isinstance(node, Function)
    is_generic = re.match(rb"func\s+\w+\s*\[", function.own_source)
    is_alone = len(node.params) == 1 and not node.results and not is_generic
    return is_alone and bool(re.fullmatch(rf"\*\s*(?:\w+\.)?{type_name}", node.params[0].type))


def _function_obstacle(function: Definition, kind: TestKind) -> Obstacle | None:
    if kind is not TestKind.EXAMPLE:
        wanted = _PARAMETER[kind]
        return None if _takes(function, wanted) else Obstacle(f"its signature is not `func(*testing.{wanted})`")
    if isinstance(function.node, Function) and (function.node.params or function.node.results):
        return Obstacle("an example that takes or returns values is never run")
    if not re.match(r"(?i)\s*(unordered )?output:", _last_comment(function)):
        return Obstacle("an example whose last comment does not start with `Output:` is compiled and never run")
    return None


def _last_comment(function: Definition) -> str:
    """The text of the last run of comments in a function, which neither code nor a blank line divides."""
    file, text, start = function.file, "", None
    inside = (
        at for at in file.support.comments(file.data) if start_of(function.at) < start_of(at) < end_of(function.at)
    )
    for at in sorted(inside, reverse=True):
        if start is not None:
            between = file.data[end_of(at) : start]
            follows_code = file.data[file.data.rfind(b"\n", 0, start_of(at)) + 1 : start_of(at)].strip()
            if between.strip() or between.count(b"\n") > 1 or follows_code:
                break
        # A directive such as `//nolint:all` is no part of the text.
        if not re.match(r"//[a-z\d]+:[a-z\d]", file.source(at)):
            text = f"{file.source(at)[2:]}\n{text}"
        start = start_of(at)
    return text


def _starts_a_suite(function: Definition) -> bool:
    """Whether it calls a suite's runner. `t.Run` starts only the function that it is given."""
    for event in function.flow.events:
        call = event.node
        if isinstance(call, Call) and call.args and not event.dead and re.search(_RUNS_A_SUITE, last_name(call.callee)):
            is_subtest = isinstance(call.callee, Field) and isinstance(call.callee.owner, Param)
            if not is_subtest and not last_name(call.callee).lower().startswith("new"):
                return True
    return "reflect" in function.words and "NumMethod" in function.words


@lru_cache(maxsize=64)
def _directives(text: str, verb: str) -> tuple[str, ...]:
    """The arguments of `verb x` and `verb ( x y )` in go.mod."""
    found = re.findall(rf"(?m)^[ \t]*{verb}(?:[ \t]*\(([^)]*)\)|[ \t]+(\S+))", re.sub(r"//.*", "", text))
    return tuple(word.strip('"`') for block, single in found for word in (block or single).split())
