"""The statement on a suppressed line, with its backward slice and the annotations that it can see."""

from __future__ import annotations

import re
from functools import cached_property
from typing import NamedTuple

from goalint.analyses.tests.discovery import last_name
from goalint.base.places import Site
from goalint.engine.facts.nodes import Assign, Field, Function, If, Member, Name, Node, Parameter, Return, Stmt, walk
from goalint.engine.link.files import Definition, SourceFile

RESULT = "return"
"""The name under which a function's result is annotated."""


class Declared(NamedTuple):
    type: str
    """Empty when it has no annotation."""
    site: Site


Annotations = dict[str, Declared]


class Body:
    """One definition's nodes, by their lines and by the names that they assign."""

    def __init__(self, where: Definition) -> None:
        self.where, file = where, where.file
        self.starting: dict[int, list[Node]] = {}
        self.statements: dict[int, list[Node]] = {}
        """Those with no body, by each of their lines."""
        self.assignments: dict[str, list[Assign]] = {}
        self.branches: list[If] = []
        for node in list(walk(where.node))[1:]:
            self.starting.setdefault(file.line(node), []).append(node)
            if isinstance(node, If) and "TYPE_CHECKING" in file.source(node.test):
                self.branches.append(node)
            if isinstance(node, Stmt) and not any(hasattr(node, field) for field in ("body", "then", "cases")):
                for line in range(file.line(node), file.last_line(node) + 1):
                    self.statements.setdefault(line, []).append(node)
            if isinstance(node, Assign):
                for target in node.targets:
                    self.assignments.setdefault(last_name(target), []).append(node)

    @cached_property
    def signature(self) -> Annotations:
        where, node = self.where, self.where.node
        if not isinstance(node, Function) or where.is_module:
            return {}
        found = {each.name: Declared(each.type, where.file.site(each)) for each in node.params}
        return found | {RESULT: Declared(node.results[0].type if node.results else "", where.site)}

    @cached_property
    def annotations(self) -> Annotations:
        """Those of its signature, and of the variables and fields that it assigns."""
        found = dict(self.signature)
        for name, assignments in self.assignments.items():
            for each in assignments:
                if name and not (name in found and found[name].type):
                    found[name] = self._declared_by(each)
        return found

    def _declared_by(self, assignment: Assign) -> Declared:
        """Its annotation, or the older `# type: Any` comment."""
        file = self.where.file
        is_commented = file.last_line(assignment) in self._commented_as_any
        return Declared(assignment.type or ("Any" if is_commented else ""), file.site(assignment))

    @cached_property
    def _commented_as_any(self) -> set[int]:
        first = self.where.file.line(self.where.at)
        lines = enumerate(self.where.file.source(self.where.at).split("\n"), first)
        return {number for number, line in lines if "# type: Any" in line}

    def offers(self, name: str) -> Annotations:
        """What it declares for other code under a name. `name.parameter` stands for a parameter of a callable."""
        where = self.where
        is_initializer = (where.name, where.owner) == (where.file.support.initializer, name)
        own = self.signature if where.name == name or is_initializer else {}
        found = {f"{name}.{key}": each for key, each in own.items() if key != RESULT}
        if own and where.name == name:
            return found | {name: own[RESULT]}
        for member in (each for each in getattr(where.node, "members", ()) if isinstance(each, Member)):
            found |= {name: Declared(member.type, where.file.site(member))} if member.name == name else {}
        for each in self.assignments.get(name, ()):
            is_field = each.type and any(isinstance(target, Field) for target in each.targets)
            if (is_field or where.is_module or where.is_class) and (each.type or name not in found):
                found[name] = self._declared_by(each)
        return found


class Statement:
    """What stands on some lines of a definition."""

    def __init__(self, body: Body, first: int, last: int) -> None:
        self.body, self.where = body, body.where
        self.file: SourceFile = body.where.file
        file = self.file
        around = list({id(each): each for n in range(first, last + 1) for each in body.statements.get(n, ())}.values())
        self.first, self.last = min([first, *map(file.line, around)]), max([last, *map(file.last_line, around)])
        starting = (each for line in range(self.first, self.last + 1) for each in body.starting.get(line, ()))
        nodes = [each for each in starting if file.last_line(each) <= self.last]
        self.own = {last_name(each) for each in nodes if isinstance(each, Name | Field)}
        """The names on the statement itself."""
        self.text = "".join(re.findall(r"[\w=.]", "".join(file.source(each) for each in around or nodes[:1])))
        self.slice = [*nodes, *self._earlier()]
        self.names = {last_name(each) for each in self.slice if isinstance(each, Name | Field)}
        self.names |= {each.name for each in nodes if isinstance(each, Parameter)}
        if body.signature and (
            first <= self.where.site.line <= last or any(isinstance(each, Return) for each in around)
        ):
            self.names.add(RESULT)

    def _earlier(self) -> list[Node]:
        """The nodes of the assignments above it that its names depend on."""
        found: list[Node] = []
        seen, pending = set(self.own), sorted(self.own)
        while pending:
            above = [each for each in self.body.assignments.get(pending.pop(), ()) if self.file.line(each) < self.first]
            found += (inner := list(walk(tuple(above))))
            fresh = {each.id for each in inner if isinstance(each, Name)} - seen
            seen |= fresh
            pending += sorted(fresh)
        return found
