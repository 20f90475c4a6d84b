"""Go's objects: structs, named types, zero values, conversions, embedding and interfaces.

    Client{Prefix: "APP_"}      // literal: Instance(Client, Prefix="APP_"); another field reads as its zero value
    Key("PORT")                 // convert: an Instance of the named type Key, which wraps the text
    []byte                      // conversion: a type used as a value is the model `convert`, bound to that type

`engine.solve.objects` says what each method answers, and `engine.solve.terms` defines the terms.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, ClassVar

from goalint.engine.facts.nodes import Const, Expr, Name, Op, Record
from goalint.engine.link import names as link
from goalint.engine.link.callers import is_interface
from goalint.engine.link.files import Definition
from goalint.engine.solve import containers, strings
from goalint.engine.solve.arguments import Arguments
from goalint.engine.solve.file_texts import embedded
from goalint.engine.solve.library import Model
from goalint.engine.solve.objects import ObjectModel
from goalint.engine.solve.stores import COMMON_METHODS
from goalint.engine.solve.terms import (
    EMPTY,
    FALSE,
    NIL,
    NOTHING,
    UNKNOWN,
    Apply,
    Attribute,
    Bound,
    Code,
    Declared,
    Either,
    Instance,
    Items,
    Made,
    Opaque,
    Operation,
    Outside,
    Place,
    Scalar,
    Scope,
    Shape,
    Slot,
    Table,
    Term,
    Text,
    alternatives,
    either,
)
from goalint.engine.solve.types import Conversion, class_node, code_of, instance_of, made, wrapped
from goalint.languages.go import models, reflection, results

if TYPE_CHECKING:
    from goalint.engine.solve.evaluator import Solver

_TEXT_TYPES = frozenset({"string", "strings.Builder", "bytes.Buffer"})
# Matches `//go:embed config.json`, any further comments, and the start of `var NAME string`.
_EMBED = r"(?m)^[ \t]*//go:embed (.*)\n(?:[ \t]*(?://.*)?\n)*+[ \t]*(?:var +)?NAME\b"


def _convert(solver: Solver, given: Arguments) -> Term:
    return solver.objects.convert(given.values[0].head, given.get(solver, 1, default=UNKNOWN))


def _make(solver: Solver, given: Arguments) -> Term:
    """`make` and `new`."""
    first = given.get(solver, 0, default=UNKNOWN)
    if isinstance(first, Code) and first.head.definition.is_class:
        return solver.objects.zero(instance_of(first.head.definition).head or Declared(None, ""))
    if isinstance(first, Outside):
        return solver.objects.zero(Declared(None, first.head))
    if not (isinstance(first, Bound) and first.args[0] == Outside("convert")):
        return first
    empty = solver.objects.zero(first.args[1].head)
    return (
        Operation(_slice_of_length)(solver, given.get(solver, 1, default=Scalar(0)))
        if isinstance(empty, Items)
        else empty
    )


def _slice_of_length(solver: Solver, _: None, length: Term) -> Term:
    places = containers.count(0, length.head, 1).args
    return Items(None, tuple(NIL if isinstance(place, Scalar) else containers.some(NOTHING) for place in places))


class GoObjects(ObjectModel):
    models: ClassVar[Mapping[str, Model]] = {
        **models.MODELS,
        **reflection.MODELS,
        "make": _make,
        "new": _make,
        "convert": _convert,
    }
    reflective = reflection.ATTRIBUTES

    def variable(self, variable: link.Variable) -> Term:
        """A variable under a `//go:embed` line starts as that file, or as the files of its folder."""
        (file, name), stored = variable, super().variable(variable)
        first = next(iter(file.module.flow.assigned.get(name, ())), None)
        program = self._solver.program
        if not (isinstance(first, Op) and first.op == "zero" and program.having("embed", [file.path])):
            return stored
        # The line is a comment and no node, so the answer has to depend on the file's text.
        found = re.search(_EMBED.replace("NAME", re.escape(name)), program.snapshot.text_or_none(file.path) or "")
        if not found:
            return stored
        if "FS" in str(first.args[0][0]):
            return self.holding("embed.FS.ReadFile", Text(file.folder))
        later = (each for each in alternatives(stored) if each not in (EMPTY, Items(None)))
        return either([embedded(self._solver, file.folder, Text(found[1].strip('"` \t'))), *later])

    # Making objects

    def construct(self, kind: Definition, given: Arguments) -> Term:
        return self.convert(Declared(kind.file, kind.name), given.get(self._solver, 0, default=UNKNOWN))

    def constructions(self, where: Definition, kind: Definition) -> Iterable[Expr]:
        return [each for each in where.flow.records if each.type.endswith(kind.name)]

    def zero(self, declared: Declared) -> Term:
        text = declared.text
        if text in _TEXT_TYPES:
            return EMPTY
        if text.startswith(("[", "map[")) or text == "sync.Map":
            return Items(None) if text.startswith("[") else Table(None)
        if re.fullmatch(r"u?int\d*|byte|rune|bool", text):
            return FALSE if text == "bool" else Scalar(0)
        kind = None if text.startswith("*") else self.kind(declared)
        if isinstance(kind, Definition) and class_node(kind).kind == "named":
            underlying = class_node(kind).underlying
            return wrapped(
                kind, self.zero(Declared(kind.file, underlying)) if not underlying[:1].isupper() else UNKNOWN
            )
        if isinstance(kind, Definition) and class_node(kind).kind == "struct":
            return Instance(Shape(kind, ()))
        return NIL if text.startswith("func") else Opaque(declared)

    def conversion(self, declared: Declared) -> Term:
        return Bound((), (Outside("convert"), Opaque(declared)))

    def convert(self, declared: Declared, value: Term) -> Term:
        kind = self.kind(declared)
        if isinstance(kind, Definition) and class_node(kind).kind == "named":
            return Operation(_rewrap, Conversion(kind))(self._solver, value)
        is_letters = declared.text in ("[]byte", "[]rune")
        return Operation(_letters)(self._solver, value) if is_letters else value

    def literal(self, where: Definition, record: Record) -> Term:
        """`T{…}`, where only the definition of `T` tells a struct from a named slice or map."""
        solver, declared = self._solver, Declared(where.file, record.type)
        kind = self.kind(declared) if record.type else None
        if record.type in _TEXT_TYPES:
            return EMPTY
        if isinstance(kind, Definition) and (underlying := class_node(kind).underlying).startswith(("[", "map[")):
            # The front end took it for a struct, so bare keys become variables again, and inner literals get a type.
            keys = tuple(Name(str(key.value), key.at) if _is_field_name(where, key) else key for key in record.keys)  # type: ignore[union-attr]
            element = underlying.partition("]")[2].lstrip("*") if kind.file.folder == where.file.folder else ""
            values = tuple(
                each._replace(type=element) if isinstance(each, Record) and not each.type else each
                for each in record.values
            )
            return wrapped(
                kind, solver.container(where, record._replace(keys=keys, values=values), is_map=underlying[0] == "m")
            )
        if record.keys and not all(_is_field_name(where, key) for key in record.keys):
            return solver.container(where, record, is_map=True)
        fields = tuple(str(key[0]) for key in record.keys if key)
        if not fields and isinstance(kind, Definition):
            fields = tuple(member.name for member in class_node(kind).members)[: len(record.values)]
        if len(fields) != len(record.values):
            return solver.container(where, record, is_map=False)
        held = tuple(solver.lazy(where, value) for value in record.values)
        if isinstance(kind, link.External):
            return made(kind.name, Arguments(Place(where, record.at), held, fields))
        return Instance(Shape(kind, fields), held)

    def list_literal(self, where: Definition, record: Record, values: list[Term]) -> Term:
        """A child's environment is a list of `NAME=value` strings, so each of those remembers its place."""
        marks = (strings.placed(Place(where, written.at)) for written in record.values)
        pairs = zip(marks, values, strict=True)
        return containers.items(
            [mark(self._solver, value) if _may_be_environ_entry(value) else value for mark, value in pairs]
        )

    # Functions

    def is_failure(self, result: Expr) -> bool:
        return results.is_failure(result)

    def returned(self, scope: Scope, value: Expr, declared: Term) -> Term:
        return results.returned(self._solver, scope, value, declared)

    # Members

    def static_methods(self, kind: Definition, name: str) -> list[Definition]:
        return self._names.own_methods(kind, name)

    def dispatch(self, attribute: Attribute) -> list[Definition]:
        """Through an interface, the methods of every type that has all of the interface's."""
        kind, name, stores = attribute.kind, attribute.name, self._solver.stores
        if kind is None:
            return [] if name in COMMON_METHODS else stores.methods_named(name)
        if not is_interface(self._solver.program, kind):
            return []
        return stores.implementations(name, [each.name for each in class_node(kind).members if not each.embedded])

    def reflected(self, owner: Term, name: str) -> Term | None:
        return reflection.attribute(owner, name)

    def of_type(self, owner: Code, name: str) -> Term:
        """A method expression, as in `Client.Get`."""
        return either(map(code_of, self._names.methods(owner.head.definition, name)))

    def inherited(self, owner: Instance, kind: Definition, name: str) -> Term | None:
        if methods := self._names.own_methods(kind, name):
            return either(self.bound(method, owner) for method in methods)
        if embedded := self._embedded(kind, name):
            return self.member(self.of_instance(owner, embedded), name)
        if declared := self._names.field(kind, name):
            return self.or_assigned(self.zero(Declared(declared[0].file, declared[1].type)), kind, name)
        return None

    def _embedded(self, kind: Definition, name: str) -> str | None:
        """The embedded field through which a struct has `name`."""
        members = class_node(kind).members
        if any(member.name == name for member in members):
            return None
        outside = None
        for member in members:
            inner = self.kind(Declared(kind.file, member.type)) if member.embedded else None
            if isinstance(inner, Definition) and (self._names.field(inner, name) or self._names.methods(inner, name)):
                return member.name
            outside = outside or (member.name if isinstance(inner, link.External) else None)
        return outside

    def of_declared(self, owner: Opaque, kind: Definition | None, name: str) -> Term:
        if kind and (methods := self._names.methods(kind, name)):
            return either(self.bound(method, owner) for method in methods)
        if kind and (holders := self._with_field(kind, name)):
            return either(self.of_declared(instance_of(each), each, name) for each in holders)
        declared = self._names.field(kind, name) if kind and class_node(kind).kind == "struct" else None
        return Slot(Attribute(declared[0] if declared else kind, name), (self.field_type(kind, name),))

    def _with_field(self, interface: Definition, name: str) -> list[Definition]:
        """The structs behind an interface that have a field, which a method of theirs reads from its receiver."""
        members = class_node(interface).members if class_node(interface).kind == "interface" else ()
        wanted = [each.name for each in members if not each.embedded]
        if not wanted or name in wanted:
            return []
        owners = map(self._names.owner, self._solver.stores.implementations(wanted[0], wanted))
        return [each for each in owners if each and class_node(each).kind == "struct" and self._names.field(each, name)]

    def of_made(self, owner: Made, name: str) -> Term:
        """A literal of a library's struct has the fields that it was written with."""
        given = Arguments.of(owner)
        return given.get(self._solver, None, name) if name in given.names else super().of_made(owner, name)


def _is_field_name(where: Definition, key: object) -> bool:
    """Whether a literal's key is written as a name, which in a struct is a field."""
    return isinstance(key, Const) and isinstance(key.value, str) and where.file.source(key)[:1] not in '"`'


def _rewrap(solver: Solver, conversion: Conversion, value: Term) -> Term:
    kind, inner = conversion.kind, containers.contents(value)
    if class_node(kind).underlying == "string":
        inner = strings.SPELLED(solver, inner)
    return either(wrapped(kind, option) for option in alternatives(inner))


def _letters(solver: Solver, _: None, value: Term) -> Term:
    """`[]byte(text)` as the list of its characters."""
    return containers.items([containers.spread(value)]) if isinstance(value, Text) and value.exact else value


def _may_be_environ_entry(term: Term) -> bool:
    return isinstance(term, Apply | Either) or (isinstance(term, Text) and "=" in term.head)
