"""Explores the paths through a function with one statement forced to fail or to succeed, and says how each ends.

    allowed = True
    try:
        allowed = policy.check(user)    # forced to fail: control goes straight to the handler
    except Exception:
        log.warning("no policy")
    return allowed                      # the only path ends here, and `allowed` is known to be true

A check fails open when such a path allows the request, as this one does.

A path's state knows of each variable at most that it is true, false, empty (nil and zero values too) or the injected
error. A condition that this does not decide goes both ways, and a loop runs once or not at all. No other statement
fails. A path ends at its first `return` or `raise`: a refusal that the function's own handler would catch still shows
what the check is meant to do.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple, TypeAlias

from goalint.analyses.guards.abstract_values import AbstractValue, Evaluator, Known, truth
from goalint.analyses.guards.expressions import last_name, operands
from goalint.analyses.guards.fallible import Fallible
from goalint.analyses.guards.signs import calls_in, is_logging_call, is_refusal
from goalint.base import limits
from goalint.engine.facts.nodes import (
    Assert,
    Assign,
    Call,
    Case,
    Const,
    Evaluate,
    Expr,
    Function,
    Handler,
    If,
    Jump,
    Loop,
    Name,
    Raise,
    Record,
    Return,
    Stmt,
    With,
    walk,
)
from goalint.engine.flow.effects import root_name
from goalint.engine.flow.exploration import explore
from goalint.engine.flow.graph import ControlFlowGraph, Label, Point, PointKind

_ENDS_THE_REQUEST = frozenset({"abort", "panic", "exit", "Exit", "Fatal", "Fatalf", "Fatalln"})
"""The last names of calls that do not return, whichever logger or framework they belong to."""


class PathState(NamedTuple):
    """What is known on one path, at one point."""

    variables: frozenset[tuple[str, Known]] = frozenset()
    past_forced: bool = False
    """It has come to the statement whose outcome is forced. The fields below tell what has happened since."""
    refused: bool = False
    """It answered 401 or 403 or the like."""
    passes_error: bool = False
    """It stored, returned or handed on the injected error."""
    calls: frozenset[Call] = frozenset()
    handling: Point | None = None
    """While it is handling the error: the `except` clause, or the `if` or switch that tested for it."""

    def get(self, name: str) -> AbstractValue:
        return next((known for held, known in self.variables if held == name), None)

    def set(self, name: str, known: AbstractValue) -> PathState:
        others = frozenset(each for each in self.variables if each[0] != name)
        return self._replace(variables=others | {(name, known)} if known else others)


class Path(NamedTuple):
    """A path that has ended."""

    state: PathState
    last: Stmt | None
    """None when it runs off the end of the function."""


class TooManyPaths(Exception):
    pass


_Moves: TypeAlias = list[tuple[Label | None, PathState]]
"""The edges by which a state leaves a point, and what it becomes. With no label, the path ends there."""


class PathExploration:
    """`forced` fails or succeeds as `fails` says. `forced_result` is the `at` of a call, and what it is to return."""

    def __init__(
        self, graph: ControlFlowGraph, forced: Fallible, *, fails: bool, forced_result: tuple[int, Known] | None = None
    ) -> None:
        self._forced, self._fails, self._forced_result = forced, fails, forced_result
        self._results = [Name(result.name, result.at) for result in graph.function.results if result.name]
        self.paths: list[Path] = []
        """Those that come to the forced statement, in the order of the statements at which they end."""
        start = PathState(frozenset((result.id, Known.EMPTY) for result in self._results))
        self._states = explore(graph.entry, start, self._transfer, _merged)

    def returned(self, path: Path) -> list[Expr]:
        value = path.last.value if isinstance(path.last, Return) else None
        if value is None:
            return [*self._results]
        return list(value.values) if isinstance(value, Record) and value.kind == "tuple" else [value]

    def value_of(self, node: Expr, state: PathState) -> AbstractValue:
        return Evaluator(dict(state.variables), self._forced_result).of(node)

    @cached_property
    def may_fall_back(self) -> bool:
        """Whether some path, in handling the failure, asks something else: another source, or a setting."""
        return any(self._falls_back(point, state) for point, states in self._states.items() for state in states)

    def _falls_back(self, point: Point, state: PathState) -> bool:
        match point.node:
            case Jump(kind="goto"):  # It is not followed, so it may lead to anything.
                return state.past_forced
            case Assign() as statement if state.handling:
                return any(calls_in(statement))
            case If() | Case() | Assert() if state.handling and len(self._moves(point, state)) > 1:
                return self._branch_matters(point, state)
        return False

    def _branch_matters(self, branch: Point, state: PathState) -> bool:
        """Whether one side of an undecided branch ends the function, or its sides come out in different states."""
        statement = _statement_of(branch)
        endings: list[Point] = []
        outcomes: list[PathState] = []

        def transfer(point: Point, before: PathState) -> Iterator[tuple[Label, PathState]]:
            for label, after in self._moves(point, before):
                if label is None:
                    endings.append(point)
                elif point.edges[label].is_under(statement):
                    yield label, after
                elif label is not Label.JUMP:
                    outcomes.append(after)

        explore(branch, state, transfer, _merged)
        return bool(endings) or len(_merged(outcomes)) > 1

    def _transfer(self, point: Point, before: PathState) -> Iterator[tuple[Label, PathState]]:
        for label, state in self._moves(point, before):
            if label is None:
                if state.past_forced:
                    last = None if isinstance(point.node, Function | Case | Handler) else point.node
                    self.paths.append(Path(state, last))
            elif target := point.edges.get(label):
                stops_handling = state.handling and not target.is_under(state.handling)
                yield label, state._replace(handling=None) if stops_handling else state

    def _moves(self, point: Point, state: PathState) -> _Moves:
        match point.kind:
            case PointKind.STATEMENT | PointKind.CLAUSE:
                return self._execute(point, state)
            case PointKind.REPEAT:  # A loop ends after one round.
                return [(Label.FALSE, state)]
            case PointKind.UNWIND:  # `with suppress(…)` takes in the failure.
                return [(Label.SWALLOWED, state)]
            case PointKind.RESUME:  # The end of a `finally`.
                return [(label, state) for label in point.edges]
        return [(None, state)]

    def _execute(self, point: Point, state: PathState) -> _Moves:
        node = point.node
        if node is self._forced.statement:
            state = state._replace(past_forced=True)
            if self._fails and Label.INTERRUPTED in point.edges:  # A `try` or `with`, whose body raises.
                return [(Label.INTERRUPTED, state)]
        match node:
            case Assign():
                return [(Label.NEXT, self._assign(node, state))]
            case Evaluate(Call() as call) if last_name(call) in _ENDS_THE_REQUEST:
                return [(None, _evaluated(state, call))]
            case Evaluate(value):
                return [(Label.NEXT, _forgetting_empties(_evaluated(state, value), node))]
            case Return(value) | Raise(value):
                return [(None, _evaluated(state, value or Record("tuple", "", (), tuple(self._results), node.at)))]
            case Jump(kind="goto"):
                return [(None, state)]
            case If() | Case() | Assert() if point.test:
                return self._branch(point, point.test, state)
            case Loop(source=source):
                is_empty = source is not None and self.value_of(source, state) is Known.EMPTY
                return [(Label.FALSE, state), *([] if is_empty else [(Label.TRUE, _evaluated(state, source))])]
            case With(manager):
                return [(Label.NEXT, _evaluated(state, manager))]
            case Handler(name=name) if node is self._forced.handler:
                return [(Label.TRUE, state.set(name, Known.ERROR)._replace(handling=point))]
            case Handler():
                return [(Label.FALSE, state)]
        return [(label, state) for label in point.edges if label not in (Label.ERROR, Label.INTERRUPTED)]

    def _branch(self, point: Point, test: Expr, state: PathState) -> _Moves:
        holds = truth(self.value_of(test, state))
        if state.past_forced and not (isinstance(test, Call) and is_logging_call(test)):
            state = state._replace(calls=state.calls.union(calls_in(test)))
        if holds is not None and not state.handling and _mentions_error(state, test):
            state = state._replace(handling=_statement_of(point))
        sides = (Label.TRUE, True), (None if isinstance(point.node, Assert) else Label.FALSE, False)
        return [(label, state) for label, when in sides if holds in (None, when)]

    def _assign(self, statement: Assign, state: PathState) -> PathState:
        targets = [each for target in statement.targets for each in _unpacked(target)]
        given = _unpacked(statement.value) if statement.value else [Const(None, statement.at)] * len(targets)
        values = [self.value_of(each, state) for each in given] if statement.op in ("=", ":=") else []
        values = (values + [None] * len(targets))[: len(targets)]
        if statement is self._forced.statement:  # `value, err := f()` fails as a zero value and an error.
            failed: list[AbstractValue] = [*[Known.EMPTY] * (len(targets) - 1), Known.ERROR]
            values = failed if self._fails else [*values[:-1], Known.EMPTY]
        else:
            state = _forgetting_empties(_evaluated(state, statement.value), statement)
        for target, known in zip(targets, values, strict=True):
            if name := root_name(target):
                state = state.set(name.id, known if name is target else None)
        return state


def _statement_of(branch: Point) -> Point:
    """The point of an `if` itself, or that of a case's switch."""
    return branch.region.heading if isinstance(branch.node, Case) and branch.region else branch


