"""Resolves expressions and the targets of assignments, and records the events in them.

    names = ["a"]           # names holds the list
    names.append(extra)     # names holds Update(the list, "append", extra), and the call is an event
    ok and run(names)       # the event of `run` has the guard (ok, True)

`results` defines events and guards. A change in place gives the variable a new value, so a value itself never changes.
"""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

from goalint.base import limits
from goalint.engine.facts.nodes import (
    Assert,
    Assign,
    Call,
    Comprehension,
    Const,
    Each,
    Expr,
    Field,
    Function,
    Handler,
    Index,
    Jump,
    Name,
    Op,
    Raise,
    Record,
    Return,
    Stmt,
    Unknown,
    Update,
    dotted,
)
from goalint.engine.flow import effects
from goalint.engine.flow.control import truth
from goalint.engine.flow.values.results import Event, Flow, Guard
from goalint.engine.flow.values.variables import Variables
from goalint.engine.language import LanguageSupport

_COMPARISONS = frozenset({"==", "!=", "in", "not in"})
_ADDING = frozenset({"append", "extend", "add", "update", "index"})
# Matches the names of Go's functions that fill what a pointer leads to: `Unmarshal`, `DecodeFile` and `StringVarP`.
FILLING_FUNCTION = re.compile(r"(?:Unmarshal|Decode(?!String|Rune|Last)|[SF]?[Ss]can)\w*|\w*VarP?")


