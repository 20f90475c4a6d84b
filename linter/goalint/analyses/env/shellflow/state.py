"""What is known of a shell's variables at one point, and how the states of two paths are joined.

    if test -f a; then X=1; fi    # X is "1" on one path and untouched on the other, so it is "1" or inherited

Code that never runs is followed too, so that its writes can be reported as dead. Its state says why it is dead, and is
dropped where it meets a live one.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from goalint.analyses.env.shellflow.values import EMPTY, UNKNOWN, Access, Value, either, is_spread, spreading

ARGUMENTS = "@"
"""The variable whose items are the positional parameters."""
ALL_EXPORTED = "-a"
"""The variable that is set, and so not inherited, while `set -a` is on."""
PICKED = "-p"
"""The variable that is set on the paths on which an entry of a listing of the environment has matched a pattern."""
OUTPUT = ">"
"""The variable that gathers standard output, while something captures it."""


class Variable(NamedTuple):
    value: Value = ()
    """Empty when the script has not set it."""
    inherited: bool = False
    """On some path it still has the value that the script was started with."""
    exported: bool = False
    writes: frozenset[Access] = frozenset()
    """The writes whose value a child would get."""
    items: tuple[Value, ...] | None = None
    """An array's items, and None for a scalar."""
    keys: tuple[Value, ...] | None = None
    """An associative array's keys, one for each item."""
    attributes: str = ""
    """The letters of `declare` that change what it holds: `n`, `i`, `u` and `l`."""

    @property
    def texts(self) -> object:
        """The part of it that must stop changing for a loop to reach its fixed point."""
        lists = (self.value, *(self.items or ()))
        return [{variant.text for variant in value} for value in lists], self.inherited, self.writes

    @property
    def own_value(self) -> Value:
        """What it may be apart from the inherited value. One that is declared or unset is empty."""
        return self.value or (() if self.inherited else EMPTY)

    @property
    def as_list(self) -> tuple[Value, ...]:
        return self.items or ((self.value,) if self.value else ())

    def widened(self) -> Variable:
        """The variable with an unknown value added, after which a loop cannot change it further."""
        if self.items is None:
            return self._replace(value=either([self.own_value, UNKNOWN]))
        keys = None if self.keys is None else (*self.keys, UNKNOWN)
        return self._replace(items=(*self.items, UNKNOWN), keys=keys).unordered()

    def unordered(self) -> Variable:
        """The array, without knowing which item is where."""
        keys = None if self.keys is None else (either(self.keys),)
        return self._replace(items=(spreading(either(self.items or ())),), keys=keys)


UNTOUCHED = Variable(inherited=True)


class FlowState:
    """The variables at one point of the script. Commands change it in place, so a branch takes a copy."""

    __slots__ = ("dead", "dead_depth", "status", "variables")

    def __init__(self, variables: dict[str, Variable]) -> None:
        self.variables = variables
        self.dead = ""
        """Why this point is never reached."""
        self.dead_depth = 0
        """How many reasons there are. Dead code is followed too, and has dead branches of its own."""
        self.status: bool | None = None
        """Whether the last command succeeded, if that is certain."""

    def copy(self, dead: str = "") -> FlowState:
        twin = FlowState(self.variables.copy())
        twin.dead, twin.dead_depth, twin.status = self.dead, self.dead_depth, self.status
        twin.rule_out(dead)
        return twin

    def rule_out(self, reason: str) -> None:
        """Marks the state as dead, unless `reason` is empty."""
        if reason:
            self.dead = self.dead or reason
            self.dead_depth += 1

    def changes_since(self, earlier: FlowState) -> dict[str, Variable]:
        before = earlier.variables
        return {name: variable for name, variable in self.variables.items() if before.get(name) is not variable}


def least_dead(states: Iterable[FlowState]) -> list[FlowState]:
    """Those that are live or, in dead code, would be if it ran."""
    every = list(states)
    least = min(state.dead_depth for state in every)
    return [state for state in every if state.dead_depth == least]


def merged(states: Iterable[FlowState]) -> FlowState:
    """The state where several paths meet. It may be one of them, changed."""
    first, *others = least_dead(states)
    mine = first.variables
    for other in others:
        for name in mine.keys() - other.variables.keys():
            mine[name] = _either(mine[name], UNTOUCHED)
        for name, variable in other.changes_since(first).items():
            mine[name] = _either(mine.get(name, UNTOUCHED), variable)
        first.status = first.status if first.status == other.status else None
    return first


def _either(a: Variable, b: Variable) -> Variable:
    items, keys = None, a.keys
    if a.items is not None or b.items is not None:
        items = _either_list(a.as_list, b.as_list)
        if a.keys != b.keys:
            keys, items = (either([*(a.keys or ()), *(b.keys or ())]),), (spreading(either(items)),)
    value = either([a.own_value, b.own_value]) if a.value or b.value else ()
    exported = a.exported or b.exported
    return Variable(
        value, a.inherited or b.inherited, exported, a.writes | b.writes, items, keys, a.attributes or b.attributes
    )


def _either_list(a: tuple[Value, ...], b: tuple[Value, ...]) -> tuple[Value, ...]:
    """Items are joined by place while the lists agree. What follows becomes one item that stands for any number."""
    if len(a) == len(b) and not any(map(is_spread, a + b)):
        return tuple(x if x is y else either([x, y]) for x, y in zip(a, b, strict=True))
    shared = 0
    while shared < min(len(a), len(b)) and a[shared] == b[shared] and not is_spread(a[shared]):
        shared += 1
    return (*a[:shared], spreading(either(a[shared:] + b[shared:])))
