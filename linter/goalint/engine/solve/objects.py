"""Names, objects and their members: structs, classes, modules, and methods on any of them."""

from __future__ import annotations

import posixpath
import re
from typing import TYPE_CHECKING

from goalint.engine.facts.nodes import Call, Class, Const, Field, Name, Record, dotted
from goalint.engine.facts.outline import Language
from goalint.engine.link import names as link
from goalint.engine.link.callers import is_interface
from goalint.engine.link.files import Definition, SourceFile
from goalint.engine.solve import containers, reflection, strings
from goalint.engine.solve.arguments import Arguments
from goalint.engine.solve.functions import Binding
from goalint.engine.solve.terms import (
    EMPTY,
    FALSE,
    KEPT,
    NIL,
    NOTHING,
    UNKNOWN,
    Ambient,
    Apply,
    Argument,
    Attribute,
    Bound,
    Changed,
    Closed,
    Code,
    Declared,
    Element,
    Instance,
    Items,
    Made,
    Making,
    Module,
    Opaque,
    Operation,
    Outside,
    Place,
    Running,
    Scalar,
    Shape,
    Slot,
    Table,
    Term,
    Text,
    alternatives,
    changed,
    either,
)

if TYPE_CHECKING:
    from goalint.engine.solve.evaluator import Solver

_TEXT_TYPES = frozenset({"string", "strings.Builder", "bytes.Buffer"})
_PROPERTIES = frozenset({"property", "cached_property"})
_RECORD_BASES = frozenset({"types.SimpleNamespace", "argparse.Namespace"})


def code_of(definition: Definition) -> Code:
    return Code(Closed(definition, definition.at, ()))


def instance_of(kind: Definition) -> Opaque:
    """Any object of a class."""
    return Opaque(Declared(kind.file, kind.qualified_name))


def decorators_of(definition: Definition) -> set[str]:
    names = (dotted(each.callee if isinstance(each, Call) else each) or "" for each in definition.node.decorators)
    return {name.rpartition(".")[2] for name in names}


def class_node(kind: Definition) -> Class:
    assert isinstance(kind.node, Class)
    return kind.node


