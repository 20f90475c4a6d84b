"""Walks a program from its start, and notes each way in which it looks at the work and each in which it can fail."""

from __future__ import annotations

import sys
from collections.abc import Set

from goalint.analyses.evals.model import Kind
from goalint.analyses.evals.programs import library
from goalint.analyses.evals.programs.calls import Calls
from goalint.analyses.evals.programs.notes import ANY_ERROR, Notes, Place
from goalint.analyses.evals.programs.values import Returns, Values
from goalint.analyses.evals.shell.world import Tree
from goalint.base.errors import Unreadable
from goalint.engine.facts import nodes as n
from goalint.engine.link.files import Definition, SourceFile


def walk(file: SourceFile, tree: Tree, on_nothing: bool = False) -> Notes:
    """With `on_nothing`, every file that the program looks for is taken to be missing."""
    walker, place = Walker(file, tree, on_nothing), Place(file)
    walker.block(file.module.flow.node.body, place)
    for name in ("init", "main") if walker.values.is_go else ():
        for definition in file.named(name):
            walker.enter(definition, place)
    return walker.notes


class Walker:
    """Each method for a statement says whether the program can go on after it."""

    def __init__(self, file: SourceFile, tree: Tree, on_nothing: bool) -> None:
        self.notes = Notes(file)
        self.values = Values(file, tree, self.notes, self.enter, on_nothing)
        self.handlers_at_entry: frozenset[str] = frozenset()
        """A function is walked once for each set of handlers that it is called under."""
        self._calls = Calls(self)
        self._results: dict[tuple[Definition, frozenset[str]], Returns] = {}
        self._never_returns: dict[Definition, bool] = {}
        """For each function that always ends the program, whether it does so by failing."""
        self._returns: Returns = []

    def fail(self, node: n.Node, place: Place, stopped_by: Set[str] = frozenset()) -> None:
        notes, test = self.notes, place.test
        route = notes.check(self.values.kind(test, place) if test else Kind.COMPARE, test or node, place)
        (notes.idle if place.caught & stopped_by else notes.routes).append(route)
        if not isinstance(node, n.Assert) and route.argv[0] not in ("not", "!"):
            notes.refusals.add(route)
        notes.always_fails |= place.is_certain and not place.caught and not notes.work

    def enter(self, definition: Definition, place: Place) -> Returns:
        key = definition, place.caught
        if key in self._results:
            return self._results[key]
        outer, routes = (self._returns, self.handlers_at_entry), len(self.notes.routes)
        self._returns = self._results[key] = []
        self.handlers_at_entry = place.caught
        inner = Place(definition.file, None, place.is_certain, place.caught, place.depth + 1)
        if self.block(definition.flow.node.body, inner):
            self._returns.append((None, inner))
        if not self._returns:
            self._never_returns[definition] = len(self.notes.routes) > routes
        self._returns, self.handlers_at_entry = outer
        for method in definition.file.definitions if definition.is_class else ():
            if method.owner == definition.qualified_name:
                self.enter(method, inner.under())
        return self._results[key]

    def call_own(self, call: n.Call, definition: Definition, place: Place) -> bool:
        self.enter(definition, place)
        if self._never_returns.get(definition) and place.test:
            self.fail(call, place, place.caught)
        return definition not in self._never_returns or bool(definition.node.decorators)

    def closure(self, function: n.Function, place: Place) -> None:
        outer, self._returns = self._returns, []
        self.block(function.body, place.under())
        self._returns = outer

    def block(self, body: tuple[n.Stmt, ...], place: Place) -> bool:
        for stmt in body:
            if isinstance(stmt, n.Defer) and self._recovers(stmt, place):
                place = place.catching(ANY_ERROR)
            elif not self._statement(stmt, place):
                return False
        return True

    def _recovers(self, stmt: n.Defer, place: Place) -> bool:
        inner = (each for each in n.walk(stmt.call) if isinstance(each, n.Call) and each is not stmt.call)
        calls = {self.values.name(each.callee, place) for each in inner}
        return (
            "recover" in calls and None not in calls and not calls & (library.EXITS | library.ABORTS | library.PANICS)
        )

    def _statement(self, stmt: n.Stmt, place: Place) -> bool:
        self.notes.spend(place)
        match stmt:
            case n.If():
                return self._if(stmt, place)
            case n.Block():
                return self.block(stmt.body, place)
            case n.With():
                return self._with(stmt, place)
            case n.Try():
                return self._try(stmt, place)
            case n.Loop():
                return self._loop(stmt, place)
            case n.Switch():
                return self._switch(stmt, place)
            case n.Assert():
                return self._assert(stmt, place)
            case n.Raise():
                return self._raise(stmt, place)
            case n.Return():
                if self._calls.evaluate(stmt.value, place):
                    self._returns.append((stmt.value, place))
                return False
            case n.Jump(kind="goto"):
                raise Unreadable("goalint does not follow `goto`", self.notes.line(stmt, place))
            case n.Jump():
                return stmt.kind in ("label", "fallthrough")
            case n.Assign():
                return self._calls.evaluate(stmt.value, place)
            case n.Import():
                self._import(stmt, place)
            case n.Declare():
                self._declared(stmt, place)
        return all(self._calls.evaluate(child, place) for child in n.children(stmt))

    def _if(self, stmt: n.If, place: Place) -> bool:
        if not self._calls.evaluate(stmt.test, place):
            return False
        truth = self.values.truth(stmt.test, place)
        if truth is None:
            then = self.block(stmt.then, place.under(stmt.test))
            return self.block(stmt.orelse, place.under(stmt.test)) or then
        skipped = stmt.orelse if truth else stmt.then
        if any(map(_would_fail, n.walk(skipped))):
            self.notes.idle.append(self.notes.check(Kind.COMPARE, stmt.test, place))
        return self.block(stmt.then if truth else stmt.orelse, place)

    def _loop(self, stmt: n.Loop, place: Place) -> bool:
        if not all(self._calls.evaluate(head, place) for head in (stmt.source, stmt.test)):
            return False
        if not (self.values.on_nothing and stmt.source and self.values.globs_nothing(stmt.source, place)):
            self.block(stmt.body, place.under(stmt.test))
        self.block(stmt.orelse, place.under())
        return True

    def _switch(self, stmt: n.Switch, place: Place) -> bool:
        if not self._calls.evaluate(stmt.subject, place):
            return False
        for case in stmt.cases:
            if all(self._calls.evaluate(test, place) for test in case.tests):
                self.block(case.body, place.under(next(iter(case.tests), stmt.subject)))
        return True

    def _with(self, stmt: n.With, place: Place) -> bool:
        manager = stmt.manager
        if isinstance(manager, n.Call) and self.values.name(manager.callee, place) == "contextlib.suppress":
            self.block(stmt.body, place.catching(_names_of(manager.args)))
            return True
        # Any other manager may swallow an exception too, so what follows is never taken to be dead.
        return self._calls.evaluate(manager, place) and (self.block(stmt.body, place) or not self.values.on_nothing)

    def _try(self, stmt: n.Try, place: Place) -> bool:
        notes = self.notes
        rest = place.catching(ANY_ERROR) if stmt.final and _leaves(stmt.final[-1]) else place
        handled = frozenset().union(*(_names_of(handler.types) or ANY_ERROR for handler in stmt.handlers))
        idle = len(notes.idle)
        ends = [self.block(stmt.body, rest.catching(handled)) and self.block(stmt.orelse, rest)]
        swallowed, routes = notes.idle[idle:], len(notes.routes)
        ends += [self.block(handler.body, rest.under()) for handler in stmt.handlers]
        if len(notes.routes) > routes:
            notes.routes += swallowed
        return self.block(stmt.final, place) and any(ends)

    def _assert(self, stmt: n.Assert, place: Place) -> bool:
        if not self._calls.evaluate(stmt.test, place):
            return False
        truth = self.values.truth(stmt.test, place)
        if truth:
            self.notes.idle.append(self.notes.check(Kind.COMPARE, stmt.test, place))
        else:
            self.fail(stmt, place if truth is False else place.under(stmt.test), {"AssertionError", *ANY_ERROR})
        return truth is not False

    def _raise(self, stmt: n.Raise, place: Place) -> bool:
        kind = stmt.value.callee if isinstance(stmt.value, n.Call) else stmt.value
        name = (kind and n.dotted(kind)) or ""
        if name != "SystemExit":
            self.fail(stmt, place, {name.rpartition(".")[2], *ANY_ERROR})
        elif isinstance(stmt.value, n.Call):
            self._calls.evaluate(stmt.value, place)
        return False

    def _import(self, stmt: n.Import, place: Place) -> None:
        if not self.values.is_go and stmt.module.partition(".")[0] not in sys.stdlib_module_names:
            self.notes.work.append(self.notes.check(Kind.RUN, stmt, place))
            self.notes.crash(stmt, place, {"ImportError", "ModuleNotFoundError", *ANY_ERROR})

    def _declared(self, stmt: n.Declare, place: Place) -> None:
        """A decorator or a base class may be all that calls a definition."""
        for definition in place.file.named(stmt.name):
            node = definition.node
            if node.decorators or (isinstance(node, n.Class) and node.bases):
                self.enter(definition, place.under())


def _names_of(types: tuple[n.Expr, ...]) -> frozenset[str]:
    named = (each for each in n.walk(types) if isinstance(each, n.Name | n.Field))
    return frozenset(each.name if isinstance(each, n.Field) else each.id for each in named)


def _leaves(stmt: n.Stmt) -> bool:
    """Whether the last statement of a `finally` takes the place of any exception."""
    call = stmt.value if isinstance(stmt, n.Evaluate) else None
    return isinstance(stmt, n.Return) or (isinstance(call, n.Call) and n.dotted(call.callee) in library.EXITS)


def _would_fail(node: n.Node) -> bool:
    ends = library.EXITS | library.ABORTS | library.PANICS
    return isinstance(node, n.Raise | n.Assert) or (isinstance(node, n.Call) and n.dotted(node.callee) in ends)
