"""Reflection: struct tags and field names in Go; `getattr`, imports by name, `vars` and annotations in Python."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from goalint.engine.facts.nodes import Assign, Call, Class, Name
from goalint.engine.link.files import Definition, SourceFile
from goalint.engine.link.names import Package
from goalint.engine.solve import containers
from goalint.engine.solve.arguments import Arguments
from goalint.engine.solve.library import Model, of, same
from goalint.engine.solve.terms import (
    EMPTY,
    NOTHING,
    UNKNOWN,
    Bound,
    Changed,
    Code,
    Declared,
    How,
    Instance,
    Items,
    Mirror,
    Module,
    Opaque,
    Operation,
    Origin,
    Outside,
    Pair,
    Place,
    Scalar,
    Scope,
    Shape,
    Table,
    Term,
    Text,
    View,
    alternatives,
    either,
    unwrapped,
)

if TYPE_CHECKING:
    from goalint.engine.solve.evaluator import Solver

_SAME_MIRROR = frozenset({"Elem", "Addr", "Interface"})
_MIRROR_METHODS = frozenset({"Field", "FieldByName", "NumField", "Fields"})
ATTRIBUTES = frozenset(
    {"__dict__", "__annotations__", "__class__", "__name__", "__members__", "__dataclass_fields__", "_fields"}
    | {"model_fields", "__fields__", "Type", "Name", "Tag", "Get", "Lookup", "Kind", "Anonymous", "PkgPath"}
    | _SAME_MIRROR
    | _MIRROR_METHODS
)


def reflected(where: Definition, at: int, text: str) -> Text:
    return Text(text, (Origin(How.REFLECTED, where.file, at, text),))


def tag_value(label: str, name: str) -> str | None:
    """What a Go struct tag says under `name`."""
    return next((value for own, value in re.findall(r'([^\s:"]+):"((?:[^"\\]|\\.)*)"', label) if own == name), None)


def struct_of(solver: Solver, term: Term) -> Definition | None:
    """The class or struct that a value, a class or a mirror stands for."""
    if isinstance(term, Mirror):
        kind, member = term.head
        if kind is None or member is None:
            return kind
        term = Opaque(Declared(kind.file, member.type))
    if isinstance(term, Code):
        return term.head.definition if term.head.definition.is_class else None
    if isinstance(term, Bound) and term.args[0] == Outside("convert"):
        term = term.args[1]
    found = solver.objects.type_of(term)
    return found if isinstance(found, Definition) else None


def _fields(solver: Solver, _: None, mirror: Term) -> Term:
    kind = struct_of(solver, mirror)
    if kind is None or not isinstance(kind.node, Class):
        # A field of a plain type has no fields; only a type that is not known may have any.
        return Items(None) if isinstance(mirror, Mirror) and mirror.head.member else UNKNOWN
    return Items(None, tuple(Mirror(View(kind, member)) for member in kind.node.members))


def _field(solver: Solver, _: None, mirror: Term, which: Term) -> Term:
    fields = _fields(solver, None, mirror)
    if isinstance(which, Text) and which.exact and isinstance(fields, Items):
        return either(each for each in fields.args if each.head.member.name == which.head)
    return containers.INDEX(solver, fields, which) if isinstance(which, Scalar) else either(containers.elements(fields))


def _count(solver: Solver, _: None, mirror: Term) -> Term:
    fields = _fields(solver, None, mirror)
    return Scalar(len(fields.args)) if isinstance(fields, Items) else UNKNOWN


def _tag(solver: Solver, _: None, label: Term, name: Term) -> Term:
    if not isinstance(label, Text) or not isinstance(name, Text) or not name.exact:
        return UNKNOWN
    value = tag_value(label.head, name.head)
    return EMPTY if value is None else Text(value, tuple(each._replace(note=value) for each in label.origins))


def attribute(solver: Solver, owner: Term, name: str) -> Term | None:
    """An attribute that only reflection gives a meaning to, or None for an ordinary one."""
    if isinstance(owner, Mirror):
        return _of_mirror(solver, owner, name)
    if isinstance(owner, Text) and name in ("Get", "Lookup"):
        return Bound((), (Outside("reflect.StructTag.Get"), owner))
    if name == "__dict__":
        return _variables(solver, None, owner)
    if name.startswith("_") or name == "model_fields":
        kind = struct_of(solver, owner)
        if kind is None:
            return None
        if name == "__class__":
            return owner
        if name == "__name__":
            return reflected(kind, kind.at, kind.name)
        if name == "__members__":
            members = solver.objects.iterable(owner).args
            return containers.table(Pair(None, (each.args[2], each)) for each in members)
        return _annotations(solver, None, owner)
    return None


def _of_mirror(solver: Solver, mirror: Mirror, name: str) -> Term:
    kind, member = mirror.head
    if name in _MIRROR_METHODS:
        return Bound((), (Outside(f"reflect.Type.{name}"), mirror))
    if name in _SAME_MIRROR or name == "Type":
        # `Type` is a field of a StructField and a method of a Value, so calling a mirror gives the mirror.
        return mirror
    if kind and member and name in ("Name", "Tag"):
        return reflected(kind, member.at, member.name if name == "Name" else member.label)
    return UNKNOWN


def _mirror(solver: Solver, _: None, value: Term) -> Term:
    return value if isinstance(value, Mirror) else Mirror(View(struct_of(solver, value)))


def _annotations(solver: Solver, _: None, owner: Term) -> Term:
    """A class's annotated fields by name, each as an object like a dataclass's `Field`."""
    kind = struct_of(solver, owner)
    if kind is None:
        return UNKNOWN
    pairs = []
    for name in solver.objects.member_names(kind):
        found = solver.program.names.field(kind, name)
        if found:
            own = reflected(found[0], found[1].at, name)
            field = Instance(Shape(None, ("name", "metadata")), (own, _metadata(solver, found[0], name)))
            pairs.append(Pair(None, (own, field)))
    return Table(None, tuple(pairs))


def _metadata(solver: Solver, kind: Definition, name: str) -> Term:
    for stmt in kind.flow.node.body:
        if (
            isinstance(stmt, Assign)
            and isinstance(stmt.value, Call)
            and stmt.targets[0] == Name(name, stmt.targets[0].at)
        ):
            return solver.arguments(kind, stmt.value).get(solver, None, "metadata", Table(None))
    return Table(None)


def _variables(solver: Solver, _: None, owner: Term) -> Term:
    """`vars(owner)`"""
    if isinstance(owner, Outside | Module):
        return Bound((), (Outside("vars"), owner))
    kind = struct_of(solver, owner)
    if kind is None:
        return UNKNOWN
    own = [name for name in kind.flow.final if name != "_" and not kind.file.named(f"{kind.qualified_name}.{name}")]
    own += owner.head if isinstance(owner, Changed) else ()
    names = dict.fromkeys([*own, *solver.objects.member_names(kind)])
    return containers.table(
        Pair(None, (reflected(kind, kind.at, name), solver.objects.member(owner, name, False))) for name in names
    )


def get_attribute(solver: Solver, _: None, owner: Term, name: Term) -> Term:
    name = unwrapped(name)
    if not isinstance(name, Text) or not name.exact:
        return UNKNOWN
    found = solver.objects.member(Outside(owner.head, True) if isinstance(owner, Outside) else owner, name.head, False)
    return either(alternatives(found)) if found is not NOTHING else UNKNOWN


def _getattr(solver: Solver, given: Arguments) -> Term:
    owner = given.get(solver, 0, "", UNKNOWN)
    return Operation(get_attribute)(solver, owner, given.get(solver, 1, "", UNKNOWN))


def _import(top_only: bool) -> Model:
    def model(solver: Solver, given: Arguments) -> Term:
        whole = not top_only or given.has(3, "fromlist")
        return Operation(_imported, (given.place.definition.file, whole))(solver, given.get(solver, 0, "name", UNKNOWN))

    return model


def _imported(solver: Solver, detail: tuple[SourceFile, bool], name: Term) -> Term:
    file, whole = detail
    if isinstance(name, Text) and not whole:
        name = Text(name.head.partition(".")[0])
    return solver.objects.imported(file, name)


def _globals(solver: Solver, given: Arguments) -> Term:
    file = given.place.definition.file
    stem = file.path.removesuffix(".py").removesuffix("__init__").rstrip("/")
    return _variables(solver, None, Module(Package(file.language, stem)))


def _evaluate(solver: Solver, place: Place, code: Term) -> Term:
    """`eval` of a constant."""
    where = solver.snippets.of(place, code, returning=True)
    return solver.functions.result(Scope(where, where.at)) if where else UNKNOWN


def _dataclass_fields(solver: Solver, given: Arguments) -> Term:
    return containers.VALUES(solver, Operation(_annotations)(solver, given.get(solver, 0, "", UNKNOWN)))


def _attribute_getter(solver: Solver, given: Arguments) -> Term:
    return Bound((), (Outside("attrgetter"), given.get(solver, 0, "", UNKNOWN)))


MODELS: dict[str, Model] = {
    **{f"reflect.{name}": of(Operation(_mirror), 0) for name in ("TypeOf", "ValueOf", "Indirect", "New")},
    **dict.fromkeys(("reflect.VisibleFields", "reflect.Type.Fields"), of(Operation(_fields), 0)),
    **dict.fromkeys(("reflect.Type.Field", "reflect.Type.FieldByName"), of(Operation(_field), 0, 1)),
    **dict.fromkeys(("typing.get_type_hints", "inspect.get_annotations"), of(Operation(_annotations), 0)),
    **dict.fromkeys(("dataclasses.fields", "attrs.fields", "attr.fields"), _dataclass_fields),
    **dict.fromkeys(("vars", "dataclasses.asdict"), of(Operation(_variables), 0)),
    **dict.fromkeys(("getattr", "vars.get", "vars.__getitem__"), _getattr),
    "reflect.Type.NumField": of(Operation(_count), 0),
    "reflect.StructTag.Get": of(Operation(_tag), 0, 1),
    "__import__": _import(top_only=True),
    "attrgetter": of(Operation(get_attribute), 1, 0),
    "dir": lambda solver, given: containers.KEYS(
        solver, Operation(_variables)(solver, given.get(solver, 0, "", UNKNOWN))
    ),
    "eval": lambda solver, given: Operation(_evaluate, given.place)(solver, given.get(solver, 0, "", UNKNOWN)),
    "globals": _globals,
    "importlib.import_module": _import(top_only=False),
    "operator.attrgetter": _attribute_getter,
    "type": same(),
}