class Objects:
    def __init__(self, solver: Solver) -> None:
        self._solver = solver
        self._names = solver.program.names
        self._kinds: dict[Declared, Definition | link.External | None] = {}
        self._building: set[Definition] = set()
        self.models = {
            **reflection.MODELS,
            **dict.fromkeys(_RECORD_BASES, _namespace),
            "make": _make,
            "new": _make,
            "convert": _convert,
            "super": _super,
            "dataclasses.field": _field_default,
            "dataclasses.replace": _replace,
        }

    # Names

    def named(self, where: Definition, name: str) -> Term:
        file = where.file
        if name == "__file__":
            return Text(file.path)
        if name == "__name__":
            return Text(self._names.python.dotted_name(file.path))
        # Top-level Python code has its variables resolved already, so what is left is an import or a definition.
        static = where.is_module and file.language is Language.PYTHON
        symbols = self._names.lookup(file, name, variables=not static)
        if where.is_class and (own := file.named(f"{where.qualified_name}.{name}")):
            symbols = [*own]
        return self.symbols(symbols)

    def symbols(self, symbols: list[link.Symbol]) -> Term:
        return either(map(self._symbol, symbols)) if symbols else UNKNOWN

    def _symbol(self, symbol: link.Symbol) -> Term:
        if isinstance(symbol, Definition):
            return code_of(symbol)
        if isinstance(symbol, link.Variable):
            return self._solver.stores.variable(symbol)
        if isinstance(symbol, link.Package):
            return Module(symbol)
        return Text("python") if symbol.name == "sys.executable" else Outside(symbol.name)

    def imported(self, file: SourceFile | None, name: Term) -> Term:
        """The module that a string names."""
        if not isinstance(name, Text) or not name.exact:
            return UNKNOWN
        stem = self._names.python.stem(name.head, file.folder if file else "")
        return Outside(name.head, True) if stem is None else Module(link.Package(Language.PYTHON, stem))

    # Types

    def kind(self, declared: Declared | None) -> Definition | link.External | None:
        if declared is None or declared.file is None:
            return link.External(declared.text) if declared else None
        if declared not in self._kinds:
            own = [each for each in declared.file.named(declared.text) if each.is_class]
            found = next(iter(own or self._names.type_named(declared.file, declared.text)), None)
            self._kinds[declared] = (
                None if isinstance(found, link.External) and is_interface(self._solver.program, found) else found
            )
        kind = self._kinds[declared]
        if isinstance(kind, Definition):
            self._solver.touched.add(kind)
        return kind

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
        if isinstance(term, Apply) and term.head.run is _member:
            assert isinstance(term.head.detail, tuple)
            return self._field_type(self.type_of(term.args[0]), term.head.detail[0])
        if isinstance(term, Apply) and term.head.run is _rewrap and isinstance(term.head.detail, Definition):
            return instance_of(term.head.detail)
        if isinstance(term, Instance) and term.head.kind:
            return instance_of(term.head.kind)
        return term if isinstance(term, Opaque) else UNKNOWN

    def _field_type(self, kind: Definition | link.External | None, name: str) -> Term:
        found = self._names.field(kind, name) if isinstance(kind, Definition) else None
        return Opaque(Declared(found[0].file, found[1].type)) if found else UNKNOWN

    def takes_receiver(self, method: Definition) -> bool:
        python = method.file.language is Language.PYTHON
        return python and bool(method.owner) and not method.is_class and "staticmethod" not in decorators_of(method)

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
        return any(
            isinstance(each, link.External) and each.name.startswith("enum.") for each in self._names.lineage(kind)
        )

    # Making objects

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
            return _wrap(kind, self.zero(Declared(kind.file, underlying)) if not underlying[:1].isupper() else UNKNOWN)
        if isinstance(kind, Definition) and class_node(kind).kind == "struct":
            return Instance(Shape(kind, ()))
        return NIL if text.startswith("func") else Opaque(declared)

    def conversion(self, declared: Declared) -> Term:
        """A Go type as a function."""
        return Bound((), (Outside("convert"), Opaque(declared)))

    def convert(self, declared: Declared, value: Term) -> Term:
        kind = self.kind(declared)
        if isinstance(kind, Definition) and class_node(kind).kind == "named":
            return Operation(_rewrap, kind)(self._solver, value)
        is_letters = declared.text in ("[]byte", "[]rune")
        return Operation(_letters)(self._solver, value) if is_letters else value

    def literal(self, where: Definition, record: Record) -> Term:
        """A Go literal of a named type."""
        solver, declared = self._solver, Declared(where.file, record.type)
        kind = self.kind(declared) if record.type else None
        if record.type in _TEXT_TYPES:
            return EMPTY
        if isinstance(kind, Definition) and (underlying := class_node(kind).underlying).startswith(("[", "map[")):
            keys = tuple(Name(str(key.value), key.at) if _is_bare(where, key) else key for key in record.keys)  # type: ignore[union-attr]
            element = underlying.partition("]")[2].lstrip("*") if kind.file.folder == where.file.folder else ""
            values = tuple(
                each._replace(type=element) if isinstance(each, Record) and not each.type else each
                for each in record.values
            )
            return _wrap(kind, solver.container(where, record._replace(keys=keys, values=values), underlying[0] == "m"))
        if record.keys and not all(_is_bare(where, key) for key in record.keys):
            return solver.container(where, record, True)
        fields = tuple(str(key[0]) for key in record.keys if key)
        if not fields and isinstance(kind, Definition):
            fields = tuple(member.name for member in class_node(kind).members)[: len(record.values)]
        if len(fields) != len(record.values):
            return solver.container(where, record, False)
        held = tuple(solver.lazy(where, value) for value in record.values)
        if isinstance(kind, link.External):
            return made(kind.name, Arguments(Place(where, record.at), held, fields))
        return Instance(Shape(kind, fields), held)

    def construct(self, kind: Definition, given: Arguments) -> Term:
        solver = self._solver
        solver.touched.add(kind)
        if kind.file.language is Language.GO:
            return self.convert(Declared(kind.file, kind.name), given.get(solver, 0, "", UNKNOWN))
        if self.is_enum(kind):
            return _wrap(kind, given.get(solver, 0, "", UNKNOWN))
        if initializers := self._names.methods(kind, "__init__"):
            return self._initialised(initializers[0], Instance(Shape(kind, ())), given)
        fields = self.member_names(kind)[: len(given.positional)]
        if len(fields) < len(given.positional) or "**" in given.names or not containers.is_fixed(given.values):
            return instance_of(kind)
        return Instance(Shape(kind, (*fields, *given.names)), given.values)

    def member_names(self, kind: Definition) -> list[str]:
        lineage = [each for each in self._names.lineage(kind) if isinstance(each, Definition)]
        self._solver.touched.update(lineage)
        return list(dict.fromkeys(member.name for each in reversed(lineage) for member in class_node(each).members))

    def _initialised(self, initializer: Definition, fresh: Term, given: Arguments) -> Term:
        solver, flow = self._solver, initializer.flow
        final = flow.final.get(flow.node.params[0].name) if flow.node.params else None
        if final is None or initializer in self._building:
            return fresh
        self._building.add(initializer)
        try:
            binding = Binding(solver, code_of(initializer), given.after(Bound((), (UNKNOWN, fresh))))
            for event in flow.events:
                if (
                    isinstance(call := event.node, Call)
                    and isinstance(call.callee, Field)
                    and call.callee.name == "__init__"
                ):
                    parent = solver.value(initializer, call.callee)
                    inner = solver.arguments(initializer, call)
                    values = tuple(solver.substitute(value, binding) for value in inner.values)
                    code = parent.args[0] if isinstance(parent, Bound) else parent
                    if isinstance(code, Code):
                        inner = inner._replace(values=values if isinstance(parent, Bound) else values[1:])
                        fresh = self._initialised(code.head.definition, fresh, inner)
            binding = Binding(solver, code_of(initializer), given.after(Bound((), (UNKNOWN, fresh))))
            return solver.substitute(solver.value(initializer, final), binding)
        finally:
            self._building.discard(initializer)

    def holding(self, method: str, held: Term) -> Term:
        return Instance(Shape(None, (method,)), (Bound((), (Outside(method), held)),))

    # Members

    def member(self, owner: Term, name: str, go: bool) -> Term:
        if owner.waits and isinstance(kind := self.type_of(owner), Definition):
            # The method is known without the object, unless a subclass or an implementation may stand in.
            methods = self._names.own_methods(kind, name) if go else self._names.methods(kind, name)
            if methods and (go or not self._solver.stores.overrides(kind, name)):
                return either(self.bound(method, owner) for method in methods)
        return Operation(_member, (name, go))(self._solver, owner)

    def bound(self, method: Definition, receiver: Term) -> Term:
        code = code_of(method)
        if method.file.language is Language.PYTHON:
            decorators = decorators_of(method)
            if "staticmethod" in decorators or (isinstance(receiver, Code) and "classmethod" not in decorators):
                return code
            if decorators & _PROPERTIES:
                return self._solver.call(code, Arguments(Place(method, method.at), (receiver,)))
            if "setter" in decorators:
                return NOTHING
        return Bound((), (code, receiver))

    def of_class(self, kind: Definition, name: str, receiver: Term) -> Term | None:
        """A method, attribute or nested class that a Python class has, its own or inherited."""
        for each in self._names.lineage(kind):
            if isinstance(each, link.External):
                continue
            self._solver.touched.add(each)
            value = each.flow.final.get(name) if name in each.words else None
            if value is not None and not (isinstance(value, Name) and value.id == name):
                term = self._solver.value(each, value)
                if self.is_enum(kind) and not name.startswith("_"):
                    own_name = reflection.reflected(each, value.at, name)
                    held = own_name if isinstance(term, Opaque) else term
                    return Instance(Shape(kind, (Instance.WRAPPED, "value", "name")), (held, held, own_name))
                return term
            if found := each.file.named(f"{each.qualified_name}.{name}"):
                return either(code_of(own) if own.is_class else self.bound(own, receiver) for own in found)
        return None

    def subscript(self, owner: Instance, key: Term) -> Term:
        kind = owner.head.kind
        if kind and (methods := self._names.methods(kind, "__getitem__")):
            return self._solver.call(code_of(methods[0]), Arguments(Place(methods[0], methods[0].at), (owner, key)))
        if isinstance(key, Scalar) and isinstance(key.head, int) and 0 <= key.head < len(owner.args):
            return self._solver.force(owner.args[key.head])
        return UNKNOWN

    def iterable(self, term: Term) -> Term:
        """An enum class as the list of its members; anything else as it is."""
        if isinstance(term, Code) and (kind := term.head.definition).is_class and self.is_enum(kind):
            own = [name for name in kind.flow.final if not name.startswith("_")]
            members = (self.of_class(kind, name, term) for name in own)
            return Items(None, tuple(each for each in members if isinstance(each, Instance)))
        return term

    def of_instance(self, owner: Instance, name: str, go: bool) -> Term:
        solver, kind = self._solver, owner.head.kind
        own = owner.get(name)
        found = None if own is None else solver.force(own)
        if kind is None:
            return UNKNOWN if found is None else found
        if found is None and not go:
            found = self.of_class(kind, name, owner)
        if found is None and go:
            if methods := self._names.own_methods(kind, name):
                return either(self.bound(method, owner) for method in methods)
            if embedded := self._embedded(kind, name):
                return self.member(self.of_instance(owner, embedded, go), name, go)
            if declared := self._names.field(kind, name):
                found = self.zero(Declared(declared[0].file, declared[1].type))
        if found is None:
            wrapped = owner.get(Instance.WRAPPED)
            return self.member(instance_of(kind) if wrapped is None else wrapped, name, go)
        return self.or_assigned(found, kind, name, go)

    def or_assigned(self, found: Term, kind: Definition, name: str, go: bool) -> Term:
        """A field's first value, or what other code later assigns to it."""
        attribute = Attribute(kind, name, go, assigned_only=True)
        if isinstance(found, Bound) or not self._solver.stores.assignments(attribute):
            return found
        later = Slot(attribute, (self._field_type(kind, name),))
        return later if found in (EMPTY, NIL) else either([found, later])

    def _embedded(self, kind: Definition, name: str) -> str | None:
        """The embedded field through which a Go struct has `name`."""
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

    def of_unknown(self, owner: Opaque, name: str, go: bool) -> Term:
        kind = self.kind(owner.head)
        if isinstance(kind, link.External):
            return Bound((), (Outside(f"{kind.name}.{name}"), owner))
        if kind and go and (methods := self._names.methods(kind, name)):
            return either(self.bound(method, owner) for method in methods)
        if not go and kind is None and f"str.{name}" in self._solver.models and name not in ("resolve", "format"):
            return Bound((), (Outside(f"str.{name}"), owner))
        declared = self._names.field(kind, name) if kind and go and class_node(kind).kind == "struct" else None
        return Slot(Attribute(declared[0] if declared else kind, name, go), (self._field_type(kind, name),))


