"""Taint tracking inside one function: which outside values an expression is made from.

    def download(req):
        name = req.args["name"].strip()   # tainted by (req, "args", "name")
        open(ROOT + name)                 # the same source, since an operator or a call passes taint on
        open(os.path.basename(name))      # not tainted, since `basename` is a sanitiser

A source is a parameter, a global such as `request`, or a call such as `input()`. It is named by an access path, so
that a test on one field of a request is not taken for a test on another. This asks where a value comes from and not
what it is, so it does not use the solver, which forgets the arguments of a call that it has no model for.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import TypeAlias

from goalint.analyses.guards import libraries
from goalint.analyses.guards.expressions import last_name, operands
from goalint.base import limits
from goalint.engine.facts.nodes import (
    Call,
    Carried,
    Comprehension,
    Const,
    Each,
    Expr,
    Field,
    Fold,
    Index,
    Name,
    Op,
    Param,
    Phi,
    Record,
    Update,
    children,
)

AccessPath: TypeAlias = tuple[object, ...]
"""A root, then the fields and keys taken from it. The root is a `Param`, a global's name or a call's place."""
Sources: TypeAlias = frozenset[AccessPath]

_NONE: Sources = frozenset()


def related(ours: Sources, theirs: Sources) -> bool:
    """Whether two values share a source: the same one, or one and a part of it."""
    return any(mine[: len(other)] == other[: len(mine)] for mine in ours for other in theirs)


class TaintTracker:
    """Follows values back to those of their sources that an outsider could choose."""

    def __init__(self) -> None:
        self._known: dict[int, tuple[Expr, Sources]] = {}

    def sources(self, value: Expr, depth: int = 0) -> Sources:
        if id(value) not in self._known:
            found = self._trace(value, depth + 1) if depth < limits.GUARD_TAINT_DEPTH else _NONE
            self._known[id(value)] = value, found if len(found) <= limits.GUARD_SOURCES else _NONE
        return self._known[id(value)][1]

    def sources_of_all(self, values: Iterable[Expr], depth: int = 0) -> Sources:
        return _NONE.union(*(self.sources(value, depth) for value in values))

    def _trace(self, value: Expr, depth: int) -> Sources:
        if last_name(value) in libraries.OWN_SOURCES:
            return _NONE
        match value:
            case Param():
                return frozenset({(value,)})
            case Name(name) | Field(Name(), name) if name in libraries.OUTSIDE_GLOBALS:
                return frozenset({(name,)})
            case Field(Call() as owner, "name") if last_name(owner).endswith("Path"):  # The base name of a path.
                return _NONE
            case Field(owner, name):
                return _NONE if name in libraries.HARMLESS_PARTS else self._part(owner, name, depth)
            case Index(owner, Const(str(key))):
                return self._part(owner, key, depth)
            case Index(owner) | Each(owner) | Op("slice" | "item" | "cast" | "typed", (owner, *_)):
                return self.sources(owner, depth)
            case Op("escaped"):  # Its address was given away, most often to a decoder that fills it in.
                return frozenset({(value.at,)})
            case Op("if", (_, *options)):
                return self.sources_of_all(options, depth)
            case Call():
                return self._result(value, depth)
            case Op() | Phi() | Record() | Update() | Carried() | Fold() | Comprehension():
                return self.sources_of_all(children(value), depth)  # type: ignore[arg-type]
        return _NONE

    def _part(self, owner: Expr, name: str, depth: int) -> Sources:
        whole = self.sources(owner, depth)
        # A part of a computed value, such as the host of a parsed URL, comes from all that went into it.
        computed = isinstance(owner, Call) and owner.args and last_name(owner) in ("urlparse", "urlsplit", "Path")
        return whole if computed else frozenset((*source, name) for source in whole)

    def _result(self, call: Call, depth: int) -> Sources:
        name = last_name(call)
        if name in libraries.SANITISERS or name in libraries.HARMLESS_PARTS or _is_rooted(call):
            return _NONE
        match call:
            case Call(Field(owner), (Const(str(key)), *_)) if name in libraries.GETTERS:
                return self._part(owner, key, depth)
            case Call(Field(owner), (_, *_)) if name == "get":  # A lookup gives the table's value, not the key.
                return self.sources(owner, depth)
            case Call(Field(Param(name="self" | "cls")), (_, *_) as args):
                return self.sources_of_all(args, depth)
        if name in libraries.OUTSIDE_CALLS:
            return frozenset({(call.at,)})
        return self.sources_of_all(operands(call), depth)


def _is_rooted(call: Call) -> bool:
    """`Clean("/" + name)` drops every `..`."""
    match call.args:
        case (Op("+", (Const("/"), _)),):
            return last_name(call) in ("Clean", "normpath")
    return False
