"""The values that the solver computes with. Each is a tree: its own data in `head`, and its subterms in `args`.

    "APP_"              # Text("APP_"), which is concrete
    "APP_" + name       # Apply(+, Text("APP_"), Argument(name)), which waits for `name`

A term *waits* when it needs a variable's value: a parameter, a loop's element, or a field of some unknown object. An
operation on a waiting term is kept as an `Apply`, and is carried out when the variable is substituted. Summaries,
closures and loops all work in this way. A small named tuple above a class of term is the type of that class's `head`.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from enum import Enum
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from goalint.base import limits
from goalint.engine.facts.nodes import Expr, Member
from goalint.engine.link.files import Definition, SourceFile
from goalint.engine.link.names import Package

if TYPE_CHECKING:
    from goalint.engine.solve.evaluator import Solver

HOLE_MARK = "\ue000"
"""In a `Text`, a stretch that is not known."""
SETTING = "\ue001"
"""In a `Text`, the value of an environment variable."""

ALL_OPERANDS = 1 << 16
"""As `Operation.strict`: more operands than any operation has."""

_NO_VARIABLES: frozenset[Variable] = frozenset()
_SEALED_SIZE = 12
"""The most that a sealed term adds to the `size` of a term around it, which `limits.TERM_SIZE` bounds."""


class How(Enum):
    """The kinds of `Origin`."""

    LITERAL = "literal"
    NAMED = "named"
    """Through a package-level name."""
    REFLECTED = "reflected"
    SETTING = "setting"
    """From the environment variable in `note`."""
    PLACED = "placed"
    """Where a `K=v` entry was put in a list."""


class Origin(NamedTuple):
    """Where a piece of a string comes from."""

    how: How
    file: SourceFile
    at: int
    note: str


class Place(NamedTuple):
    definition: Definition
    at: int


class Declared(NamedTuple):
    """A type as `file` spells it. With no file, the full name of a type or call outside the tree."""

    file: SourceFile | None
    text: str


class Term:
    """Terms are immutable, and equal when their class, `head` and `args` are."""

    __slots__ = ("_hash", "args", "free", "head", "size")
    waits = False
    """Whether an operation on it has to wait."""
    sealed = False
    """Whether it only holds its variables, as objects and closures do. They matter once it is called or read from."""

    def __init__(self, head: Any, args: tuple[Term, ...] = ()) -> None:
        self.head = head
        self.args = args
        free, size = _NO_VARIABLES, 1
        for arg in args:
            size += arg.size
            if arg.free and not arg.free <= free:
                free = free | arg.free if free else arg.free
        self.free: frozenset[Variable] = free
        """Its free variables."""
        self.size: int = min(size, _SEALED_SIZE) if self.sealed else size
        self._hash = hash((type(self), head, args))

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        # Comparing two equal graphs part by part takes exponential time. The hash covers every part in 64 bits.
        return isinstance(other, Term) and self._hash == other._hash

    def with_args(self, args: tuple[Term, ...]) -> Self:
        return type(self)(self.head, args)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(repr, (self.head, *self.args)))})"


class Text(Term):
    """A string or bytes, which may have `HOLE_MARK` and `SETTING` in it."""

    __slots__ = ("origins",)
    head: str

    def __init__(self, text: str, origins: tuple[Origin, ...] = ()) -> None:
        if len(text) > limits.STRING_LENGTH:
            text = text[: limits.STRING_LENGTH] + HOLE_MARK
        while HOLE_MARK + HOLE_MARK in text:
            text = text.replace(HOLE_MARK + HOLE_MARK, HOLE_MARK)
        super().__init__(text)
        self.origins = origins

    @property
    def exact(self) -> bool:
        return HOLE_MARK not in self.head and SETTING not in self.head

    def noting(self, origin: Origin) -> Text:
        return Text(self.head, (*self.origins[: limits.ORIGINS - 1], origin))


def reflected(where: Definition, at: int, text: str) -> Text:
    """A string that reflection takes from a declaration, such as a field's name."""
    return Text(text, (Origin(How.REFLECTED, where.file, at, text),))


class Scalar(Term):
    """A number, a truth value, or None."""

    __slots__ = ("measures",)
    head: int | float | bool | None

    def __init__(self, value: int | float | bool | None, measures: str = "") -> None:
        super().__init__(value)
        self._hash = hash(("scalar", repr(value)))
        self.measures = measures
        """The string of which it is the length, if that is known: `entry[len("APP_"):]` cuts off that prefix."""


class Opaque(Term):
    """Any value of a type."""

    __slots__ = ()
    head: Declared | None


class Either(Term):
    """One of `args`. Make it with `either`."""

    __slots__ = ()


class Items(Term):
    """A list, tuple, set or slice. Among its `args` may be `Some` and `Spread`."""

    __slots__ = ()


class Table(Term):
    """A map. Its `args` are `Pair` and `Spread`, and a later one wins."""

    __slots__ = ()


class Pair(Term):
    """A key and a value, with the place that stored them."""

    __slots__ = ()
    head: Place | None


