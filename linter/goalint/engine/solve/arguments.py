"""A call's arguments, and how they meet a function's parameters.

    f("a", *rest, key="b")      # values: Text("a"), Spread(rest), Text("b"); names: ("key",)

Once a `*x` or a `**x` is involved, which value a parameter gets may have to wait until `x` is known.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from goalint.engine.facts.nodes import Parameter
from goalint.engine.solve import containers
from goalint.engine.solve.terms import (
    NOTHING,
    UNKNOWN,
    Apply,
    Bound,
    Items,
    Made,
    Operation,
    Pair,
    Place,
    Spread,
    Table,
    Term,
    Text,
    either,
)

if TYPE_CHECKING:
    from goalint.engine.solve.evaluator import Solver


class Arguments(NamedTuple):
    """Values may be `Lazy`. A `*x` is a `Spread`, and a `**x` has the name `**`."""

    place: Place
    values: tuple[Term, ...] = ()
    names: tuple[str, ...] = ()
    """The names of the last of `values`."""

    @staticmethod
    def of(made: Made) -> Arguments:
        return Arguments(made.head.place, made.args, made.head.keywords)

    @property
    def positional(self) -> tuple[Term, ...]:
        return self.values[: len(self.values) - len(self.names)]

    @property
    def keywords(self) -> list[tuple[str, Term]]:
        return list(zip(self.names, self.values[len(self.values) - len(self.names) :], strict=True))

    def after(self, bound: Bound) -> Arguments:
        """These arguments, behind those that `bound` already has."""
        first = Arguments(self.place, bound.args[1:], bound.head)
        keywords = first.keywords + self.keywords
        values = (*first.positional, *self.positional, *(value for _, value in keywords))
        return Arguments(self.place, values, tuple(name for name, _ in keywords))

    def with_receiver(self, receiver: Term) -> Arguments:
        """These arguments, behind the object that a method is called on."""
        return self.after(Bound((), (UNKNOWN, receiver)))

    def rest(self, solver: Solver, start: int = 0) -> Items:
        """The positional arguments from `start` on, as a list."""
        skipped = min([start, *(place for place, value in enumerate(self.positional) if isinstance(value, Spread))])
        return containers.items(solver.force(value) for value in self.positional[skipped:])

    def named(self, solver: Solver, without: tuple[str, ...] = ()) -> Table:
        """The keyword arguments, as a map."""
        return containers.table(
            containers.spread(solver.force(value))
            if name == "**"
            else Pair(self.place, (solver.literal(self.place, name), solver.force(value)))
            for name, value in self.keywords
            if name not in without
        )

    def has(self, position: int | None, name: str = "") -> bool:
        """Whether the argument is given, or may be."""
        if name in self.names or "**" in self.names:
            return True
        positional = self.positional
        return position is not None and (position < len(positional) or not containers.is_fixed(positional))

    def get(self, solver: Solver, position: int | None, name: str = "", default: Term = NOTHING) -> Term:
        """The argument at `position`, or else the keyword `name`, or else `default`."""
        positional = self.positional
        if position is not None and position < len(positional) and containers.is_fixed(positional[: position + 1]):
            return solver.force(positional[position])
        for own, value in reversed(self.keywords):
            if own == name:
                return solver.force(value)
        if not self.has(position, name):
            return solver.force(default)
        given = self.rest(solver) if position is not None else Items(None)
        return Operation(_pick, (position or 0, name), strict=2)(solver, given, self.named(solver), default)

    def for_parameter(self, solver: Solver, params: tuple[Parameter, ...], position: int, default: Term) -> Term:
        """What the parameter at `position` receives: a list for `*args`, and a map for `**kwargs`."""
        param = params[position]
        if param.kind == "rest":
            return self.rest(solver, position)
        if param.kind == "keywords":
            return self.named(solver, tuple(each.name for each in params))
        return self.get(solver, None if param.kind == "keyword" else position, param.name, default)


def _pick(solver: Solver, detail: tuple[int, str], given: Items, named: Table, default: Term) -> Term:
    """One argument of a call that spreads a list or a map."""
    position, name = detail
    if position < len(given.args) and containers.is_fixed(given.args[: position + 1]):
        return given.args[position]
    if any(isinstance(entry, Spread) for entry in (*given.args, *named.args)):
        return Apply(Operation(_pick, detail, strict=2), (given, named, default))
    unplaced = [] if containers.is_fixed(given.args) else containers.elements(given)
    if not named.args:
        return either([*unplaced, solver.force(default)])
    return either([*unplaced, containers.lookup(solver, named, Text(name), solver.force(default))])
