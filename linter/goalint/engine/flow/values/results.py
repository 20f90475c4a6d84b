"""What the value flow of a definition gives: its resolved statements, and the events in them."""

from __future__ import annotations

from typing import NamedTuple

from goalint.engine.facts.nodes import (
    Assert,
    Assign,
    Call,
    Expr,
    Function,
    Handler,
    Index,
    Jump,
    Op,
    Phi,
    Raise,
    Record,
    Return,
    Stmt,
)


class Guard(NamedTuple):
    """A condition, and how it came out on the way to an event."""

    test: Expr
    holds: bool


class Event(NamedTuple):
    """Something that happens when a definition runs.

    `node` is a `Call`, an `Index` that is read, a comparison `Op`, a `Return`, `Raise`, `Assert` or `Jump`, or an
    `Assign` with one target, whose `op` is `global` when that is a global variable, and `update` when a global or
    a field is changed in place.
    """

    node: Call | Index | Op | Assign | Return | Raise | Assert | Jump
    scope: int
    """The `at` of the innermost function or closure."""
    guards: tuple[Guard, ...]
    """The conditions on the way to it, the nearest last. An earlier `if` whose other branch leaves is one."""
    within: tuple[Stmt | Handler, ...]
    """The loops, `try` bodies, handlers, `with` blocks and defers around it, as written."""
    dead: bool
    """It follows a jump, or a literal condition rules it out."""


class Flow(NamedTuple):
    """A definition's values.

    Besides those in `facts.nodes`, these operators occur:

        item (value, position)              one of the targets of `a, b = value`
        ok (lookup)                         the second result of `v, ok := m[k]`
        count (from, to, step)              what a counting loop visits
        enter (manager)                     what `with` binds
        zero (type)                         a variable that is declared with no value
        typed (value, type)                 a literal that is given a declared type
        escaped (value)                     a variable whose address was given away
        decorated (function, *decorators)   a nested function with decorators
        late (variable)                     a captured variable that is assigned after the closure is made

    The values of a `late` variable are in `assigned`. An `Update` whose `how` is `passed` (args: call, position) is a
    container that a callee may have filled.
    """

    node: Function
    """The statements in their places, with values resolved. A class's body comes as a function."""
    events: tuple[Event, ...]
    """In the order of execution, those of closures included."""
    scopes: dict[int, Function]
    """The definition and each closure in it, by `at`."""
    parents: dict[int, int]
    """The scope around each closure."""
    returns: dict[int, list[Expr]]
    """By scope, the values of the `return` statements that are not dead."""
    yields: dict[int, list[Expr]]
    final: dict[str, Expr]
    """What each variable holds at the end."""
    assigned: dict[str, list[Expr]]
    """Every value that each variable is given."""
    records: list[Record]
    """The Go literals of named types."""
    gates: dict[int, tuple[Phi, Op]]
    """For a `Phi` after an `if`, by its id: the same choice as an `if` operator."""
