"""Tells which values are tainted, and records the parameters and fields that receive one.

A value is tainted when code can reach the environment through it:

    get = os.getenv                  # a reader, or a wrapper of one, as a value
    env = dict(os.environ)           # the environment, or a copy of it
    for name in env: ...             # one of its entries or names
    config = environ.Env()           # an object of a library that has rows
    load(env)                        # recorded: parameter 0 of `load` may be the environment

The record is context-insensitive: it does not say which caller passed the value. It only picks the code to look at.
An `Assumption` on each effect then makes sure that a caller's key is matched with that caller's own value.

Of the solver's terms, `Ambient` is any variable's name, value or entry, `Outside` is a library's function or value,
`Made` an object that one returned, `Code` a function of this tree, and `Argument` and `Slot` a parameter and a field.
"""

from __future__ import annotations

import sys
from collections.abc import Hashable, Mapping
from typing import NamedTuple, TypeVar

from goalint.analyses.env.effects import Route
from goalint.analyses.env.libraries.rows import CallsOnEach, Compares, FillsTemplate, LooksUp, Reads, Row, Writes
from goalint.base import limits
from goalint.engine.link.files import Definition
from goalint.engine.link.names import External
from goalint.engine.solve import containers
from goalint.engine.solve.choices import choices, entries
from goalint.engine.solve.evaluator import Solver
from goalint.engine.solve.stores import COMMON_METHODS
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

ENVIRONMENT = "environment"
"""The identity that the environment, its copies and its entries share."""

T = TypeVar("T")

_ANY_DEPTH = sys.maxsize
"""What is supplied is followed until the event's budget of steps runs out, which is a gap."""
_TERMS_BY_TYPE = (("map[", (Table,)), ("[]", (Items,)), ("func", (Code, Bound, Outside)))
"""How a declared type starts, and the terms that a variable of such a type can hold."""


class _Store(NamedTuple):
    kind: Definition | External | None
    tainted: Term
    folder: str | None
    """Where it is stored, for a value that `is_local`."""


