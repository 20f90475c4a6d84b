"""Plays a function through on paper, with one step forced to fail or to succeed, and says how it can end.

Only flags and errors are tracked. A condition on anything else goes both ways, and a loop goes round once at most.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from enum import Enum, auto
from typing import NamedTuple, TypeAlias

from goalint.analyses.guards.signs import calls_in, is_refusal, only_reports
from goalint.analyses.guards.steps import Step
from goalint.analyses.guards.values import last_name, operands
from goalint.engine.facts.nodes import (
    Assert,
    Assign,
    Block,
    Call,
    Const,
    Evaluate,
    Expr,
    Field,
    Function,
    If,
    Jump,
    Loop,
    Name,
    Op,
    Raise,
    Record,
    Return,
    Stmt,
    Switch,
    Try,
    With,
    walk,
)
from goalint.engine.link.effects import root_name

_MOST_WAYS = 256
_NEVER_RETURNS = frozenset({"abort", "panic", "exit", "Exit", "Fatal", "Fatalf", "Fatalln"})
_ERROR_TESTS = frozenset({"Is", "As", "IsNotExist", "IsExist", "IsPermission", "IsNotFound", "IsTimeout"})
_OUTAGE = r"(?i)timeout|deadline|unavailable|refused"
_FALSE_OF_NOTHING = frozenset({"HasPrefix", "HasSuffix", "Contains", "len", "any", "bool"})


class Known(Enum):
    TRUE = auto()
    FALSE = auto()
    NOTHING = auto()
    """None, nil, zero or empty."""
    ERROR = auto()
    """The error of the step that was made to fail."""


Value: TypeAlias = Known | None


class Plot(NamedTuple):
    """What is forced at a step."""

    step: Step
    fails: bool = False
    answer: tuple[int, Known] | None = None
    """The `at` of a call, and what it answers."""


class Way(NamedTuple):
    """One way through the function, up to some point."""

    variables: frozenset[tuple[str, Known]] = frozenset()
    past_step: bool = False
    reconsidered: bool = False
    """In handling the failure it asked something else, as a fallback or a setting does."""
    refused: bool = False
    """Since the step, it answered 401 or 403 or the like."""
    passes_error: bool = False
    """It stored, returned or handed on the step's error."""
    calls: frozenset[Call] = frozenset()
    """The calls since the step."""

    def get(self, name: str) -> Value:
        return next((value for held, value in self.variables if held == name), None)

    def set(self, name: str, value: Value) -> Way:
        others = frozenset(each for each in self.variables if each[0] != name)
        return self._replace(variables=others | {(name, value)} if value else others)


class Ending(NamedTuple):
    way: Way
    last: Stmt | None
    """None at the function's end."""


class TooManyWays(Exception):
    pass


def truth(value: Value) -> bool | None:
    return None if value is None else value in (Known.TRUE, Known.ERROR)


def _flag(holds: bool | None) -> Value:
    return None if holds is None else Known.TRUE if holds else Known.FALSE


