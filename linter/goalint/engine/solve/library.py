"""Models of library functions: the means to write one, and those that several languages share.

A model gives the term that a call returns. Each language has a table of them, by the function's full name:

    "os.path.dirname": pure(posixpath.dirname),   # folded by running a Python function on the known arguments
    "strings.Join": of(JOIN, 1, 0),               # an operation of the solver, on the arguments at these positions
    "slices.Clone": same(),                       # returns its first argument

A function that is given to `pure` gets strings with a `HOLE_MARK` for each hole. It calls `exact` on those that it
needs whole, and the result is then unknown if they have one.
"""

from __future__ import annotations

import base64
import posixpath
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from goalint.base import limits
from goalint.engine.solve import containers, strings
from goalint.engine.solve.arguments import Arguments
from goalint.engine.solve.containers import contents, is_fixed, items, sequence, some, spread, table
from goalint.engine.solve.strings import CONCATENATE, SPELLED, exact, folding
from goalint.engine.solve.terms import (
    EMPTY,
    HOLE_MARK,
    NOTHING,
    SETTING,
    UNKNOWN,
    Ambient,
    Apply,
    Items,
    Operation,
    Pair,
    Place,
    Scalar,
    Spread,
    Table,
    Term,
    Text,
)

if TYPE_CHECKING:
    from goalint.engine.solve.evaluator import Solver

# Matches `[^A-Z0-9]+`, `\W` and `-`.
_SIMPLE_PATTERN = r"(?:\[(?:[^\]\\]|\\.)+\]|\\[wWsSdD.]|[-\w]+)\+?"

Model = Callable[["Solver", Arguments], Term]
"""Gives the result of a library's function. A method's receiver is its first argument."""


def of_all(operation: Operation) -> Model:
    """Applies an operation to all the positional arguments."""
    opened = Operation(_unpack_arguments, operation)
    return lambda solver, given: opened(solver, given.rest(solver))


def _unpack_arguments(solver: Solver, operation: Operation, given: Items) -> Term:
    if any(isinstance(entry, Spread) for entry in given.args):
        return Apply(Operation(_unpack_arguments, operation), (given,))
    return operation(solver, *(entry if is_fixed([entry]) else UNKNOWN for entry in given.args))


def of(operation: Operation, *positions: int) -> Model:
    """Applies an operation to the arguments at these positions."""
    return lambda solver, given: operation(solver, *(given.get(solver, at, default=UNKNOWN) for at in positions))


def pure(function: Callable[..., object], on_environment: str = "") -> Model:
    """Runs a function of plain values. `strings.folding` lists the values of `on_environment`."""
    return of_all(folding(on_environment, function))


def same(position: int = 0) -> Model:
    return lambda solver, given: given.get(solver, position, default=UNKNOWN)


def constant(term: Term) -> Model:
    return lambda solver, given: term


def as_bytes(value: Any) -> bytes:
    text = "".join(chr(each) if isinstance(each, int) else each for each in value)
    return exact(text).encode("latin-1")


def from_base64(value: Any) -> bytes:
    return base64.urlsafe_b64decode(as_bytes(value) + b"==")


def split(text: str, separator: str | None = None, most: int = -1) -> list[object]:
    """A text that is all hole may have any number of pieces, which `...` stands for."""
    pieces = list(exact(text)) if separator == "" else text.split(separator and exact(separator), most)
    return [... if piece in (HOLE_MARK, SETTING) and len(pieces) == 1 else piece for piece in pieces]


def _replace(text: str, old: str, new: str, most: int = -1) -> str:
    exact(old)
    if len(text) * len(new) > limits.REPLACED_LENGTH:
        raise strings.Unfoldable
    return text.replace(old, new, most)


def substitute_letters(pattern: str, new: str, text: str) -> str:
    """`re.sub`, for a pattern that is a set of characters or a plain word, and so cannot backtrack."""
    if not re.fullmatch(_SIMPLE_PATTERN, pattern) or "\\" in new or "$" in new:
        raise strings.Unfoldable
    try:
        return "".join(
            re.sub(pattern, new, part) if part != HOLE_MARK else part for part in re.split(f"({HOLE_MARK})", text)
        )
    except re.error:
        raise strings.Unfoldable from None


def _starts(text: str, start: Any) -> bool:
    return exact(text).startswith(tuple(map(exact, start)) if isinstance(start, list) else exact(start))


def _path(*parts: str) -> str:
    return posixpath.normpath(posixpath.join(*parts)) if parts else "."


def _sprint(*values: object) -> str:
    return "".join(map(strings.formatted, values))


def append(solver: Solver, given: Arguments) -> Term:
    """The list with the other arguments added. A `NAME=value` string among them remembers this place."""
    added = (solver.force(value) for value in given.positional[1:])
    placed = (each if isinstance(each, Spread) else strings.placed(given.place)(solver, each) for each in added)
    return items([spread(given.get(solver, 0)), *placed])


def chain(solver: Solver, given: Arguments) -> Term:
    return items(spread(each) for each in containers.elements(given.rest(solver)))


def _reverse(solver: Solver, _: None, subject: Term) -> Term:
    entries = sequence(subject)
    return Items(None, entries[::-1]) if is_fixed(entries) else subject