def _member(solver: Solver, detail: tuple[str, bool], owner: Term) -> Term:
    name, go = detail
    objects = solver.objects
    if name in reflection.ATTRIBUTES and (special := reflection.attribute(solver, owner, name)):
        return special
    if isinstance(owner, Changed):
        return _of_changed(solver, owner, name, go)
    if isinstance(owner, Instance):
        return objects.of_instance(owner, name, go)
    if isinstance(owner, Opaque):
        return objects.of_unknown(owner, name, go)
    if isinstance(owner, Module):
        return objects.symbols(solver.program.names.member(owner.head, name))
    if isinstance(owner, Code) and (kind := owner.head.definition).is_class:
        if go:
            return either(map(code_of, solver.program.names.methods(kind, name)))
        found = objects.of_class(kind, name, owner)
        return (
            objects.of_unknown(instance_of(kind), name, go)
            if found is None
            else objects.or_assigned(found, kind, name, go)
        )
    if isinstance(owner, Made):
        given = Arguments.of(owner)
        is_field = go and name in given.names
        return given.get(solver, None, name) if is_field else Bound((), (Outside(f"{owner.head.name}.{name}"), owner))
    if isinstance(owner, Outside) and owner.head not in containers.LIVE_ENVIRON:
        full = f"{owner.head}.{name}".removeprefix("builtins.").replace("os.path.os.", "os.")
        return Text("python") if full == "sys.executable" else Outside(full, owner.reflected)
    if isinstance(owner, Text) and name == "parent":
        return Text(posixpath.dirname(owner.head), owner.origins)
    if isinstance(owner, Bound) and isinstance(inner := owner.args[0], Outside):
        return Bound(owner.head, (Outside(f"{inner.head}.{name}"), *owner.args[1:]))
    family = {Text: "str", Ambient: "str", Items: "list", Table: "dict", Outside: "dict"}.get(type(owner))
    return Bound((), (Outside(f"{family}.{name}"), owner)) if family else NOTHING if owner == NIL else UNKNOWN


