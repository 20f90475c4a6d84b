"""What the whole program puts into a global. The order of the stores is ignored.

    prefix = "APP_"                     # `prefix` is either "APP_" or "OLD_"
    def legacy():
        global prefix
        prefix = "OLD_"

The stores are found through the index of words, so only the files that spell the name are parsed.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from goalint.base.places import Role
from goalint.engine.facts.nodes import Assign, Call, Evaluate, Expr, Field, Name, Op
from goalint.engine.flow.effects import statements
from goalint.engine.link import names as link
from goalint.engine.link.files import Definition
from goalint.engine.link.reassignments import assigning, may_assign
from goalint.engine.link.words import ASSIGNED, file_word
from goalint.engine.solve.containers import some
from goalint.engine.solve.terms import (
    EMPTY,
    NIL,
    NOTHING,
    UNKNOWN,
    How,
    Items,
    Origin,
    Scalar,
    Table,
    Term,
    Text,
    alternatives,
    either,
    unwrapped,
)

if TYPE_CHECKING:
    from goalint.engine.solve.evaluator import Solver


class Globals:
    def __init__(self, solver: Solver) -> None:
        self._solver = solver
        self._program = solver.program
        self._names = solver.program.names
        self.roles: tuple[Role, ...] = (Role.PRODUCTION,)
        """The files in which stores are looked for."""
        self._variables: dict[link.Variable, Term] = {}
        self._finals: dict[Definition, dict[int, str]] = {}
        """By `id`, the values of top-level variables that a function of the file may change."""

    def variable(self, variable: link.Variable) -> Term:
        """A global's first value and all later ones. An empty or nil first value is dropped if there is a later one."""
        if variable not in self._variables:
            self._variables[variable] = UNKNOWN  # A global that depends on itself finds this.
            first = self._variables[variable] = self._initial(variable)
            later = [*self._later_values(variable, first)]
            self._variables[variable] = either(later if later and first in (EMPTY, NIL) else [first, *later])
            if self._solver.spent:
                return self._variables.pop(variable)
        return self._variables[variable]

    def at_top_level(self, module: Definition, expr: Expr, term: Term) -> Term:
        """The value of a variable in top-level code, whose flow does not show what the file's functions do to it."""
        if not module.file.support.top_level_runs or not (isinstance(term, Text | Items | Table) or term == NIL):
            return term
        if module not in self._finals:
            self._finals[module] = {id(value): name for name, value in module.flow.final.items()}
        name = self._finals[module].get(id(expr))
        if name is None or self._variables.get(variable := link.Variable(module.file, name)) is UNKNOWN:
            return term
        if any(self._reassignments(variable, module.file.mentioning(name))):
            return self.variable(variable)
        del self._finals[module][id(expr)]
        return term

    def _initial(self, variable: link.Variable) -> Term:
        file, name = variable
        flow = file.module.flow
        if file.support.top_level_runs:
            value = flow.final.get(name) or next(reversed(flow.assigned.get(name, ())), None)
        else:
            value = next(iter(flow.assigned.get(name, ())), None)
        if value is None:
            return UNKNOWN
        options = alternatives(self._solver.value(file.module, value))
        note = Origin(How.NAMED, file, value.at, name)
        return either(each.noting(note) if isinstance(each, Text) else each for each in options)

    def _later_values(self, variable: link.Variable, first: Term) -> Iterator[Term]:
        file, name = variable
        program, is_container = self._program, isinstance(unwrapped(first), Items | Table)
        paths = self._names.resolver(file.language).neighbours(file)
        if is_container:  # A call that is handed it may fill it.
            paths = program.having(name, paths)
            if not file.support.folder_is_namespace:  # Another module may import it by its name.
                paths += program.having(
                    file_word(file.path.removesuffix("/__init__.py")),
                    program.paths_mentioning(name, file.language, self.roles),
                )
            places = [where for other in program.files(dict.fromkeys(paths)) for where in other.mentioning(name)]
        else:
            places = assigning(program, name, paths)
        if not file.support.is_private(name):
            places += program.mentioning(ASSIGNED + name, file.language, self.roles)
        for where, value in self._reassignments(variable, places):
            term = self._solver.value(where, value)
            is_counter = isinstance(term, Scalar) and isinstance(value, Op) and value.op in ("+", "-")
            yield from (term, UNKNOWN if is_counter else repeated(term)) if term != first else (term,)
        for where in dict.fromkeys(places) if is_container else ():
            yield from self._after_calls(variable, first, where)

    def _after_calls(self, variable: link.Variable, first: Term, where: Definition) -> Iterator[Term]:
        """A global list or map after each statement that hands it to a function, as `fill(TABLE)` does."""
        solver, name = self._solver, re.escape(variable.name.encode())
        if not re.search(
            rb"(?m)(?:^|[{:;])\s*(?:[\w.]+\((?:.*[ &])?" + name + rb"[,)]|" + name + rb"\.\w+\()", where.own_source
        ):
            return
        for stmt in statements(where.flow.node.body):
            if isinstance(stmt, Evaluate) and isinstance(call := stmt.value, Call):
                receiver = call.callee.owner if isinstance(call.callee, Field) else None
                for position, arg in enumerate((receiver, *call.args), -1):
                    if (
                        isinstance(arg, Name)
                        and arg.id == variable.name
                        and variable in self._names.resolve(where.file, arg)
                    ):
                        callee, given = solver.value(where, call.callee), solver.arguments(where, call)
                        yield solver.functions.after_call(callee, given, position, first)

    def _reassignments(self, variable: link.Variable, places: list[Definition]) -> Iterator[tuple[Definition, Expr]]:
        file, name = variable
        for where in dict.fromkeys(places):
            if where is file.module or not may_assign(where, name):
                continue
            for event in where.flow.events:
                if isinstance(stmt := event.node, Assign) and stmt.value:
                    target = stmt.targets[0]
                    # In an event, `=` on a name assigns a local. A global has the op `global` or `update`.
                    is_global = isinstance(target, Name) and target.id == name and stmt.op != "="
                    is_member = isinstance(target, Field) and target.name == name
                    if (is_global or is_member) and variable in self._names.resolve(where.file, target):
                        yield where, stmt.value


def repeated(term: Term) -> Term:
    """A list that a store adds to, after that store has run any number of times."""
    return Items(None, (*term.args, some(NOTHING))) if isinstance(term, Items) else term
