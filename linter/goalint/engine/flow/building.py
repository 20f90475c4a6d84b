"""Builds a function's control-flow graph in one pass over its statements, by backpatching.

An edge is made before its target exists. The edges that lead to whatever comes next are kept in `_open`, and the next
point that is added takes them. Those of a jump or an exception wait in `_waiting` until their destination is built:

    while more():       # its FALSE edge stays open for `finish()`
        if bad():
            break       # waits under ("break", the loop), and is opened when the loop is done
    finish()

A `finally` block is built once for each destination that control leaves it for, as CPython compiles it. So a path that
enters it by a `return` cannot come out at the statement after the `try`.
"""

from __future__ import annotations

from collections import defaultdict
from typing import TypeAlias

from goalint.base import limits
from goalint.engine.facts.nodes import (
    Assert,
    Block,
    Case,
    Const,
    Defer,
    Expr,
    Function,
    Handler,
    If,
    Jump,
    Loop,
    Op,
    Raise,
    Return,
    Stmt,
    Switch,
    Try,
    With,
    start_of,
)
from goalint.engine.facts.outline import Language
from goalint.engine.flow.control import JumpTargets
from goalint.engine.flow.graph import ControlFlowGraph, Label, Part, Point, PointKind, Region
from goalint.engine.language import support_for

_Edges: TypeAlias = list[tuple[Point, Label]]
"""Edges that have no target yet."""
_Destination: TypeAlias = tuple[str, int | str]
"""A kind of jump, with the `id` of its loop or switch, or with the label of a `goto`."""

_ONWARDS: _Destination = ("onwards", "")
_RETURN: _Destination = ("return", "")
_RAISE: _Destination = ("raise", "")


def graph_of(function: Function, language: Language) -> ControlFlowGraph:
    return _Builder(support_for(language).break_leaves_switch).build(function)