def _of_changed(solver: Solver, owner: Changed, name: str, go: bool) -> Term:
    objects, base = solver.objects, owner.args[0]
    found: list[Term] = []
    kind = objects.type_of(base)
    methods = solver.program.names.methods(kind, name) if not go and isinstance(kind, Definition) else []
    if isinstance(base, Instance) and any(decorators_of(method) & _PROPERTIES for method in methods):
        return either(objects.bound(method, owner) for method in methods)
    for value in alternatives(owner.fields.get(name, KEPT)):
        if value is KEPT:
            for each in alternatives(objects.member(base, name, go)):
                # A method gets the object as it is now.
                is_method = isinstance(each, Bound) and len(each.args) == 2 and each.args[1] is base
                found.append(Bound((), (each.args[0], owner)) if is_method else each)
        elif not go and isinstance(kind, Definition):
            found.append(objects.or_assigned(solver.force(value), kind, name, go))
        else:
            found.append(solver.force(value))
    return either(found)


def field_name(term: Term) -> str | None:
    """The name of the field that `term` waits to read."""
    if isinstance(term, Apply) and term.head.run is _member and isinstance(term.head.detail, tuple):
        return str(term.head.detail[0])
    return None


def made(name: str, given: Arguments) -> Made:
    return Made(Making(name, given.names, given.place), given.values)


