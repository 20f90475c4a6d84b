"""The abstract values with which `failure_paths` explores a function after it has forced one statement to fail.

A value is true, false, empty, that statement's error, or not known. With `err` holding the error and `roles` empty,
`err != nil` is true, `"admin" in roles` is false, and `user.name` is not known.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from enum import Enum, auto
from typing import NamedTuple, TypeAlias

from goalint.analyses.guards.expressions import last_name
from goalint.engine.facts.nodes import Call, Const, Expr, Field, Name, Op, Record

_ERROR_TESTS = frozenset({"Is", "As", "IsNotExist", "IsExist", "IsPermission", "IsNotFound", "IsTimeout"})
_OUTAGE = r"(?i)timeout|deadline|unavailable|refused"  # errors.Is(err, context.DeadlineExceeded)
_EMPTY_FOR_EMPTY = frozenset({"HasPrefix", "HasSuffix", "Contains", "len", "any", "bool"})
"""Functions that give false or zero when their first argument is empty."""


class Known(Enum):
    TRUE = auto()
    FALSE = auto()
    EMPTY = auto()
    """None, nil, zero, or an empty string or collection."""
    ERROR = auto()
    """The error of the statement that was made to fail."""


AbstractValue: TypeAlias = Known | None
"""None when the value is not known."""


def truth(value: AbstractValue) -> bool | None:
    return None if value is None else value in (Known.TRUE, Known.ERROR)


def _from_bool(holds: bool | None) -> AbstractValue:
    return None if holds is None else Known.TRUE if holds else Known.FALSE


class Evaluator(NamedTuple):
    """Evaluates expressions at one point of a path."""

    variables: Mapping[str, Known]
    forced: tuple[int, Known] | None
    """The `at` of a call, and what it is made to answer."""

    def of(self, node: Expr) -> AbstractValue:
        match node:
            case Const(bool(holds)):
                return _from_bool(holds)
            case Const(None | 0 | "") | Record("list" | "set" | "map" | "tuple", values=()):
                return Known.EMPTY
            case Name(name):
                return self.variables.get(name)
            case Field(owner) | Op("range", (owner,)):
                return Known.EMPTY if self.of(owner) is Known.EMPTY else None
            case Op("await", (inner,)):
                return self.of(inner)
            case Op():
                return _from_bool(self._condition(node))
            case Call():
                return self._result(node)
        return None

    def _condition(self, node: Op) -> bool | None:
        values = [self.of(arg) for arg in node.args]
        truths = [truth(value) for value in values]
        if node.op == "not":
            return None if truths[0] is None else not truths[0]
        if node.op in ("and", "or"):
            decisive = node.op == "or"  # One true operand decides an `or`, and one false operand an `and`.
            return decisive if decisive in truths else None if None in truths else not decisive
        if node.op in ("in", "not in") and values[1] is Known.EMPTY:
            return node.op == "not in"
        if node.op in ("==", "is", "!=", "is not", ">"):
            equal = _are_equal(node.args, values)
            return None if equal is None else equal == (node.op in ("==", "is"))
        return None

    def _result(self, call: Call) -> AbstractValue:
        if self.forced and self.forced[0] == call.at:
            return self.forced[1]
        name, first = last_name(call), self.of(call.args[0]) if call.args else None
        if first and name in _ERROR_TESTS:  # The injected error is taken to be an outage.
            asks_for_outage = any(re.search(_OUTAGE, last_name(each)) for each in (call, *call.args[1:]))
            return _from_bool(first is Known.ERROR and asks_for_outage)
        return Known.EMPTY if first is Known.EMPTY and name in _EMPTY_FOR_EMPTY else None


def _are_equal(sides: tuple[Expr, ...], values: list[AbstractValue]) -> bool | None:
    if None not in values:
        return truth(values[0]) == truth(values[1])
    # The injected error equals no named error, and an empty value equals no literal that is not empty.
    unknown = sides[values.index(None)]
    return False if Known.ERROR in values or (Known.EMPTY in values and isinstance(unknown, Const)) else None
