"""Sorts the changed functions by project, and finds how each project's tests are run."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Sequence
from functools import cached_property, reduce

from goalint.analyses.sandbox.sandbox import Sandbox
from goalint.base.errors import GoalintError
from goalint.base.places import Role
from goalint.check.change import Change
from goalint.engine.facts.outline import Language
from goalint.tools.review.copies import Copy
from goalint.tools.review.go.schema import Subject
from goalint.tools.review.go.suite import GoSuite, GoTest
from goalint.tools.review.go.toolchain import go_setting
from goalint.tools.review.inputs.functions import ChangedFunction, Difference
from goalint.tools.review.mutation.bench import Allowance, Suite
from goalint.tools.review.mutation.command import CommandSuite, Setting
from goalint.tools.review.python.environment import Environment, find_environment
from goalint.tools.review.python.suite import PythonSuite, Runner

_MARKERS = {
    Language.GO: ("go.mod",),
    Language.PYTHON: (
        "pyproject.toml",
        "setup.py",
        "setup.cfg",
        "pytest.ini",
        "tox.ini",
        "manage.py",
        "requirements.txt",
    ),
}
_PYTHON_COMMAND = (
    r"(?P<variables>(?:\w+=\S* +)*)(?:(?:uv|poetry|pdm|pipenv) +run +)?"
    r"(?:(?P<python>\S*python[\d.]*) +-m +(?P<module>pytest|unittest)|(?P<folder>\S*/)?py\.?test)"
    r"(?: +(?P<arguments>.*))?"
)
_GO_UNUSED = "count|timeout|vet|p|shuffle|cover(?:profile|mode|pkg)"
_GO_FLAG = (
    r"--?(?:(race|trimpath|(?:tags|mod)=.+)|(short|(?:run|skip)=[^/]+|parallel=\d+)"
    rf"|v|json|failfast|cover|(?:{_GO_UNUSED})=.+)"
)
"""Flags for the build, flags for the test binary, and those that do not bear on which tests pass."""
_NEEDS_A_SHELL = r"[;&|<>$`*?\n]"


class Project:
    """The changed functions of one language under one folder, which one command tests."""

    def __init__(self, change: Change, language: Language, folder: str, command: str | None, python: str | None):
        self.language, self.folder = language, folder
        self.functions: list[ChangedFunction] = []
        self._change, self._given, self._python = change, command, python

    @cached_property
    def python(self) -> Environment:
        named = re.match(r"(/\S+/)(python[\d.]*|pytest)\s", f"{self._given} ")
        beside = named and named[1] + named[2].replace("pytest", "python")
        chosen = self._python or (beside if beside and os.path.exists(beside) else None)
        return find_environment(self._change.head, self.folder, chosen)

    @cached_property
    def go(self) -> Setting:
        return go_setting()

    @cached_property
    def test_paths(self) -> list[str]:
        return _tests_under(self._change, self.language, self.folder)

    @cached_property
    def command(self) -> str | None:
        """None when the project has no tests."""
        if self._given or not self.test_paths:
            return self._given
        return "go test ./..." if self.language is Language.GO else self._python_command()

    def _python_command(self) -> str:
        head, names = self._change.head, [os.path.basename(path) for path in self.test_paths]
        words = self._change.head_program.words(self.test_paths).values()
        wants_pytest = any("pytest" in each for each in words) or not any("TestCase" in each for each in words)
        if os.path.join(self.folder, "manage.py") in head and not self.python.has("pytest_django") and not wants_pytest:
            return "python manage.py test"
        collects = any(name.startswith("test_") or name.endswith("_test.py") for name in names)
        if wants_pytest or (collects and self.python.has("pytest")):
            return "python -m pytest" + ("" if collects else " -o 'python_files=test*.py'")
        start = os.path.relpath(os.path.commonpath(map(os.path.dirname, self.test_paths)) or ".", self.folder or ".")
        importable = start == "." or os.path.join(self.folder, start, "__init__.py") in head
        return "python -m unittest discover" + ("" if importable else f" -s {shlex.quote(start)}")

    def suite(self, sandbox: Sandbox, allowance: Allowance) -> Suite:
        """The fastest runner that understands the command."""
        command = self.command or ""
        if self.language is Language.GO and (test := _go_test(command, self.folder)):
            return GoSuite(sandbox, self.go, test, [Subject.of(each) for each in self.functions], allowance)
        if self.language is Language.PYTHON and (runner := self._runner(command)):
            return PythonSuite(sandbox, self.python, runner, self.functions, allowance)
        return self.plain_suite(sandbox, allowance)

    def plain_suite(self, sandbox: Sandbox, allowance: Allowance) -> Suite:
        settings = [self.go] if self.language is Language.GO else []
        python, paths = self.python, [function.path for function in self.functions if not settings]

        def setting_for(copy: Copy) -> Setting:
            return reduce(Setting.joined, [*settings, python.setting(copy, paths)])

        return CommandSuite(self.command or "", self.folder, sandbox, setting_for, allowance)

    def _runner(self, command: str) -> Runner | None:
        found = re.fullmatch(_PYTHON_COMMAND, command.strip())
        if not found or _needs_a_shell(command):
            return None
        program = found["python"] or found["folder"] or ""
        beside = os.path.dirname(os.path.abspath(f"{program}x")) == os.path.dirname(self.python.interpreter)
        variables = {name: value for name, _, value in (word.partition("=") for word in _split(found["variables"]))}
        runner = Runner(found["module"] or "pytest", _split(found["arguments"] or ""), variables, command)
        return runner if program in ("", "python", "python3") or beside else None


def projects_of(
    change: Change, functions: Sequence[ChangedFunction], command: str | None, python: str | None
) -> list[Project]:
    """A given command runs at the repository's root. One that is plainly for one language leaves the other alone."""
    projects: dict[tuple[Language, str], Project] = {}
    only = Language.GO if re.match(r"go\s", command or "") else None
    only = Language.PYTHON if re.fullmatch(_PYTHON_COMMAND, command or "") else only
    mixed = len({function.language for function in functions}) > 1
    for function in functions:
        if function.difference is not Difference.DELETED:
            given = None if mixed and only not in (None, function.language) else command
            key = function.language, "" if given else _folder_of(change, function)
            projects.setdefault(key, Project(change, *key, given, python)).functions.append(function)
    return list(projects.values())


