"""Python's objects: classes with their initializers, inheritance, properties and enums.

    Client("APP_")      # construct: the value of `self` at the end of `__init__`, with the arguments substituted
    Color.RED           # of_class: an Instance that wraps the member's value, and has the fields `value` and `name`

`engine.solve.objects` says what each method answers, and `engine.solve.terms` defines the terms.
"""

from __future__ import annotations

import posixpath
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, ClassVar

from goalint.base import limits
from goalint.engine.facts.nodes import Call, Expr, Field, Name, dotted
from goalint.engine.facts.outline import Language
from goalint.engine.link import names as link
from goalint.engine.link.callers import is_interface
from goalint.engine.link.files import Definition, SourceFile
from goalint.engine.solve import containers
from goalint.engine.solve.arguments import Arguments
from goalint.engine.solve.functions import Binding
from goalint.engine.solve.library import Model
from goalint.engine.solve.objects import ObjectModel
from goalint.engine.solve.stores import COMMON_METHODS
from goalint.engine.solve.terms import (
    NOTHING,
    UNKNOWN,
    Attribute,
    Bound,
    Changed,
    Code,
    Instance,
    Items,
    Module,
    Opaque,
    Outside,
    Place,
    Scope,
    Shape,
    Slot,
    Term,
    Text,
    alternatives,
    changed,
    either,
    reflected,
)
from goalint.engine.solve.types import code_of, instance_of, wrapped
from goalint.languages.python import models, reflection
from goalint.languages.python.resolver import modules_of
from goalint.languages.python.support import decorators_of

if TYPE_CHECKING:
    from goalint.engine.solve.evaluator import Solver

_PROPERTIES = frozenset({"property", "cached_property"})
_REPLACING = ("replace", "_replace", "evolve")


def _namespace(solver: Solver, given: Arguments) -> Term:
    plain = not given.positional and "**" not in given.names
    return Instance(Shape(None, given.names), given.values) if plain else UNKNOWN


def _field_default(solver: Solver, given: Arguments) -> Term:
    if "default_factory" in given.names:
        return solver.call(given.get(solver, None, "default_factory"), Arguments(given.place))
    return given.get(solver, None, "default", UNKNOWN)


def _replace(solver: Solver, given: Arguments) -> Term:
    return changed(given.get(solver, 0, default=UNKNOWN), dict(given.keywords))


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


