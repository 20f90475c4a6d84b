"""Models Go's `reflect`, as far as it gives the names and tags of a struct's fields.

    t := reflect.TypeOf(Config{})   // a Mirror of Config
    t.Field(0).Tag.Get("env")       // a Mirror of its first field, then that field's tag, then "APP_PORT"

A `Mirror` is the solver's term for a `reflect.Type`, `Value` or `StructField`. `attribute` gives a mirror's members. A
method among them is bound to a row of `MODELS`, which runs when it is called.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from goalint.engine.facts.nodes import Class
from goalint.engine.link.files import Definition
from goalint.engine.solve import containers
from goalint.engine.solve.library import Model, of
from goalint.engine.solve.terms import (
    EMPTY,
    UNKNOWN,
    Bound,
    Items,
    Mirror,
    Operation,
    Outside,
    Scalar,
    Term,
    Text,
    View,
    either,
    reflected,
)

if TYPE_CHECKING:
    from goalint.engine.solve.evaluator import Solver

_SAME_MIRROR = frozenset({"Elem", "Addr", "Interface"})
_MIRROR_METHODS = frozenset({"Field", "FieldByName", "NumField", "Fields"})
ATTRIBUTES = (
    frozenset({"Type", "Name", "Tag", "Get", "Lookup", "Kind", "Anonymous", "PkgPath"}) | _SAME_MIRROR | _MIRROR_METHODS
)


def tag_value(label: str, name: str) -> str | None:
    """What a Go struct tag, such as `json:"port" env:"APP_PORT"`, says under `name`."""
    return next((value for own, value in re.findall(r'([^\s:"]+):"((?:[^"\\]|\\.)*)"', label) if own == name), None)


def _fields(solver: Solver, _: None, mirror: Term) -> Term:
    kind = solver.objects.class_of(mirror)
    if kind is None or not isinstance(kind.node, Class):
        # A field of a plain type has no fields; only a type that is not known may have any.
        return Items(None) if isinstance(mirror, Mirror) and mirror.head.member else UNKNOWN
    return Items(None, tuple(Mirror(View(kind, member)) for member in kind.node.members))


def _visible_fields(solver: Solver, _: None, mirror: Term) -> Term:
    """The fields, with those that embedded structs promote."""
    kind, own = solver.objects.class_of(mirror), _fields(solver, None, mirror)
    if kind is None or not isinstance(own, Items):
        return own
    embedded = (each for each in solver.program.names.lineage(kind)[1:] if isinstance(each, Definition))
    promoted = (field for each in embedded for field in _fields(solver, None, Mirror(View(each))).args)
    return Items(None, (*own.args, *promoted))


def _field(solver: Solver, _: None, mirror: Term, which: Term) -> Term:
    fields = (_visible_fields if isinstance(which, Text) else _fields)(solver, None, mirror)
    if isinstance(which, Text) and which.exact and isinstance(fields, Items):
        return either(each for each in fields.args if each.head.member.name == which.head)
    return containers.INDEX(solver, fields, which) if isinstance(which, Scalar) else either(containers.elements(fields))


def _count(solver: Solver, _: None, mirror: Term) -> Term:
    fields = _fields(solver, None, mirror)
    return Scalar(len(fields.args)) if isinstance(fields, Items) else UNKNOWN


def _tag(solver: Solver, says_if_found: bool, label: Term, name: Term) -> Term:
    """`Get`, or with `says_if_found`, the two results of `Lookup`."""
    if not isinstance(label, Text) or not isinstance(name, Text) or not name.exact:
        return UNKNOWN
    value = tag_value(label.head, name.head)
    text = EMPTY if value is None else Text(value, tuple(each._replace(note=value) for each in label.origins))
    return Items(None, (text, Scalar(value is not None))) if says_if_found else text


def attribute(owner: Term, name: str) -> Term | None:
    """An attribute that only reflection gives a meaning to, or None for an ordinary one."""
    if isinstance(owner, Mirror):
        return _of_mirror(owner, name)
    if isinstance(owner, Text) and name in ("Get", "Lookup"):
        return Bound((), (Outside(f"reflect.StructTag.{name}"), owner))
    return None


def _of_mirror(mirror: Mirror, name: str) -> Term:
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
    return value if isinstance(value, Mirror) else Mirror(View(solver.objects.class_of(value)))


MODELS: dict[str, Model] = {
    **{f"reflect.{name}": of(Operation(_mirror), 0) for name in ("TypeOf", "ValueOf", "Indirect", "New")},
    "reflect.Type.Fields": of(Operation(_fields), 0),
    "reflect.VisibleFields": of(Operation(_visible_fields), 0),
    **dict.fromkeys(("reflect.Type.Field", "reflect.Type.FieldByName"), of(Operation(_field), 0, 1)),
    "reflect.Type.NumField": of(Operation(_count), 0),
    "reflect.StructTag.Get": of(Operation(_tag, detail=False), 0, 1),
    "reflect.StructTag.Lookup": of(Operation(_tag, detail=True), 0, 1),
}
