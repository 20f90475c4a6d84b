"""Carriers: values through which code can reach the environment, and the parameters and fields that receive them.

A carrier is a reader or a wrapper as a value, the environment or a copy of it, one of its entries, or an object of a
library that has rows. Where one arrives is recorded without regard to the caller. That only picks the code to look at;
a key that comes from a caller is still matched with that caller's own carrier.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping

from goalint.analyses.env.rows import Fills, Looks, Maps, Row, Tests
from goalint.engine.facts.outline import Language
from goalint.engine.link.files import Definition
from goalint.engine.link.names import External
from goalint.engine.solve import containers
from goalint.engine.solve.choices import choices, entries
from goalint.engine.solve.evaluator import Solver
from goalint.engine.solve.terms import (
    Ambient,
    Argument,
    Bound,
    Changed,
    Code,
    Declared,
    Instance,
    Items,
    Made,
    Outside,
    Pair,
    Place,
    Position,
    Scope,
    Slot,
    Some,
    Table,
    Term,
    alternatives,
    either,
    unwrapped,
)

Route = tuple[Place, ...]
"""The places through which a carrier came."""
_KEPT = 24
_DEPTH = 4
_SHAPES = (("map[", (Table,)), ("[]", (Items,)), ("func", (Code, Bound, Outside)))


class Carriers:
    def __init__(self, solver: Solver, rows: Mapping[str, Row], is_wrapper: Callable[[Code], bool]) -> None:
        self._solver = solver
        self._rows = rows
        self._is_wrapper = is_wrapper
        self._objects = {name.rpartition(".")[0] for name in rows}
        self.classes: set[Definition] = set()
        """The classes whose objects are carriers, because their wrapper methods cannot be found by name."""
        self._passed: dict[Position, dict[Term, Route]] = {}
        self._stored: dict[str, dict[tuple[Definition | External | None, Term], Route]] = {}
        self._options: dict[Term, tuple[list[Term], Route]] = {}
        self.route: Route = ()
        """How the carrier that was supplied last came to its place."""

    def pass_to(self, position: Position, carrier: Term, route: Route) -> bool:
        """Records a carrier for a parameter, and tells whether it is new there."""
        known = self._passed.setdefault(position, {})
        is_new = len(known) < _KEPT and carrier not in known
        if is_new:
            known[carrier] = route
            self._options.clear()
        return is_new

    def store_in(self, kind: Definition | External | None, name: str, carrier: Term, route: Route) -> bool:
        """Records a carrier for a field, and tells whether it is new there."""
        known = self._stored.setdefault(name, {})
        is_new = len(known) < _KEPT * 8 and (kind, carrier) not in known
        if is_new:
            known[kind, carrier] = route
            self._options.clear()
        return is_new

    def supply(self, variable: Argument | Slot) -> Term:
        """Any value of the variable's type, or a carrier that is known to arrive there."""
        stores = self._solver.stores
        found: list[Term] = []
        if isinstance(variable, Argument):
            routes = self._passed.get(variable.head, {})
        else:
            stored = self._stored.get(variable.head.name, {}).items()
            routes = {carrier: route for (kind, carrier), route in stored if stores.related(kind, variable.head.kind)}
            if not variable.head.assigned_only:
                found = stores.bound_methods(variable.head) or self._solver.objects.class_values(variable.head)
        routes = {carrier: route for carrier, route in routes.items() if _fits(carrier, variable.args[0])}
        self.route = self.route or next(iter(routes.values()), ())
        return either([*routes, *found, variable.args[0]])

    def options(self, term: Term) -> list[Term]:
        if not term.waits and not term.args:
            return list(alternatives(term))
        if term not in self._options:
            outer, self.route = self.route, ()
            self._options[term] = choices(self._solver, term, self.supply, _DEPTH), self.route
            self.route = outer
        found, route = self._options[term]
        self.route = self.route or route
        return found

    def within(self, term: Term, depth: int = _DEPTH) -> list[Term]:
        """The carriers that `term` may be, each cut down to what makes it one."""
        found: dict[Term, None] = {}
        for option in self.options(term):
            container = containers.contents(option)
            if isinstance(container, Items | Table) and not isinstance(option, Outside):
                kept = tuple(dict.fromkeys(self._entries(container, depth))) if depth else ()
                if kept:
                    core = container.with_args(kept)
                    found[option.with_args((core,)) if isinstance(option, Instance) else core] = None
            elif self.is_carrier(option):
                found[option] = None
        return list(found)

    def only_as_given(self, term: Term, scope: Scope) -> bool:
        """Whether `term` is a carrier only when the function's own arguments are."""
        mine = (each for each in term.free if isinstance(each, Argument) and each.head.scope == scope)
        own: dict[Hashable, Term] = {each.head: each.args[0] for each in mine}
        return bool(own) and not self.within(self._solver.substitute(term, own))

    def _entries(self, container: Term, depth: int) -> list[Term]:
        kept: list[Term] = []
        for entry in entries(self._solver, container, self.supply):
            if isinstance(entry, Pair):
                names = [Pair(None, (name, containers.VALUE)) for name in self.parts(entry.args[0])]
                inner = [] if names or not _may_hold(entry.args[1]) else self.within(entry.args[1], depth - 1)
                kept += names or [Pair(None, (entry.args[0], each)) for each in inner]
            else:
                element = entry.args[0] if isinstance(entry, Some) else entry
                if isinstance(element, Items) and any(isinstance(each, Ambient) for each in element.args):
                    kept.append(containers.some(element))
                elif _may_hold(element):
                    kept += map(containers.some, self.within(element, depth - 1))
        return [entry for entry in kept if isinstance(entry, Pair) == isinstance(container, Table)]

    def is_carrier(self, term: Term) -> bool:
        while isinstance(term, Changed):
            term = term.args[0]
        if isinstance(term, Instance) and term.head.kind in self.classes:
            return True
        term = unwrapped(term)
        if isinstance(term, Bound):
            function = term.args[0]
            if isinstance(function, Outside) and function.head.startswith(("dict.", "str.", "list.")):
                return function.head in self._rows and bool(self.names_in(term.args[1]))
            return any(self.is_carrier(each) for each in alternatives(function))
        if isinstance(term, Outside):
            row = self._rows.get(term.head)
            # These act on the environment only when they are handed it.
            return row is not None and not isinstance(row, Looks | Tests | Maps | Fills)
        if isinstance(term, Made):
            return term.head.name in self._objects
        return (
            self._is_wrapper(term) if isinstance(term, Code) else isinstance(term, Ambient) and term != containers.VALUE
        )

    def parts(self, term: Term) -> list[Ambient]:
        return [
            each
            for each in map(unwrapped, self.options(term))
            if isinstance(each, Ambient) and each.head.part != "value"
        ]

    def names_in(self, term: Term) -> list[Ambient]:
        pairs = (entry for entry in entries(self._solver, term, self.supply) if isinstance(entry, Pair))
        return list(dict.fromkeys(name for pair in pairs for name in self.parts(pair.args[0])))

    def elements(self, term: Term) -> list[Ambient]:
        listed = (entry for entry in entries(self._solver, term, self.supply) if not isinstance(entry, Pair))
        inner = (entry.args[0] if isinstance(entry, Some) else entry for entry in listed)
        return list(dict.fromkeys(part for each in inner for part in self.parts(each)))

    def identity(self, term: Term) -> Hashable:
        """What two forms of the same carrier have in common."""
        term = unwrapped(term)
        if isinstance(term, Bound):
            function = term.args[0]
            is_method = isinstance(function, Outside) and function.head.startswith("dict.")
            return self.identity(term.args[1] if is_method else function)
        if isinstance(containers.contents(term), Items | Table):
            return "environment" if self.names_in(term) or self.elements(term) else None
        return "environment" if isinstance(term, Ambient) else (term.__class__.__name__, term.head)


def _fits(carrier: Term, declared: Term) -> bool:
    """Whether a Go variable of a declared type can hold the carrier."""
    kind = declared.head
    if not isinstance(kind, Declared) or kind.file is None or kind.file.language is not Language.GO:
        return True
    shape = type(containers.contents(carrier))
    for start, shapes in _SHAPES:
        if kind.text.startswith(start):
            return shape in shapes
    return kind.text not in ("bool", "int", "error") and (kind.text != "string" or shape is Ambient)


def _may_hold(term: Term) -> bool:
    return bool(term.args) or isinstance(term, Ambient | Outside | Code | Argument | Instance)
