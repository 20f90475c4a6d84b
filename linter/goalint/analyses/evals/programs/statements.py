"""Walks the reachable statements of one function of a predicate program, and notes what each of them does.

    try:
        assert total() == 2     # its place catches Exception, so it is noted as a check that cannot fail the program
    except Exception:
        sys.exit(1)             # but this handler fails, so the check counts after all

The control-flow graph says where control can go. This module decides the conditions and finds the calls that end the
program. It errs towards reaching a statement: every handler may run, and every loop may end. A `Place` is the context
of a statement: the condition and the handlers around it.
"""

from __future__ import annotations

import sys
from collections.abc import Collection
from typing import TYPE_CHECKING

from goalint.analyses.evals.model import CheckKind, PredicateCheck
from goalint.analyses.evals.programs import library
from goalint.analyses.evals.programs.expressions import Returns
from goalint.analyses.evals.programs.notes import ANY_ERROR, Place
from goalint.base.errors import Unreadable
from goalint.engine.facts import nodes as n
from goalint.engine.flow.graph import ControlFlowGraph, Label, Part, Point, PointKind, Region
from goalint.engine.flow.queries import reachable

if TYPE_CHECKING:
    from goalint.analyses.evals.programs.walker import Walker

_ENDS_THE_PROGRAM = library.EXITS | library.ABORTS | library.PANICS


