"""The expressions, statements and definitions that Go and Python are lowered to.

Nodes are named tuples, because they are built by the hundred thousand. `at` packs a node's start and end offsets;
`SourceFile.site` turns it into a place. `tag` tells the kinds apart in the cache and is never passed.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TypeAlias

from goalint.engine.facts.nominal import NamedTuple

OFFSET_BITS = 26
_ANONYMOUS = "struct·"


def start_of(at: int) -> int:
    return at >> OFFSET_BITS


def end_of(at: int) -> int:
    return at & ((1 << OFFSET_BITS) - 1)


def anonymous_name(offset: int) -> str:
    """The made-up name of a struct type that is written out where it is used. No identifier can clash with it."""
    return f"{_ANONYMOUS}{offset}"


def is_anonymous(declared: str) -> bool:
    """Whether a name, or a type such as a list of it, has an `anonymous_name`."""
    return _ANONYMOUS in declared


def without_offset(declared: str) -> str:
    """A type's text as it stays when an anonymous struct in it moves."""
    before, mark, _ = declared.partition(_ANONYMOUS)
    return before + mark[:-1]


def encloses(outer: int, inner: int) -> bool:
    return start_of(outer) <= start_of(inner) and end_of(inner) <= end_of(outer)


class Const(NamedTuple):
    """A literal. `nil` is None, a Go rune is its number, and Python's `b"x"` is `Op("bytes", [Const("x")])`."""

    value: str | int | float | bool | None
    at: int
    tag: int = -1


class Name(NamedTuple):
    """An identifier. In a flow, where locals are replaced by their values, it is a global or a builtin."""

    id: str
    at: int
    tag: int = -2


class Field(NamedTuple):
    """`owner.name`"""

    owner: Expr
    name: str
    at: int
    tag: int = -3


class Index(NamedTuple):
    """`owner[key]`"""

    owner: Expr
    key: Expr
    at: int
    tag: int = -4


class Call(NamedTuple):
    """A call or a Go conversion. A spread argument is `Op("spread")`; `**x` is a keyword named `**`."""

    callee: Expr
    args: tuple[Expr, ...]
    keywords: tuple[tuple[str, Expr], ...]
    at: int
    tag: int = -5


class Op(NamedTuple):
    """An operator.

    Binary ones keep their spelling (`+`, `==`, `in`, `not in`, `is`, `is not`), but `&&` and `||` are `and` and `or`.
    The rest: `not`, `neg`, `pos`, `invert`, `addr`, `deref`, `receive`, `send`, `await`, `yield`, `yield from`,
    `spread`, `bytes`, `concat` (an f-string), `format` (value, conversion and spec in an f-string),
    `slice` (value, low, high, step), `if` (test, then, else), `:=` (name, value), `cast` (value, type), and
    `range` (what a Go loop visits, as pairs).
    """

    op: str
    args: tuple[Expr, ...]
    at: int
    tag: int = -6


class Record(NamedTuple):
    """A literal `list`, `tuple`, `set`, `map` or `struct`. A Go literal of a named type is a `struct`.

    `keys` is empty, or has one entry for each value: a `Const` name for a struct's field, None for `**x`.
    """

    kind: str
    type: str
    keys: tuple[Expr | None, ...]
    values: tuple[Expr, ...]
    at: int
    tag: int = -7


class Parameter(NamedTuple):
    """`kind` is `plain`, `receiver` (Go), `rest` (`...T`, `*args`), `keyword` (only) or `keywords` (`**kwargs`)."""

    name: str
    type: str
    default: Expr | None
    kind: str
    at: int
    tag: int = -8


class Function(NamedTuple):
    """A function, method, closure or lambda. A method's receiver is its first parameter.

    A nested `def` is an assignment of one of these to its name. Docstrings are left out of `body`.
    """

    name: str
    params: tuple[Parameter, ...]
    results: tuple[Parameter, ...]
    body: tuple[Stmt, ...]
    decorators: tuple[Expr, ...]
    is_async: bool
    at: int
    tag: int = -9


class Clause(NamedTuple):
    """One `for target in source if tests` of a comprehension."""

    target: Expr
    source: Expr
    tests: tuple[Expr, ...]
    at: int
    tag: int = -10


