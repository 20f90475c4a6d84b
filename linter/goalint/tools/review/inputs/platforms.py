"""Finds the lines of a function that only another operating system runs.

    if sys.platform == "win32": …               if runtime.GOOS != "windows" { return }
    else: …                                     …

On Linux these are the first branch on the left, and all that follows the `if` on the right. A condition is evaluated
as far as it is made of the platform's name, literals and the file's own constants.
"""

from __future__ import annotations

import os
import platform
import re
import sys
from collections.abc import Iterator, Sequence

from goalint.analyses.tests.collection.go_builds import PROCESSORS, SYSTEMS, Builds, build_constraint, platform_in_name
from goalint.engine.facts.nodes import (
    Assign,
    Block,
    Call,
    Case,
    Const,
    Declare,
    Expr,
    Field,
    Function,
    If,
    Name,
    Node,
    Op,
    Raise,
    Record,
    Return,
    Switch,
    dotted,
    walk,
)
from goalint.engine.facts.outline import Language
from goalint.engine.link.files import Definition, SourceFile

_NAMES = {
    "sys.platform": sys.platform,
    "os.name": os.name,
    "platform.system": platform.system(),
    "runtime.GOOS": platform.system().lower(),
}


def lines_of_other_platforms(definition: Definition) -> set[int]:
    file = definition.file
    if file.language is Language.GO and not _is_built_here(file):
        return set(definition.lines)
    if not any(name.encode() in file.data for name in _NAMES):
        return set()
    conditions = _Conditions(file)
    if any(isinstance(node, Declare) and node.at == definition.at for node in walk(conditions.unrun(file.module.node))):
        return set(definition.lines)
    unrun = conditions.unrun(definition.node)
    return {line for node in unrun for line in range(file.line(node), file.last_line(node) + 1)}


def platform_conditions(definition: Definition) -> list[int]:
    """Where the conditions stand that the platform alone decides."""
    conditions = _Conditions(definition.file)
    tests = (node.test for node in walk(definition.node) if isinstance(node, If))
    return [each.at for test in tests for each in walk(test) if isinstance(conditions.value(each), bool)]


def _is_built_here(file: SourceFile) -> bool:
    """Whether this system builds a Go file, on some processor and with some choice of tags."""
    constraint = build_constraint(file.data)
    wanted = " && ".join(f"({each})" for each in (constraint and constraint[1], platform_in_name(file.path)) if each)
    tags = frozenset(re.findall(r"[a-z_]\w*\b(?!\.)", wanted)) - {*SYSTEMS.split(), "unix"}
    return not wanted or Builds(frozenset({_NAMES["runtime.GOOS"]}), frozenset(PROCESSORS.split()), 0, tags).include(
        wanted
    )


class _Conditions:
    def __init__(self, file: SourceFile) -> None:
        self._constants: dict[str, object] = {}
        for node in file.module.node.body:
            if isinstance(node, Assign) and node.value and isinstance(target := node.targets[0], Name):
                self._constants[target.id] = self.value(node.value)

    def unrun(self, root: Node) -> tuple[Node, ...]:
        found: list[Node] = []
        for node in walk(root):
            if isinstance(node, If) and isinstance(holds := self.value(node.test), bool):
                found += node.orelse if holds else node.then
            elif isinstance(node, Switch) and node.subject and isinstance(name := self.value(node.subject), str):
                found += [each for case in _other_cases(node.cases, name) for each in case.body]
            if isinstance(node, Function | Block):
                found += self._after_an_exit(node.body)
        return tuple(found)

    def _after_an_exit(self, body: Sequence[Node]) -> Sequence[Node]:
        for place, node in enumerate(body):
            exits = isinstance(node, If) and node.then and isinstance(node.then[-1], Return | Raise)
            if isinstance(node, If) and exits and self.value(node.test) is True:
                return body[place + 1 :]
        return ()

    def value(self, node: Node) -> object:
        """The platform's name, or a truth that follows from it. None for anything else."""
        if isinstance(node, Call):
            owner = self.value(node.callee.owner) if isinstance(node.callee, Field) else None
            if isinstance(node.callee, Field) and isinstance(owner, str):
                texts = tuple(map(str, _literals(node.args)))
                return {"lower": owner.lower(), "startswith": owner.startswith(texts) if texts else None}.get(
                    node.callee.name
                )
            return self.value(node.callee)
        if isinstance(node, Name | Field):
            return (_NAMES | self._constants).get(dotted(node) or "")
        return self._operation(node) if isinstance(node, Op) else None

    def _operation(self, node: Op) -> bool | None:
        values = [self.value(each) for each in node.args]
        if node.op == "not":
            return not values[0] if isinstance(values[0], bool) else None
        if node.op in ("and", "or"):
            decisive = node.op == "or"
            return decisive if decisive in values else None if None in values else not decisive
        names, texts = [each for each in values if isinstance(each, str)], list(_literals(node.args))
        if node.op not in ("==", "!=", "in", "not in") or not names or not texts:
            return None
        within = node.op.endswith("in") and isinstance(node.args[0], Const)
        return (str(texts[0]) in names[0] if within else names[0] in texts) == (node.op in ("==", "in"))


def _literals(nodes: Sequence[Expr]) -> Iterator[object]:
    for node in nodes:
        yield from (
            _literals(node.values) if isinstance(node, Record) else [node.value] if isinstance(node, Const) else ()
        )


def _other_cases(cases: Sequence[Case], name: str) -> list[Case]:
    if not all(isinstance(test, Const) for case in cases for test in case.tests):
        return []
    taken = [case for case in cases if name in _literals(case.tests)] or [case for case in cases if not case.tests]
    return [case for case in cases if case not in taken]