class PythonObjects(ObjectModel):
    models: ClassVar[Mapping[str, Model]] = {
        **models.MODELS,
        **reflection.MODELS,
        **dict.fromkeys(("types.SimpleNamespace", "argparse.Namespace"), _namespace),
        "super": _super,
        "dataclasses.field": _field_default,
        "dataclasses.replace": _replace,
    }
    reflective = reflection.ATTRIBUTES | {"__path__"}

    def __init__(self, solver: Solver) -> None:
        super().__init__(solver)
        self._running_initializers: set[Definition] = set()

    # Names

    def named(self, where: Definition, name: str) -> Term:
        if name == "__file__":
            return Text(where.file.path)
        if name == "__name__":
            return Text(self._names.import_name(where.file))
        if name == "__package__":
            package = modules_of(self._solver.program).dotted_name(f"{where.file.folder}/__init__.py")
            return Text(package or where.file.folder.rpartition("/")[2])  # A folder alone is a namespace package.
        if name == "__path__":
            return Items(None, (Text(where.file.folder),))
        return super().named(where, name)

    def outside(self, name: str, reflected: bool = False) -> Term:
        name = name.removeprefix("builtins.").replace("os.path.os.", "os.")
        return Text("python") if name == "sys.executable" else Outside(name, reflected)

    def imported(self, file: SourceFile | None, name: Term) -> Term:
        if not isinstance(name, Text) or not name.exact:
            return UNKNOWN
        stem = modules_of(self._solver.program).stem(name.head, file.folder if file else "")
        return Outside(name.head, reflected=True) if stem is None else Module(link.Package(Language.PYTHON, stem))

    # Making objects

    def is_enum(self, kind: Definition) -> bool:
        return any(
            isinstance(each, link.External) and each.name.startswith("enum.") for each in self._names.lineage(kind)
        )

    def construct(self, kind: Definition, given: Arguments) -> Term:
        solver = self._solver
        if self.is_enum(kind):
            return wrapped(kind, given.get(solver, 0, default=UNKNOWN))
        if initializers := self._names.initializers(kind):
            return self._initialised(initializers[0], Instance(Shape(kind, ())), given)
        # With no `__init__`, the arguments fill the annotated fields, as in a dataclass.
        fields = self.member_names(kind)[: len(given.positional)]
        if len(fields) < len(given.positional) or "**" in given.names or not containers.is_fixed(given.values):
            return instance_of(kind)
        return Instance(Shape(kind, (*fields, *given.names)), given.values)

    def constructions(self, where: Definition, kind: Definition) -> Iterable[Expr]:
        calls = (event.node for event in where.flow.events if isinstance(event.node, Call))
        return [call for call in calls if kind in self._names.resolve(where.file, call.callee)]

    def _initialised(self, initializer: Definition, fresh: Term, given: Arguments) -> Term:
        """`fresh` as `__init__` leaves it, after the calls that it makes of its bases' own."""
        solver, flow = self._solver, initializer.flow
        final = flow.final.get(flow.node.params[0].name) if flow.node.params else None
        if final is None or initializer in self._running_initializers:
            return fresh
        self._running_initializers.add(initializer)
        try:
            binding = Binding(solver, code_of(initializer), given.with_receiver(fresh))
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
                        # `super().__init__(a)` is bound, while `Base.__init__(self, a)` passes the object itself.
                        inner = inner._replace(values=values if isinstance(parent, Bound) else values[1:])
                        fresh = self._initialised(code.head.definition, fresh, inner)
            binding = Binding(solver, code_of(initializer), given.with_receiver(fresh))
            return solver.substitute(solver.value(initializer, final), binding)
        finally:
            self._running_initializers.discard(initializer)

    # Functions

    def parameter_type(self, where: Definition, scope: int, position: int) -> str:
        is_self = position == 0 and scope == where.at and where.file.support.has_receiver(where)
        return where.owner if is_self else super().parameter_type(where, scope, position)

    def returned(self, scope: Scope, value: Expr, declared: Term) -> Term:
        term = self._solver.value(scope.definition, value)
        return (
            declared
            if term.size > limits.RETURNED_OBJECT_SIZE and any(each.sealed for each in alternatives(term))
            else term
        )

    # Members

    def static_methods(self, kind: Definition, name: str) -> list[Definition]:
        methods = self._names.methods(kind, name)
        return methods if methods and not self._overrides(kind, name) else []

    def _overrides(self, kind: Definition, name: str) -> list[Definition]:
        """The methods that stand in for a class's own in its subclasses."""
        subclasses = [] if name == "__init__" else self._solver.stores.subclasses(kind)
        return [method for each in subclasses for method in self._names.own_methods(each, name)]

    def dispatch(self, attribute: Attribute) -> list[Definition]:
        kind, name, stores = attribute.kind, attribute.name, self._solver.stores
        if kind is None:
            namesakes = [] if name in COMMON_METHODS else stores.methods_named(name)
            return namesakes if len(namesakes) <= limits.METHOD_NAMESAKES else []
        if is_interface(self._solver.program, kind):
            return stores.implementations(name, [])
        return self._names.methods(kind, name) + self._overrides(kind, name)

    def bound(self, method: Definition, receiver: Term) -> Term:
        code, decorators = code_of(method), decorators_of(method)
        if "staticmethod" in decorators or (isinstance(receiver, Code) and "classmethod" not in decorators):
            return code
        if decorators & _PROPERTIES:
            return self._solver.call(code, Arguments(Place(method, method.at), (receiver,)))
        return NOTHING if "setter" in decorators else Bound((), (code, receiver))

    def reflected(self, owner: Term, name: str) -> Term | None:
        if isinstance(owner, Module) and name == "__name__":
            return Text(modules_of(self._solver.program).dotted_name(owner.head.place))
        if name == "__path__":
            return Items(None, (Text(owner.head.place),)) if isinstance(owner, Module) else None
        return reflection.attribute(self._solver, owner, name)

    def of_class(self, kind: Definition, name: str, receiver: Term) -> Term | None:
        """A method, attribute or nested class that a class has, its own or inherited."""
        for each in self._names.lineage(kind):
            if isinstance(each, link.External):
                continue
            value = each.flow.final.get(name) if name in each.words else None
            if value is not None and not (isinstance(value, Name) and value.id == name):
                term = self._solver.value(each, value)
                if self.is_enum(kind) and not name.startswith("_"):
                    own_name = reflected(each, value.at, name)
                    held = self._automatic(kind, own_name) if isinstance(term, Opaque) else term
                    return Instance(Shape(kind, (Instance.WRAPPED, "value", "name")), (held, held, own_name))
                return term
            if found := each.file.named(f"{each.qualified_name}.{name}"):
                return either(code_of(own) if own.is_class else self.bound(own, receiver) for own in found)
        return None

    def _automatic(self, kind: Definition, name: Text) -> Term:
        """What `auto()` gives the member of an enum."""
        if methods := self._names.methods(kind, "_generate_next_value_"):
            return self._solver.call(code_of(methods[0]), Arguments(Place(methods[0], methods[0].at), (name,)))
        is_text = link.External("enum.StrEnum") in self._names.lineage(kind)
        return Text(name.head.lower(), name.origins) if is_text else name

    def printed(self, value: Instance) -> Term:
        kind = value.head.kind
        for name in ("__format__", "__str__") if kind else ():
            if kind and (methods := self._names.methods(kind, name)):
                return self._solver.call(code_of(methods[0]), Arguments(Place(methods[0], methods[0].at), (value,)))
        return value

    def replacements(self, attribute: Attribute) -> list[Term]:
        """The values of `replace(obj, name=…)` and `obj._replace(name=…)`, whatever the object's class."""
        solver, program = self._solver, self._solver.program
        paths = program.paths_mentioning(attribute.name, Language.PYTHON, solver.stores.roles)
        files = program.files(dict.fromkeys(path for word in _REPLACING for path in program.having(word, paths)))
        places = [
            where
            for file in files
            for where in file.mentioning(attribute.name)
            if not where.words.isdisjoint(_REPLACING)
        ]
        return [
            solver.value(where, value)
            for where in places
            for event in where.flow.events
            if isinstance(call := event.node, Call)
            and (call.callee.name if isinstance(call.callee, Field) else dotted(call.callee)) in _REPLACING
            for name, value in call.keywords
            if name == attribute.name
        ]

    def class_values(self, attribute: Attribute) -> list[Term]:
        kinds = [attribute.kind, *self._solver.stores.subclasses(attribute.kind)] if attribute.kind else []
        return [found for each in kinds if (found := self.of_class(each, attribute.name, instance_of(each)))]

    def of_type(self, owner: Code, name: str) -> Term:
        kind = owner.head.definition
        found = self.of_class(kind, name, owner)
        return self.of_unknown(instance_of(kind), name) if found is None else self.or_assigned(found, kind, name)

    def inherited(self, owner: Instance, kind: Definition, name: str) -> Term | None:
        found = self.of_class(kind, name, owner)
        return None if found is None else self.or_assigned(found, kind, name)

    def of_changed(self, owner: Changed, name: str) -> Term:
        base = owner.args[0]
        methods = self._names.methods(base.head.kind, name) if isinstance(base, Instance) and base.head.kind else []
        if any(decorators_of(method) & _PROPERTIES for method in methods):
            return either(self.bound(method, owner) for method in methods)
        return super().of_changed(owner, name)

    def just_assigned(self, value: Term, kind: Definition | link.External | None, name: str) -> Term:
        """An initializer makes every object in this way, so other methods may have assigned the field since."""
        return self.or_assigned(value, kind, name) if isinstance(kind, Definition) else value

    def of_declared(self, owner: Opaque, kind: Definition | None, name: str) -> Term:
        """An object of no known class that is used as a string is taken for one."""
        if kind is None and f"str.{name}" in self._solver.models and name not in ("resolve", "format"):
            return Bound((), (Outside(f"str.{name}"), owner))
        return Slot(Attribute(kind, name), (self.field_type(kind, name),))

    def of_plain(self, owner: Term, name: str) -> Term:
        """A `pathlib.Path` is modelled as its text."""
        if isinstance(owner, Text) and name == "parent":
            return Text(posixpath.dirname(owner.head), owner.origins)
        return super().of_plain(owner, name)

    def subscript(self, owner: Instance, key: Term) -> Term:
        kind = owner.head.kind
        if kind and (methods := self._names.methods(kind, "__getitem__")):
            return self._solver.call(code_of(methods[0]), Arguments(Place(methods[0], methods[0].at), (owner, key)))
        return super().subscript(owner, key)

    def iterable(self, term: Term) -> Term:
        """An enum class as the list of its members; anything else as it is."""
        if isinstance(term, Code) and (kind := term.head.definition).is_class and self.is_enum(kind):
            own = [name for name in kind.flow.final if not name.startswith("_")]
            members = (self.of_class(kind, name, term) for name in own)
            return Items(None, tuple(each for each in members if isinstance(each, Instance)))
        return term