class Comprehension(NamedTuple):
    """`kind` is `list`, `set`, `map` or `generator`. Only a map has a `key`."""

    kind: str
    key: Expr | None
    value: Expr
    clauses: tuple[Clause, ...]
    at: int
    tag: int = -11


class TypeName(NamedTuple):
    """A Go type where a value could stand, as in `[]byte(s)` and `make(map[string]int)`."""

    text: str
    at: int
    tag: int = -12


class Unknown(NamedTuple):
    """Something that the form does not model, with the expressions inside it. No two are the same value."""

    reason: str
    parts: tuple[Expr, ...]
    at: int
    tag: int = -13


class Param(NamedTuple):
    """In a flow: the argument at `position` of the function whose `at` is `scope`."""

    name: str
    position: int
    scope: int
    type: str
    at: int
    tag: int = -14


class Phi(NamedTuple):
    """In a flow: one of several values, by the path taken."""

    options: tuple[Expr, ...]
    at: int
    tag: int = -15


class Each(NamedTuple):
    """In a flow: the element of `source` that the loop at `at` is visiting."""

    source: Expr
    at: int
    tag: int = -16


class Carried(NamedTuple):
    """In a flow: what `name` holds when a round of the loop at `at` begins. It starts as `initial`."""

    name: str
    initial: Expr
    at: int
    tag: int = -17


class Fold(NamedTuple):
    """In a flow: a variable after a loop. Each round turns `carried` into `step`."""

    carried: Carried
    step: Expr
    each: Each | None
    at: int
    tag: int = -18


class Update(NamedTuple):
    """In a flow: `base` after it was changed in place.

    `how` is `index` (args: key, value), `field` (args: `Const` name, value), `delete` (args: key), or the name of a
    method such as `append` or `WriteString`, with its arguments.
    """

    base: Expr
    how: str
    args: tuple[Expr, ...]
    at: int
    tag: int = -19


class Assign(NamedTuple):
    """`op` is `=`, `:=` (any Go declaration) or a compound such as `+=`. `x++` is `x += 1`.

    Several targets are a Python chain. `a, b = …` has one target, a tuple `Record`. A bare declaration has no value.
    """

    targets: tuple[Expr, ...]
    value: Expr | None
    op: str
    type: str
    at: int
    tag: int = -20


class Evaluate(NamedTuple):
    """An expression used as a statement."""

    value: Expr
    at: int
    tag: int = -21


class Return(NamedTuple):
    """Several results are one tuple `Record`."""

    value: Expr | None
    at: int
    tag: int = -22


class If(NamedTuple):
    test: Expr
    then: tuple[Stmt, ...]
    orelse: tuple[Stmt, ...]
    at: int
    tag: int = -23


class Loop(NamedTuple):
    """A loop over `source`, or while `test` holds, or with neither for ever.

    A Go loop's source is `Op("range")` and its target a tuple of index and value. Its post statement ends `body`.
    """

    target: Expr | None
    source: Expr | None
    test: Expr | None
    body: tuple[Stmt, ...]
    orelse: tuple[Stmt, ...]
    at: int
    tag: int = -24


class Case(NamedTuple):
    """With no tests, the default."""

    tests: tuple[Expr, ...]
    body: tuple[Stmt, ...]
    at: int
    tag: int = -25


class Switch(NamedTuple):
    """A `switch`, `select` or `match`. With no subject, each case's tests are conditions."""

    subject: Expr | None
    cases: tuple[Case, ...]
    at: int
    tag: int = -26


class Handler(NamedTuple):
    """An `except` clause. With no types, a bare one."""

    types: tuple[Expr, ...]
    name: str
    body: tuple[Stmt, ...]
    at: int
    tag: int = -27


class Try(NamedTuple):
    body: tuple[Stmt, ...]
    handlers: tuple[Handler, ...]
    orelse: tuple[Stmt, ...]
    final: tuple[Stmt, ...]
    at: int
    tag: int = -28


class With(NamedTuple):
    """One context manager. Several in a statement are nested."""

    manager: Expr
    target: Expr | None
    body: tuple[Stmt, ...]
    at: int
    tag: int = -29


class Raise(NamedTuple):
    value: Expr | None
    at: int
    tag: int = -30


class Assert(NamedTuple):
    test: Expr
    message: Expr | None
    at: int
    tag: int = -31