class Rehearsal:
    def __init__(self, function: Function, plot: Plot) -> None:
        self._plot = plot
        self._results = [Name(result.name, result.at) for result in function.results if result.name]
        self._endings: list[Ending] = []
        self._jumps: list[Way] = []
        self._handling = False
        start = Way(frozenset((result.id, Known.NOTHING) for result in self._results))
        self._endings += (Ending(way, None) for way in self._block(function.body, [start]))

    @property
    def endings(self) -> list[Ending]:
        """How the function can end once it has come to the step."""
        return [ending for ending in self._endings if ending.way.past_step]

    def returned(self, ending: Ending) -> list[Expr]:
        value = ending.last.value if isinstance(ending.last, Return) else None
        if value is None:
            return [*self._results]
        return list(value.values) if isinstance(value, Record) and value.kind == "tuple" else [value]

    def value(self, node: Expr, way: Way) -> Value:
        match node:
            case Const(bool(flag)):
                return _flag(flag)
            case Const(None | 0 | "") | Record("list" | "set" | "map" | "tuple", values=()):
                return Known.NOTHING
            case Name(name):
                return way.get(name)
            case Field(owner) | Op("range", (owner,)):
                return Known.NOTHING if self.value(owner, way) is Known.NOTHING else None
            case Op("await", (inner,)):
                return self.value(inner, way)
            case Op():
                return _flag(self._condition(node, way))
            case Call():
                return self._result(node, way)
        return None

    def _condition(self, node: Op, way: Way) -> bool | None:
        values = [self.value(arg, way) for arg in node.args]
        truths = [truth(value) for value in values]
        if node.op == "not":
            return None if truths[0] is None else not truths[0]
        if node.op in ("and", "or"):
            decisive = node.op == "or"
            return decisive if decisive in truths else None if None in truths else not decisive
        if node.op in ("in", "not in") and values[1] is Known.NOTHING:
            return node.op == "not in"
        if node.op in ("==", "is", "!=", "is not", ">"):
            same = self._same(node.args, values)
            return None if same is None else same == (node.op in ("==", "is"))
        return None

    @staticmethod
    def _same(sides: tuple[Expr, ...], values: list[Value]) -> bool | None:
        if None not in values:
            return truth(values[0]) == truth(values[1])
        # The failure is no particular error, and nothing is no particular text.
        unknown = sides[values.index(None)]
        return False if Known.ERROR in values or (Known.NOTHING in values and isinstance(unknown, Const)) else None

    def _result(self, call: Call, way: Way) -> Value:
        if self._plot.answer and self._plot.answer[0] == call.at:
            return self._plot.answer[1]
        name, first = last_name(call), self.value(call.args[0], way) if call.args else None
        if first and name in _ERROR_TESTS:
            return _flag(
                first is Known.ERROR and any(re.search(_OUTAGE, last_name(each)) for each in (call, *call.args[1:]))
            )
        return Known.NOTHING if first is Known.NOTHING and name in _FALSE_OF_NOTHING else None

    def _block(self, body: Iterable[Stmt], ways: list[Way]) -> list[Way]:
        for statement in body:
            ways = _merged(after for way in ways for after in self._statement(statement, way))
        return ways

    def _statement(self, statement: Stmt, way: Way) -> list[Way]:
        if statement is self._plot.step.statement:
            way = way._replace(past_step=True)
            if self._plot.fails and not isinstance(statement, Assign):
                return self._recover(statement, way)
        match statement:
            case Assign():
                return [self._assign(statement, way)]
            case Evaluate(Call() as call) if last_name(call) in _NEVER_RETURNS:
                self._endings.append(Ending(_noting(way, call), statement))
            case Return(value) | Raise(value):
                bare = Record("tuple", "", (), tuple(self._results), statement.at)
                self._endings.append(Ending(_noting(way, value or bare), statement))
            case Evaluate(value):
                return [_forgetting(_noting(way, value), statement)]
            case Assert(test):
                return self._branch(test, (), (Raise(None, statement.at),), way)
            case If(test, then, orelse):
                return self._branch(test, then, orelse, way)
            case Switch():
                return self._caught(_as_branches(statement), way)
            case Loop(source=source, body=body, orelse=orelse):
                empty = source is not None and self.value(source, way) is Known.NOTHING
                return self._block(orelse, [way] if empty else [way, *self._caught(body, _noting(way, source))])
            case Try(body, _, orelse, final):
                return self._block((*body, *orelse, *final), [way])
            case With(manager, _, body):
                return self._block(body, [_noting(way, manager)])
            case Block(body):
                return self._block(body, [way])
            case Jump(kind="break" | "continue"):
                self._jumps.append(way)
            case Jump(kind="goto"):
                self._endings.append(Ending(_reconsidered(way), statement))
            case _:
                return [way]
        return []

    def _caught(self, body: tuple[Stmt, ...], way: Way) -> list[Way]:
        """The ways out of a loop's body or a switch, by its end or by a jump."""
        outer, self._jumps = self._jumps, []
        ways = self._block(body, [way])
        ways, self._jumps = ways + self._jumps, outer
        return ways

    def _recover(self, step: Stmt, way: Way) -> list[Way]:
        handler = self._plot.step.handler
        ways = self._handle(handler.body, way.set(handler.name, Known.ERROR)) if handler else [way]
        return self._block(step.final, ways) if isinstance(step, Try) else ways

    def _handle(self, body: tuple[Stmt, ...], way: Way) -> list[Way]:
        outer, self._handling = self._handling, True
        ways = self._block(body, [way])
        self._handling = outer
        return ways

    def _branch(self, test: Expr, then: tuple[Stmt, ...], orelse: tuple[Stmt, ...], way: Way) -> list[Way]:
        holds, way = truth(self.value(test, way)), _noting(way, test, is_test=True)
        on_error = _has_error(way, test)
        if holds is not None:
            body = then if holds else orelse
            return self._handle(body, way) if on_error else self._block(body, [way])
        ended = len(self._endings)
        ways = self._block(then, [way]) + self._block(orelse, [way])
        decides = len(self._endings) > ended or len(_merged(ways)) > 1
        if decides and self._handling:
            self._endings[ended:] = (each._replace(way=_reconsidered(each.way)) for each in self._endings[ended:])
        return list(map(_reconsidered, ways)) if decides and self._handling else ways

    def _assign(self, statement: Assign, way: Way) -> Way:
        targets = [each for target in statement.targets for each in _unpacked(target)]
        given = _unpacked(statement.value) if statement.value else [Const(None, statement.at)] * len(targets)
        values = [self.value(each, way) for each in given] if statement.op in ("=", ":=") else []
        values = (values + [None] * len(targets))[: len(targets)]
        if statement is self._plot.step.statement:
            failed: list[Value] = [*[Known.NOTHING] * (len(targets) - 1), Known.ERROR]
            values = failed if self._plot.fails else [*values[:-1], Known.NOTHING]
        else:
            way = _forgetting(_noting(way, statement.value), statement)
            way = _reconsidered(way) if self._handling and any(calls_in(statement)) else way
        for target, value in zip(targets, values, strict=True):
            if name := root_name(target):
                way = way.set(name.id, value if name is target else None)
        return way


