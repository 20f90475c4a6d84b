"""A term is a tree that says how to build a value or make a call, in Go or Python.

    parse("1.2").bump(minor=True)       METHOD bump
                                          CALL parse, as `self`
                                            TEXT 1.2, as `text`
                                          BOOL True, as `minor=`

An object is the calls that made it, so any variant of it is one that a caller could have made too.
"""

from __future__ import annotations

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple


class Kind(StrEnum):
    TEXT = "text"
    BYTES = "bytes"
    INT = "int"
    FLOAT = "float"
    BOOL = "bool"
    FIXED = "fixed"
    """A text that is not varied, such as the name of a file."""
    NIL = "nil"
    """None, or the zero value of a Go type that is no atom."""
    CODE = "code"
    """Source code that is not varied, such as the name of a function."""
    LIST = "list"
    MAP = "map"
    PAIR = "pair"
    RECORD = "record"
    """A Go struct or array."""
    POINTER = "pointer"
    DEREF = "deref"
    BOX = "box"
    """A Go interface value."""
    CALL = "call"
    METHOD = "method"
    """A Python call on its first part. In Go that is a `CALL` of `Type.Method`."""
    HISTORY = "history"
    """An object, and then each `STEP` (a method's call) and `ASSIGN` (to a field) that changed it."""
    STEP = "step"
    ASSIGN = "assign"
    DEFAULT = "default"
    """An argument that is left out. Its part, if it has one, is the default."""

    __hash__ = str.__hash__  # An enum's own is slow, and terms are hashed by the thousand.


ATOMS = frozenset({Kind.TEXT, Kind.BYTES, Kind.INT, Kind.FLOAT, Kind.BOOL})


class Term(NamedTuple):
    kind: Kind
    value: str = ""
    """An atom's text, or the name of what is called. Bytes that are no UTF-8 are surrogates."""
    parts: tuple[Term, ...] = ()
    name: str = ""
    """The parameter or field that it fills: `x`, `x=` if only by keyword, `*x` or `**x`."""
    type: str = ""
    """Its Go type. In Python, a list's class, or the modules that a call needs."""
    undeclared: bool = False
    """Nothing shows that such a value may stand here: a None, another type, a record with a part missing."""

    def walk(self) -> list[Term]:
        found = [self]
        for each in found:
            found += each.parts
        return found

    @property
    def size(self) -> int:
        total, pending = 0, [self]
        for kind, value, parts, *_ in pending:
            if kind != "default":
                total += 1 + (len(value) if kind in ATOMS else 0)
                pending += parts
        return total

    @property
    def callee(self) -> str:
        """The last word of what it calls."""
        return self.value.rpartition(".")[2]

    @property
    def is_record(self) -> bool:
        """Whether its parts are fixed, as those of a tuple are, or of a Python dictionary with text keys."""
        keyed_by_text = self.kind is Kind.MAP and all(pair.parts[0].kind is Kind.TEXT for pair in self.parts)
        return self.type == "tuple" or (keyed_by_text and not self.type)

    @property
    def is_enumerated(self) -> bool:
        """A named Go number is mostly an enumeration, whose other values nobody promised to take."""
        return self.kind is Kind.INT and "." in self.type and self.type != "time.Duration"

    @property
    def variable_parts(self) -> list[int]:
        """The places of the parts that may change. A struct's unexported fields hold its invariants."""
        return [n for n, part in enumerate(self.parts) if self.kind is not Kind.RECORD or not part.name[:1].islower()]

    def with_parts(self, parts: Sequence[Term]) -> Term:
        return self._replace(parts=tuple(parts))

    def with_part(self, place: int, part: Term) -> Term:
        """The new part takes the name of the old."""
        renamed = part._replace(name=self.parts[place].name)
        return self.with_parts([*self.parts[:place], renamed, *self.parts[place + 1 :]])
