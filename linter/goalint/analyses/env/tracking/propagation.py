"""Propagates taint forward through arguments, stores and returns, and puts the code that it reaches on the worklist.

    def load(env): ...
    load(os.environ)                     # the parameter `env` is tainted: visit `load`
    self.get = os.getenv                 # the field `get` is tainted: visit what spells `get`
    def snapshot(): return os.environ    # `snapshot` returns a tainted value: visit its callers

A field or a variable is searched for by its name, so the code that is visited may turn out to use another.
"""

from __future__ import annotations

from goalint.analyses.env.effects import Route
from goalint.analyses.env.tracking.cursor import Cursor
from goalint.analyses.env.tracking.taint import Taint
from goalint.analyses.env.tracking.worklist import Worklist
from goalint.base import limits
from goalint.engine.link.files import Definition
from goalint.engine.link.names import External
from goalint.engine.solve.evaluator import Solver
from goalint.engine.solve.stores import COMMON_METHODS
from goalint.engine.solve.terms import Instance, Position, Scope, Term


class Propagation:
    """Each `into_` method takes any value, and does nothing unless it may be tainted."""

    def __init__(self, solver: Solver, taint: Taint, cursor: Cursor, worklist: Worklist, follows_writes: bool) -> None:
        self._solver, self._taint, self._cursor, self._worklist = solver, taint, cursor, worklist
        self._relevant, self._follows_writes = worklist.relevant, follows_writes
        self._tainting_callers: dict[Scope, dict[Definition, None]] = {}
        """For each function, the definitions that pass it a tainted value."""

    def into_parameter(self, position: Position, value: Term) -> None:
        callee = position.scope.definition
        for tainted in self._taint.tainted_values(self._solver.force(value)):
            if callee.name not in self._relevant.propagators:
                self._tainting_callers.setdefault(position.scope, {})[self._cursor.frame.definition] = None
            if self._taint.add_to_parameter(position, tainted, self._route()):
                self._relevant.parameters.add(position)
                self._worklist.push([callee])

    def into_shared_variable(self, name: str, value: Term) -> None:
        """A variable of a module or a class. The solver follows a local variable by itself."""
        for tainted in self._taint.tainted_values(value):
            self._worklist.add_name(name, self._cursor.frame.definition, self._taint.returns_taint(tainted))

    def into_imported_variable(self, name: str, value: Term) -> None:
        """A variable of another module, as in `config.get = os.getenv`."""
        if self._taint.tainted_values(value):
            self._worklist.add_name(name, self._cursor.frame.definition, returns_taint=True)

    def into_field(self, kind: Definition | External | None, name: str, value: Term) -> None:
        home = self._cursor.frame.definition
        for tainted in self._taint.tainted_values(value):
            is_new = self._taint.add_to_field(kind, name, tainted, self._route())
            if self._taint.is_local(tainted):
                self._worklist.add_word(
                    name, returns_taint=False, folder=home.file.folder, production_only=True, is_field=True
                )
            else:
                returns_taint = self._taint.returns_taint(tainted)
                self._worklist.add_name(name, home, returns_taint, again=is_new, production_only=True, is_field=True)

    def into_new_object(self, made: Term, is_relevant: list[bool]) -> None:
        """The fields that an object is made with. `is_relevant` tells which of their values passed the filter."""
        if isinstance(made, Instance) and len(is_relevant) == len(made.args):
            for name, value, passed in zip(made.head.fields, made.args, is_relevant, strict=True):
                if passed and name:
                    self.into_field(made.head.kind, name, self._solver.force(value))

    def into_result(self, scope: Scope, value: Term) -> None:
        """A value that the function `scope` returns."""
        taint = self._taint
        if scope in taint.sources or not taint.tainted_values(value):
            return
        if scope.at != scope.definition.at or not taint.comes_only_from_arguments(value, scope):
            taint.sources.add(scope)
            self.to_callers(scope, returns_taint=True, production_only=self._follows_writes)
        else:
            # It only returns what it was given, so only the callers that pass it a tainted value are visited again.
            self._relevant.propagators.add(scope.definition.name)
            self._worklist.push(self._tainting_callers.pop(scope, ()))

    def to_callers(self, scope: Scope, *, returns_taint: bool, production_only: bool) -> None:
        """Queues the callers of a function that has turned out to be a wrapper, or to return a tainted value."""
        where = scope.definition
        if scope.at != where.at:  # It is a closure, whose callers are in the definition around it.
            self._relevant.closures.add(scope)
            self._worklist.push([where])
            return
        # With static types, the receiver's type sorts out the methods that share a name.
        owner = None if self._solver.support.static_types else self._solver.program.names.owner(where)
        if owner is not None and (where.name in COMMON_METHODS or where.name.startswith("__")):
            self._to_users_of_class(owner, where.name, returns_taint)
        else:
            self._worklist.add_name(
                where.name,
                where,
                returns_taint,
                again=True,
                production_only=production_only,
                is_member=bool(where.owner),
            )

    def _to_users_of_class(self, owner: Definition, method: str, returns_taint: bool) -> None:
        """A search for a method such as `get` would match everywhere, so the objects of its class are followed."""
        family = [owner, *self._solver.stores.subclasses(owner)]
        taints_objects = method != self._solver.support.initializer
        self._relevant.add(method, returns_taint)
        self._relevant.add("cls", returns_taint=False)
        for kind in family:
            if taints_objects:
                self._taint.classes.add(kind)
            self._worklist.add_name(kind.name, kind, returns_taint=taints_objects, again=True)
            self._worklist.push(each for each in kind.file.definitions if each.owner == kind.qualified_name)

    def _route(self) -> Route:
        return (*self._taint.route[: limits.ROUTE_LENGTH], self._cursor.frame.place)
