"""Reads the shape of an expression: the name that it ends in, a call's operands, and the calls inside it."""

from __future__ import annotations

from collections.abc import Iterable

from goalint.engine.facts.nodes import Call, Expr, Field, Name, walk


def last_name(value: Expr) -> str:
    """The final identifier of `a.b.c` or of `a.b.c()`."""
    named = value.callee if isinstance(value, Call) else value
    return named.name if isinstance(named, Field) else named.id if isinstance(named, Name) else ""


def operands(call: Call) -> list[Expr]:
    """A call's receiver, the `a` of `a.f()`, and its arguments."""
    owner = [call.callee.owner] if isinstance(call.callee, Field) else []
    return [*owner, *call.args, *(value for _, value in call.keywords)]


def contains_call_to(value: Expr, names: Iterable[str]) -> bool:
    """Whether a call of one of these names is anywhere in `value`."""
    return any(isinstance(node, Call) and last_name(node) in names for node in walk(value))