class ExpressionResolver(ABC):
    """Each method for a kind of node takes it as written, and gives it with its locals replaced by their values."""

    def __init__(self, function: Function, support: LanguageSupport, flow: Flow, events: list[Event]) -> None:
        self.function, self.support = function, support
        self.flow, self.events = flow, events
        """The results so far, which a function shares with its closures."""
        self.variables = Variables(support.block_scoped)
        # What an `Event` says about the point that is being resolved.
        self.guards: tuple[Guard, ...] = ()
        self.within: tuple[Stmt | Handler, ...] = ()
        self.dead = False

    def emit(self, node: Call | Index | Op | Assign | Return | Raise | Assert | Jump) -> None:
        self.events.append(Event(node, self.function.at, self.guards, self.within, self.dead))

    def assume(self, test: Expr, holds: bool) -> None:
        """Goes on along the path on which a condition came out this way."""
        self.guards = (*self.guards[-limits.GUARDS :], Guard(test, holds))
        self.dead = self.dead or truth(test) is (not holds)

    # Reading

    def expr(self, node: Expr) -> Expr:
        if type(node) is Name:
            return self.variables.read(node)
        method = _METHODS.get(type(node))
        return method(self, node) if method else node

    def exprs(self, nodes: tuple[Expr, ...]) -> tuple[Expr, ...]:
        return tuple([self.expr(node) for node in nodes]) if nodes else ()

    def optional(self, node: Expr | None) -> Expr | None:
        return None if node is None else self.expr(node)

    @abstractmethod
    def closure(self, node: Function) -> Expr: ...

    def _field(self, node: Field) -> Expr:
        return Field(self.expr(node.owner), node.name, node.at)

    def _index(self, node: Index) -> Expr:
        resolved = Index(self.expr(node.owner), self.expr(node.key), node.at)
        self.emit(resolved)
        return resolved

    def _call(self, node: Call) -> Call:
        callee, args = self.expr(node.callee), self.exprs(node.args)
        keywords = tuple([(name, self.expr(value)) for name, value in node.keywords]) if node.keywords else ()
        resolved = Call(callee, args, keywords, node.at)
        self.emit(resolved)
        if args and (mutating := self.support.mutating_functions) and (how := mutating.get(dotted(callee) or "")):
            self.change(node.args[0], Update(args[0], how, args[1:], node.at))
        elif isinstance(callee, Field) and isinstance(node.callee, Field) and callee.name in effects.MUTATING_METHODS:
            if keywords:  # `d.update(a=1)` is `d.update({"a": 1})`.
                keys = tuple(None if name == "**" else Const(name, value.at) for name, value in keywords)
                args += (Record("map", "", keys, tuple(value for _, value in keywords), node.at),)
            self.change(node.callee.owner, Update(callee.owner, callee.name, args, node.at))
        elif isinstance(callee, Field) and FILLING_FUNCTION.fullmatch(callee.name):
            for position, (arg, value) in enumerate(zip(node.args, args, strict=True)):
                if _is_address(value):
                    held = value.args[0] if _is_address(arg) and isinstance(value, Op) else value
                    self.change(arg, Update(held, "passed", (resolved, Const(position, node.at)), node.at))
        return resolved

    def _op(self, node: Op) -> Expr:
        if node.op == ":=":
            value = self.expr(node.args[1])
            self.bind(node.args[0], value)
            return value
        if node.op in ("and", "or", "if"):
            return self._short_circuit(node)
        resolved = Op(node.op, self.exprs(node.args), node.at)
        if node.op in _COMPARISONS:
            self.emit(resolved)
        elif node.op == "addr" and isinstance(node.args[0], Name) and not effects.is_container(resolved.args[0]):
            self.change(node.args[0], Op("escaped", resolved.args, node.at))
        elif node.op.startswith("yield"):
            value = resolved.args[0] if node.op == "yield" else Op("spread", resolved.args, node.at)
            self.flow.yields.setdefault(self.function.at, []).append(value)
        return resolved

    def _short_circuit(self, node: Op) -> Expr:
        """The first operand of `and`, `or` and `if` is a guard of the others."""
        test, branches = self.expr(node.args[0]), []
        for branch, holds in zip(node.args[1:], (node.op != "or", False), strict=False):
            outer = self.guards, self.dead
            self.assume(test, holds)
            branches.append(self.expr(branch))
            self.guards, self.dead = outer
        return Op(node.op, (test, *branches), node.at)

    def _record(self, node: Record) -> Expr:
        keys = tuple([self.optional(key) for key in node.keys])
        resolved = Record(node.kind, node.type, keys, self.exprs(node.values), node.at)
        if node.kind == "struct":
            self.flow.records.append(resolved)
        return resolved

    def _unknown(self, node: Unknown) -> Expr:
        return Unknown(node.reason, self.exprs(node.parts), node.at)

    def _comprehension(self, node: Comprehension) -> Expr:
        variables = self.variables
        outer = variables.bindings, self.guards, self.dead
        variables.bindings = dict(variables.bindings)
        clauses = []
        for clause in node.clauses:
            source, tests = self.expr(clause.source), []
            self.bind(clause.target, Each(source, clause.at))
            for test in clause.tests:
                tests.append(self.expr(test))
                self.assume(tests[-1], True)
            clauses.append(clause._replace(source=source, tests=tuple(tests)))
        resolved = Comprehension(node.kind, self.optional(node.key), self.expr(node.value), tuple(clauses), node.at)
        # As an assignment to `_`, a comprehension is an event even when nothing stores it.
        self.emit(Assign((Name("_", node.at),), resolved, "=", "", node.at))
        variables.bindings, self.guards, self.dead = outer
        return resolved

    # Writing

    def bind(self, target: Expr, value: Expr, declares: bool = False) -> Expr:
        """Assigns to any target, and returns the target with the values in it resolved."""
        if isinstance(target, Name):
            if declares:
                self.variables.declare(target.id, target.at)
            self._store(target, value)
        elif isinstance(target, Record):
            pieces = zip(target.values, self._unpacked(target, value), strict=True)
            return target._replace(values=tuple([self.bind(inner, piece, declares) for inner, piece in pieces]))
        elif isinstance(target, Field | Index):
            owner = self.expr(target.owner)
            place: Expr
            if isinstance(target, Field):
                place = Field(owner, target.name, target.at)
                self.change(target.owner, Update(owner, "field", (Const(target.name, target.at), value), target.at))
            else:
                place = Index(owner, self.expr(target.key), target.at)
                self.change(target.owner, Update(owner, "index", (place.key, value), target.at))
            self.emit(Assign((place,), value, "=", "", target.at))
            return place
        elif isinstance(target, Op) and target.op == "spread":
            self.bind(target.args[0], Unknown("the rest", (value,), target.at))
        elif isinstance(target, Op) and target.op == "deref":
            place = self.expr(target)
            self.change(target, value)
            self.emit(Assign((place,), value, "=", "", target.at))
            return place
        return target

    def _store(self, name: Name, value: Expr) -> None:
        slot, is_global = self.variables.slot(name.id), self.variables.is_global(name.id)
        self.emit(Assign((name,), value, "global" if is_global else "=", "", name.at))
        if not is_global:
            self.variables.bindings[slot] = value
        self.flow.assigned.setdefault(slot, []).append(value)

    def _unpacked(self, target: Record, value: Expr) -> list[Expr]:
        """What each name of `a, b = value` gets. Those after a `*rest` count from the end."""
        count = len(target.values)
        spread = [isinstance(inner, Op) and inner.op == "spread" for inner in target.values]
        if isinstance(value, Record) and value.kind == "tuple" and len(value.values) == count and not any(spread):
            return list(value.values)
        if isinstance(value, Op) and value.op == "zero":
            return [value] * count
        is_lookup = isinstance(value, Index) or (isinstance(value, Op) and value.op in ("cast", "receive"))
        if self.support.comma_ok and count == 2 and is_lookup:
            return [value, Op("ok", (value,), value.at)]
        places = (place - count if any(spread[:place]) else place for place in range(count))
        return [Op("item", (value, Const(place, target.at)), value.at) for place in places]

    def change(self, place: Expr, value: Expr) -> None:
        """Records that the thing at `place`, as written, was changed in place into `value`."""
        if isinstance(place, Op) and place.op in ("addr", "deref"):
            self.change(place.args[0], value)
        elif isinstance(place, Name):
            slot = self.variables.slot(place.id)
            held = self.variables.bindings.get(slot)
            if held is not None and not isinstance(held, Name | Field):
                self.variables.bindings[slot] = value
                self.flow.assigned.setdefault(slot, []).append(value)
                if isinstance(held, Record) and isinstance(value, Update) and held.kind != "struct":
                    # After `b = a`, both names hold the one list or map.
                    bindings = self.variables.bindings
                    bindings.update({other: value for other, same in bindings.items() if same is held})
            elif isinstance(value, Update):  # A global, or a local that is only another name for a global or a field.
                self.emit(Assign((held or place,), value, "update", "", value.at))
        elif isinstance(place, Field) and dotted(place):
            owner = self.expr(place.owner)
            self.emit(Assign((Field(owner, place.name, place.at),), value, "update", "", value.at))
            self.change(place.owner, Update(owner, "field", (Const(place.name, place.at), value), value.at))
        elif isinstance(value, Update) and value.how in _ADDING:
            match place, value.base:
                case Index(written), Index(owner, key):  # `groups[key].append(x)`
                    self.change(written, Update(owner, "index", (key, value), value.at))
                case Call(Field(written, "setdefault")), Call(Field(owner), (key, _)):
                    self.change(written, Update(owner, "index", (key, value), value.at))

    def mark_passed(self, written: Expr | None, call: Expr | None) -> None:
        """After a call that is a statement, the containers that it was given may hold more."""
        if isinstance(written, Call) and isinstance(call, Call):
            for position, (arg, value) in enumerate(zip(written.args, call.args, strict=True)):
                if isinstance(arg, Name) and effects.is_container(value) and self.variables.read(arg) is value:
                    self.change(arg, Update(value, "passed", (call, Const(position, call.at)), call.at))
                elif _is_address(arg) and isinstance(value, Op) and _is_list_or_builder(value.args[0]):
                    self.change(arg, Update(value.args[0], "passed", (call, Const(position, call.at)), call.at))


def _is_address(value: Expr) -> bool:
    return isinstance(value, Op) and value.op == "addr"


def _is_list_or_builder(value: Expr) -> bool:
    if isinstance(value, Record):
        return value.kind == "list"
    return isinstance(value, Update) and value.how.startswith(("Write", "Fprint"))


_METHODS: dict[type, Callable[[ExpressionResolver, Any], Expr]] = {
    Field: ExpressionResolver._field,
    Index: ExpressionResolver._index,
    Call: ExpressionResolver._call,
    Op: ExpressionResolver._op,
    Record: ExpressionResolver._record,
    Unknown: ExpressionResolver._unknown,
    Comprehension: ExpressionResolver._comprehension,
    Function: lambda resolver, node: resolver.closure(node),
}
