"""Picks one argument of a call by its position or its name, whichever way the call passes it.

    requests.get("a"), requests.get(url="a")    # Selector(0) and Selector(None, "url") each find "a" in both

The parameters come from the function's definition, or for a library's function from the table `PARAMETERS`.
"""

from __future__ import annotations

from typing import NamedTuple

from goalint.engine.queries.libraries import PARAMETERS, canonical
from goalint.engine.queries.targets import outside_types
from goalint.engine.solve.arguments import Arguments
from goalint.engine.solve.evaluator import Solver
from goalint.engine.solve.terms import NIL, UNKNOWN, Code, Term


class Selector(NamedTuple):
    """An argument, by as much as is known of its position and its name. A receiver is not counted."""

    position: int | None
    name: str = ""


class Signature(NamedTuple):
    """What is known of the parameters of the function in one call."""

    receivers: int
    """1 when the call's first argument is the object of a method, and otherwise 0."""
    names: tuple[str, ...] | None
    """The parameters that have a position. None when they are not known."""
    required: tuple[Selector, ...]
    defaults: dict[str, Term]
    requires_text: bool = False
    """Whether every required argument is known to be a string."""

    def completed(self, selector: Selector) -> Selector:
        """The selector with its missing position or name filled in, if the parameters are known."""
        position, name = selector
        if self.names is None or (position is not None and name):
            return selector
        if position is None:
            return Selector(self.names.index(name) if name in self.names else None, name)
        return Selector(position, self.names[position] if position < len(self.names) else "")

    def argument(self, solver: Solver, given: Arguments, selector: Selector) -> Term:
        """The argument's value. It is `NIL` when the call leaves it out and no default is known."""
        position, name = self.completed(selector)
        given = given._replace(values=given.values[self.receivers :])
        # With no signature, a keyword may be the argument at any position, and the other way round.
        is_ambiguous = self.names is None and bool(given.positional if position is None else not name and given.names)
        return given.get(solver, position, name, UNKNOWN if is_ambiguous else self.defaults.get(name, NIL))


def signature_of(solver: Solver, callee: Term, given: Arguments) -> Signature:
    """For a library's function that has no row, the arguments that this call gives are taken as the required ones."""
    if isinstance(callee, Code):
        return _declared(solver, callee)
    name = canonical(callee.head)
    types = outside_types(solver, given.positional[0]) if given.positional else []
    receivers = int(any(name.startswith(f"{canonical(each)}.") for each in types))
    if name in PARAMETERS:
        words = PARAMETERS[name].split()
        required = tuple(Selector(position) for position, word in enumerate(words) if not word.endswith("?"))
        return Signature(receivers, tuple(word.rstrip("?") for word in words), required, {}, requires_text=True)
    positions = tuple(map(Selector, range(len(given.positional) - receivers)))
    keywords = tuple(Selector(None, keyword) for keyword in given.names if keyword != "**")
    return Signature(receivers, None, positions or keywords or (Selector(0),), {})


def _declared(solver: Solver, callee: Code) -> Signature:
    where = callee.head.definition
    receivers = int(where.file.support.has_receiver(where))
    skipped = receivers
    if where.is_class:
        initializers = solver.program.names.initializers(where)
        if not initializers:
            return Signature(0, tuple(solver.objects.member_names(where)), (Selector(0),), {})
        where, receivers, skipped = initializers[0], 0, 1
    params = where.flow.node.params[skipped:]
    names = tuple(each.name for each in params if each.kind == "plain")
    required = tuple(
        Selector(None, each.name) for each in params if each.kind in ("plain", "keyword") and not each.default
    )
    defaults = {each.name: solver.lazy(where, each.default) for each in params if each.default}
    return Signature(receivers, names, required or (Selector(0),), defaults)