def _is_bare(where: Definition, key: object) -> bool:
    """Whether a literal's key is written as a name, which in a struct is a field."""
    return isinstance(key, Const) and isinstance(key.value, str) and where.file.source(key)[:1] not in '"`'


def _wrap(kind: Definition, value: Term) -> Term:
    return Instance(Shape(kind, (Instance.WRAPPED,)), (value,))


def _rewrap(solver: Solver, kind: Definition, value: Term) -> Term:
    inner = containers.contents(value)
    if class_node(kind).underlying == "string":
        inner = strings.SPELLED(solver, inner)
    return either(_wrap(kind, option) for option in alternatives(inner))


def _letters(solver: Solver, _: None, value: Term) -> Term:
    return containers.items([containers.spread(value)]) if isinstance(value, Text) and value.exact else value


def _convert(solver: Solver, given: Arguments) -> Term:
    return solver.objects.convert(given.values[0].head, given.get(solver, 1, "", UNKNOWN))


def _make(solver: Solver, given: Arguments) -> Term:
    """Go's `make` and `new`."""
    first = given.get(solver, 0, "", UNKNOWN)
    if isinstance(first, Code) and first.head.definition.is_class:
        return solver.objects.zero(instance_of(first.head.definition).head or Declared(None, ""))
    if isinstance(first, Outside):
        return solver.objects.zero(Declared(None, first.head))
    if not (isinstance(first, Bound) and first.args[0] == Outside("convert")):
        return first
    empty = solver.objects.zero(first.args[1].head)
    return Operation(_sized)(solver, given.get(solver, 1, "", Scalar(0))) if isinstance(empty, Items) else empty


def _sized(solver: Solver, _: None, length: Term) -> Term:
    places = containers.count(0, length.head, 1).args
    return Items(None, tuple(NIL if isinstance(place, Scalar) else containers.some(NOTHING) for place in places))


def _namespace(solver: Solver, given: Arguments) -> Term:
    plain = not given.positional and "**" not in given.names
    return Instance(Shape(None, given.names), given.values) if plain else UNKNOWN


def _field_default(solver: Solver, given: Arguments) -> Term:
    if "default_factory" in given.names:
        return solver.call(given.get(solver, None, "default_factory"), Arguments(given.place))
    return given.get(solver, None, "default", UNKNOWN)


def _replace(solver: Solver, given: Arguments) -> Term:
    return changed(given.get(solver, 0, "", UNKNOWN), dict(given.keywords))


def _super(solver: Solver, given: Arguments) -> Term:
    """The bases' methods, bound to the method's own first parameter."""
    method = given.place.definition
    owner = solver.program.names.owner(method)
    own = method.flow.node.params
    if owner is None or not own:
        return UNKNOWN
    receiver = solver.parameter(method, method.at, 0)
    called = {
        event.node.callee.name
        for event in method.flow.events
        if isinstance(event.node, Call) and isinstance(event.node.callee, Field)
    }
    bases = [base for base in solver.program.names.bases(owner) if isinstance(base, Definition)]
    found = {
        name: term
        for base in reversed(bases)
        for name in sorted(called)
        if (term := solver.objects.of_class(base, name, receiver))
    }
    return Instance(Shape(None, tuple(found)), tuple(found.values()))
