"""Which of a Go function's results the solver follows. Their declared types stand in for the rest.

    func load() (string, error) { return prefix + "PORT", check() }     // the string is evaluated, and `check` is not

This saves time: large functions seldom build keys, and are costly to summarise.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from goalint.base import limits
from goalint.engine.facts import nodes
from goalint.engine.facts.nodes import Call, Const, Expr, Field, Name, Record
from goalint.engine.link.files import Definition
from goalint.engine.solve.terms import Declared, Items, Scope, Term

if TYPE_CHECKING:
    from goalint.engine.solve.evaluator import Solver


def is_failure(result: Expr) -> bool:
    """`return "", err` and `return "", false`, whose first result no caller uses."""
    if not isinstance(result, Record) or result.kind != "tuple" or not result.values:
        return False
    first, last = result.values[0], result.values[-1]
    empty = (isinstance(first, Const) and not first.value) or (isinstance(first, Record) and not first.values)
    return empty and (not isinstance(last, Const) or last.value is False)


def returned(solver: Solver, scope: Scope, value: Expr, declared: Term) -> Term:
    """The term for one `return`. `declared` is any value of the result's type, or a list of those for several."""
    where, results = scope.definition, solver.functions.node(scope).results
    if isinstance(value, Record) and value.kind == "tuple" and len(value.values) == len(declared.args):
        parts = (
            solver.value(where, part) if _is_worth_following(solver, where, result.type, part) else blank
            for part, blank, result in zip(value.values, declared.args, results, strict=True)
        )
        return Items(None, tuple(parts))
    is_wanted = any(_is_worth_following(solver, where, result.type, value) for result in results)
    return solver.value(where, value) if is_wanted else declared


def _is_worth_following(solver: Solver, where: Definition, declared: str, value: Expr) -> bool:
    """An object or a computed string is followed out of a small function. Otherwise its type stands for it."""
    if declared in ("error", "time.Duration", "time.Time", "float64"):
        return False
    events = len(where.flow.events)
    if declared in ("bool", "int"):
        return events <= limits.GO_SCALAR_EVENTS
    kind = solver.objects.kind(Declared(where.file, declared.lstrip("[]")))
    if declared == "string" or (isinstance(kind, Definition) and getattr(kind.node, "underlying", "") == "string"):
        return events <= limits.GO_STRING_EVENTS or not _calls_method(value)
    is_object = isinstance(kind, Definition) and getattr(kind.node, "kind", "") != "named"
    return not is_object or events <= limits.GO_OBJECT_EVENTS or declared.startswith("[")


def _calls_method(value: Expr) -> bool:
    """Whether a value comes from a method of some object, as a key that is put together from text seldom does."""
    callees = (each.callee for each in nodes.walk(value) if isinstance(each, Call))
    return any(isinstance(each, Field) and not isinstance(each.owner, Name | nodes.Update) for each in callees)
