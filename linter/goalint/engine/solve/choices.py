"""Lists the concrete values that a waiting term can have, given what its variables can be.

    for name in ("HOST", "PORT"):
        key = "APP_" + name         # waits on the loop's element; its choices are "APP_HOST" and "APP_PORT"

It is a depth-first search that picks the variable which the term waits for, and substitutes each of its values in turn.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from goalint.base import limits
from goalint.engine.solve import containers
from goalint.engine.solve.terms import (
    UNKNOWN,
    Apply,
    Argument,
    Either,
    Element,
    Items,
    Running,
    Slot,
    Spread,
    Table,
    Term,
    Variable,
    alternatives,
    either,
    exposed,
    unwrapped,
)

if TYPE_CHECKING:
    from goalint.engine.solve.evaluator import Solver

Supply = Callable[[Argument | Slot], Term]
"""Says what a parameter (`Argument`) or a field (`Slot`) can be. A loop's variables need no supply."""

_STEPS_PER_VARIABLE = 4


def blank(variable: Argument | Slot) -> Term:
    """The supply that knows only declared types."""
    return variable.args[0]


def choices(
    solver: Solver, term: Term, supply: Supply, depth: int = limits.SUPPLY_DEPTH, cut: Supply = blank
) -> list[Term]:
    """Each value of `term` that no longer waits. A variable has one value at a time, so two uses of it agree.

    What is supplied may wait on further variables, to `depth` levels. Past that, and in a cycle, `cut` supplies them.
    """
    found: dict[Term, None] = {}
    seen: set[Term] = set()
    # Each term comes with the chain of variables whose supplied values led to it.
    pending: list[tuple[Term, tuple[Variable, ...]]] = [(term, ())]
    while pending:
        current, chosen = pending.pop()
        if current in seen:
            continue
        seen.add(current)
        options = alternatives(current)
        if len(options) != 1:
            pending += ((option, chosen) for option in reversed(options))
        elif not unwrapped(current).waits:
            found[current] = None
        elif (variable := _awaited_variable(unwrapped(current))) is None or not solver.spend(_STEPS_PER_VARIABLE):
            found[UNKNOWN] = None
        else:
            if len(found) + len(pending) > limits.CHOICES:
                values: tuple[Term, ...] = (solver.widen(f"it has more than {limits.CHOICES:,} values"),)
            else:
                values = _values(variable, cut if variable in chosen or len(chosen) >= depth else supply)
            for value in reversed(values):
                deeper = (
                    (*chosen, variable)
                    if isinstance(variable, Argument | Slot) and _needs_more_supply(value)
                    else chosen
                )
                pending.append((solver.substitute(current, {variable.head: value}), deeper))
    return list(found)


def is_supplied(term: Term) -> bool:
    """Whether a term waits on a parameter or a field, and not only on loops."""
    return any(isinstance(variable, Argument | Slot) for variable in term.free)


def skeleton(solver: Solver, term: Term) -> Term:
    """A string's outline, at no cost in search: operations on strings run, with a hole for each waiting operand."""
    done: dict[Term, Term] = {}

    def cut(inner: Term) -> Term:
        if inner not in done:
            is_kept = isinstance(inner, Apply) and inner.head.partial
            parts = tuple([cut(arg) for arg in inner.args]) if is_kept or type(inner) in (Either, Items) else None
            if parts is None:
                done[inner] = UNKNOWN if inner.free else inner
            elif isinstance(inner, Apply):
                done[inner] = solver.apply(inner.head, parts)
            else:
                done[inner] = either(parts) if isinstance(inner, Either) else Items(None, parts)
        return done[inner]

    return cut(unwrapped(term))


def entries(solver: Solver, term: Term, supply: Supply, depth: int = limits.SUPPLY_DEPTH) -> Iterator[Term]:
    """Each entry that a list or map may have, with spreads opened. The entries themselves may still wait."""
    seen = {term}
    pending = [(term, depth)]
    while pending:
        current, left = pending.pop(0)
        for option in choices(solver, current, supply if left > 0 else blank, left):
            container = containers.contents(option)
            for entry in container.args if isinstance(container, Items | Table) else ():
                if not isinstance(entry, Spread):
                    yield entry
                elif entry.args[0] in seen:
                    continue
                elif len(seen) >= limits.ALTERNATIVES:
                    solver.give_up(f"it joins more than {limits.ALTERNATIVES} lists or maps")
                else:
                    seen.add(entry.args[0])
                    pending.append((entry.args[0], left - 1))


def _awaited_variable(term: Term) -> Variable | None:
    """The variable that `term` waits for first."""
    while True:
        if isinstance(term, Apply):
            operands = term.args[: term.head.strict]
            waiting = next((operand for operand in operands if operand.waits), None)
            if waiting is None:
                return next((variable for operand in operands for variable in _variables_inside(operand)), None)
            term = waiting
        elif isinstance(term, Element) and term.args[0].waits:
            term = term.args[0]
        else:
            return term if isinstance(term, Variable) else None


def _needs_more_supply(value: Term) -> bool:
    """Whether a supplied value asks for another. After `self.parts.append(x)`, a list holds a spread of itself."""
    return value.waits or (
        isinstance(value, Items) and any(isinstance(each, Spread) and each.free for each in value.args)
    )


def _variables_inside(operand: Term) -> list[Variable]:
    """The variables in a list or a map that an operation waits for. Those of its spreads, if any, are enough."""
    spreads = (entry.args[0] for entry in operand.args if isinstance(entry, Spread))
    return [found for inner in spreads if (found := _awaited_variable(inner))] or exposed(operand)


def _values(variable: Variable, supply: Supply) -> tuple[Term, ...]:
    """What to try for a variable. A string or a number that a loop changes may be anything after the first round."""
    if isinstance(variable, Argument | Slot):
        return alternatives(supply(variable))
    first = alternatives(variable.args[0])
    if isinstance(variable, Running):
        return first if all(isinstance(each, Items | Table) or each.sealed for each in first) else (*first, UNKNOWN)
    inner = (
        [Element((variable.head, source), (source,))] if source.waits else containers.elements(source)
        for source in first
    )
    return alternatives(either(each for found in inner for each in found))