class _Builder:
    def __init__(self, break_leaves_switch: bool) -> None:
        self._points: list[Point] = []
        self._open: _Edges = []
        self._waiting: defaultdict[_Destination, _Edges] = defaultdict(list)
        self._region: Region | None = None
        self._targets = JumpTargets(break_leaves_switch)
        self._labels: dict[str, Point] = {}
        self._defers: list[Defer] = []

    def build(self, function: Function) -> ControlFlowGraph:
        self._statements(function.body)
        for label, point in self._labels.items():
            _connect(self._take(("goto", label)), point)
        end = self._add(PointKind.END, function)
        returns, raises = [(end, Label.NEXT), *self._take(_RETURN)], self._take(_RAISE)
        for defer in reversed(self._defers):
            on_return = self._add_after(returns, PointKind.DEFERRED, defer)
            on_panic = self._add_after(raises, PointKind.DEFERRED, defer)
            returns = [(on_return, Label.NEXT), (on_panic, Label.SWALLOWED)]
            raises = [(on_return, Label.ERROR), (on_panic, Label.RAISE)]
        returned = self._add_after(returns, PointKind.RETURNED, function)
        raised = self._add_after(raises, PointKind.RAISED, function)
        return ControlFlowGraph(function, self._points, end, returned, raised)

    def _add(self, kind: PointKind, node: Stmt | Case | Handler | Function, test: Expr | None = None) -> Point:
        """Adds a point, as the target of the open edges."""
        point = Point(len(self._points), kind, node, self._region, test)
        self._points.append(point)
        _connect(self._open, point)
        self._open = []
        return point

    def _add_after(self, edges: _Edges, kind: PointKind, node: Stmt | Function) -> Point:
        self._open = edges
        return self._add(kind, node)

    def _add_fallible(self, kind: PointKind, node: Stmt | Case | Handler, test: Expr | None = None) -> Point:
        """Adds a point that evaluates something, and so may raise."""
        point = self._add(kind, node, test)
        self._waiting[_RAISE].append((point, Label.ERROR))
        return point

    def _take(self, destination: _Destination) -> _Edges:
        return self._waiting.pop(destination, [])

    def _block(self, heading: Point, part: Part, body: tuple[Stmt, ...], entries: _Edges) -> _Edges:
        """Builds a block that `entries` lead into, and gives the edges that run off its end."""
        outer, self._region, self._open = self._region, Region(heading, part), entries
        self._statements(body)
        ends, self._region, self._open = self._open, outer, []
        return ends

    def _statements(self, body: tuple[Stmt, ...]) -> None:
        for stmt in body:
            match stmt:
                case Block():
                    self._statements(stmt.body)
                case If():
                    self._if(stmt)
                case Loop():
                    self._loop(stmt)
                case Switch():
                    self._switch(stmt)
                case Try():
                    self._try(stmt)
                case With():
                    self._with(stmt)
                case Jump():
                    self._jump(stmt)
                case Return():
                    point = self._add_fallible(PointKind.STATEMENT, stmt)
                    self._waiting[_RETURN].append((point, Label.JUMP))
                case Raise():
                    self._waiting[_RAISE].append((self._add(PointKind.STATEMENT, stmt), Label.RAISE))
                case Assert():
                    point = self._add_fallible(PointKind.STATEMENT, stmt, stmt.test)
                    self._waiting[_RAISE].append((point, Label.FALSE))
                    self._open = [(point, Label.TRUE)]
                case _:
                    self._open = [(self._add_fallible(PointKind.STATEMENT, stmt), Label.NEXT)]
                    if isinstance(stmt, Defer) and stmt.kind == "defer":
                        self._defers.append(stmt)

    def _if(self, stmt: If) -> None:
        heading = self._add_fallible(PointKind.STATEMENT, stmt, stmt.test)
        ends = self._block(heading, Part.BODY, stmt.then, [(heading, Label.TRUE)])
        self._open = ends + self._block(heading, Part.ELSE, stmt.orelse, [(heading, Label.FALSE)])

    def _jump(self, stmt: Jump) -> None:
        point = self._add(PointKind.STATEMENT, stmt)
        if stmt.kind == "label":
            self._labels[stmt.label], self._targets.labels[stmt.label] = point, stmt.at
            self._open = [(point, Label.NEXT)]
        elif stmt.kind == "goto":
            self._waiting["goto", stmt.label].append((point, Label.JUMP))
        elif target := self._targets.of(stmt):
            self._waiting[stmt.kind, id(target)].append((point, Label.JUMP))
        else:
            self._open = [(point, Label.NEXT)]

    def _loop(self, stmt: Loop) -> None:
        test = None if stmt.source else stmt.test or Const(True, stmt.at)
        heading = self._add_fallible(PointKind.STATEMENT, stmt, test)
        body, post = _split_post_statement(stmt.body)
        self._targets.around.append(stmt)
        ends = self._block(heading, Part.BODY, body, [(heading, Label.TRUE)])
        self._targets.around.pop()
        self._open = self._block(heading, Part.BODY, post, ends + self._take(("continue", id(stmt))))
        repeat = self._add_fallible(PointKind.REPEAT, stmt, test)
        repeat.edges[Label.TRUE] = heading.edges[Label.TRUE]
        ends = self._block(heading, Part.ELSE, stmt.orelse, [(heading, Label.FALSE), (repeat, Label.FALSE)])
        self._open = ends + self._take(("break", id(stmt)))

    def _switch(self, stmt: Switch) -> None:
        heading = self._add_fallible(PointKind.STATEMENT, stmt)
        self._region = Region(heading, Part.CLAUSES)
        self._targets.around.append(stmt)
        unmatched: _Edges = [(heading, Label.NEXT)]
        ends: _Edges = []
        default = None
        for case in stmt.cases:
            if case.tests:
                self._open = unmatched
                clause = self._add_fallible(PointKind.CLAUSE, case, _condition_of(case, stmt.subject))
                unmatched = [(clause, Label.FALSE)]
            else:
                clause = default = self._add(PointKind.CLAUSE, case)
            entries = [(clause, Label.TRUE), *self._take(("fallthrough", id(stmt)))]
            ends += self._block(clause, Part.BODY, case.body, entries)
        if default:  # It is tried last, wherever it is written.
            _connect(unmatched, default)
        else:
            ends += unmatched
        self._targets.around.pop()
        self._region = heading.region
        self._open = ends + self._take(("break", id(stmt))) + self._take(("fallthrough", id(stmt)))

    def _with(self, stmt: With) -> None:
        heading = self._add_fallible(PointKind.STATEMENT, stmt)
        ends, raised = self._protected(heading, stmt.body)
        unwind = self._add_after(raised, PointKind.UNWIND, stmt)
        self._waiting[_RAISE].append((unwind, Label.RAISE))
        self._open = [*ends, (unwind, Label.SWALLOWED)]

    def _protected(self, heading: Point, body: tuple[Stmt, ...]) -> tuple[_Edges, _Edges]:
        """Builds the body of a `try` or `with`. Gives the edges that run off its end, and those of its exceptions."""
        outer = self._take(_RAISE)
        ends = self._block(heading, Part.BODY, body, [(heading, Label.NEXT)])
        raised = [(heading, Label.INTERRUPTED), *self._take(_RAISE)]
        self._waiting[_RAISE] = outer
        return ends, raised

    def _try(self, stmt: Try) -> None:
        heading = self._add(PointKind.STATEMENT, stmt)
        outer = self._waiting
        if stmt.final:
            self._waiting = defaultdict(list)
        ends, uncaught = self._protected(heading, stmt.body)
        ends = self._block(heading, Part.ELSE, stmt.orelse, ends)
        self._region = Region(heading, Part.CLAUSES)
        for handler in stmt.handlers:
            self._open = uncaught
            clause = self._add_fallible(PointKind.CLAUSE, handler)
            uncaught = [(clause, Label.FALSE)] if handler.types else []
            ends += self._block(clause, Part.BODY, handler.body, [(clause, Label.TRUE)])
        self._region = heading.region
        self._waiting[_RAISE] += uncaught
        if stmt.final:
            leaving, self._waiting = {_ONWARDS: ends, **self._waiting}, outer
            ends = self._finally(heading, stmt, leaving)
        self._open = ends

    def _finally(self, heading: Point, stmt: Try, leaving: dict[_Destination, _Edges]) -> _Edges:
        """Leads the edges that leave a `try` through its `finally` block. Gives those that go on to what follows."""
        destinations = [each for each, edges in leaving.items() if edges]
        depth = sum(region.part is Part.FINALLY for region in heading.regions())
        groups = [[each] for each in destinations] if depth < limits.FINALLY_DEPTH else [destinations]
        left: dict[_Destination, _Edges] = {}
        for group in groups:
            ends = self._block(heading, Part.FINALLY, stmt.final, [edge for each in group for edge in leaving[each]])
            for destination in group[:-1]:
                resume = self._add_after(ends, PointKind.RESUME, stmt)
                left[destination], ends = [(resume, Label.TRUE)], [(resume, Label.FALSE)]
            left[group[-1]] = ends
        onwards = left.pop(_ONWARDS, [])
        for destination, edges in left.items():
            self._waiting[destination] += edges
        return onwards


def _connect(edges: _Edges, target: Point) -> None:
    for point, label in edges:
        point.edges[label] = target


def _split_post_statement(body: tuple[Stmt, ...]) -> tuple[tuple[Stmt, ...], tuple[Stmt, ...]]:
    """Parts a loop's body from the `i++` of `for ; ; i++`, which is lowered to its end but is written before it."""
    if body and start_of(body[-1].at) < start_of(body[0].at):
        return body[:-1], body[-1:]
    return body, ()


def _condition_of(case: Case, subject: Expr | None) -> Expr:
    """`case a, b` of `switch x` tests `x == a or x == b`."""
    options = tuple(Op("==", (subject, test), test.at) for test in case.tests) if subject else case.tests
    return options[0] if len(options) == 1 else Op("or", options, case.at)