class StatementWalker:
    """Each method for a statement gives the edges by which control can leave it."""

    def __init__(self, walker: Walker, place: Place, returns: Returns) -> None:
        self._walker, self._notes, self._values = walker, walker.notes, walker.values
        self._evaluate = walker.calls.evaluate
        self._returns = returns
        self._places: dict[Region | None, Place] = {None: place}
        """Where the statements of each block run. An `if`, a loop or a `try` sets the places of its blocks."""
        self._swallowed: dict[Point, list[PredicateCheck]] = {}
        """For each `try`, the ineffective checks in its body, until one of its handlers is found to fail."""

    def runs_off_the_end(self, graph: ControlFlowGraph) -> bool:
        """Walks the function, and says whether it can end without a `return`."""
        return graph.end in reachable(graph.entry, self._follow)

    def _follow(self, point: Point) -> Collection[Label]:
        if point.kind not in (PointKind.STATEMENT, PointKind.CLAUSE):
            return self._passing_through(point)
        notes = self._notes
        ineffective, failures = len(notes.ineffective), len(notes.failures)
        labels = self._statement(point, self._places[point.region])
        if len(notes.ineffective) > ineffective or len(notes.failures) > failures:
            self._match_with_handlers(point, notes.ineffective[ineffective:], fails=len(notes.failures) > failures)
        return [*labels, Label.ERROR]

    def _passing_through(self, point: Point) -> Collection[Label]:
        """Any context manager may swallow an exception. With `files_missing`, only `suppress` is taken to."""
        if isinstance(point.node, n.With) and self._values.files_missing:
            suppresses = self._suppressed_by(point.node, self._places[point.region]) is not None
            return point.edges if suppresses else [Label.RAISE]
        return point.edges

    def _match_with_handlers(self, point: Point, ineffective: list[PredicateCheck], *, fails: bool) -> None:
        """A check that a handler swallows is a way to fail after all, when that `try` has a handler that fails."""
        for heading, part in point.regions():
            if isinstance(heading.node, n.Try) and part in (Part.BODY, Part.ELSE):
                self._swallowed.setdefault(heading, []).extend(ineffective)
            elif part is Part.CLAUSES and fails:
                self._notes.failures += self._swallowed.pop(heading, [])

    def _statement(self, point: Point, place: Place) -> Collection[Label]:
        self._notes.spend(place)
        match node := point.node:
            case n.If():
                return self._if(point, node, place)
            case n.Loop():
                return self._loop(point, node, place)
            case n.Switch():
                self._places[Region(point, Part.CLAUSES)] = place
                return point.edges if self._evaluate(node.subject, place) else []
            case n.Case():
                return self._case(point, node, place)
            case n.With():
                return self._with(point, node, place)
            case n.Try():
                self._try(point, node, place)
            case n.Handler():
                self._places[Region(point, Part.BODY)] = place
            case n.Assert():
                return self._assert(node, place)
            case n.Raise():
                self._raise(node, place)
            case n.Return():
                if self._evaluate(node.value, place):
                    self._returns.append((node.value, place))
            case n.Jump(kind="goto"):
                raise Unreadable("goalint does not follow `goto`", self._notes.line(node, place))
            case n.Defer() if self._recovers(node, place):
                self._places[point.region] = place.catching(ANY_ERROR)
            case n.Import():
                self._import(node, place)
            case n.Declare():
                self._declared(node, place)
            case _:
                values = [node.value] if isinstance(node, n.Assign) else n.children(node)
                return point.edges if all(self._evaluate(value, place) for value in values) else []
        return point.edges

    def _if(self, point: Point, stmt: n.If, place: Place) -> Collection[Label]:
        if not self._evaluate(stmt.test, place):
            return []
        truth = self._values.truth(stmt.test, place)
        inside = place.under(stmt.test) if truth is None else place
        self._places[Region(point, Part.BODY)] = self._places[Region(point, Part.ELSE)] = inside
        if truth is None:
            return point.edges
        if any(map(_would_fail, n.walk(stmt.orelse if truth else stmt.then))):
            self._notes.ineffective.append(self._notes.check(CheckKind.COMPARE, stmt.test, place))
        return [Label.TRUE if truth else Label.FALSE]

    def _loop(self, point: Point, stmt: n.Loop, place: Place) -> Collection[Label]:
        if not (self._evaluate(stmt.source, place) and self._evaluate(stmt.test, place)):
            return []
        self._places[Region(point, Part.BODY)] = place.under(stmt.test)
        self._places[Region(point, Part.ELSE)] = place.under()
        is_empty = self._values.files_missing and stmt.source and self._values.globs_nothing(stmt.source, place)
        return [Label.FALSE] if is_empty else point.edges

    def _case(self, point: Point, case: n.Case, place: Place) -> Collection[Label]:
        subject = next((each.node.subject for each, _ in point.regions() if isinstance(each.node, n.Switch)), None)
        self._places[Region(point, Part.BODY)] = place.under(next(iter(case.tests), subject))
        return point.edges if all(self._evaluate(test, place) for test in case.tests) else [Label.FALSE]

    def _with(self, point: Point, stmt: n.With, place: Place) -> Collection[Label]:
        suppressed = self._suppressed_by(stmt, place)
        self._places[Region(point, Part.BODY)] = place.catching(suppressed or frozenset())
        return point.edges if suppressed is not None or self._evaluate(stmt.manager, place) else []

    def _suppressed_by(self, stmt: n.With, place: Place) -> frozenset[str] | None:
        """The exceptions that `with suppress(…)` names. None for any other manager."""
        manager = stmt.manager
        if isinstance(manager, n.Call) and self._values.name(manager.callee, place) == "contextlib.suppress":
            return _names_of(manager.args)
        return None

    def _try(self, point: Point, stmt: n.Try, place: Place) -> None:
        inside = place.catching(ANY_ERROR) if stmt.final and _drops_exceptions(stmt.final[-1]) else place
        handled = frozenset().union(*(_names_of(handler.types) or ANY_ERROR for handler in stmt.handlers))
        self._places[Region(point, Part.BODY)] = inside.catching(handled)
        self._places[Region(point, Part.ELSE)] = inside
        self._places[Region(point, Part.CLAUSES)] = inside.under()
        self._places[Region(point, Part.FINALLY)] = place

    def _assert(self, stmt: n.Assert, place: Place) -> Collection[Label]:
        if not self._evaluate(stmt.test, place):
            return []
        truth = self._values.truth(stmt.test, place)
        if truth:
            self._notes.ineffective.append(self._notes.check(CheckKind.COMPARE, stmt.test, place))
        else:
            self._walker.fail(stmt, place if truth is False else place.under(stmt.test), {"AssertionError", *ANY_ERROR})
        return [Label.FALSE] if truth is False else [Label.TRUE]

    def _raise(self, stmt: n.Raise, place: Place) -> None:
        kind = stmt.value.callee if isinstance(stmt.value, n.Call) else stmt.value
        name = (kind and n.dotted(kind)) or ""
        if name != "SystemExit":
            self._walker.fail(stmt, place, {name.rpartition(".")[2], *ANY_ERROR})
        elif isinstance(stmt.value, n.Call):
            self._evaluate(stmt.value, place)

    def _recovers(self, stmt: n.Defer, place: Place) -> bool:
        """Whether a deferred call stops a panic, and calls nothing that could fail the program in its place."""
        inner = (each for each in n.walk(stmt.call) if isinstance(each, n.Call) and each is not stmt.call)
        calls = {self._values.name(each.callee, place) for each in inner}
        return "recover" in calls and None not in calls and not calls & _ENDS_THE_PROGRAM

    def _import(self, stmt: n.Import, place: Place) -> None:
        """Importing a module of the project runs it, which is a look at the work and may crash."""
        if place.file.support.top_level_runs and stmt.module.partition(".")[0] not in sys.stdlib_module_names:
            self._notes.work.append(self._notes.check(CheckKind.RUN, stmt, place))
            self._notes.crash(stmt, place, {"ImportError", "ModuleNotFoundError", *ANY_ERROR})

    def _declared(self, stmt: n.Declare, place: Place) -> None:
        """A decorator or a base class may be all that calls a definition."""
        for definition in place.file.named(stmt.name):
            node = definition.node
            if node.decorators or (isinstance(node, n.Class) and node.bases):
                self._walker.enter(definition, place.under())


def _names_of(types: tuple[n.Expr, ...]) -> frozenset[str]:
    named = (each for each in n.walk(types) if isinstance(each, n.Name | n.Field))
    return frozenset(each.name if isinstance(each, n.Field) else each.id for each in named)


def _drops_exceptions(last: n.Stmt) -> bool:
    """Whether the last statement of a `finally` takes the place of any exception."""
    call = last.value if isinstance(last, n.Evaluate) else None
    return isinstance(last, n.Return) or (isinstance(call, n.Call) and n.dotted(call.callee) in library.EXITS)


def _would_fail(node: n.Node) -> bool:
    ends = isinstance(node, n.Call) and n.dotted(node.callee) in _ENDS_THE_PROGRAM
    return ends or isinstance(node, n.Raise | n.Assert)
