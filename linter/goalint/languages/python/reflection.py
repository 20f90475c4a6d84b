"""Models Python's reflection: `getattr`, imports by name, `vars`, annotations and `eval`.

    getattr(os, "get" + "env")      # Outside("os.getenv"), once the name is known
    dataclasses.fields(Settings)    # a list with an object for each annotated field, which has its `name`

`engine.solve.library` says how to read the rows. Each `_name(solver, detail, *operands)` is the body of an `Operation`.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from goalint.engine.facts.nodes import Call
from goalint.engine.link.files import Definition, SourceFile
from goalint.engine.link.names import Package
from goalint.engine.solve import containers
from goalint.engine.solve.arguments import Arguments
from goalint.engine.solve.library import Model, of, same
from goalint.engine.solve.terms import (
    NOTHING,
    UNKNOWN,
    Bound,
    Changed,
    Code,
    Instance,
    Module,
    Opaque,
    Operation,
    Outside,
    Pair,
    Place,
    Scope,
    Shape,
    Table,
    Term,
    Text,
    alternatives,
    either,
    reflected,
    unwrapped,
)

if TYPE_CHECKING:
    from goalint.engine.solve.evaluator import Solver

ATTRIBUTES = frozenset(
    {"__dict__", "__annotations__", "__class__", "__name__", "__members__", "__dataclass_fields__", "_fields"}
    | {"model_fields", "__fields__"}
)


def attribute(solver: Solver, owner: Term, name: str) -> Term | None:
    """One of `ATTRIBUTES`, or None when `owner` is of no known class."""
    if name == "__dict__":
        return _variables(solver, None, owner)
    kind = solver.objects.class_of(owner)
    if kind is None:
        return None
    if name == "__class__":
        return owner
    if name == "__name__":
        # A value that is known only by its declared class, as `cls` is, may be of any subclass.
        family = [kind, *(solver.stores.subclasses(kind) if isinstance(owner, Opaque) else ())]
        return either(reflected(each, each.at, each.name) for each in family)
    if name == "__members__":
        members = solver.objects.iterable(owner).args
        return containers.table(Pair(None, (each.args[2], each)) for each in members)  # `args[2]` is a member's name.
    return _annotations(solver, None, owner)


def _annotations(solver: Solver, _: None, owner: Term) -> Term:
    """A class's annotated fields by name, each as an object like a dataclass's `Field`."""
    kind = solver.objects.class_of(owner)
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
    """The `metadata` in `name: T = field(metadata=…)`. A field that a function of this tree makes may have any."""
    value = kind.flow.final.get(name)
    if not isinstance(value, Call):
        return Table(None)
    given, maker = (
        solver.arguments(kind, value).get(solver, None, "metadata", Table(None)),
        solver.value(kind, value.callee),
    )
    is_plain = isinstance(maker, Outside) or (isinstance(maker, Code) and maker.head.definition.is_class)
    return given if is_plain else either([given, UNKNOWN])


def _variables(solver: Solver, _: None, owner: Term) -> Term:
    """`vars(owner)`. For a module it stays a bound `vars`, so that a lookup in it becomes `getattr`."""
    if isinstance(owner, Outside | Module):
        return Bound((), (Outside("vars"), owner))
    kind = solver.objects.class_of(owner)
    if kind is None:
        return UNKNOWN
    own = [name for name in kind.flow.final if name != "_" and not kind.file.named(f"{kind.qualified_name}.{name}")]
    own += owner.head if isinstance(owner, Changed) else ()
    names = dict.fromkeys([*own, *solver.objects.member_names(kind)])
    return containers.table(
        Pair(None, (reflected(kind, kind.at, name), solver.objects.member(owner, name))) for name in names
    )


def _get_attribute(solver: Solver, _: None, owner: Term, name: Term) -> Term:
    name = unwrapped(name)
    if not isinstance(name, Text) or not name.exact:
        return UNKNOWN
    found = solver.objects.member(
        Outside(owner.head, reflected=True) if isinstance(owner, Outside) else owner, name.head
    )
    return either(alternatives(found)) if found is not NOTHING else UNKNOWN


def _getattr(solver: Solver, given: Arguments) -> Term:
    owner = given.get(solver, 0, default=UNKNOWN)
    return Operation(_get_attribute)(solver, owner, given.get(solver, 1, default=UNKNOWN))


def _import(top_only: bool) -> Model:
    """With `top_only`, importing `a.b` gives `a` unless there is a `fromlist`, as with `__import__`."""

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
    return containers.VALUES(solver, Operation(_annotations)(solver, given.get(solver, 0, default=UNKNOWN)))


def _attribute_getter(solver: Solver, given: Arguments) -> Term:
    return Bound((), (Outside("attrgetter"), given.get(solver, 0, default=UNKNOWN)))


MODELS: dict[str, Model] = {
    **dict.fromkeys(("typing.get_type_hints", "inspect.get_annotations"), of(Operation(_annotations), 0)),
    **dict.fromkeys(("dataclasses.fields", "attrs.fields", "attr.fields"), _dataclass_fields),
    **dict.fromkeys(("vars", "dataclasses.asdict"), of(Operation(_variables), 0)),
    **dict.fromkeys(("getattr", "vars.get", "vars.__getitem__"), _getattr),
    "__import__": _import(top_only=True),
    "attrgetter": of(Operation(_get_attribute), 1, 0),
    "dir": lambda solver, given: containers.KEYS(
        solver, Operation(_variables)(solver, given.get(solver, 0, default=UNKNOWN))
    ),
    "eval": lambda solver, given: Operation(_evaluate, given.place)(solver, given.get(solver, 0, default=UNKNOWN)),
    "globals": _globals,
    "importlib.import_module": _import(top_only=False),
    "operator.attrgetter": _attribute_getter,
    "type": same(),
}
