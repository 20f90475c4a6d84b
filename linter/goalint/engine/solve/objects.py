"""The object model: what a name stands for, how an object is made, and what `owner.name` gives.

    client = Client("APP_")     # construct: Instance(Client, prefix="APP_")
    client.prefix               # member: "APP_", or else what other code assigns to that field
    client.get                  # member: Bound(the method's code, the instance)
    param.prefix                # member: a Slot, which waits until a caller or a search supplies it

`_member` picks the method `of_…` that fits the owner's class of term, which `terms` defines. A `kind` is the definition
of a class or type. `ObjectModel` has what all languages share, and each language's subclass fills in the rest.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, ClassVar

from goalint.engine.facts.nodes import Expr, Op, Record
from goalint.engine.link import names as link
from goalint.engine.link.files import Definition, SourceFile
from goalint.engine.solve import containers
from goalint.engine.solve.arguments import Arguments
from goalint.engine.solve.library import Model
from goalint.engine.solve.terms import (
    EMPTY,
    KEPT,
    NIL,
    NOTHING,
    UNKNOWN,
    Ambient,
    Attribute,
    Bound,
    Changed,
    Code,
    Declared,
    Instance,
    Items,
    Made,
    Module,
    Opaque,
    Operation,
    Outside,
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
from goalint.engine.solve.types import Selection, Types, code_of, instance_of

if TYPE_CHECKING:
    from goalint.engine.solve.evaluator import Solver

_MODEL_PREFIXES: dict[type[Term], str] = {Text: "str", Ambient: "str", Items: "list", Table: "dict", Outside: "dict"}
"""In every language, the models of a plain value's methods are named `str.NAME`, `list.NAME` and `dict.NAME`."""


