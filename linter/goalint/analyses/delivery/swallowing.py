"""Finds a failure that is newly caught and reported as success.

    -   return store.Save(order)
    +   if err := store.Save(order); err != nil { log.Print(err) }
    +   return nil

From the point where the call has failed, nothing that is reachable may do more work or hand the error on, and every
return must say that all went well. A handler for one kind of error, such as a missing file, is a decision and not this.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial

from goalint.analyses.delivery.edits import Edited, text_with_comment
from goalint.analyses.delivery.model import Stub, StubKind
from goalint.analyses.delivery.results import (
    announces_success,
    does_work,
    is_action,
    is_constant,
    is_success,
    results_from,
    returns_an_error,
)
from goalint.analyses.guards.abstract_values import Evaluator, Known, truth
from goalint.analyses.guards.expressions import last_name
from goalint.analyses.guards.fallible import Fallible, fallibles_in
from goalint.analyses.guards.signs import calls_in
from goalint.base import limits
from goalint.base.places import Site, Step
from goalint.engine.facts.nodes import Assign, Call, Evaluate, Expr, Function, Name, Raise, Record, Return, With, walk
from goalint.engine.flow.building import graph_of
from goalint.engine.flow.effects import statements
from goalint.engine.flow.graph import ControlFlowGraph, Label, Point, PointKind
from goalint.engine.flow.queries import feasible_edges, reachable
from goalint.engine.link.files import Definition

_BROAD = frozenset({"Exception", "BaseException"})
# Matches `Close` and `RemoveAll`, whose failure loses no work.
_TIDIES = r"(?i)close|flush|clean|remove|unlink|rollback|stop|kill|shutdown|release|cancel"
# Matches a comment such as `best effort` or `not a git repository, skip`.
_EXPLAINED = (
    r"(?i)(?:#|//|\"\"\").*\b(?:best.effort|non-?(?:fatal|critical|blocking)|optional|skip|fail.open|fall ?back"
    r"|already|graceful|nolint|ignor"
    r"|not (?:fatal|critical|an? )|(?:no|nothing|do(?:es)? not|don't|doesn't|never|shouldn't|must not) \w+)"
)


class _Failure:
    """What follows when one statement of a function fails."""

    def __init__(self, where: Definition, graph: ControlFlowGraph, fallible: Fallible) -> None:
        self._where, self._function, self.fallible = where, graph.function, fallible
        statement, handler = fallible.statement, fallible.handler
        target = statement.targets[0] if isinstance(statement, Assign) else None
        self._error = handler.name if handler else last_name(_parts(target)[-1]) if target else ""
        if isinstance(statement, With):
            start = next(each for each in graph.points if each.node is statement and each.kind is PointKind.UNWIND)
            way = Label.SWALLOWED
        else:
            start = next(each for each in graph.points if each.node is (handler or statement))
            way = Label.TRUE if handler else Label.NEXT
        failed = Evaluator({self._error: Known.ERROR}, None)
        self._points = reachable(start.edges[way], partial(feasible_edges, truth=lambda test: truth(failed.of(test))))
        self.returns = [each.node for each in self._points if isinstance(each.node, Return)]

    def shows(self) -> bool:
        """Whether the caller always learns of it: by a raise, a result, or an answer that has the error."""
        if any(isinstance(each.node, Evaluate) and self._uses_error(each.node.value) for each in self._points):
            return True
        runs_off = any(each.kind is PointKind.END for each in self._points)
        return not runs_off and all(each.value and not self._succeeds(each.value) for each in self.returns)

    def is_reported_as_success(self) -> bool:
        if any(map(self._acts, self._points)):
            return False
        values = [each.value for each in self.returns]
        said = (each.node.value for each in self._points if isinstance(each.node, Evaluate))
        if any(isinstance(each, Call) and announces_success(each) for each in said):
            return all(each is None or self._succeeds(each) or getattr(each, "value", 1) == 0 for each in values)
        if any(each.kind is PointKind.END for each in self._points):
            # Where the `try` is the whole function, its returning is the only report.
            handler = self.fallible.handler
            return self._function.body == (self.fallible.statement,) and not (handler and handler.body)
        return bool(values) and all(each and self._succeeds(each) for each in values)

    def _succeeds(self, value: Expr) -> bool:
        if isinstance(value, Name):
            stores = (each.node for each in self._points if isinstance(each.node, Assign))
            given = [each.value for each in stores if [*map(last_name, each.targets)] == [value.id]]
            if given:
                return all(is_success(self._where, self._function, each) for each in given)
        is_plain = len(_parts(value)) == 1 or is_constant(value)
        return is_plain and is_success(self._where, self._function, value)

    def _acts(self, point: Point) -> bool:
        """Whether a statement raises, does other work, or uses the error for more than a log."""
        node = point.node
        code = point.test or getattr(node, "value", None) or getattr(node, "manager", None)
        if isinstance(node, Raise):
            return True
        if code is None or point.kind is not PointKind.STATEMENT:
            return False
        calls = [each for each in calls_in(code) if each not in self.fallible.calls]
        is_handed_on = isinstance(node, Assign | Return) and self._mentions_error(code)
        return is_handed_on or self._uses_error(code) or any(does_work(self._where, call) for call in calls)

    def _uses_error(self, code: Expr) -> bool:
        return any(self._mentions_error(each) for each in calls_in(code))

    def _mentions_error(self, code: Expr) -> bool:
        return any(isinstance(each, Name) and each.id == self._error for each in walk(code))


def swallowed_failures(edit: Edited) -> Iterator[Stub]:
    """In a new function, only when no path at all reports a failure."""
    where, function = edit.head, edit.head.node
    if not isinstance(function, Function) or where.is_module:
        return
    fallibles = [each for each in _fallibles(where, function) if not re.match(_TIDIES, last_name(each.calls[0]))]
    if not fallibles or (edit.base is None and not _always_succeeds_unexplained(where, function)):
        return
    graph = graph_of(function, where.file.language)
    for fallible in fallibles:
        failure, call = _Failure(where, graph, fallible), fallible.calls[0]
        name = where.file.source(call.callee)
        if failure.is_reported_as_success() and (edit.base is None or _showed_failure(edit.base, name)):
            caught = Site(where.file.path, where.file.line(fallible.handler or fallible.statement))
            steps = [Step(where.file.site(each), "success is reported all the same") for each in failure.returns[:1]]
            yield Stub(StubKind.SWALLOWED, where, caught, (Step(where.file.site(call), "this can fail"), *steps), name)
            return


def _always_succeeds_unexplained(where: Definition, function: Function) -> bool:
    succeeds = all(is_success(where, function, each.value) for each in results_from(where, function))
    return succeeds and is_action(where.name) and not re.search(_EXPLAINED, text_with_comment(where.file, where.at))


def _showed_failure(old: Definition, callee: str) -> bool:
    """Whether the base made the same call, and let its caller know when it failed."""
    function = old.node
    same = [each for each in calls_in(function) if old.file.source(each.callee) == callee]
    if not same or not isinstance(function, Function):
        return False
    if old.file.support.errors_are_values:
        dropped = (each.value for each in statements(function.body) if isinstance(each, Evaluate))
        if any(each in same for each in dropped):
            return False
    graph = graph_of(function, old.file.language)
    caught = (each for each in _fallibles(old, function) if any(call in same for call in each.calls))
    return all(_Failure(old, graph, each).shows() for each in caught)


def _fallibles(where: Definition, function: Function) -> list[Fallible]:
    """The statements that take any error of some work, each with only the calls that do work."""
    found = [each for each in fallibles_in(function, where.file.support) if not each.caught or _BROAD & {*each.caught}]
    for statement in statements(function.body) if returns_an_error(where, function) else ():
        match statement:
            case Assign((Name("_"),), Call() as call):
                found.append(Fallible(statement, [call]))
    working = (each._replace(calls=[call for call in each.calls if does_work(where, call)]) for each in found)
    return [each for each in working if each.calls][-limits.GUARD_FALLIBLES :]


def _parts(value: Expr) -> tuple[Expr, ...]:
    return value.values if isinstance(value, Record) and value.kind == "tuple" and value.values else (value,)
