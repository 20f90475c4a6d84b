"""Whether a value is sure to equal itself. NaN is not, nor is a value whose class defines its own equality.

This tells whether `assert x == x` can fail. `_Typer` infers just enough of a value's type, from literals, declared
types and what callees return, and gives up as `UNKNOWN` after a fixed number of steps.
"""

from __future__ import annotations

import re
from enum import IntEnum

from goalint.base import limits
from goalint.engine.facts.nodes import (
    Call,
    Class,
    Comprehension,
    Const,
    Each,
    Expr,
    Field,
    Function,
    Index,
    Op,
    Param,
    Phi,
    Record,
    Update,
)
from goalint.engine.facts.outline import Language
from goalint.engine.link.callers import callees, types_of
from goalint.engine.link.files import Definition
from goalint.engine.link.names import External
from goalint.engine.link.program import Program

_COMPARING = ("__eq__", "__ne__", "__le__", "__ge__", "__lt__", "__gt__")
_FLOATS = r"\b(float(32|64)?|complex(64|128)?|Decimal)\b"
_ORDINARY_TYPES = r"(u?int\d*|uintptr|str|string|bool|bytes?|rune|error|None|(?i:list|dict|set|tuple)|frozenset)$"
_ORDINARY_MAKERS = frozenset(
    {"len", "str", "repr", "int", "bool", "list", "dict", "set", "tuple", "sorted", "string", "fmt.Sprintf"}
)
_ORDINARY_METHODS = frozenset(
    {"String", "Error", "Len", "join", "lower", "upper", "strip", "split", "format", "replace"}
)


class Equality(IntEnum):
    """The greater outweighs the lesser in a value that could be either."""

    ORDINARY = 0
    UNKNOWN = 1
    FLOAT = 2
    OWN = 3
    """Its class defines its own comparisons."""


def equality_of(program: Program, where: Definition, value: Expr) -> Equality:
    return _Typer(program, where, arguments=Equality.UNKNOWN, depth=0).of(value)


class _Typer:
    def __init__(self, program: Program, where: Definition, arguments: Equality, depth: int) -> None:
        self._program, self._where, self._arguments, self._depth = program, where, arguments, depth
        self._steps = limits.TEST_EQUALITY_STEPS

    def of(self, value: Expr) -> Equality:
        self._steps -= 1
        if self._steps < 0 or self._depth > limits.TEST_EQUALITY_DEPTH:
            return Equality.UNKNOWN
        match value:
            case Const(literal):
                return Equality.FLOAT if isinstance(literal, float) else Equality.ORDINARY
            case Record(type=declared) | Param(type=declared) if declared:
                return self._declared(self._where, declared)
            case Record() | Comprehension() | Op("concat" | "bytes" | "not" | "==" | "!=" | "addr" | "ok"):
                return Equality.ORDINARY
            case Param():
                return self._arguments
            case Op("item", (Call() as call, Const(int(position)))):
                return self._result(call, position)
            case Op("/") if self._where.file.language is Language.PYTHON:
                return Equality.FLOAT
            case Op("+" | "-" | "*" | "/" | "//" | "%" | "neg" | "await" | "and" | "or", inner) | Phi(inner):
                return max(map(self.of, inner))
            case Op("if", (_, *branches)):
                return max(map(self.of, branches))
            case Update(base=inner):
                return self.of(inner)
            case Call():
                return self._result(value, 0)
            case Field():
                return self._field(value)
            case Index() | Each():
                return Equality.UNKNOWN
        return self._of_types(types_of(self._program, self._where, value))

    def _field(self, value: Field) -> Equality:
        match value.owner:
            case Op("item", (Each(Op("range", (Record(type=table),))), Const(1))):  # for _, row := range []Row{…}
                owners = self._program.names.type_named(self._where.file, table.partition("]")[2])
            case _:
                owners = types_of(self._program, self._where, value.owner)
        for kind in owners:
            if isinstance(kind, Definition) and (found := self._program.names.field(kind, value.name)):
                return self._declared(found[0], found[1].type)
        return self._of_types(types_of(self._program, self._where, value))

    def _result(self, call: Call, position: int) -> Equality:
        outside = self._program.names.qualified(self._where.file, call.callee) or ""
        targets = callees(self._program, self._where, call)
        if outside in _ORDINARY_MAKERS or (not targets and getattr(call.callee, "name", "") in _ORDINARY_METHODS):
            return Equality.ORDINARY
        if re.search(_FLOATS, outside) or outside.startswith("math."):
            return Equality.FLOAT
        arguments = max(map(self.of, (*call.args, *(arg for _, arg in call.keywords))), default=Equality.ORDINARY)
        if outside in ("sum", "min", "max", "abs", "round"):
            return arguments
        return max((self._returned(each, position, arguments) for each in targets), default=Equality.UNKNOWN)

    def _returned(self, callee: Definition, position: int, arguments: Equality) -> Equality:
        node = callee.node
        if not isinstance(node, Function):
            return self._of_types([callee])
        if position < len(node.results):
            return self._declared(callee, node.results[position].type)
        inside = _Typer(self._program, callee, arguments, self._depth + 1)
        return max(map(inside.of, callee.flow.returns.get(callee.at, ())[:4]), default=Equality.ORDINARY)

    def _declared(self, where: Definition, text: str) -> Equality:
        if text.startswith("*"):
            return Equality.ORDINARY
        if re.search(_FLOATS, text):
            return Equality.FLOAT
        if text.startswith(("[", "map[")) or re.match(_ORDINARY_TYPES, re.split(r"[\[ ]", text)[0]):
            return Equality.ORDINARY
        return self._of_types(self._program.names.type_named(where.file, text))

    def _of_types(self, kinds: list[Definition | External]) -> Equality:
        return max(map(self._of_type, kinds), default=Equality.UNKNOWN)

    def _of_type(self, kind: Definition | External) -> Equality:
        if isinstance(kind, External) or not isinstance(node := kind.node, Class) or node.kind == "interface":
            return Equality.UNKNOWN
        names = self._program.names
        if kind.file.language is Language.GO:
            texts = [node.underlying, *(member.type for member in node.members)]
            return Equality.FLOAT if re.search(_FLOATS, " ".join(texts)) else Equality.ORDINARY
        lineage = names.lineage(kind)
        if any(isinstance(each, Definition) and not each.words.isdisjoint(_COMPARING) for each in lineage):
            return Equality.OWN
        if any(names.methods(kind, name) for name in _COMPARING):
            return Equality.OWN
        is_foreign = any(isinstance(each, External) and each.name != "object" for each in lineage)
        return Equality.UNKNOWN if is_foreign else Equality.ORDINARY
