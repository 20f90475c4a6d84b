"""Evaluates GitHub's `${{ … }}` expressions, and GitLab's `if:`, as far as they are known before a run.

    matrix.python == '3.12' && false      # False
    matrix.python == '3.12' || false      # None: it depends on the run

A recursive-descent parser evaluates as it reads, in three-valued logic.
"""

from __future__ import annotations

import re
from collections.abc import Mapping

from goalint.base import limits

Value = str | float | bool | None
"""None is a value that is not known."""

# Matches a string, an operator, or a name such as `github.event_name` or `$CI_PIPELINE_SOURCE`.
_TOKEN = r"'(?:[^']|'')*'|\"[^\"]*\"|&&|\|\||[=!<>]=|[=!]~|[-$\w.*]+|\S"
_COMPARISONS = ("==", "!=", "<", "<=", ">", ">=", "=~", "!~")
# What these give while everything before has passed, which is when a gate must run.
_STATUS = {"success": True, "always": True, "failure": False, "cancelled": False}
_WORDS: dict[str, Value] = {"true": True, "false": False, "null": ""}


def truth_of(expression: str, known: Mapping[str, Value]) -> bool | None:
    """`known` gives the values of contexts, such as `github.event_name`."""
    text = expression.strip()
    if text.startswith("${{") and text.endswith("}}"):
        text = text[3:-2]
    tokens = re.findall(_TOKEN, text[: limits.STRING_LENGTH])
    if "{" in tokens:
        # Text around a `${{ … }}` makes the whole a string, and no expression.
        return None
    # Each `(` or `!` can make the parser recurse, so their number is bounded.
    if len(text) <= limits.STRING_LENGTH and tokens.count("(") + tokens.count("!") <= limits.NESTING // 4:
        parser = _Parser(tokens, known)
        value = parser.disjunction()
        if not parser.left:
            return None if value is None else bool(value)
    # What the parser cannot read is still false when it is a plain conjunction with `false`.
    is_false = "||" not in text and any(part.strip().lower() in ("false", "0", "!true") for part in text.split("&&"))
    return False if is_false else None


class _Parser:
    def __init__(self, tokens: list[str], known: Mapping[str, Value]) -> None:
        self.left = tokens[::-1]
        """The tokens not yet read, the next one last."""
        self._known = known

    def _take(self, *wanted: str) -> str | None:
        return self.left.pop() if self.left and self.left[-1] in wanted else None

    def disjunction(self) -> Value:
        values = [self._conjunction()]
        while self._take("||"):
            values.append(self._conjunction())
        return next((value for value in values if value), None if None in values else values[-1])

    def _conjunction(self) -> Value:
        values = [self._comparison()]
        while self._take("&&"):
            values.append(self._comparison())
        false = [value for value in values if value is not None and not value]
        return false[0] if false else None if None in values else values[-1]

    def _comparison(self) -> Value:
        left = self._operand()
        while operator := self._take(*_COMPARISONS):
            left = _compare(left, operator, self._operand())
        return left

    def _operand(self) -> Value:
        if self._take("!"):
            inner = self._operand()
            return None if inner is None else not inner
        if self._take("("):
            inner = self.disjunction()
            return inner if self._take(")") else None
        token = self.left.pop() if self.left else ""
        if token[:1] in ("'", '"'):
            return token[1:-1]
        if self._take("("):
            return self._call(token.lower())
        if re.fullmatch(r"-?\d{1,15}(\.\d+)?", token):
            return float(token)
        return _WORDS.get(token.lower(), self._known.get(token))

    def _call(self, name: str) -> Value:
        arguments = []
        while self.left and not self._take(")"):
            arguments.append(self.disjunction())
            self._take(",")
        if name == "fromjson" and arguments in (["true"], ["false"]):
            return arguments == ["true"]
        if len(arguments) == 2 and all(isinstance(argument, str) for argument in arguments):
            whole, part = (str(argument).lower() for argument in arguments)
            return {"contains": part in whole, "startswith": whole.startswith(part)}.get(name)
        return _STATUS.get(name)


def _compare(left: Value, operator: str, right: Value) -> Value:
    if left is None or right is None or isinstance(left, str) != isinstance(right, str) or operator[1:] == "~":
        return None
    # Numbers are padded, so that they compare as text does.
    one, other = (value.lower() if isinstance(value, str) else f"{float(value):030.9f}" for value in (left, right))
    outcomes = {"==": one == other, "!=": one != other, "<": one < other, ">": one > other}
    # What is not in the table is `<=` or `>=`.
    return outcomes.get(operator, one == other or outcomes.get(operator[0]))
