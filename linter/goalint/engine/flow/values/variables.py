"""The local variables of a function: which one a name means, and what it holds at the point that is being resolved.

Where variables live in blocks, a declaration can shadow an outer one. So a name maps to a slot, which holds the value:

    x := 1              // slot "x"
    if ok { x := 2 }    // slot "x@<place>", and "x" still holds 1 afterwards
"""

from __future__ import annotations

from typing import TypeAlias

from goalint.engine.facts.nodes import Expr, Name, Phi

Bindings: TypeAlias = dict[str, Expr]
"""What each slot holds, on one path."""
_Block: TypeAlias = tuple[dict[str, str], set[str]]

_LARGE_PHI = 32
"""A `Phi` with this many options stays whole inside another, so that a join does not copy them all."""


def merged(options: list[Expr], at: int) -> Expr:
    """One value that stands for any of `options`."""
    distinct: dict[int, Expr] = {}
    for option in options:
        for inner in option.options if isinstance(option, Phi) and len(option.options) < _LARGE_PHI else (option,):
            distinct[id(inner)] = inner
    return Phi(tuple(distinct.values()), at) if len(distinct) != 1 else options[0]


class Variables:
    def __init__(self, block_scoped: bool) -> None:
        self._block_scoped = block_scoped
        self.bindings: Bindings = {}
        self._slots: dict[str, str] = {}
        self._declared_in_block: set[str] = set()
        self.globals: set[str] = set()
        """The names in the function's `global` statements."""
        self.nonlocals: set[str] = set()

    def for_closure(self) -> Variables:
        """A copy for a closure, which starts with what the function around it holds."""
        inner = Variables(self._block_scoped)
        inner.bindings, inner._slots = dict(self.bindings), dict(self._slots)
        return inner

    def slot(self, name: str) -> str:
        return self._slots.get(name, name)

    def read(self, name: Name) -> Expr:
        """A local's value. A global or a builtin stays a name."""
        return name if name.id in self.globals else self.bindings.get(self._slots.get(name.id, name.id), name)

    def is_global(self, name: str) -> bool:
        """Whether assigning to a name changes a global."""
        return name in self.globals or (self._block_scoped and name not in self._slots and name != "_")

    def declare(self, name: str, at: int) -> None:
        if self._block_scoped and name not in self._declared_in_block:
            self._declared_in_block.add(name)
            self._slots[name] = f"{name}@{at}" if name in self._slots else name

    def open_block(self) -> _Block:
        """Gives what `close_block` needs."""
        outer = self._slots, self._declared_in_block
        if self._block_scoped:
            self._slots, self._declared_in_block = dict(self._slots), set()
        return outer

    def close_block(self, outer: _Block) -> None:
        self._slots, self._declared_in_block = outer

    def join(self, paths: list[Bindings], at: int) -> None:
        """Goes on from where `paths` meet. A slot in which they differ holds a `Phi`."""
        first, *others = paths
        self.bindings = dict(first)
        differing = {slot: None for path in others for slot, value in path.items() if first.get(slot) is not value}
        for slot in differing:
            self.bindings[slot] = merged([path[slot] for path in paths if slot in path], at)
