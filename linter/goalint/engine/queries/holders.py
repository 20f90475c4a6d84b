"""The points-to sets of one search for calls: which parameters and fields may hold the function that is looked for.

    run(requests.get, url)             # the first parameter of `run` may hold the function
    self.http = requests.Session()     # the field `http` may hold an object that has it

A *holder* is the function in any form, such as a partial; a module or an object that has it; or a list or a map with
one of those in it. The sets do not tell callers apart.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from goalint.base import limits
from goalint.engine.link.files import Definition
from goalint.engine.link.names import External
from goalint.engine.queries.libraries import canonical
from goalint.engine.queries.targets import Target, outside_types
from goalint.engine.solve.choices import blank, choices, entries
from goalint.engine.solve.evaluator import Solver
from goalint.engine.solve.stores import COMMON_METHODS
from goalint.engine.solve.terms import (
    Argument,
    Bound,
    Code,
    Declared,
    Items,
    Opaque,
    Outside,
    Position,
    Slot,
    Some,
    Table,
    Term,
    alternatives,
    either,
    unwrapped,
)
from goalint.engine.solve.types import code_of, instance_of


class Holders:
    def __init__(self, solver: Solver, target: Target) -> None:
        self._solver, self._target = solver, target
        self.passed: dict[Position, dict[Term, None]] = {}
        """The forms of the function, or of its owner, that some call gives each parameter."""
        self.stored: dict[str, dict[Term, Definition | External | None]] = {}
        """The same for each field, with the class of the object that has the field."""

    def pass_to(self, position: Position, value: Term) -> bool:
        """Records the holders that a call gives a parameter, and tells whether one is new there."""
        declared = self._solver.parameter(*position.scope, position.position).args[0]
        is_owner = partial(self._target.is_reached_from, self._solver)
        known = self.passed.get(position, {})
        # An object need not be followed into a parameter whose declared type finds its methods.
        fresh = [
            each for each in self.among(value) if each not in known and not (is_owner(each) and is_owner(declared))
        ]
        if not fresh or len(known) >= limits.QUERY_HOLDERS:
            return False
        self.passed[position] = known | dict.fromkeys(fresh)
        return True

    def store_in(self, kind: Definition | External | None, name: str, value: Term) -> list[Term]:
        """Records the holders that are stored in a field, and returns those that are new there."""
        known = self.stored.get(name, {})
        fresh = [each for each in self.among(value) if each not in known] if len(known) < limits.QUERY_HOLDERS else []
        if fresh:
            self.stored[name] = known | dict.fromkeys(fresh, kind)
        return fresh

    def options(self, term: Term) -> list[Term]:
        """The values of a term, given what its parameters and fields are known to hold."""
        return choices(self._solver, term, self._supply) if term.free else list(alternatives(term))

    def among(self, term: Term) -> list[Term]:
        """The values of `term` that are the function or its owner, or a list or a map with one of them in it."""
        return [each for each in self.options(term) if any(map(self._is_wanted, self.leaves(each)))]

    def leaves(self, value: Term, depth: int = limits.QUERY_CONTAINER_DEPTH) -> Iterator[Term]:
        """A value itself, or for a list or a map, what is in it."""
        if not isinstance(unwrapped(value), Items | Table):
            yield value
        elif depth:
            for entry in entries(self._solver, value, self._supply):
                inner = entry.args[-1] if isinstance(unwrapped(value), Table) or isinstance(entry, Some) else entry
                yield from (leaf for each in self.options(inner) for leaf in self.leaves(each, depth - 1))

    def _supply(self, variable: Argument | Slot) -> Term:
        solver, target = self._solver, self._target
        if isinstance(variable, Argument):
            return either([*self.passed.get(variable.head, ()), blank(variable)])
        kind, name = variable.head.kind, variable.head.name
        stored = self.stored.get(name, {}) if kind or name not in COMMON_METHODS else {}
        found = [holder for holder, owner in stored.items() if solver.stores.related(owner, kind)]
        if name == target.word and not variable.head.assigned_only:
            found += self._as_method_of(kind)
        if target.scope:
            return either([*found, solver.stores.values(variable)])
        # A library's objects are followed forward from its name, so no other field's values need be worked out.
        declared = [] if variable.head.assigned_only else solver.objects.class_values(variable.head)
        return either([*found, *declared, *solver.stores.bound_methods(variable.head), blank(variable)])

    def _as_method_of(self, kind: Definition | None) -> list[Term]:
        """The function as a method of an object of `kind`, in the two cases in which the solver gives up."""
        solver, target = self._solver, self._target
        if target.scope and kind is None and target.word not in COMMON_METHODS:
            owner = solver.program.names.owner(target.scope.definition)
            return [solver.objects.bound(target.scope.definition, instance_of(owner))] if owner else []
        bases = outside_types(solver, instance_of(kind)) if kind else []
        if (
            kind
            and target.outside_owner in map(canonical, bases)
            and not solver.program.names.methods(kind, target.word)
        ):
            return [Bound((), (Outside(target.outside), Opaque(Declared(None, target.outside_owner))))]
        return []

    def _is_wanted(self, value: Term) -> bool:
        function = unwrapped(value)
        if isinstance(function, Bound):
            return any(map(self._is_wanted, self.options(function.args[0])))
        if isinstance(function, Code) and self._target.word == self._solver.support.initializer != "":
            # A class stands for its initializer.
            initializers = (
                self._solver.program.names.initializers(kind) if (kind := function.head.definition).is_class else []
            )
            return any(self._target.matches(each) for each in (function, *map(code_of, initializers)))
        return self._target.matches(function) or self._target.is_reached_from(self._solver, value)
