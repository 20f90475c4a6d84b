"""The behaviour contract that opens the report: what changed, what it should do, its dependencies and tests."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from goalint.base.places import Role
from goalint.check.change import Change
from goalint.engine.facts.nodes import Assert, walk
from goalint.engine.facts.outline import Language
from goalint.engine.link.program import Program
from goalint.tools.review.inputs.dependencies import DependencyKind, uses_of
from goalint.tools.review.inputs.functions import ChangedFunction, Difference
from goalint.tools.review.inputs.story import Criterion, Intent, Invariant


class FunctionEntry(NamedTuple):
    file: str
    function: str
    lines: tuple[int, ...]
    change_type: Difference


class Dependency(NamedTuple):
    type: DependencyKind
    name: str
    file: str
    function: str


class Contract(NamedTuple):
    changed_functions: tuple[FunctionEntry, ...]
    acceptance_criteria: tuple[Criterion, ...]
    invariants: tuple[Invariant, ...]
    dependencies: tuple[Dependency, ...]
    test_files: tuple[str, ...]
    test_command: str | None
    story: str | None
    pull_request: int | None


def contract_of(change: Change, functions: Sequence[ChangedFunction], intent: Intent, command: str | None) -> Contract:
    program = change.head_program
    live = [function for function in functions if function.difference is not Difference.DELETED]
    found = sorted({test for function in live for test in test_files_of(program, function)})
    uses = (Dependency(use.kind, use.name, each.path, each.name) for each in live for use in uses_of(each.definition))
    return Contract(
        tuple(FunctionEntry(each.path, each.name, each.lines, each.difference) for each in functions),
        intent.criteria,
        (*intent.invariants, *(invariant for function in live for invariant in _assertions(program, function))),
        tuple(dict.fromkeys(uses)),
        tuple(dict.fromkeys([*intent.test_files, *found])),
        command,
        intent.story,
        intent.pull_request,
    )


def test_files_of(program: Program, function: ChangedFunction) -> list[str]:
    """The test files that are named after the function's file, import it, or import its package and name it."""
    folder, name = os.path.split(function.path)
    stem, package = name.rpartition(".")[0], os.path.basename(folder)
    module = package if stem == "__init__" else stem
    tests = [path for path in program.paths(function.language, Role.TEST) if "testdata/" not in path]
    found = []
    for path, words in program.words(tests).items():
        named = re.fullmatch(rf"(test_{re.escape(module)}|{re.escape(module)}_test)\.\w+", os.path.basename(path))
        mentions, beside = function.definition.name in words, os.path.dirname(path) == folder
        if function.language is Language.GO:
            related = beside or (mentions and function.definition.file.package in words)
        else:
            wanted = {module, package} if mentions else {module}
            related = bool(named) or (not wanted.isdisjoint(words) and not wanted.isdisjoint(_imported(program, path)))
        if related:
            found.append(path)
    return found


def _imported(program: Program, path: str) -> set[str]:
    file = program.file(path)
    return {part for each in (file.imports if file else ()) for part in f"{each.module}.{each.name}".split(".") if part}


def _assertions(program: Program, function: ChangedFunction) -> Iterator[Invariant]:
    for node in walk(function.definition.node):
        if isinstance(node, Assert):
            tests = program.mentioning(function.definition.name, function.language, [Role.TEST])
            names = (f"{test.file.path}::{test.name}" for test in tests if test.name.startswith("test"))
            yield Invariant(f"{function.name}: {function.definition.file.source(node.test)}", next(names, None))