def _reconsidered(way: Way) -> Way:
    return way._replace(reconsidered=True)


def _unpacked(value: Expr) -> list[Expr]:
    return list(value.values) if isinstance(value, Record) and value.kind == "tuple" and value.values else [value]


def _noting(way: Way, value: Expr | None, *, is_test: bool = False) -> Way:
    """The way after evaluating `value`."""
    if not way.past_step or value is None or (isinstance(value, Call) and only_reports(value)):
        return way
    calls = way.calls.union(calls_in(value))
    if is_test:
        return way._replace(calls=calls)
    refused, passes_error = way.refused or is_refusal(value), way.passes_error or _has_error(way, value)
    return way._replace(calls=calls, refused=refused, passes_error=passes_error)


def _forgetting(way: Way, statement: Stmt) -> Way:
    """A list that was empty may not be once a call has had it."""
    if not way.variables:
        return way
    for call in calls_in(statement):
        for name in filter(None, map(root_name, operands(call))):
            way = way.set(name.id, None) if way.get(name.id) is Known.NOTHING and not way.past_step else way
        owner = root_name(call.callee)
        way = way.set(owner.id, None) if owner and way.get(owner.id) is Known.NOTHING else way
    return way


def _has_error(way: Way, value: Expr) -> bool:
    return any(isinstance(node, Name) and way.get(node.id) is Known.ERROR for node in walk(value))


def _merged(ways: Iterable[Way]) -> list[Way]:
    """Joins the ways that differ only in their calls."""
    calls: dict[Way, frozenset[Call]] = {}
    for way in ways:
        key = way._replace(calls=frozenset())
        calls[key] = calls.get(key, frozenset()) | way.calls
    if len(calls) > _MOST_WAYS:
        raise TooManyWays
    return [key._replace(calls=joined) for key, joined in calls.items()]


def _as_branches(switch: Switch) -> tuple[Stmt, ...]:
    rest = next((case.body for case in switch.cases if not case.tests), ())
    for case in reversed([case for case in switch.cases if case.tests]):
        tests = [Op("==", (switch.subject, test), test.at) if switch.subject else test for test in case.tests]
        rest = (If(Op("or", tuple(tests), case.at), case.body, rest, case.at),)
    return rest