class Taint:
    def __init__(self, solver: Solver, rows: Mapping[str, Row]) -> None:
        self._solver = solver
        self._rows = rows
        self._library_types = {name.rpartition(".")[0] for name in rows}
        self.wrappers: set[Scope] = set()
        """The functions that have a summary."""
        self.sources: set[Scope] = set()
        """The functions that return a tainted value."""
        self.classes: set[Definition] = set()
        """The classes whose objects are tainted, because their wrapper methods have names too common to search for."""
        self.route: Route = ()
        """For evidence: the places through which the current event's first tainted value was passed or stored."""
        self._reading_methods: dict[str, list[Definition]] = {}
        self._passed: dict[Position, dict[Term, Route]] = {}
        self.folder = ""
        """That of the current event."""
        self._stored: dict[str, dict[_Store, Route]] = {}
        self._has_local_stores = False
        self._values: dict[tuple[Term, str], tuple[list[Term], Route]] = {}

    # Parameters and fields

    def add_to_parameter(self, position: Position, tainted: Term, route: Route) -> bool:
        """Records that a parameter receives a value, and tells whether that is new."""
        known = self._passed.setdefault(position, {})
        return self._add(known, tainted, route, limits.TAINTS_PER_PARAMETER)

    def add_to_field(self, kind: Definition | External | None, name: str, tainted: Term, route: Route) -> bool:
        """Records that a field receives a value, and tells whether that is new."""
        store = _Store(kind, tainted, self.folder if self.is_local(tainted) else None)
        self._has_local_stores |= store.folder is not None
        return self._add(self._stored.setdefault(name, {}), store, route, limits.TAINTS_PER_FIELD_NAME)

    def is_local(self, tainted: Term) -> bool:
        """Whether a field that holds it is followed by its name only within the package that stores it.

        That is so for a single entry or name, since fields such as `Name` and `Line` are everywhere.
        """
        return isinstance(tainted, Ambient) and self._solver.support.folder_is_namespace

    def _may_load(self, store: _Store, kind: Definition | None) -> bool:
        is_by_name = store.kind is None or kind is None
        is_near = store.folder in (None, self.folder) or not is_by_name
        return is_near and self._solver.stores.related(store.kind, kind)

    def _add(self, known: dict[T, Route], value: T, route: Route, most: int) -> bool:
        if value in known:
            return False
        if len(known) >= most:
            self._solver.give_up(f"it goes where {most} other forms of the environment or of its readers go")
            return False
        known[value] = route
        self._values.clear()
        return True

    def add_reading_method(self, method: Definition) -> None:
        """A method that reads the key it is given counts for an object of unknown class, whatever shares its name."""
        if method.name not in COMMON_METHODS and not self._solver.support.static_types:
            self._reading_methods.setdefault(method.name, []).append(method)
            self._values.clear()

    def supply(self, variable: Argument | Slot) -> Term:
        """What a parameter or a field can be: a tainted value that is known to arrive there, or any of its type."""
        stores = self._solver.stores
        found: list[Term] = []
        if isinstance(variable, Argument):
            routes = self._passed.get(variable.head, {})
        else:
            stored = self._stored.get(variable.head.name, {}).items()
            routes = {store.tainted: route for store, route in stored if self._may_load(store, variable.head.kind)}
            if not variable.head.assigned_only:
                readers = self._reading_methods.get(variable.head.name, ()) if variable.head.kind is None else ()
                found = stores.bound_methods(variable.head, readers) or self._solver.objects.class_values(variable.head)
        routes = {tainted: route for tainted, route in routes.items() if _fits_type(tainted, variable.args[0])}
        self.route = self.route or next(iter(routes.values()), ())
        return either([*routes, *found, variable.args[0]])

    # What a term may be

    def values(self, term: Term) -> list[Term]:
        """Each value of `term`, tainted or not, when its parameters and fields are what `supply` says."""
        if not term.waits and not term.args:
            return list(alternatives(term))
        key = term, self.folder if self._has_local_stores else ""
        if key not in self._values:
            outer, self.route = self.route, ()
            self._values[key] = choices(self._solver, term, self.supply, _ANY_DEPTH), self.route
            self.route = outer
        found, route = self._values[key]
        self.route = self.route or route
        return found

    def tainted_values(self, term: Term, depth: int = limits.TAINT_DEPTH) -> list[Term]:
        """The tainted values that `term` may be. A list or a map is cut down to its tainted entries."""
        found: dict[Term, None] = {}
        for value in self.values(term):
            container = containers.contents(value)
            if isinstance(container, Items | Table) and not isinstance(value, Outside):
                kept = tuple(dict.fromkeys(self._tainted_entries(container, depth))) if depth else ()
                if not depth and self._holds_taint(container):
                    self._solver.give_up(f"it lies in more than {limits.TAINT_DEPTH} lists or maps")
                if kept:
                    core = container.with_args(kept)
                    found[value.with_args((core,)) if isinstance(value, Instance) else core] = None
            elif self._is_tainted(value):
                found[value] = None
        return list(found)

    def comes_only_from_arguments(self, term: Term, scope: Scope) -> bool:
        """Whether `term` is tainted only when an argument of the function `scope` is."""
        parameters = (each for each in term.free if isinstance(each, Argument) and each.head.scope == scope)
        untainted: dict[Hashable, Term] = {each.head: each.args[0] for each in parameters}
        return bool(untainted) and not self.tainted_values(self._solver.substitute(term, untainted))

    def returns_taint(self, tainted: Term) -> bool:
        """Whether calling a tainted value may return another."""
        if isinstance(tainted, Bound):
            return any(map(self.returns_taint, alternatives(tainted.args[0])))
        if isinstance(tainted, Outside):
            return not isinstance(self._rows.get(tainted.head), Reads | Writes | LooksUp)
        return tainted.scope in self.sources if isinstance(tainted, Code) else not isinstance(tainted, Items | Table)

    def identity(self, term: Term) -> Hashable:
        """What two forms of one tainted value have in common, as `os.environ.get` and a copy's `get` do."""
        term = unwrapped(term)
        if isinstance(term, Bound):
            function = term.args[0]
            is_map_method = isinstance(function, Outside) and function.head.startswith("dict.")
            return self.identity(term.args[1] if is_map_method else function)
        if isinstance(containers.contents(term), Items | Table):
            return ENVIRONMENT if self.names_in(term) or self.elements(term) else None
        return ENVIRONMENT if isinstance(term, Ambient) else (term.__class__.__name__, term.head)

    def may_be(self, term: Term, identity: Hashable) -> bool:
        return identity in map(self.identity, self.values(term))

    # The environment's entries: `effects.CallContext` documents these three

    def parts(self, term: Term) -> list[Ambient]:
        return [
            each
            for each in map(unwrapped, self.values(term))
            if isinstance(each, Ambient) and each.head.part != "value"
        ]

    def names_in(self, term: Term) -> list[Ambient]:
        pairs = (entry for entry in entries(self._solver, term, self.supply, _ANY_DEPTH) if isinstance(entry, Pair))
        return list(dict.fromkeys(name for pair in pairs for name in self.parts(pair.args[0])))

    def elements(self, term: Term) -> list[Ambient]:
        listed = (
            entry for entry in entries(self._solver, term, self.supply, _ANY_DEPTH) if not isinstance(entry, Pair)
        )
        inner = (entry.args[0] if isinstance(entry, Some) else entry for entry in listed)
        return list(dict.fromkeys(part for each in inner for part in self.parts(each)))

    def _tainted_entries(self, container: Term, depth: int) -> list[Term]:
        kept: list[Term] = []
        for entry in entries(self._solver, container, self.supply, _ANY_DEPTH):
            if isinstance(entry, Pair):
                key, value = entry.args
                names = [Pair(None, (name, containers.VALUE)) for name in self.parts(key)]
                inner = [] if names or not _may_be_tainted(value) else self.tainted_values(value, depth - 1)
                kept += names or [Pair(None, (key, each)) for each in inner]
            else:
                element = entry.args[0] if isinstance(entry, Some) else entry
                if isinstance(element, Items) and any(isinstance(each, Ambient) for each in element.args):
                    kept.append(containers.some(element))
                elif _may_be_tainted(element):
                    kept += map(containers.some, self.tainted_values(element, depth - 1))
        return [entry for entry in kept if isinstance(entry, Pair) == isinstance(container, Table)]

    def _holds_taint(self, container: Term) -> bool:
        """Whether a tainted value is anywhere in a list or a map, or may be supplied to it."""
        pending, seen = [container], {container}
        while pending:
            term = pending.pop()
            if self._is_tainted(term):
                return True
            inner = {self.supply(term)} if isinstance(term, Argument | Slot) else set(term.args)
            pending += inner - seen
            seen |= inner
        return False

    def _is_tainted(self, term: Term) -> bool:
        while isinstance(term, Changed):
            term = term.args[0]
        if isinstance(term, Instance) and term.head.kind in self.classes:
            return True
        term = unwrapped(term)
        if isinstance(term, Bound):
            function = term.args[0]
            if isinstance(function, Outside) and function.head.startswith(("dict.", "str.", "list.")):
                return function.head in self._rows and bool(self.names_in(term.args[1]))
            return any(self._is_tainted(each) for each in alternatives(function))
        if isinstance(term, Outside):
            row = self._rows.get(term.head)
            # These act on the environment only when they are handed it.
            return row is not None and not isinstance(row, LooksUp | Compares | CallsOnEach | FillsTemplate)
        if isinstance(term, Made):
            return term.head.name in self._library_types
        if isinstance(term, Code):
            return term.scope in self.wrappers or term.scope in self.sources
        return isinstance(term, Ambient) and term != containers.VALUE


def _fits_type(tainted: Term, declared: Term) -> bool:
    """Whether a variable can hold a tainted value, in a language where its declared type is binding."""
    kind = declared.head
    if not isinstance(kind, Declared) or kind.file is None or not kind.file.support.static_types:
        return True
    shape = type(containers.contents(tainted))
    for start, shapes in _TERMS_BY_TYPE:
        if kind.text.startswith(start):
            return shape in shapes
    return kind.text not in ("bool", "int", "error") and (kind.text != "string" or shape is Ambient)


def _may_be_tainted(term: Term) -> bool:
    """A quick test, which rules out plain strings and numbers."""
    return bool(term.args) or isinstance(term, Ambient | Outside | Code | Argument | Instance)