def _unpacked(value: Expr) -> list[Expr]:
    return list(value.values) if isinstance(value, Record) and value.kind == "tuple" and value.values else [value]


def _evaluated(state: PathState, value: Expr | None) -> PathState:
    """The state after evaluating `value`."""
    if not state.past_forced or value is None or (isinstance(value, Call) and is_logging_call(value)):
        return state
    return state._replace(
        calls=state.calls.union(calls_in(value)),
        refused=state.refused or is_refusal(value),
        passes_error=state.passes_error or _mentions_error(state, value),
    )


def _forgetting_empties(state: PathState, statement: Stmt) -> PathState:
    """An empty list may be filled by a call of its method, and before the forced statement by any call given it."""
    for call in calls_in(statement) if state.variables else ():
        for name in map(root_name, [call.callee, *([] if state.past_forced else operands(call))]):
            if name and state.get(name.id) is Known.EMPTY:
                state = state.set(name.id, None)
    return state


def _mentions_error(state: PathState, value: Expr) -> bool:
    return any(isinstance(node, Name) and state.get(node.id) is Known.ERROR for node in walk(value))


def _merged(states: list[PathState]) -> list[PathState]:
    """Joins the states that differ only in their calls."""
    if len(states) == 1:
        return states
    calls: dict[PathState, frozenset[Call]] = {}
    for state in states:
        key = state._replace(calls=frozenset())
        calls[key] = calls.get(key, frozenset()) | state.calls
    if len(calls) > limits.GUARD_STATES:
        raise TooManyPaths
    return [key._replace(calls=joined) for key, joined in calls.items()]