class Jump(NamedTuple):
    """`kind` is `break`, `continue`, `goto`, `fallthrough`, or `label` for a place that a `goto` can reach."""

    kind: str
    label: str
    at: int
    tag: int = -32


class Defer(NamedTuple):
    """`kind` is `defer` or `go`."""

    kind: str
    call: Expr
    at: int
    tag: int = -33


class Delete(NamedTuple):
    targets: tuple[Expr, ...]
    at: int
    tag: int = -34


class Import(NamedTuple):
    """Binds `alias` to `module`, or to its member `name`.

    A relative Python module keeps its leading dots. `*` and Go's dot import have the alias `*`. With no alias, a Go
    import binds the package's own name, and Python's `import a.b` binds `a`.
    """

    module: str
    name: str
    alias: str
    at: int
    tag: int = -35


class Outer(NamedTuple):
    """`kind` is `global` or `nonlocal`."""

    kind: str
    names: tuple[str, ...]
    at: int
    tag: int = -36


class Block(NamedTuple):
    """A Go scope: braces, or an `if`, `for` or `switch` together with its init statement."""

    body: tuple[Stmt, ...]
    at: int
    tag: int = -37


class Declare(NamedTuple):
    """Marks where a `def` or `class` stands that is a definition of its own. `at` is that definition's."""

    name: str
    at: int
    tag: int = -38


class Member(NamedTuple):
    """A struct's field, an interface's method, or an annotated attribute of a class. `label` is a Go tag."""

    name: str
    type: str
    label: str
    embedded: bool
    at: int
    tag: int = -39


class Class(NamedTuple):
    """A Python class or a Go type. Its methods are definitions of their own.

    `kind` is `class`, `struct`, `interface`, or `named` for any other Go type, which `underlying` spells.
    """

    name: str
    kind: str
    bases: tuple[Expr, ...]
    keywords: tuple[tuple[str, Expr], ...]
    members: tuple[Member, ...]
    underlying: str
    body: tuple[Stmt, ...]
    decorators: tuple[Expr, ...]
    at: int
    tag: int = -40


Expr: TypeAlias = (
    Const
    | Name
    | Field
    | Index
    | Call
    | Op
    | Record
    | Function
    | Comprehension
    | TypeName
    | Unknown
    | Param
    | Phi
    | Each
    | Carried
    | Fold
    | Update
)
Stmt: TypeAlias = (
    Assign
    | Evaluate
    | Return
    | If
    | Loop
    | Switch
    | Try
    | With
    | Raise
    | Assert
    | Jump
    | Defer
    | Delete
    | Import
    | Outer
    | Block
    | Declare
)
Node: TypeAlias = Expr | Stmt | Parameter | Clause | Case | Handler | Member | Class


def children(node: Node) -> list[Node]:
    """The nodes directly inside `node`, in the order of its fields."""
    found: list[Node] = []
    for item in node:
        if type(item) is tuple:
            found += children(item)  # type: ignore[arg-type]
        elif isinstance(item, tuple):
            found.append(item)  # type: ignore[arg-type]
    return found


def walk(root: Node | tuple[Node, ...]) -> Iterator[Node]:
    """Every node under `root`, parents first. A value that a flow shares between places comes once."""
    pending: list[tuple[object, ...]] = [root]
    seen: set[int] = set()
    while pending:
        item = pending.pop()
        if type(item) is not tuple:
            if id(item) in seen:
                continue
            seen.add(id(item))
            yield item  # type: ignore[misc]
        for inner in item[::-1]:
            if isinstance(inner, tuple):
                pending.append(inner)


def operands(node: Node) -> tuple[Expr, ...]:
    """What an event passes, stores, returns or indexes by."""
    if isinstance(node, Call):
        return (*node.args, *(value for _, value in node.keywords))
    if isinstance(node, Assign | Return):
        return (node.value,) if node.value else ()
    return (node.key,) if isinstance(node, Index) else ()


def dotted(value: Expr) -> str | None:
    """`a.b.c` for a chain of fields on a name."""
    names = []
    while isinstance(value, Field):
        names.append(value.name)
        value = value.owner
    return ".".join([value.id, *reversed(names)]) if isinstance(value, Name) else None
