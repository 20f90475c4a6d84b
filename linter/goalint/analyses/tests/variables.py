"""Which of a function's variables can be trusted to hold what its flow says that they hold.

After `n := 0; bump(&n)`, the flow may still give 0 for `n`. Such a variable is *exposed*: it may change unseen from
some offset in the file on, and from offset 0 when that may happen at any time.
"""

from __future__ import annotations

from collections import Counter

from goalint.engine.facts.nodes import (
    Assign,
    Call,
    Case,
    Const,
    Expr,
    Field,
    Function,
    If,
    Name,
    Op,
    Outer,
    Record,
    dotted,
    encloses,
    start_of,
    walk,
)
from goalint.engine.facts.outline import Language
from goalint.engine.flow.effects import root_name, statements
from goalint.engine.link.files import Definition


class Variables:
    """A closure may run at any time, and a Go method may change its receiver. A flow follows neither."""

    def __init__(self, definition: Definition) -> None:
        self._assigned = definition.flow.assigned
        self._is_go = definition.file.language is Language.GO
        self._mentions: Counter[str] = Counter()
        self.conditions: dict[int, int] = {}
        """Where the condition of each `if` is written."""
        self._declared: set[str] = set()
        self._exposed: dict[str, int] = {}
        self._holders: dict[int, list[str]] = {}
        for slot, values in self._assigned.items():
            for value in values:
                self._holders.setdefault(id(value), []).append(slot)
        self._survey(definition)

    def _survey(self, definition: Definition) -> None:
        for node in walk(tuple(each.node for each in (definition, *defined_inside(definition)))):
            if isinstance(node, Assign) and (node.op == ":=" or not self._is_go):
                self._declared.update(target.id for target in node.targets if isinstance(target, Name))
            if isinstance(node, Name):
                self._mentions[node.id] += 1
            elif isinstance(node, If):
                self.conditions[node.at] = node.test.at
            elif isinstance(node, Outer):
                self._exposed.update(dict.fromkeys(node.names, 0))
            elif isinstance(node, Case) and not self._is_go:
                # A pattern may bind any name in it.
                self._exposed.update((each.id, 0) for each in walk(node.tests) if isinstance(each, Name))
            elif not self._is_go:
                continue
            elif isinstance(node, Function) and node is not definition.node:
                self._expose_captured(node)
            elif isinstance(node, Op) and node.op in ("addr", "slice"):
                self._expose(node.args[0], 0 if node.op == "addr" else node.at)
            elif isinstance(node, Call) and isinstance(node.callee, Field):
                self._expose(node.callee.owner, node.at)
            elif isinstance(node, Assign):
                if isinstance(node.value, Name) and dotted(node.targets[0]) == "_":
                    self._mentions[node.value.id] -= 1
                for target in _targets(node):
                    if not isinstance(target, Name):
                        self._expose(target, node.at)

    def _expose_captured(self, closure: Function) -> None:
        for stmt in statements(closure.body):
            if isinstance(stmt, Assign) and stmt.op != ":=":
                for target in _targets(stmt):
                    self._expose(target, 0)

    def _expose(self, place: Expr, at: int) -> None:
        if name := root_name(place):
            self._exposed[name.id] = min(start_of(at), self._exposed.get(name.id, start_of(at)))

    def is_unused(self, name: str) -> bool:
        """Whether a local is named only where it is defined."""
        is_local = name not in self._exposed and self._mentions["locals"] + self._mentions["vars"] == 0
        is_blank = name == "_" and self._is_go
        return is_blank or (self._mentions[name] == 1 and is_local and name in self._declared)

    def holders(self, value: Expr) -> tuple[str, ...]:
        return tuple(slot.partition("@")[0] for slot in self._holders.get(id(value), ()))

    def is_settled(self, value: Expr) -> bool:
        """Whether a literal is still what its variables hold, wherever they are read."""
        slots = self._holders.get(id(value), ())
        if any(len(self._assigned[slot]) > 1 for slot in slots) or self.may_have_changed(self.holders(value)):
            return False
        is_fixed = isinstance(value, Const) or (isinstance(value, Record) and value.kind == "tuple")
        # A container that is named anywhere but where it is made and where it is read may have been filled there.
        return is_fixed or all(self._mentions[name] <= 2 for name in self.holders(value))

    def may_have_changed(self, names: tuple[str, ...], before: int | None = None) -> bool:
        limit = float("inf") if before is None else start_of(before)
        return any(self._exposed.get(name, limit) < limit for name in names)


def defined_inside(outer: Definition) -> list[Definition]:
    """The classes that are local to a Python function, and their methods."""
    if outer.is_module or outer.file.language is Language.GO or b"class" not in outer.own_source:
        return []
    return [each for each in outer.file.definitions if each is not outer and encloses(outer.at, each.at)]


def _targets(stmt: Assign) -> list[Expr]:
    return [each for target in stmt.targets for each in (target.values if isinstance(target, Record) else (target,))]
