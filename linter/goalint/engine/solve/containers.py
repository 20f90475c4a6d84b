"""The solver's lists and maps: making, changing, indexing and looping over them.

    ["A", *more]                # Items(Text("A"), Spread(more)); the spread is opened once `more` is known
    [read() for _ in lines]     # Items(Some(UNKNOWN)): any number of unknown elements
    {"a": 1}[key]               # Table(Pair("a", 1)); an unknown key may find any of the values

A loop over known elements is unrolled, by substituting each element into the loop's body. The process's environment is
a map like any other, whose one pair stands for every variable: looking a key up in it gives that variable's value.

Each `_name(solver, detail, *operands)` function is the body of an `Operation`, and runs once its operands are concrete.
It returns an `Apply` of itself when it has to wait longer, as for a spread. `terms` defines these classes.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING

from goalint.base import limits
from goalint.engine.solve.terms import (
    HOLE_MARK,
    NIL,
    NOTHING,
    UNKNOWN,
    Ambient,
    Apply,
    Declared,
    Element,
    Instance,
    Items,
    Opaque,
    Operation,
    Outside,
    Pair,
    Part,
    Place,
    Scalar,
    Some,
    Spread,
    Table,
    Term,
    Text,
    alternatives,
    either,
    unwrapped,
)

if TYPE_CHECKING:
    from goalint.engine.solve.evaluator import Solver

NAME, VALUE, ENTRY = Ambient(Part("name")), Ambient(Part("value")), Ambient(Part("entry"))
ENVIRON_TABLE = Table(None, (Pair(None, (NAME, VALUE)),))
ENVIRON_ITEMS = Items(None, (Some(None, (ENTRY,)),))
LIVE_ENVIRON = frozenset({"os.environ", "os.environb", "posix.environ", "nt.environ", "os.environ._data"})


def contents(term: Term) -> Term:
    """`term` as a plain container: a named type is unwrapped, and `os.environ` becomes `ENVIRON_TABLE`."""
    term = unwrapped(term)
    return ENVIRON_TABLE if isinstance(term, Outside) and term.head in LIVE_ENVIRON else term


def some(term: Term) -> Some:
    return Some(None, (term,))


def spread(term: Term) -> Spread:
    return Spread(None, (term,))


def items(entries: Iterable[Term]) -> Items:
    """A list, with each spread of something known opened up."""
    flat: list[Term] = []
    for entry in entries:
        if not isinstance(entry, Spread) or entry.args[0].waits:
            flat.append(entry)
        elif len(options := alternatives(entry.args[0])) == 1:
            flat += sequence(options[0])
        else:
            # It is one of several lists, so each of their elements may be there or not.
            inner = (each for option in options for each in ((spread(option),) if option.waits else sequence(option)))
            flat += dict.fromkeys(each if isinstance(each, Some | Spread) else some(each) for each in inner)
    return Items(None, tuple(flat))


def table(entries: Iterable[Term]) -> Table:
    """A map, with each spread of something known opened up. Of two equal entries, the later stays."""
    flat: list[Term] = []
    for entry in entries:
        if isinstance(entry, Spread):
            for option in alternatives(entry.args[0]):
                flat += [spread(option)] if option.waits else _pairs(contents(option))
        else:
            flat.append(entry)
    return Table(None, tuple(reversed(dict.fromkeys(reversed(flat)))))


def _pairs(term: Term) -> list[Term]:
    """The entries of a map, or of the map that `dict(term)` would make."""
    if isinstance(term, Table):
        return list(term.args)
    if isinstance(term, Items):
        rows = [row for element in elements(term) for row in alternatives(element)]
        return [
            Pair(None, row.args if isinstance(row, Items) and len(row.args) == 2 else (UNKNOWN,) * 2) for row in rows
        ]
    return [] if term == NIL else [Pair(None, (UNKNOWN, element_type(term)))]


def sequence(term: Term) -> tuple[Term, ...]:
    """What a Python loop over `term` visits, in order, as the entries of a list."""
    term = contents(term)
    if isinstance(term, Items):
        return term.args
    if isinstance(term, Table):
        return tuple(_entry_for_pair(entry, entry.args[0]) for entry in term.args)
    if isinstance(term, Text) and term.exact:
        return tuple(Text(letter, term.origins) for letter in term.head)
    return () if term == NIL else (some(element_type(term)),)


def _entry_for_pair(entry: Term, value: Term) -> Term:
    """The list entry that has `value` for a map's `entry`. A key that is not known stands for any number of pairs."""
    return entry if isinstance(entry, Spread) else some(value) if isinstance(entry.args[0], Ambient | Opaque) else value


def elements(term: Term) -> list[Term]:
    """Each value that a Python loop over `term` can visit."""
    return [
        Element(("spread", entry.args[0]), entry.args) if isinstance(entry, Spread) else _element_of(entry)
        for entry in sequence(term)
    ]