class ObjectModel(Types, ABC):
    models: ClassVar[Mapping[str, Model]]
    """What the language's built-in functions and standard library return, by full name."""
    reflective: ClassVar[frozenset[str]]
    """The members that `reflected` may give a meaning to."""

    # Names

    def named(self, where: Definition, name: str) -> Term:
        """A name that is not a local."""
        file = where.file
        # A top level that runs has its variables resolved already, so what is left is an import or a definition.
        symbols = self._names.lookup(file, name, variables=not (where.is_module and file.support.top_level_runs))
        if where.is_class and (own := file.named(f"{where.qualified_name}.{name}")):
            symbols = [*own]
        return self.symbols(symbols)

    def symbols(self, symbols: list[link.Symbol]) -> Term:
        return either(map(self._symbol, symbols)) if symbols else UNKNOWN

    def _symbol(self, symbol: link.Symbol) -> Term:
        if isinstance(symbol, Definition):
            return code_of(symbol)
        if isinstance(symbol, link.Variable):
            return self.variable(symbol)
        if isinstance(symbol, link.Package):
            return Module(symbol)
        return self.outside(symbol.name)

    def variable(self, variable: link.Variable) -> Term:
        """What a global can hold."""
        return self._solver.stores.variable(variable)

    def outside(self, name: str, reflected: bool = False) -> Term:
        """Something that a library defines."""
        return Outside(name, reflected)

    def imported(self, file: SourceFile | None, name: Term) -> Term:
        """The module that a string names, in a language that can import one at run time."""
        return UNKNOWN

    # Making objects. Those with a default here are for nodes that only some front ends make.

    @abstractmethod
    def construct(self, kind: Definition, given: Arguments) -> Term:
        """What calling a class or a type gives."""

    @abstractmethod
    def constructions(self, where: Definition, kind: Definition) -> Iterable[Expr]:
        """The values in the flow of `where` that may make an object of `kind`."""

    def literal(self, where: Definition, record: Record) -> Term:
        """A literal of a named type."""
        return UNKNOWN

    def list_literal(self, where: Definition, record: Record, values: list[Term]) -> Term:
        return containers.items(values)

    def zero(self, declared: Declared) -> Term:
        """What a variable holds that is declared with no value."""
        return Opaque(declared)

    def conversion(self, declared: Declared) -> Term:
        """A type as a function."""
        return UNKNOWN

    def convert(self, declared: Declared, value: Term) -> Term:
        return value

    def holding(self, method: str, held: Term) -> Term:
        """A library's object with one method, whose model gets `held` as its first argument."""
        return Instance(Shape(None, (method.rpartition(".")[2],)), (Bound((), (Outside(method), held)),))

    # Functions

    def parameter_type(self, where: Definition, scope: int, position: int) -> str:
        param = where.flow.scopes[scope].params[position]
        return f"[]{param.type}" if param.kind == "rest" else param.type

    def is_failure(self, result: Expr) -> bool:
        """Whether a returned value only reports an error, so that no caller uses it."""
        return False

    @abstractmethod
    def returned(self, scope: Scope, value: Expr, declared: Term) -> Term:
        """One `return`'s value, with `declared` in place of what is not worth following."""

    # Members

    def member(self, owner: Term, name: str) -> Term:
        """`owner.name`. A method that the declared type decides is bound at once, even if `owner` still waits."""
        kind = self.type_of(owner) if owner.waits else None
        if isinstance(kind, Definition) and (methods := self.static_methods(kind, name)):
            return either(self.bound(method, owner) for method in methods)
        return Operation(_member, Selection(name))(self._solver, owner)

    @abstractmethod
    def static_methods(self, kind: Definition, name: str) -> list[Definition]:
        """The methods that a call reaches whatever the object of this type is. Empty when the object decides."""

    @abstractmethod
    def dispatch(self, attribute: Attribute) -> list[Definition]:
        """The methods that a call on an unknown object may reach."""

    def bound(self, method: Definition, receiver: Term) -> Term:
        """A method as a member of `receiver`."""
        return Bound((), (code_of(method), receiver))

    @abstractmethod
    def reflected(self, owner: Term, name: str) -> Term | None:
        """A member that only reflection gives a meaning to, or None for an ordinary one."""

    def of_class(self, kind: Definition, name: str, receiver: Term) -> Term | None:
        """What the body of a class, or of one of its bases, binds to `name`, in a language where classes have one."""
        return None

    def class_values(self, attribute: Attribute) -> list[Term]:
        """What a class and its subclasses give an attribute in their bodies."""
        return []

    def replacements(self, attribute: Attribute) -> list[Term]:
        """What a field is given when an object is copied with changes."""
        return []

    def printed(self, value: Instance) -> Term:
        """An object as a format shows it, in a language where that is not up to a library."""
        return value

    @abstractmethod
    def of_type(self, owner: Code, name: str) -> Term:
        """A member of a class or a type itself."""

    def of_instance(self, owner: Instance, name: str) -> Term:
        """A field that the object was made with, or else a member of its class or of the value that it wraps."""
        kind, own = owner.head.kind, owner.get(name)
        if own is not None:
            found = self._solver.force(own)
            return self.or_assigned(found, kind, name) if kind else found
        if kind is None:
            return UNKNOWN
        return self.inherited(owner, kind, name) or self.member(owner.get(Instance.WRAPPED) or instance_of(kind), name)

    @abstractmethod
    def inherited(self, owner: Instance, kind: Definition, name: str) -> Term | None:
        """A member that an object was not made with, and has from its class or type."""

    def or_assigned(self, found: Term, kind: Definition, name: str) -> Term:
        """A field's first value, or what other code later assigns to it."""
        attribute = Attribute(kind, name, assigned_only=True)
        stores = self._solver.stores
        if isinstance(found, Bound) or not (stores.assignments(attribute) or stores.is_set_from_keywords(kind)):
            return found
        later = Slot(attribute, (self.field_type(kind, name),))
        is_extended = any(isinstance(value, Op) and value.op == "+" for _, value in stores.assignments(attribute))
        return later if found == NIL or (found == EMPTY and not is_extended) else either([found, later])

    def of_changed(self, owner: Changed, name: str) -> Term:
        """A member of an object some of whose fields were assigned since it was made."""
        base = owner.args[0]
        kind = self.type_of(base)
        found: list[Term] = []
        for value in alternatives(owner.fields.get(name, KEPT)):
            if value is not KEPT:
                found.append(self.just_assigned(self._solver.force(value), kind, name))
                continue
            for each in alternatives(self.member(base, name)):
                # A method gets the object as it is now.
                is_method = isinstance(each, Bound) and len(each.args) == 2 and each.args[1] is base
                found.append(Bound((), (each.args[0], owner)) if is_method else each)
        return either(found)

    def just_assigned(self, value: Term, kind: Definition | link.External | None, name: str) -> Term:
        """A field that was assigned `value`, when it is read."""
        return value

    def of_unknown(self, owner: Opaque, name: str) -> Term:
        """A member of an object of which at most the type is known."""
        kind = self.kind(owner.head)
        if isinstance(kind, link.External):
            return Bound((), (Outside(f"{kind.name}.{name}"), owner))
        return self.of_declared(owner, kind, name)

    @abstractmethod
    def of_declared(self, owner: Opaque, kind: Definition | None, name: str) -> Term:
        """A member of any object of a type in this tree, or with no `kind` of any object at all."""

    def of_made(self, owner: Made, name: str) -> Term:
        """A method of an object that a library made. Its model, if any, is named `MAKER.NAME`."""
        return Bound((), (Outside(f"{owner.head.name}.{name}"), owner))

    def of_plain(self, owner: Term, name: str) -> Term:
        """A method of a string, a list or a map."""
        prefix = _MODEL_PREFIXES.get(type(owner))
        return Bound((), (Outside(f"{prefix}.{name}"), owner)) if prefix else NOTHING if owner == NIL else UNKNOWN

    def subscript(self, owner: Instance, key: Term) -> Term:
        """`owner[key]`, where a number picks a field as in a named tuple."""
        if isinstance(key, Scalar) and isinstance(key.head, int) and 0 <= key.head < len(owner.args):
            return self._solver.force(owner.args[key.head])
        return UNKNOWN

    def iterable(self, term: Term) -> Term:
        """What a loop over `term` goes through."""
        return term


def _member(solver: Solver, selection: Selection, owner: Term) -> Term:
    objects, name = solver.objects, selection.name
    if name in objects.reflective and (special := objects.reflected(owner, name)):
        return special
    if isinstance(owner, Changed):
        return objects.of_changed(owner, name)
    if isinstance(owner, Instance):
        return objects.of_instance(owner, name)
    if isinstance(owner, Opaque):
        return objects.of_unknown(owner, name)
    if isinstance(owner, Module):
        return objects.symbols(solver.program.names.member(owner.head, name))
    if isinstance(owner, Code) and owner.head.definition.is_class:
        return objects.of_type(owner, name)
    if isinstance(owner, Made):
        return objects.of_made(owner, name)
    if isinstance(owner, Outside) and owner.head not in containers.LIVE_ENVIRON:
        return objects.outside(f"{owner.head}.{name}", owner.reflected)
    if isinstance(owner, Bound) and isinstance(inner := owner.args[0], Outside):
        # A member of a library's bound value, as in `vars(module).get`, lengthens the name of the model.
        return Bound(owner.head, (Outside(f"{inner.head}.{name}"), *owner.args[1:]))
    return objects.of_plain(owner, name)
