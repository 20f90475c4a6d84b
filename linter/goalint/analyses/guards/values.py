"""Where a value comes from, and which strings a constant stands for."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TypeAlias

from goalint.analyses.guards import libraries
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
    dotted,
    walk,
)
from goalint.engine.link.files import Definition
from goalint.engine.link.names import Variable
from goalint.engine.link.program import Program

Origin: TypeAlias = tuple[object, ...]
"""A root, then the fields and keys taken from it. The root is a `Param`, a global's name or a call's place."""
Origins: TypeAlias = frozenset[Origin]

_NONE: Origins = frozenset()
MOST_ORIGINS = 32
_DEPTH = 60
_CONSTANT_DEPTH = 12
_KNOWN_CONSTANTS = {"os.pardir": "..", "os.path.pardir": "..", "os.sep": "/", "os.path.sep": "/"}
_KNOWN_CONSTANTS |= {"filepath.Separator": "/", "os.PathSeparator": "/"}
_KEEPS_STRINGS = frozenset({"set", "frozenset", "tuple", "list", "string", "compile", "MustCompile", "Path", "lower"})


def last_name(value: Expr) -> str:
    """The final identifier of `a.b.c` or of `a.b.c()`."""
    named = value.callee if isinstance(value, Call) else value
    return named.name if isinstance(named, Field) else named.id if isinstance(named, Name) else ""


def operands(call: Call) -> list[Expr]:
    """A call's owner, if it has one, and its arguments."""
    owner = [call.callee.owner] if isinstance(call.callee, Field) else []
    return [*owner, *call.args, *(value for _, value in call.keywords)]


def made_by(value: Expr, names: Iterable[str]) -> bool:
    """Whether a call of one of these names had a part in `value`."""
    return any(isinstance(node, Call) and last_name(node) in names for node in walk(value))


def related(ours: Origins, theirs: Origins) -> bool:
    """Whether two values share a source: the same one, or one and a part of it."""
    return any(mine[: len(other)] == other[: len(mine)] for mine in ours for other in theirs)


class Tracer:
    """Follows values back to those of their sources that an outsider could choose."""

    def __init__(self) -> None:
        self._known: dict[int, tuple[Expr, Origins]] = {}

    def origins(self, value: Expr, depth: int = 0) -> Origins:
        if id(value) not in self._known:
            found = self._trace(value, depth + 1) if depth < _DEPTH else _NONE
            self._known[id(value)] = value, found if len(found) <= MOST_ORIGINS else _NONE
        return self._known[id(value)][1]

    def of_all(self, values: Iterable[Expr], depth: int = 0) -> Origins:
        return _NONE.union(*(self.origins(value, depth) for value in values))

    def _trace(self, value: Expr, depth: int) -> Origins:
        if last_name(value) in libraries.OWN_SOURCES:
            return _NONE
        match value:
            case Param():
                return frozenset({(value,)})
            case Name(name) | Field(Name(), name) if name in libraries.OUTSIDE_GLOBALS:
                return frozenset({(name,)})
            case Field(Call() as owner, "name") if last_name(owner).endswith("Path"):
                return _NONE
            case Field(owner, name):
                return _NONE if name in libraries.HARMLESS_PARTS else self._part(owner, name, depth)
            case Index(owner, Const(str(key))):
                return self._part(owner, key, depth)
            case Index(owner) | Each(owner) | Op("slice" | "item" | "cast" | "typed", (owner, *_)):
                return self.origins(owner, depth)
            case Op("zero" | "escaped"):  # A decoder fills it in.
                return frozenset({(value.at,)}) if value.op == "escaped" else _NONE
            case Op("if", (_, *options)):
                return self.of_all(options, depth)
            case Call():
                return self._result(value, depth)
            case Op() | Phi() | Record() | Update() | Carried() | Fold() | Comprehension():
                return self.of_all(children(value), depth)  # type: ignore[arg-type]
        return _NONE

    def _part(self, owner: Expr, name: str, depth: int) -> Origins:
        whole = self.origins(owner, depth)
        # A part of a computed value, such as the host of a parsed URL, comes from all that went into it.
        computed = isinstance(owner, Call) and owner.args and last_name(owner) in ("urlparse", "urlsplit", "Path")
        return whole if computed else frozenset((*origin, name) for origin in whole)

    def _result(self, call: Call, depth: int) -> Origins:
        name = last_name(call)
        if name in libraries.CLEANSERS or name in libraries.HARMLESS_PARTS or _is_rooted(call):
            return _NONE
        match call:
            case Call(Field(owner), (Const(str(key)), *_)) if name in libraries.GETTERS:
                return self._part(owner, key, depth)
            case Call(Field(owner), (_, *_)) if name == "get":  # A lookup gives the table's value, not the key.
                return self.origins(owner, depth)
            case Call(Field(Param(name="self" | "cls")), (_, *_) as args):
                return self.of_all(args, depth)
        if name in ("input", "recv", "Arg"):
            return frozenset({(call.at,)})
        return self.of_all(operands(call), depth)


def _is_rooted(call: Call) -> bool:
    """`Clean("/" + name)` drops every `..`."""
    match call.args:
        case (Op("+", (Const("/"), _)),):
            return last_name(call) in ("Clean", "normpath")
    return False


def literals(program: Program, where: Definition, value: Expr, depth: int = 0) -> Iterator[str]:
    """The strings that a constant, a collection of them, or an element of such a collection can be."""
    if depth > _CONSTANT_DEPTH:
        return
    inner: Iterable[Expr | None] = ()
    match value:
        case Const(str(text)):
            yield text
        case Const(47):  # Go's '/'
            yield "/"
        case Record(keys=keys, values=values):
            inner = (*keys, *values)
        case Op("+", (left, right)):
            sides = [list(literals(program, where, side, depth + 3)) for side in (left, right)]
            yield from ["".join(sides[0] + sides[1])] if len(sides[0]) == len(sides[1]) == 1 else sides[0] + sides[1]
        case Each(source) | Op("range" | "item" | "typed" | "bytes" | "spread", (source, *_)):
            inner = (source,)
        case Index(source, Each()):
            inner = (source,)
        case Call() if last_name(value) in _KEEPS_STRINGS:
            inner = operands(value)
        case Name() | Field() if dotted(value) in _KNOWN_CONSTANTS:
            yield _KNOWN_CONSTANTS[dotted(value) or ""]
        case Name() | Field():
            for home, held in _stored(program, where, value):
                yield from literals(program, home, held, depth + 2)
    for each in filter(None, inner):
        yield from literals(program, where, each, depth + 1)


def _stored(program: Program, where: Definition, value: Name | Field) -> Iterator[tuple[Definition, Expr]]:
    """What a global, or an attribute of the method's own class, is given."""
    for symbol in program.names.resolve(where.file, value):
        if isinstance(symbol, Variable):
            module = symbol.file.module
            yield from ((module, held) for held in module.flow.assigned.get(symbol.name, ())[:2])
    if isinstance(value, Field) and isinstance(value.owner, Param | Name) and (kind := program.names.owner(where)):
        yield from ((kind, held) for held in kind.flow.assigned.get(value.name, ())[:2])
        for initializer in program.names.methods(kind, "__init__"):
            for held in initializer.flow.assigned.get("self", ()):
                if isinstance(held, Update) and held.how == "field" and held.args[0][0] == value.name:
                    yield initializer, held.args[1]
