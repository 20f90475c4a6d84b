"""Heeds the conditions that a loop puts on the field or the row that it is visiting.

    for field in fields(Settings):
        if field.metadata.get("secret"):
            key = field.name + "_FILE"      # has a value only for the fields whose metadata says so

The value is wrapped in `strings.when`, which drops it once the loop's element is known and the condition fails. A wrong
decision would lose a value, so a condition may rest only on what cannot change: literals, what reflection says of a
field, and the cells of a fixed table (`tables.py`). Any other part of it is `UNKNOWN`, and decides nothing.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from goalint.engine.facts.nodes import (
    Call,
    Const,
    Each,
    Expr,
    Field,
    Index,
    Jump,
    Op,
    Raise,
    Record,
    With,
    dotted,
    walk,
)
from goalint.engine.flow.values.results import Event
from goalint.engine.link.files import Definition
from goalint.engine.solve import containers, strings
from goalint.engine.solve.arguments import Arguments
from goalint.engine.solve.strings import exact, folding
from goalint.engine.solve.tables import is_fixed_table, root_of
from goalint.engine.solve.terms import NIL, UNKNOWN, Instance, Mirror, Operation, Place, Table, Term, Text, either

if TYPE_CHECKING:
    from goalint.engine.solve.evaluator import Solver

_Function = Operation | Callable[..., Term]
_FIELD_FACTS = frozenset({"Tag", "Name", "name", "metadata"})
"""What reflection says of a field, in Go and in Python."""
_LOOKUPS = frozenset({"Get", "Lookup", "get"})
_STRING_METHODS = frozenset({"startswith", "endswith", "split", "lower"})


def _has(solver: Solver, _: None, whole: Term, part: Term) -> Term:
    if isinstance(whole, Text):
        return _HAS_TEXT(solver, whole, part)
    tests = (strings.equal(wanted=True)(solver, each, part) for each in containers.elements(whole))
    outcomes = {strings.truth_of(each) for each in tests}
    if None in outcomes or not containers.is_fixed(containers.sequence(whole)):
        return UNKNOWN
    return strings.term_of(True in outcomes, ())


_HAS, _HAS_TEXT = Operation(_has), folding("", lambda whole, part: exact(part) in exact(whole))
_OPERATIONS: dict[str, _Function] = {
    **dict.fromkeys(("==", "is"), strings.equal(wanted=True)),
    **dict.fromkeys(("!=", "is not"), strings.equal(wanted=False)),
    **{op: strings.binary(op) for op in ("<", "<=", ">", ">=")},
    **dict.fromkeys(("strings.Contains", "slices.Contains"), _HAS),
    "slice": strings.SLICE,
    "in": lambda solver, part, whole: _HAS(solver, whole, part),
    "not in": lambda solver, part, whole: strings.NOT(solver, _HAS(solver, whole, part)),
}
"""By operator, or by the full name of a function."""


class Conditions:
    def __init__(self, solver: Solver) -> None:
        self._solver = solver
        self._fixed: dict[tuple[Definition, int], bool] = {}

    def guarded(self, where: Definition, event: Event, value: Term) -> Term:
        """`value`, for only the fields or rows that meet the conditions on the way to `event`."""
        result = value
        for test, holds in event.guards:
            result = self._when(where, test, holds, result)
        return value if result is value or any(map(_bypasses_guards, where.flow.events)) else result

    def _when(self, where: Definition, test: Expr, holds: bool, value: Term) -> Term:
        match test:
            case Op("not", (inner,)):
                return self._when(where, inner, not holds, value)
            case Op("and" | "or" as op, parts) if (op == "and") == holds:
                for part in parts:
                    value = self._when(where, part, holds, value)
                return value
            case Op("and" | "or", parts):
                options = [self._when(where, part, holds, value) for part in parts]
                return value if value in options else either(options)
        if not any(isinstance(each, Each) or getattr(each, "name", "") in _FIELD_FACTS for each in walk(test)):
            return value
        condition = self._known(where, test)
        if condition == UNKNOWN or not condition.free <= value.free:
            return value
        return strings.when(holds)(self._solver, condition, value)

    def _known(self, where: Definition, expr: Expr) -> Term:
        """The value of a part of a condition, if it rests only on what cannot change."""
        solver = self._solver
        match expr:
            case Const():
                return solver.value(where, expr)
            case Record("tuple" | "list" | "set", _, _, values):
                return containers.items(self._known(where, each) for each in values)
            case Op(op, operands) if op in _OPERATIONS:
                return self._applied(where, _OPERATIONS[op], operands)
            case Op("item", (whole, Const(int(position)))):
                return self._applied(where, containers.item(position), (whole,))
            case Index(owner, key):
                return self._applied(where, containers.INDEX, (owner, key))
            case Call(keywords=()):
                return self._called(where, expr)
            case Field(owner, name):
                if (row := self._known(where, owner)) != UNKNOWN:
                    return Operation(_cell, name)(solver, row)
                if name in _FIELD_FACTS:
                    return Operation(_field_fact, name)(solver, solver.value(where, owner))
            case Each() if self._is_row(where, expr):
                return solver.value(where, expr)
        return UNKNOWN

    def _applied(self, where: Definition, operation: _Function, operands: tuple[Expr, ...]) -> Term:
        known = [self._known(where, each) for each in operands]
        return UNKNOWN if UNKNOWN in known else operation(self._solver, *known)

    def _called(self, where: Definition, call: Call) -> Term:
        solver, callee, place = self._solver, call.callee, Place(where, call.at)
        name = (solver.program.names.qualified(where.file, callee) or "") if dotted(callee) else ""
        if name in _OPERATIONS and len(call.args) == 2:
            return self._applied(where, _OPERATIONS[name], call.args)
        if name.startswith("strings.") or dotted(callee) in ("len", "string"):
            function = solver.value(where, callee)
            return self._applied(where, lambda _, *given: solver.call(function, Arguments(place, given)), call.args)
        if not isinstance(callee, Field) or callee.name not in _LOOKUPS | _STRING_METHODS:
            return UNKNOWN
        if (owner := self._known(where, callee.owner)) == UNKNOWN:
            return UNKNOWN
        given = [self._known(where, each) for each in call.args]
        if given and callee.name in _LOOKUPS:  # The name of a tag is often a named constant.
            given[0] = solver.value(where, call.args[0])
        default = [NIL] if callee.name == "get" and len(given) == 1 else []
        return Operation(_method, (callee.name, place))(solver, owner, *given, *default)

    def _is_row(self, where: Definition, element: Each) -> bool:
        table = root_of(element)
        if (where, id(table)) not in self._fixed:
            self._fixed[where, id(table)] = is_fixed_table(self._solver, where, table) and not self._solver.widened
        return self._fixed[where, id(table)]


def _method(solver: Solver, detail: tuple[str, Place], owner: Term, *given: Term) -> Term:
    """A method of a string or a map. One of any other object may compute anything."""
    if not isinstance(owner, Text | Table):
        return UNKNOWN
    return solver.call(solver.objects.member(owner, detail[0]), Arguments(detail[1], given))


def _field_fact(solver: Solver, name: str, owner: Term) -> Term:
    is_field = isinstance(owner, Instance) and owner.head == (None, ("name", "metadata"))
    return solver.objects.member(owner, name) if is_field or isinstance(owner, Mirror) else UNKNOWN


def _cell(solver: Solver, name: str, row: Term) -> Term:
    """A field of a row, unless it is a property, which may compute anything."""
    if not isinstance(row, Instance) or (row.head.kind and solver.program.names.methods(row.head.kind, name)):
        return UNKNOWN
    cell = solver.objects.member(row, name)
    return UNKNOWN if cell.free else cell


def _bypasses_guards(event: Event) -> bool:
    """Whether control may go from here into code whose conditions it has not met."""
    if isinstance(event.node, Raise):
        return any(isinstance(each, With) for each in event.within)
    return isinstance(event.node, Jump) and event.node.kind in ("goto", "fallthrough")