def _element_of(entry: Term) -> Term:
    return entry.args[0] if isinstance(entry, Some) else entry


def is_fixed(entries: Iterable[Term]) -> bool:
    """Whether each entry is exactly one element, so that positions and the length are known."""
    return not any(isinstance(entry, Some | Spread) for entry in entries)


def element_type(term: Term) -> Term:
    """Any element of a value that is only known by its type, such as `[]T`, `map[K]T` or `list[T]`."""
    if not isinstance(term, Opaque) or term.head is None or term.head.file is None:
        return UNKNOWN
    text = term.head.text.lstrip("*")
    if text.startswith(("[", "map[")):
        inner = text.partition("]")[2]
    else:
        inner = text.partition("[")[2].removesuffix("]").removesuffix(", ...").rpartition(",")[2].strip()
    return Opaque(Declared(term.head.file, inner)) if inner else UNKNOWN


def visiting(head: Hashable, source: Term) -> Term:
    """A loop's element. It stays a variable, so that two uses of it agree, unless there is only one thing it can be."""
    if source.waits or len(alternatives(source)) != 1:
        return Element(head, (source,))
    found = elements(source)
    return found[0] if len(found) == 1 else Element(head, (source,))


def _view(solver: Solver, view: str, owner: Term) -> Term:
    """A map's `keys`, `values` or `items`; or with `range`, the pairs that a Go loop visits."""
    owner = contents(owner)
    entries = owner.args if isinstance(owner, Table) else sequence(owner)
    if any(isinstance(entry, Spread) for entry in entries):
        parts = [entry.args[0] if isinstance(entry, Spread) else owner.with_args((entry,)) for entry in entries]
        return items(spread(Operation(_view, view)(solver, part)) for part in parts)
    if isinstance(owner, Table) or view != "range":
        pairs = _pairs(owner)
        column = {"keys": 0, "values": 1}.get(view)
        return items(
            _entry_for_pair(pair, Items(None, pair.args) if column is None else pair.args[column]) for pair in pairs
        )
    fixed = is_fixed(entries)
    if isinstance(owner, Scalar) and isinstance(owner.head, int):
        return Items(None, tuple(Items(None, (number, number)) for number in count(0, owner.head, 1).args))
    rows = (
        Items(None, (Scalar(place) if fixed else UNKNOWN, _element_of(entry))) for place, entry in enumerate(entries)
    )
    return items(some(row) if isinstance(entry, Some) else row for row, entry in zip(rows, entries, strict=True))


KEYS, VALUES, PAIRS, RANGE = (Operation(_view, view) for view in ("keys", "values", "items", "range"))


def count(start: object, stop: object, step: object) -> Items:
    """The numbers of `range(start, stop, step)`, or any number of unknown ones if they are unknown or too many."""
    if isinstance(start, int) and isinstance(stop, int) and isinstance(step, int) and step:
        numbers = range(start, stop, step)[: limits.ALTERNATIVES + 1]
        if len(numbers) <= limits.ALTERNATIVES:
            return Items(None, tuple(Scalar(number) for number in numbers))
    return Items(None, (some(UNKNOWN),))


def key_for(name: Ambient, key: Text) -> Text:
    """The variable that is found under `key` in a copy of the environment whose names were changed."""
    text = key.head.replace(name.head.separator, "_") if name.head.separator else key.head
    return Text(name.head.prefix + (text.upper() if name.head.folded else text), key.origins)


def lookup(solver: Solver, owner: Table, key: Term, missing: Term) -> Term:
    """What `key` may find, from the last entry back to the first sure match. With none, it may also be `missing`."""
    found: list[Term] = []
    for entry in reversed(owner.args):
        if isinstance(entry, Spread):
            found.append(INDEX(solver, entry.args[0], key))
            continue
        for own in map(unwrapped, alternatives(entry.args[0])):
            if isinstance(own, Ambient):
                found.append(solver.setting(key_for(own, key) if isinstance(key, Text) else UNKNOWN))
            elif not _is_exact(own) or not _is_exact(key):
                found.append(entry.args[1])
            elif own == key:
                return either([*found, entry.args[1]])
    return either([*found, missing]) if missing is not NOTHING or found else UNKNOWN


def _is_exact(term: Term) -> bool:
    return isinstance(term, Scalar) or (isinstance(term, Text) and term.exact)


