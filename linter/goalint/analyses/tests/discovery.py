"""Which definitions `go test`, pytest and unittest collect as tests."""

from __future__ import annotations

import re
from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from goalint.base.places import Role
from goalint.engine.facts.nodes import (
    Assign,
    Call,
    Const,
    Declare,
    Delete,
    Expr,
    Field,
    Function,
    If,
    Name,
    dotted,
    encloses,
)
from goalint.engine.facts.outline import Language
from goalint.engine.flow.control import truth
from goalint.engine.link.files import Definition, SourceFile
from goalint.engine.link.names import External
from goalint.engine.link.program import Program


class TestKind(StrEnum):
    TEST = "Test"
    EXAMPLE = "Example"
    FUZZ = "Fuzz"
    BENCHMARK = "Benchmark"


class Test(NamedTuple):
    """A function or method that is named like a test."""

    definition: Definition
    kind: TestKind
    hidden: str = ""
    """Why no runner collects it; empty when one does."""

    @property
    def name(self) -> str:
        """`TestName`, `test_name` or `Class.test_name`."""
        return self.definition.qualified_name


def is_test_code(program: Program, path: str) -> bool:
    """Whether a file holds tests or their helpers, rather than data for them."""
    if not path.endswith((".go", ".py")) or "testdata" in path.split("/") or program.excluded(path):
        return False
    return program.role(path) is Role.TEST


def tests_in(program: Program, path: str) -> list[Test]:
    """The tests that a runner collects from a file."""
    file = program.file(path)
    return [test for test in candidates(program, file) if not test.hidden] if file else []


def test_names(program: Program, language: Language, folder: str = "") -> dict[str, list[str]]:
    """The names of the tests at or under `folder`, by file."""
    prefix = f"{folder}/" if folder else ""
    paths = [path for path in program.paths(language, Role.TEST) if path.startswith(prefix) or path == folder]
    found = {file.path: [test.name for test in tests_in(program, file.path)] for file in program.files(paths)}
    return {path: names for path, names in found.items() if names}


def candidates(program: Program, file: SourceFile) -> list[Test]:
    """All that is named like a test in a file, collected or not."""
    tests = _go_tests(file) if file.language is Language.GO else _python_tests(program, file)
    passed_over = _why_passed_over(file.path)
    return [test._replace(hidden=passed_over or test.hidden) for test in tests]


def functions_of(file: SourceFile) -> list[Definition]:
    """A file's functions and methods, without those of classes that are local to a function."""
    found: list[Definition] = []
    for definition in sorted(file.definitions[1:], key=lambda each: each.at):
        if not definition.is_class and not (found and encloses(found[-1].at, definition.at)):
            found.append(definition)
    return found


def last_name(value: Expr) -> str:
    """`skip` for `@pytest.mark.skip` and `@skip(...)` alike."""
    value = value.callee if isinstance(value, Call) else value
    return value.name if isinstance(value, Field) else value.id if isinstance(value, Name) else ""


def _why_passed_over(path: str) -> str:
    *folders, name = path.split("/")
    if name.endswith(".go"):
        ignored = "testdata" in folders or any(step.startswith(("_", ".")) for step in (*folders, name))
        return "" if name.endswith("_test.go") and not ignored else f"`go test` does not read {path}"
    is_named = name.startswith("test") or name.endswith(("_test.py", "_tests.py"))
    ignored = any(step.startswith(".") for step in folders)
    return "" if is_named and not ignored else f"no runner collects a file called {path}"