def _folder_of(change: Change, function: ChangedFunction) -> str:
    folder, language = function.path, function.language
    while folder := os.path.dirname(folder):
        marked = any(f"{folder}/{marker}" in change.head for marker in _MARKERS[language])
        if marked and (language is Language.GO or _tests_under(change, language, folder)):
            break
    return folder


def _tests_under(change: Change, language: Language, folder: str) -> list[str]:
    pattern = r".*_test\.go" if language is Language.GO else r"(test.*|.*_test)\.py"
    paths = (path for path in change.head_program.all_paths[language] if path.startswith(os.path.join(folder, "")))
    tests = (path for path in paths if change.head_program.role(path) is Role.TEST and "testdata/" not in path)
    return [path for path in tests if re.fullmatch(pattern, os.path.basename(path))]


def _go_test(command: str, folder: str) -> GoTest | None:
    if not re.match(r"go +test\b", command) or _needs_a_shell(command):
        return None
    words = _split(re.sub(rf" --?(tags|mod|run|skip|parallel|{_GO_UNUSED}) +", r" -\1=", command))[2:]
    flags = [re.fullmatch(_GO_FLAG, word) for word in words if word.startswith("-")]
    if not all(flags):
        return None
    build, test = ([prefix + flag[n] for flag in flags if flag and flag[n]] for n, prefix in ((1, "-"), (2, "-test.")))
    return GoTest(command, folder, [word for word in words if not word.startswith("-")] or ["."], build, test)


def _needs_a_shell(command: str) -> bool:
    return bool(re.search(_NEEDS_A_SHELL, re.sub(r"'[^']*'", "", command)))


def _split(command: str) -> list[str]:
    try:
        return shlex.split(command)
    except ValueError as error:
        raise GoalintError(f"cannot read --test-command: {str(error).lower()}") from None