def _index(solver: Solver, _: None, owner: Term, key: Term) -> Term:
    if isinstance(owner, Instance) and owner.get(Instance.WRAPPED) is None:
        return solver.objects.subscript(owner, key)
    owner, key = contents(owner), unwrapped(key)
    if isinstance(owner, Table):
        return lookup(solver, owner, key, NOTHING)
    if isinstance(owner, Items | Text):
        if isinstance(key, Text):
            return NOTHING
        entries = sequence(owner)
        if isinstance(key, Scalar) and isinstance(place := key.head, int):
            if is_fixed(entries[: place + 1] if place >= 0 else entries[place:]):
                return entries[place] if -len(entries) <= place < len(entries) else NOTHING
            if any(isinstance(entry, Spread) for entry in entries):
                return Apply(INDEX, (owner, key))
        return either(elements(owner)) if isinstance(owner, Items) else UNKNOWN
    if isinstance(owner, Outside) and owner.head == "sys.modules":
        return solver.objects.imported(None, key)
    if isinstance(owner, Outside) and owner.head in ("os.Args", "sys.argv"):
        return Opaque(Declared(None, owner.head)) if key == Scalar(0) else UNKNOWN
    # A function with type arguments is still that function.
    return owner if owner.sealed or isinstance(owner, Outside) else element_type(owner)


INDEX = Operation(_index)


def _item(solver: Solver, place: int, owner: Term) -> Term:
    """One of several results. A library's function that also returns an error is modelled as its first result."""
    if isinstance(owner, Items | Instance):
        return INDEX(solver, owner, Scalar(place))
    return owner if place == 0 else UNKNOWN


def item(place: int) -> Operation:
    return Operation(_item, place)


def _store(solver: Solver, place: Place | None, owner: Term, key: Term, value: Term) -> Term:
    if isinstance(owner, Instance):
        inner = owner.get(Instance.WRAPPED)
        return owner if inner is None else owner.with_args((store(place)(solver, inner, key, value),))
    if not isinstance(owner, Items):
        return table([spread(owner), Pair(place, (key, value))])
    if key.waits:
        return Apply(Operation(_store, place, strict=2), (owner, key, value))
    entries = owner.args
    if isinstance(key, Scalar) and isinstance(at := key.head, int) and is_fixed(entries) and 0 <= at < len(entries):
        return Items(None, (*entries[:at], value, *entries[at + 1 :]))
    return Items(None, tuple(some(each) for each in dict.fromkeys([*elements(owner), value])))


def store(place: Place | None) -> Operation:
    """The container after `owner[key] = value`."""
    return Operation(_store, place, strict=1)


def _without(solver: Solver, _: None, owner: Term, key: Term) -> Term:
    if isinstance(owner, Table) and _is_exact(key):
        return Table(None, tuple(entry for entry in owner.args if entry.args[0] != key))
    if isinstance(owner, Items):
        return items(entry if isinstance(entry, Some | Spread) else some(entry) for entry in owner.args if entry != key)
    return owner


WITHOUT = Operation(_without)


def _fold(solver: Solver, heads: tuple[Hashable, Hashable], source: Term, initial: Term, step: Term) -> Term:
    """A variable after a loop. The loop is unrolled when its elements are known."""
    running, element = heads
    value = initial
    entries = sequence(source)
    if any(isinstance(entry, Spread) for entry in entries):
        return Apply(fold(running, element), (source, initial, step))
    for entry in entries:
        if isinstance(entry, Some):
            # Any number of rounds: a string may have grown, and a number is no longer known.
            grown = either(_widened(option) for option in alternatives(value))
            value = either([value, solver.substitute(step, {running: grown, element: entry.args[0]})])
        else:
            value = solver.substitute(step, {running: value, element: entry})
    return value


def _widened(term: Term) -> Term:
    """A variable's value after an unknown number of earlier rounds."""
    if isinstance(term, Items):
        return Items(None, (*term.args, some(NOTHING)))
    return (
        Text(term.head + HOLE_MARK, term.origins)
        if isinstance(term, Text)
        else UNKNOWN
        if type(term) is Scalar
        else term
    )


def fold(running: Hashable, element: Hashable) -> Operation:
    """`running` and `element` are the heads of the variables in the step: the value so far, and the loop's element."""
    return Operation(_fold, (running, element), strict=1, binds=(running, element))


def _gather(solver: Solver, detail: tuple[Hashable, bool], source: Term, body: Term) -> Term:
    """A comprehension: `body`, a list or a map, once for each element."""
    element, is_map = detail
    entries = sequence(source)
    if any(isinstance(entry, Spread) for entry in entries):
        return Apply(gather(element, is_map), (source, body))
    parts: list[Term] = []
    for entry in entries:
        part = solver.substitute(body, {element: _element_of(entry)})
        if isinstance(entry, Some) and not is_map:
            part = Items(None, tuple(some(each) for each in elements(items([spread(part)]))))
        parts.append(spread(part))
    return table(parts) if is_map else items(parts)


def gather(element: Hashable, is_map: bool) -> Operation:
    return Operation(_gather, (element, is_map), strict=1, binds=(element,))