def _go_tests(file: SourceFile) -> Iterator[Test]:
    for definition in functions_of(file):
        named = re.match(r"(Test|Example|Fuzz|Benchmark)(.?)", definition.name)
        if not named or named[2].islower() or definition.name == "TestMain":
            continue
        kind, node = TestKind(named[1]), definition.node
        if definition.owner:
            # A testify suite runs its methods that take nothing.
            if kind is TestKind.TEST and isinstance(node, Function) and len(node.params) == 1 and not node.results:
                yield Test(definition, kind, "" if _has_suites(file) else "it is a method")
        elif kind is TestKind.EXAMPLE and not re.search(rb"(?i)(//|/\*)\s*(unordered )?output:", definition.own_source):
            yield Test(definition, kind, "an example with no `Output:` comment is compiled and never run")
        else:
            yield Test(definition, kind)


def _has_suites(file: SourceFile) -> bool:
    return any(re.search(r"testify|check\.v1|gocheck", statement.module) for statement in file.imports)


def _python_tests(program: Program, file: SourceFile) -> Iterator[Test]:
    scopes: dict[str, tuple[str, dict[str, str]]] = {}
    for definition in functions_of(file):
        if not definition.name.startswith("test"):
            continue
        if definition.owner not in scopes:
            scope = next(reversed(file.named(definition.owner)), file.module)
            scopes[definition.owner] = _why_class_is_hidden(program, scope), _unbound(scope)
        around, unbound = scopes[definition.owner]
        is_fixture = any(last_name(each).endswith("fixture") for each in definition.node.decorators)
        own = "it is now a fixture" if is_fixture else unbound.get(definition.name) or unbound.get("")
        yield Test(definition, TestKind.TEST, around or own or _why_shadowed(definition))


def _why_shadowed(definition: Definition) -> str:
    file = definition.file
    for each in (definition, *(kind for kind in file.named(definition.owner) if encloses(kind.at, definition.at))):
        last = file.named(each.qualified_name)[-1]
        scope = next((kind for kind in file.named(last.owner) if encloses(kind.at, last.at)), file.module)
        # Twins in the two branches of an `if` do not shadow each other.
        if last is not each and any(stmt.at == last.at for stmt in scope.node.body):
            return f"a second `{each.name}` on line {last.site.line} replaces it"
    return ""


def _unbound(scope: Definition) -> dict[str, str]:
    """The names that a module or class takes back from the runner, with how. The empty name stands for all."""
    found: dict[str, str] = {}
    for stmt in scope.node.body:
        match stmt:
            case If(test, then) if truth(test) is False:
                found |= {
                    each.name: "it is under a condition that never holds" for each in then if isinstance(each, Declare)
                }
            case Delete(targets):
                found |= {name: f"`del {name}` removes it" for name in map(dotted, targets) if name}
            case Assign((Name("__test__"),), Const(False)):
                found[""] = "`__test__` is false"
            case Assign((Field(Name(name), "__test__"),), Const(False)):
                found[name] = "`__test__` is false"
            case Assign((Name(name),), Const() | Function()) if any(
                each.at < stmt.at for each in scope.file.definitions if each.name == name
            ):
                found[name] = f"`{name}` is given another value"
    return found


def _why_class_is_hidden(program: Program, kind: Definition) -> str:
    if kind.is_module:
        return ""
    if _is_inherited(program, kind):
        return ""
    module = _unbound(kind.file.module)
    if taken := module.get(kind.name) or module.get(""):
        return taken
    bases = [each.name for each in program.names.lineage(kind)[1:]]
    if any("TestCase" in name for name in bases):
        return ""
    if not kind.name.startswith("Test"):
        outside = [each for each in program.names.lineage(kind) if isinstance(each, External) and each.name != "object"]
        is_shared = re.search("Mixin|Base|Common|Abstract", kind.name)
        return "" if outside or is_shared else f"no runner collects the class `{kind.name}`"
    has_constructor = kind.file.named(f"{kind.qualified_name}.__init__")
    return "pytest does not collect a class that has `__init__`" if has_constructor and not bases else ""


def _is_inherited(program: Program, kind: Definition) -> bool:
    subclasses = (each for each in kind.file.definitions if each.is_class and each is not kind)
    return any(kind in program.names.bases(subclass) for subclass in subclasses)