class Some(Term):
    """Any number of elements, each of which is `args[0]`."""

    __slots__ = ()


class Spread(Term):
    """All that is in `args[0]`, which is not known yet."""

    __slots__ = ()


class Shape(NamedTuple):
    """An object's class, if it has one in this tree, and the names of its fields."""

    kind: Definition | None
    fields: tuple[str, ...]


class Instance(Term):
    """An object, with a value in `args` for each of the fields. `WRAPPED` is what a named Go type or an enum holds."""

    __slots__ = ()
    sealed = True
    head: Shape
    WRAPPED = ""

    def get(self, name: str) -> Term | None:
        return self.args[self.head.fields.index(name)] if name in self.head.fields else None


class Changed(Term):
    """The object `args[0]`, after the fields in `head` were set to the rest of `args`.

    A value has `KEPT` among its alternatives when the field may also be as it was.
    """

    __slots__ = ()
    sealed = True
    head: tuple[str, ...]

    @property
    def fields(self) -> dict[str, Term]:
        return dict(zip(self.head, self.args[1:], strict=True))


def changed(owner: Term, fields: dict[str, Term]) -> Changed:
    """`owner` after these fields are set. Changes to a `Changed` are merged into it, so they never nest."""
    if isinstance(owner, Changed):
        before = owner.fields
        for name, value in fields.items():
            before[name] = either(before.get(name, KEPT) if each is KEPT else each for each in alternatives(value))
        owner, fields = owner.args[0], before
    return Changed(tuple(fields), (owner, *fields.values()))


class Scope(NamedTuple):
    """A definition, or a closure in it."""

    definition: Definition
    at: int


class Closed(NamedTuple):
    """A function or an expression, and the variables that it takes from around it."""

    definition: Definition
    at: int
    variables: tuple[Hashable, ...]


class Code(Term):
    """A function, closure or class of this tree. `args` are the values that it captured."""

    __slots__ = ()
    sealed = True
    head: Closed

    @property
    def scope(self) -> Scope:
        return Scope(self.head.definition, self.head.at)


class Lazy(Term):
    """An argument or a field that is evaluated only if something uses it. `args` are its variables' values."""

    __slots__ = ("expr", "forced")
    sealed = True
    head: Closed

    def __init__(self, head: Closed, args: tuple[Term, ...], expr: Expr) -> None:
        super().__init__(head, args)
        self._hash = hash((id(expr), args))
        self.expr = expr
        self.forced: Term | None = None

    def with_args(self, args: tuple[Term, ...]) -> Self:
        return type(self)(self.head, args, self.expr)


class Bound(Term):
    """The function `args[0]` with its first arguments given: a method value, or a `partial`.

    `head` names the last of them, which are keywords.
    """

    __slots__ = ()
    sealed = True
    head: tuple[str, ...]


class Outside(Term):
    """Something that a library defines, by its full name."""

    __slots__ = ("reflected",)
    head: str

    def __init__(self, name: str, reflected: bool = False) -> None:
        super().__init__(name)
        self.reflected = reflected
        """Whether it was reached through a string, as by `getattr(os, "getenv")`."""


class Making(NamedTuple):
    """The call that made a library's object: the function's full name, and the names of the keyword arguments."""

    name: str
    keywords: tuple[str, ...]
    place: Place


class Made(Term):
    """An object that a library's function returned, with the arguments that it was made from."""

    __slots__ = ()
    sealed = True
    head: Making


class Module(Term):
    """A package or module of this tree."""

    __slots__ = ()
    head: Package


class View(NamedTuple):
    """What reflection looks at: a type, or one of its fields."""

    kind: Definition | None
    member: Member | None = None
    """When set, the mirror shows this field of `kind`."""


class Mirror(Term):
    """A `reflect.Type`, `reflect.Value` or `reflect.StructField`: one view serves for all three."""

    __slots__ = ()
    head: View


class Part(NamedTuple):
    """Which part of a `NAME=value` entry, and what was done to the name."""

    part: str
    prefix: str = ""
    """What was cut from the name's start."""
    folded: bool = False
    """The name's letter case was changed."""
    separator: str = "_"
    """What its underscores were replaced with."""


class Ambient(Term):
    """The `entry`, `name` or `value` of any variable in the environment, as a loop over the environment sees it.

    It has no text. Its `head` records how the name was edited, so that a key can be mapped back to its variable.
    """

    __slots__ = ()
    head: Part


class Variable(Term):
    """Something that stands for a value. Substitution finds it by `head`."""

    __slots__ = ()
    waits = True

    def __init__(self, head: Any, args: tuple[Term, ...] = ()) -> None:
        super().__init__(head, args)
        self.free = self.free | {self}


class Position(NamedTuple):
    scope: Scope
    position: int


class Argument(Variable):
    """A parameter. `args[0]` is the `Opaque` of its declared type."""

    __slots__ = ()
    head: Position


class Element(Variable):
    """The element of `args[0]` that a loop is visiting."""

    __slots__ = ()


class Running(Variable):
    """What a variable holds when a round of a loop begins. It starts as `args[0]`."""

    __slots__ = ()