def _sorted(solver: Solver, _: None, subject: Term) -> Term:
    entries = sequence(subject)
    if all(isinstance(entry, Text) and entry.exact for entry in entries):
        return Items(None, tuple(sorted(entries, key=lambda entry: entry.head)))
    return items(entry if not is_fixed([entry]) else some(entry) for entry in entries)


def mapped(solver: Solver, given: Arguments) -> Term:
    """`map(function, source)`, as the comprehension `[function(x) for x in source]`."""
    element = containers.visiting(given.place, source := given.get(solver, 1, default=UNKNOWN))
    result = solver.call(given.get(solver, 0, default=UNKNOWN), Arguments(given.place, (element,)))
    return containers.gather(given.place, is_map=False)(solver, source, Items(None, (result,)))


def _get(solver: Solver, _: None, owner: Term, key: Term, default: Term) -> Term:
    owner = contents(owner)
    return containers.lookup(solver, owner, key, default) if isinstance(owner, Table) else UNKNOWN


def get_or_default(solver: Solver, given: Arguments) -> Term:
    owner, key = given.get(solver, 0), given.get(solver, 1, "key", UNKNOWN)
    return Operation(_get, strict=2)(solver, owner, key, given.get(solver, 2, "default", NOTHING))


def _parsed(solver: Solver, _: None, value: Term) -> Term:
    """`int(value)` and its kin. An environment variable's value that is parsed still counts as that value."""
    if isinstance(value, Text) and value.head.isdecimal() and len(value.head) <= limits.PARSED_DIGITS:
        return Scalar(int(value.head))
    return value if isinstance(value, Scalar) or value == Text(SETTING) else UNKNOWN


UPPER, LOWER = pure(str.upper, on_environment="same"), pure(str.lower, on_environment="fold")
STRIP = pure(str.strip, on_environment="same")
REPLACE = pure(_replace, on_environment="replace")
REMOVE_PREFIX = pure(lambda text, start: text.removeprefix(exact(start)), on_environment="removeprefix")
REMOVE_SUFFIX = pure(lambda text, end: text.removesuffix(exact(end)), on_environment="same")
STARTS = pure(_starts)
ENDS = pure(lambda text, end: exact(text).endswith(exact(end)))
FIND = pure(lambda text, part: exact(text).find(chr(part) if isinstance(part, int) else exact(part)))
RFIND = pure(lambda text, part: exact(text).rfind(exact(part)))
FROM_HEX = pure(lambda text: bytes.fromhex(as_bytes(text).decode()))
STRING = of(CONCATENATE, 0)
PATH = pure(_path)
SORTED = of(Operation(_sorted), 0)
SPRINT = pure(_sprint)
REVERSE = Operation(_reverse)
PARSED = of(Operation(_parsed), 0)


def _after_write(solver: Solver, given: Arguments) -> Term:
    """A string builder is modelled as its text so far."""
    return CONCATENATE(solver, given.get(solver, 0), SPELLED(solver, given.get(solver, 1, default=UNKNOWN)))


def _after_print(model: Model) -> Model:
    return lambda solver, given: CONCATENATE(
        solver, given.get(solver, 0), model(solver, given._replace(values=given.values[1:]))
    )


def _insert(solver: Solver, given: Arguments) -> Term:
    owner, value = given.get(solver, 0), given.get(solver, 2, default=UNKNOWN)
    return items([value, spread(owner)] if given.get(solver, 1) == Scalar(0) else [spread(owner), some(value)])


def _store(solver: Solver, given: Arguments) -> Term:
    return containers.store(given.place)(solver, *(given.get(solver, at, default=UNKNOWN) for at in range(3)))


def _set_default(solver: Solver, given: Arguments) -> Term:
    operands = (given.get(solver, at, default=UNKNOWN) for at in range(3))
    return Operation(_with_default, given.place, strict=1)(solver, *operands)


def _with_default(solver: Solver, place: Place, owner: Term, key: Term, value: Term) -> Term:
    """An entry that the map has already wins. In the environment that is not known, so the new one comes last."""
    if isinstance(owner, Table) and not any(isinstance(entry.args[0], Ambient) for entry in owner.args):
        return table([Pair(place, (key, value)), spread(owner)])
    return containers.store(place)(solver, owner, key, value)


def _emptied(solver: Solver, _: None, owner: Term) -> Term:
    return EMPTY if isinstance(owner, Text) else type(owner)(None) if isinstance(owner, Items | Table) else owner


def _update(solver: Solver, _: None, owner: Term, *others: Term) -> Term:
    parts = [spread(each) for each in (owner, *others)]
    return items(parts) if isinstance(owner, Items) else table(parts)


CHANGES: dict[str, Model] = {
    **dict.fromkeys(("write", "Write", "WriteString", "WriteByte", "WriteRune"), _after_write),
    **dict.fromkeys(("append", "add"), append),
    **dict.fromkeys(("index", "Store"), _store),
    **dict.fromkeys(("delete", "pop", "remove"), of(containers.WITHOUT, 0, 1)),
    **dict.fromkeys(("clear", "Reset"), of(Operation(_emptied), 0)),
    "Fprint": _after_print(SPRINT),
    "Fprintf": _after_print(of_all(strings.PERCENT)),
    "extend": chain,
    "insert": _insert,
    "reverse": of(REVERSE, 0),
    "setdefault": _set_default,
    "update": of_all(Operation(_update, strict=1)),
}
"""What a container or builder holds after a change in place, by `Update.how`. It is the model's first argument."""
