"""Evaluates the objects in an `Annotated[…]` type.

    port: Annotated[int, Field(alias="PORT")]      # gives the object that `Field(alias="PORT")` makes

The facts keep an annotation as text, so it is parsed here as a *snippet*: a function that returns the expression.
"""

from __future__ import annotations

from goalint.base import limits
from goalint.engine.facts.nodes import Call, Expr, Index, Record
from goalint.engine.link.files import Definition
from goalint.engine.link.names import Variable
from goalint.engine.solve.evaluator import Solver
from goalint.engine.solve.terms import Place, Term, Text


def metadata(solver: Solver, place: Place, annotation: str) -> list[Term]:
    """What the calls in an annotation give, also through the aliases that it names."""
    where, text = place.definition, annotation.strip("'\"")
    aliased = any(
        isinstance(each, Variable) for each in solver.program.names.lookup(where.file, text.partition(".")[0])
    )
    snippet = solver.snippets.of(place, Text(text), returning=True) if "(" in text or aliased else None
    returned = snippet.flow.returns.get(snippet.at, []) if snippet else []
    return [term for expr in returned if snippet for term in _calls(solver, snippet, expr, limits.ANNOTATION_ALIASES)]


def _calls(solver: Solver, where: Definition, expr: Expr, depth: int) -> list[Term]:
    if isinstance(expr, Call):
        return [solver.value(where, expr)]
    if isinstance(expr, Index):
        parts = expr.key.values if isinstance(expr.key, Record) else (expr.key,)
        return [term for part in parts for term in _calls(solver, where, part, depth)]
    found = []
    for symbol in solver.program.names.resolve(where.file, expr):
        if isinstance(symbol, Variable) and (value := symbol.file.module.flow.final.get(symbol.name)):
            if depth:
                found += _calls(solver, symbol.file.module, value, depth - 1)
            else:
                solver.give_up(f"its type has more than {limits.ANNOTATION_ALIASES} aliases in a row")
    return found