class Attribute(NamedTuple):
    """A field or method of the objects of `kind`, or with no `kind` of any object."""

    kind: Definition | None
    name: str
    assigned_only: bool = False
    """Leaves out what objects are made with."""


class Slot(Variable):
    """A field or method of an object that is not known: whatever the program puts there.

    `args[0]` is the `Opaque` of its declared type.
    """

    __slots__ = ()
    head: Attribute


class Operation(NamedTuple):
    """A function on terms, which is called as `run(solver, detail, *operands)`.

    `detail` is its constant part, such as the name in `owner.name`. It runs once its first `strict` operands are
    concrete, and gets the others as they are.
    """

    run: Callable[..., Term]
    detail: Hashable = None
    strict: int = ALL_OPERANDS
    binds: tuple[Hashable, ...] = ()
    """The heads of the variables that it binds, as a loop binds its element. They are not free in its `Apply`."""
    partial: bool = False
    """It gives a useful answer when an operand is unknown, as joining strings gives one with a hole."""

    def __call__(self, solver: Solver, *operands: Term) -> Term:
        return solver.apply(self, operands)


class Apply(Term):
    """An operation that waits for its operands."""

    __slots__ = ()
    waits = True
    head: Operation

    def __init__(self, head: Operation, args: tuple[Term, ...]) -> None:
        super().__init__(head, args)
        if head.binds:
            self.free = frozenset(variable for variable in self.free if variable.head not in head.binds)


UNKNOWN = Opaque(None)
"""Any value: the top of the lattice."""
NOTHING = Either(None)
"""No value, as on a path that is not taken: the bottom of the lattice."""
NIL = Scalar(None)
TRUE, FALSE = Scalar(True), Scalar(False)
EMPTY = Text("")
KEPT = Term("kept")
"""As the value of a field in `Changed`: whatever the field held before."""


def alternatives(term: Term) -> tuple[Term, ...]:
    return term.args if type(term) is Either else (term,)


def either(terms: Iterable[Term]) -> Term:
    """The join of `terms`, with no duplicates and no `Either` inside another."""
    given = list(terms)
    if len(given) == 1 and type(given[0]) is not Either:
        return given[0]
    options = list(
        dict.fromkeys([option for term in given for option in (term.args if type(term) is Either else (term,))])
    )
    if len(options) > 1 and Changed in map(type, options):
        options = _merge_objects(options)
    if len(options) > limits.CONTAINER_FORMS:
        options = _merge_containers(options)
    return options[0] if len(options) == 1 else Either(None, tuple(options))


def _merge_objects(options: list[Term]) -> list[Term]:
    """Forms of one object become one form with a choice in each field, or n conditional stores would make 2^n."""
    forms: dict[Term, list[Term]] = {}
    for option in options:
        forms.setdefault(option.args[0] if isinstance(option, Changed) else option, []).append(option)
    merged = []
    for root, same in forms.items():
        each = [form.fields if isinstance(form, Changed) else {} for form in same]
        fields = {name: either(own.get(name, KEPT) for own in each) for form in each for name in form}
        merged.append(same[0] if len(same) == 1 else changed(root, fields))
    return merged


def _merge_containers(options: list[Term]) -> list[Term]:
    """A list that is added to under n conditions has 2^n forms. One that holds all of it stands for them."""
    for kind in (Items, Table):
        same = [option for option in options if type(option) is kind]
        if len(same) > limits.CONTAINER_FORMS:
            entries = dict.fromkeys(entry for option in same for entry in option.args)
            shared = 0
            while all(shared < len(option.args) and option.args[shared] == same[0].args[shared] for option in same):
                shared += 1
            start = same[0].args[:shared]
            rest = [entry for entry in entries if entry not in start]
            if kind is Items:
                rest = [entry if isinstance(entry, Some | Spread) else Some(None, (entry,)) for entry in rest]
            options = [option for option in options if type(option) is not kind] + [kind(None, (*start, *rest))]
    return options


def origins_of(terms: Iterable[Term]) -> tuple[Origin, ...]:
    found: dict[Origin, None] = {}
    for term in terms:
        if isinstance(term, Text):
            found.update(dict.fromkeys(term.origins))
        elif isinstance(term, Items | Table | Pair):
            found.update(dict.fromkeys(origins_of(term.args[: limits.ORIGINS])))
    return tuple(found)[: limits.ORIGINS]


def unwrapped(term: Term) -> Term:
    """The plain value inside a value of a named type."""
    return (term.get(Instance.WRAPPED) or term) if isinstance(term, Instance) else term


def exposed(term: Term) -> list[Variable]:
    """The variables that keep `term` from being concrete, innermost first."""
    found: dict[Variable, None] = {}
    seen: set[int] = set()

    def visit(inner: Term) -> None:
        if inner.free and not inner.sealed and id(inner) not in seen:
            seen.add(id(inner))
            for arg in inner.args:
                visit(arg)
            if isinstance(inner, Variable) and inner in term.free:
                found[inner] = None

    visit(unwrapped(term))
    return list(found)
