"""Shell arithmetic, evaluated on intervals, so that a count which is not known is still known not to be negative.

    calculate("n += 1, n > 0", ...)    # with n in (0, inf): the value is TRUE, and n is assigned (1, inf)

The evaluator is a recursive-descent parser with one level for each precedence. An expression with an operator that it
does not know may have any value.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from goalint.base import limits
from goalint.engine.shell.unknowns import UNKNOWN

Range = tuple[float, float]
"""The least and the most that an integer can be."""
ANY: Range = (-math.inf, math.inf)
FALSE, TRUE, EITHER = (0, 0), (1, 1), (0, 1)
"""Truth values are numbers, so `FALSE` is also the number 0, and `TRUE` the number 1."""

# Matches `count`, `0x1f`, `++`, `<=` and `(`.
_TOKEN = r"[A-Za-z_]\w*|\d\w*|\+\+|--|&&|\|\||[-+*/%=!<>]=|\S"
# Matches `n`, `n +=`, `n++` and `list[`.
_VARIABLE = re.compile(rf"(?<![\w#])([A-Za-z_{UNKNOWN}][\w{UNKNOWN}]*+)\s*(=(?!=)|\+\+|--|[-+*/%|&^]=|\[)?")
_PRECEDENCE_LEVELS = (("||",), ("&&",), ("==", "!="), ("<", "<=", ">", ">="), ("+", "-"), ("*", "/", "%"))
_EXACT_FLOATS = 2**53


class _Unsupported(Exception):
    """The expression is not valid, or has an operator that is not evaluated."""


class VariableUse(NamedTuple):
    name: str
    reads: bool
    assigns: bool


def integer(text: str | None) -> int | None:
    """The value of a decimal constant, such as `12` or ` (-3) `. One with a leading zero is octal, and gives None."""
    found = re.fullmatch(r"\s*\(?\s*(-?(?:0|[1-9][0-9]{0,17}))\s*\)?\s*", text or "")
    return int(found[1]) if found else None


def variables_in(text: str) -> Iterator[VariableUse]:
    """Each use of a variable in an expression, which need not be valid."""
    for name, operator in _VARIABLE.findall(text):
        assigns = operator not in ("", "[") or re.search(rf"(?:\+\+|--)\s*{name}\b", text) is not None
        yield VariableUse(name, operator != "=", assigns)


def compare(operator: str, left: Range, right: Range) -> Range:
    """`TRUE`, `FALSE` or `EITHER`, for one of `== != < <= > >=`."""
    if operator in (">", ">="):
        return compare(operator.replace(">", "<"), right, left)
    if operator == "!=":
        return negate(compare("==", left, right))
    if operator == "<=":
        return negate(compare("<", right, left))
    if operator == "<":
        return TRUE if left[1] < right[0] else FALSE if left[0] >= right[1] else EITHER
    if left[1] < right[0] or right[1] < left[0]:
        return FALSE
    return TRUE if left[0] == left[1] == right[0] == right[1] else EITHER


def negate(value: Range) -> Range:
    return TRUE if value == FALSE else EITHER if value[0] <= 0 <= value[1] else FALSE


def calculate(
    text: str, lookup: Callable[[str], Range], number: Callable[[str], Range | None]
) -> tuple[Range, dict[str, Range]]:
    """The value of an expression, and the variables that it assigns.

    `lookup` gives the range of a variable. `number` gives that of any other operand, or None if it is no integer.
    """
    tokens = re.findall(_TOKEN, text)
    evaluator = _Evaluator(tokens, lookup, number)
    try:
        if len(tokens) <= limits.NESTING:
            value = evaluator.sequence() if tokens else FALSE
            # The evaluator makes every assignment, also one that `&&` or `||` would skip, so it cannot judge those.
            if not evaluator.rest and not (evaluator.assigned and {"&&", "||"} & set(tokens)):
                return value, evaluator.assigned
    except _Unsupported:
        pass
    # It is not followed: every variable in it counts as read, and as assigned anything if there is an assignment.
    names = [token for token in tokens if token.isidentifier()]
    for name in names:
        lookup(name)
    assigns = any(token in ("=", "++", "--") or (token[1:] == "=" and token[0] in "+-*/%") for token in tokens)
    return ANY, dict.fromkeys(names if assigns else (), ANY)


def _apply(operator: str, left: Range, right: Range) -> Range:
    if operator in ("&&", "||"):
        pick = min if operator == "&&" else max
        left, right = negate(negate(left)), negate(negate(right))
        return pick(left[0], right[0]), pick(left[1], right[1])
    if operator == "+":
        value = left[0] + right[0], left[1] + right[1]
    elif operator == "-":
        value = left[0] - right[1], left[1] - right[0]
    elif operator not in "*/%":
        return compare(operator, left, right)
    elif operator == "*" and FALSE in (left, right):
        return FALSE
    elif left[0] != left[1] or right[0] != right[1] or right == FALSE:
        return (0, math.inf) if left[0] >= 0 and right[0] > 0 else ANY
    else:
        a, b = left[0], right[0]
        exact = a * b if operator == "*" else math.trunc(a / b) if operator == "/" else math.fmod(a, b)
        value = exact, exact
    return ANY if any(math.isfinite(end) and abs(end) > _EXACT_FLOATS for end in value) else value


class _Evaluator:
    def __init__(
        self, tokens: list[str], lookup: Callable[[str], Range], number: Callable[[str], Range | None]
    ) -> None:
        self.rest = tokens[::-1]
        """The tokens that are left, with the next one last."""
        self.assigned: dict[str, Range] = {}
        self._lookup, self._number = lookup, number

    def _take(self, *options: str) -> str | None:
        return self.rest.pop() if self.rest and self.rest[-1] in options else None

    def _value_of(self, name: str) -> Range:
        return self.assigned[name] if name in self.assigned else self._lookup(name)

    def sequence(self) -> Range:
        value = self._assignment()
        while self._take(","):
            value = self._assignment()
        return value

    def _assignment(self) -> Range:
        if len(self.rest) < 3 or self.rest[-2] not in ("=", "+=", "-=", "*=", "/=", "%="):
            return self._binary(0)
        name, operator = self.rest.pop(), self.rest.pop()[:-1]
        value = self._assignment()
        self.assigned[name] = _apply(operator, self._value_of(name), value) if operator else value
        return self.assigned[name]

    def _binary(self, level: int) -> Range:
        if level == len(_PRECEDENCE_LEVELS):
            return self._unary()
        value = self._binary(level + 1)
        while operator := self._take(*_PRECEDENCE_LEVELS[level]):
            value = _apply(operator, value, self._binary(level + 1))
        return value

    def _unary(self) -> Range:
        if not self.rest:
            raise _Unsupported
        token = self.rest.pop()
        if token == "!":
            return negate(self._unary())
        if token in ("-", "+"):
            return _apply(token, FALSE, self._unary())
        if token in ("++", "--") and self.rest and self.rest[-1].isidentifier():
            name = self.rest.pop()
            self.assigned[name] = _apply(token[0], self._value_of(name), TRUE)
            return self.assigned[name]
        if token == "(":
            value = self.sequence()
            if self._take(")"):
                return value
        elif token.isidentifier():
            value = self._value_of(token)
            if step := self._take("++", "--"):
                self.assigned[token] = _apply(step[0], value, TRUE)
            return value
        elif (token == "0" or token[0] != "0") and (number := self._number(token)):
            return number
        raise _Unsupported
