"""One file's facts: its definitions, each packed by itself so that only those in use are ever unpacked.

Most functions are never looked into, so an outline may leave them as they are in the source.
A node is packed as nested JSON lists. Each list that was a node ends in its class's `tag`, by which it is rebuilt.
"""

from __future__ import annotations

import json
from enum import StrEnum
from typing import Any, NamedTuple, cast

from goalint.engine.facts import nodes
from goalint.engine.facts.nodes import Class, Function, Import

MODULE = "<module>"
"""The name of the definition that holds a file's top-level statements, or its Go constants and variables."""

_CLASSES: dict[int, type] = {
    kind._field_defaults["tag"]: kind for kind in vars(nodes).values() if "tag" in getattr(kind, "_fields", ())
}
_new = tuple.__new__
_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class Language(StrEnum):
    GO = "go"
    PYTHON = "python"
    SHELL = "shell"


class Packed(NamedTuple):
    """A definition's name and place, and its node as text."""

    name: str
    owner: str
    is_class: bool
    at: int
    text: str
    """Empty for a function that is lowered only when it is asked for."""


class Outline(NamedTuple):
    package: str
    imports: tuple[Import, ...]
    """Every import in the file, also those inside functions."""
    definitions: tuple[Packed, ...]
    """The module comes first."""
    variables: tuple[str, ...]
    """Go's package-level constants and variables."""
    error_line: int
    """The line of the first syntax error, or 0."""

    def to_bytes(self) -> bytes:
        head = self._replace(definitions=tuple(packed._replace(text="") for packed in self.definitions))
        return "\n".join([_encode(head), *(packed.text for packed in self.definitions)]).encode()

    @staticmethod
    def from_bytes(data: bytes) -> Outline:
        head, *texts = data.decode().split("\n")
        package, imports, definitions, variables, error_line = json.loads(head)
        packed = tuple(Packed(*row[:4], text) for row, text in zip(definitions, texts, strict=True))  # type: ignore[call-arg]
        return Outline(package, tuple(Import(*row) for row in imports), packed, tuple(variables), error_line)


def pack(node: Function | Class, owner: str = "") -> Packed:
    return Packed(node.name, owner, isinstance(node, Class), node.at, _encode(node))


def unpack(packed: Packed) -> Function | Class:
    return cast(Function | Class, _rebuild(json.loads(packed.text)))


def _rebuild(row: list[Any]) -> tuple[Any, ...]:
    place = 0
    for field in row:
        if type(field) is list:
            row[place] = _rebuild(field) if field else ()
        place += 1  # noqa: SIM113  (`enumerate` is slower, and this runs for every node)
    # A node ends in its tag, and a plain tuple never ends in a number.
    return _new(_CLASSES[row[-1]], row) if type(row[-1]) is int else tuple(row)
