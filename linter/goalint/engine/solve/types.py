"""The class or declared type of a term, which is often known while its value still waits.

    func run(c *Client) { c.http.Do() }     // `c.http` waits for `c`, but its type is that of the field `Client.http`

`terms` defines the classes of term. An `Opaque` is any value of a declared type.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from goalint.engine.facts.nodes import Class
from goalint.engine.link import names as link
from goalint.engine.link.callers import is_interface
from goalint.engine.link.files import Definition
from goalint.engine.solve import containers
from goalint.engine.solve.arguments import Arguments
from goalint.engine.solve.terms import (
    UNKNOWN,
    Apply,
    Argument,
    Bound,
    Changed,
    Closed,
    Code,
    Declared,
    Element,
    Instance,
    Made,
    Making,
    Mirror,
    Module,
    Opaque,
    Outside,
    Running,
    Shape,
    Slot,
    Term,
)

if TYPE_CHECKING:
    from goalint.engine.solve.evaluator import Solver


class Selection(NamedTuple):
    """The detail of the operation `owner.name`."""

    name: str


class Conversion(NamedTuple):
    """The detail of an operation that gives a plain value a named type."""

    kind: Definition


def code_of(definition: Definition) -> Code:
    return Code(Closed(definition, definition.at, ()))


def instance_of(kind: Definition) -> Opaque:
    """Any object of a class."""
    return Opaque(Declared(kind.file, kind.qualified_name))


def class_node(kind: Definition) -> Class:
    assert isinstance(kind.node, Class)
    return kind.node


def wrapped(kind: Definition, value: Term) -> Term:
    """A plain value as an object of a named type or an enum."""
    return Instance(Shape(kind, (Instance.WRAPPED,)), (value,))


def made(name: str, given: Arguments) -> Made:
    """What the library function `name` returns."""
    return Made(Making(name, given.names, given.place), given.values)


def field_name(term: Term) -> str | None:
    """The name of the field that `term` waits to read."""
    return term.head.detail.name if isinstance(term, Apply) and isinstance(term.head.detail, Selection) else None


class Types:
    """The base of `ObjectModel`. A *kind* is the definition of a class or type, or an `External` outside the tree."""

    def __init__(self, solver: Solver) -> None:
        self._solver = solver
        self._names = solver.program.names
        self._kinds: dict[Declared, Definition | link.External | None] = {}

    def kind(self, declared: Declared | None) -> Definition | link.External | None:
        """None for a type that says nothing of its values, such as `any`."""
        if declared is None or declared.file is None:
            return link.External(declared.text) if declared else None
        if declared not in self._kinds:
            own = [each for each in declared.file.named(declared.text) if each.is_class]
            found = next(iter(own or self._names.type_named(declared.file, declared.text)), None)
            self._kinds[declared] = (
                None if isinstance(found, link.External) and is_interface(self._solver.program, found) else found
            )
        return self._kinds[declared]

    def type_of(self, term: Term) -> Definition | link.External | None:
        """The declared type of a term that may still be waiting."""
        if isinstance(term, Instance):
            return term.head.kind
        if isinstance(term, Made):
            return link.External(term.head.name)
        blank = self.blank(term)
        return self.kind(blank.head) if isinstance(blank, Opaque) else None

    def blank(self, term: Term) -> Term:
        """A waiting term as any value of its type."""
        if isinstance(term, Argument | Slot):
            return term.args[0]
        if isinstance(term, Running | Changed):
            return self.blank(term.args[0])
        if isinstance(term, Element):
            return containers.element_type(self.blank(term.args[0]))
        if isinstance(term, Apply) and isinstance(term.head.detail, Selection):
            return self.field_type(self.type_of(term.args[0]), term.head.detail.name)
        if isinstance(term, Apply) and isinstance(term.head.detail, Conversion):
            return instance_of(term.head.detail.kind)
        if isinstance(term, Instance) and term.head.kind:
            return instance_of(term.head.kind)
        return term if isinstance(term, Opaque) else UNKNOWN

    def field_type(self, kind: Definition | link.External | None, name: str) -> Term:
        found = self._names.field(kind, name) if isinstance(kind, Definition) else None
        return Opaque(Declared(found[0].file, found[1].type)) if found else UNKNOWN

    def class_of(self, term: Term) -> Definition | None:
        """The class or struct that a value, a class or a `reflect` value stands for."""
        if isinstance(term, Mirror):
            kind, member = term.head
            if kind is None or member is None:
                return kind
            term = Opaque(Declared(kind.file, member.type))
        if isinstance(term, Code):
            return term.head.definition if term.head.definition.is_class else None
        if isinstance(term, Bound) and term.args[0] == Outside("convert"):
            term = term.args[1]
        found = self.type_of(term)
        return found if isinstance(found, Definition) else None

    def member_names(self, kind: Definition) -> list[str]:
        """The declared fields, those of the furthest base first."""
        lineage = [each for each in self._names.lineage(kind) if isinstance(each, Definition)]
        return list(dict.fromkeys(member.name for each in reversed(lineage) for member in class_node(each).members))

    def is_container(self, term: Term) -> bool:
        """Whether a method such as `add` on `term` is a container's, and not some class's own."""
        if isinstance(term, Made | Module | Code | Changed):
            return False
        if isinstance(term, Instance):
            return term.get(Instance.WRAPPED) is not None
        kind = self.type_of(term)
        return not isinstance(kind, Definition) or class_node(kind).kind == "named"

    def holds_value(self, kind: Definition) -> bool:
        """Whether an object of `kind` is a plain value under another name."""
        return class_node(kind).kind == "named" or self.is_enum(kind)

    def is_enum(self, kind: Definition) -> bool:
        return False
