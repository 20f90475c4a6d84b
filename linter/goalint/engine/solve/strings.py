"""Constant folding of operators and string functions. An unknown operand leaves a hole in the result.

    "APP_" + name.upper()       # with name "port": Text("APP_PORT"); with an unknown name: Text("APP_" + HOLE_MARK)
    "%s_%d" % (kind, 2)         # formats keep their holes in the same way

A function is folded by running a Python equivalent on the plain values of its operands. One that needs more than is
known raises `Unfoldable`, and gives `UNKNOWN`. Each `_name(solver, detail, *operands)` is the body of an `Operation`.

A loop over the environment sees an `Ambient`, which stands for any `NAME=value` entry and has no text. Operations on it
record which part they give and how the name was edited: `entry.split("=")[0].lower()` is the name, case-folded.
"""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any

from goalint.base import limits
from goalint.engine.solve import containers
from goalint.engine.solve.containers import ENTRY, VALUE, contents, is_fixed, items, sequence, some, spread, table
from goalint.engine.solve.terms import (
    ALL_OPERANDS,
    FALSE,
    HOLE_MARK,
    NIL,
    NOTHING,
    SETTING,
    TRUE,
    UNKNOWN,
    Ambient,
    Apply,
    Changed,
    Either,
    How,
    Instance,
    Items,
    Operation,
    Origin,
    Pair,
    Place,
    Scalar,
    Spread,
    Table,
    Term,
    Text,
    alternatives,
    either,
    exposed,
    origins_of,
    unwrapped,
)

if TYPE_CHECKING:
    from goalint.engine.solve.evaluator import Solver

_ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.floordiv,
    "//": operator.floordiv,
    "%": operator.mod,
    "^": operator.xor,
    "&": operator.and_,
    "|": operator.or_,
    ">>": operator.rshift,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "<<": lambda value, by: value << min(by, 64),
    "&^": lambda value, mask: value & ~mask,
}
# Matches `%s`, `%(name)s`, `%-10.2f` and Go's `%[2]d`. The groups are the name, flags, argument number and verb.
_PERCENT = r"%(?:\((\w+)\))?([-+ #0]*\d{0,3}(?:\.\d{1,3})?)(?:\[(\d+)\])?([a-zA-Z%])"
# Matches `{{`, `}}` and `{name!r:>10}`. The groups are the name, conversion and spec.
_BRACES = r"\{\{|\}\}|\{([^{}!:]*)(?:!(\w))?(?::([^{}]*))?\}"
_FIRST_SURROGATE = 0xD800


def _hole_tolerant(run: Callable[..., Term], detail: Hashable = None, strict: int = ALL_OPERANDS) -> Operation:
    return Operation(run, detail, strict, partial=True)


class Unfoldable(Exception):
    """A function needs more of its operand than is known."""


def text_of(term: Term) -> str:
    """`term` as it would be printed."""
    term = unwrapped(term)
    if isinstance(term, Text):
        return term.head
    if isinstance(term, Scalar) and term.head is not None:
        return str(term.head)
    return SETTING if term == VALUE else HOLE_MARK


def letters(term: Term) -> str:
    """The string that a list of bytes or runes, or one of them, spells."""
    term = unwrapped(term)
    if isinstance(term, Items):
        return "".join(map(letters, term.args))
    if isinstance(term, Scalar):
        return chr(term.head) if isinstance(term.head, int) and 0 <= term.head < _FIRST_SURROGATE else ""
    return text_of(term)


def exact(text: str) -> str:
    """`text`, if all of it is known."""
    if HOLE_MARK in text or SETTING in text:
        raise Unfoldable
    return text


def plain(term: Term) -> Any:
    """`term` as a Python value, with `HOLE_MARK` for what is not known."""
    term = contents(term)
    if isinstance(term, Items):
        return [plain(entry) for entry in term.args]
    if isinstance(term, Table):
        return {text_of(entry.args[0]): plain(entry.args[-1]) for entry in term.args}
    return term.head if isinstance(term, Scalar) else text_of(term)


def term_of(value: object, origins: tuple[Origin, ...]) -> Term:
    """The reverse of `plain`. In a list, `...` stands for any number of unknown elements."""
    if isinstance(value, bytes):
        value = value.decode("latin-1")
    if isinstance(value, str):
        return Text(value, origins)
    if isinstance(value, dict):
        return table(Pair(None, (term_of(key, ()), term_of(inner, origins))) for key, inner in value.items())
    if isinstance(value, list | tuple):
        return Items(None, tuple(some(UNKNOWN) if each is ... else term_of(each, origins) for each in value))
    return Scalar(value) if value is None or isinstance(value, int | float) else UNKNOWN


def _fold_function(solver: Solver, detail: tuple[str, Callable[..., object]], *operands: Term) -> Term:
    on_environment, function = detail
    if operands and isinstance(subject := unwrapped(operands[0]), Ambient):
        return _on_ambient(on_environment, subject, [text_of(operand) for operand in operands[1:]])
    if any(exposed(operand) for operand in operands):
        return Apply(_hole_tolerant(_fold_function, detail), operands)
    for place, operand in enumerate(operands):
        if choice := _choice_inside(operand):
            before, after = operands[:place], operands[place + 1 :]
            return _hole_tolerant(_fold_function, detail)(solver, *before, choice, *after)
    try:
        return term_of(function(*map(plain, operands)), origins_of(map(unwrapped, operands)))
    except (Unfoldable, TypeError, ValueError, LookupError, AttributeError, ArithmeticError):
        return UNKNOWN


def _choice_inside(term: Term) -> Term | None:
    """A list or map with a choice in it, as a choice of lists or maps."""
    if isinstance(term, Items | Table | Pair):
        for place, entry in enumerate(term.args):
            inner = _choice_inside(entry) or entry
            if len(options := alternatives(inner)) > 1:
                forms = (term.with_args((*term.args[:place], option, *term.args[place + 1 :])) for option in options)
                return Either(None, tuple(forms))
    return None


def folding(on_environment: str, function: Callable[..., object]) -> Operation:
    """A function of plain values. `on_environment` says what it does when its first operand is an `Ambient`:

    "same"                          leaves it as it is, as `strip` and `upper` are taken to
    "fold"                          lowers the name's case
    "split", "partition", "cut"     parts an entry at its `=`, as the function of that name does
    "removeprefix", "replace"       cuts a prefix from the name, or replaces its underscores
    ""                              gives something unknown
    """
    return _hole_tolerant(_fold_function, (on_environment, function))


def _on_ambient(effect: str, subject: Ambient, others: list[str]) -> Term:
    """Applies one of the effects that `folding` lists. `others` are the function's other arguments."""
    part = subject.head
    first = others[0] if others else ""
    own_name = Ambient(part._replace(part="name"))
    if part.part == "value":
        return subject if effect in ("same", "fold") else UNKNOWN
    if effect in ("split", "partition", "cut") and part.part == "entry" and first == "=":
        halves = {"split": (own_name, VALUE), "partition": (own_name, Text("="), VALUE)}
        return Items(None, halves.get(effect, (own_name, VALUE, UNKNOWN)))
    if effect == "removeprefix" or (effect == "replace" and others[1:2] == [""]):
        cut = first.upper() if part.folded else first
        return VALUE if "=" in first else Ambient(part._replace(prefix=(part.prefix + cut)[: limits.NESTING]))
    if effect == "replace" and first == "_" and len(others) > 1:
        return Ambient(part._replace(separator=others[1]))
    if effect == "fold":
        return Ambient(part._replace(folded=True))
    # Replacing anything that a name can have, such as `__`, gives a name that cannot be mapped back.
    return subject if effect == "same" or (effect == "replace" and not re.search(r"\w", first)) else UNKNOWN


def _printed(solver: Solver, values: tuple[Term, ...]) -> tuple[Term, ...]:
    return tuple(solver.objects.printed(each) if isinstance(each, Instance) else each for each in values)


def _concatenate(solver: Solver, _: None, *operands: Term) -> Term:
    if Instance in map(type, operands) and (shown := _printed(solver, operands)) != operands:
        return CONCATENATE(solver, *map(unwrapped, shown))
    pieces = [unwrapped(operand) for operand in operands]
    # `name + "=" + value` puts an entry of the environment together again.
    if pieces and isinstance(first := pieces[0], Ambient) and first.head.part == "name":
        rest = "".join(map(text_of, pieces[1:]))
        return ENTRY if rest.startswith("=") else first if not rest else UNKNOWN
    if len(pieces) == 2 and pieces[0] == ENTRY:
        return ENTRY
    return Text("".join(map(text_of, pieces)), origins_of(pieces))


CONCATENATE = _hole_tolerant(_concatenate)


def _number(term: Term) -> int | float | None:
    """A number, or the code of one character, since indexing a Go string gives a number."""
    if isinstance(term, Text):
        return ord(term.head) if len(term.head) == 1 and term.exact else None
    return term.head if isinstance(term, Scalar) else None


def _binary(solver: Solver, op: str, left: Term, right: Term) -> Term:
    if op == "%" and isinstance(left, Text):
        (right,) = _printed(solver, (right,))
        if right.waits or type(right) is Either:
            return PERCENT(solver, left, right)
    left, right = contents(left), contents(right)
    kinds = {type(left), type(right)}
    if isinstance(left, Instance | Changed):  # Its class defines the operator.
        return UNKNOWN
    if op == "%" and isinstance(left, Text):
        return PERCENT(solver, left, *(right.args if isinstance(right, Items) and is_fixed(right.args) else (right,)))
    if op == "|" and Table in kinds:
        return table([spread(left), spread(right)])
    if op in ("+", "|") and Items in kinds:
        return items([spread(left), spread(right)])
    if op == "*" and kinds == {Text, Scalar}:
        return REPEAT(solver, *sorted((left, right), key=lambda term: isinstance(term, Scalar)))
    if op == "+" and Scalar not in kinds and kinds & {Text, Ambient}:
        return CONCATENATE(solver, left, right)
    if op == "/" and Text in kinds and Scalar not in kinds:  # `pathlib` joins paths in this way.
        return CONCATENATE(solver, left, Text("/"), right)
    try:
        value = _ARITHMETIC[op](_number(left), _number(right))
    except (KeyError, TypeError, ValueError, ArithmeticError):
        return UNKNOWN
    return Scalar(value) if abs(value) < limits.INTEGER_SIZE else UNKNOWN


def binary(op: str) -> Operation:
    return _hole_tolerant(_binary, op)


def truth_of(term: Term) -> bool | None:
    term = unwrapped(term)
    if isinstance(term, Text):
        return bool(term.head) if term.exact or term.head.strip(HOLE_MARK + SETTING) else None
    if isinstance(term, Items | Table):
        return bool(term.args) if is_fixed(term.args) else None
    return bool(term.head) if isinstance(term, Scalar) else None


def _truth_term(value: bool | None) -> Term:
    return UNKNOWN if value is None else TRUE if value else FALSE


def _equal(solver: Solver, wanted: bool, left: Term, right: Term) -> Term:
    left, right = unwrapped(left), unwrapped(right)
    known = [side for side in (left, right) if isinstance(side, Scalar) or (isinstance(side, Text) and side.exact)]
    if len(known) == 2:
        same = left == right or (type(left) is not type(right) and _number(left) == _number(right) is not None)
        return _truth_term(same == wanted)
    if NIL in known and any(isinstance(side, Text) or side.sealed for side in (left, right)):
        return _truth_term(not wanted)
    return UNKNOWN


def equal(wanted: bool) -> Operation:
    """`==`, or `!=` when `wanted` is false."""
    return _hole_tolerant(_equal, wanted)


NOT = _hole_tolerant(lambda solver, _, term: _truth_term(None if (value := truth_of(term)) is None else not value))


def _short_circuit(solver: Solver, stops_on: bool, left: Term, right: Term) -> Term:
    value = truth_of(left)
    if value is None:
        return either([left, solver.force(right)])
    return left if value is stops_on else solver.force(right)


OR, AND = (_hole_tolerant(_short_circuit, stops_on, strict=1) for stops_on in (True, False))


def when(holds: bool) -> Operation:
    """Its second operand, unless the first is known to come out the other way."""
    return _hole_tolerant(_when, holds, strict=1)


def _when(solver: Solver, holds: bool, test: Term, value: Term) -> Term:
    return NOTHING if truth_of(test) is (not holds) else value


def _slice(solver: Solver, _: None, subject: Term, *bounds: Term) -> Term:
    subject = unwrapped(subject)
    low, high, _step = bounds
    if isinstance(subject, Ambient) and subject.head.part != "value":
        # `entry[:i]` is taken for the name, `entry[i:]` for the value, and `entry[len(prefix):]` cuts that prefix.
        if low in (NIL, Scalar(0)):
            return subject if high == NIL else Ambient(subject.head._replace(part="name"))
        if subject.head.part == "entry" and high == NIL and not (isinstance(low, Scalar) and low.measures):
            return VALUE
        cut = _on_ambient("removeprefix", subject, [(low.measures if isinstance(low, Scalar) else "") or HOLE_MARK])
        return Ambient(cut.head._replace(part="name")) if high != NIL and cut != VALUE else cut
    numbers = [bound.head for bound in bounds if isinstance(bound, Scalar) and not isinstance(bound.head, float)]
    if len(numbers) == 3 and numbers[2] != 0:
        window = slice(*numbers)
        if isinstance(subject, Text) and (subject.exact or numbers[:2] == [None, None]):
            return Text(subject.head[window], subject.origins)
        if isinstance(subject, Items) and (is_fixed(subject.args) or numbers == [None] * 3):
            return Items(None, subject.args[window])
    return items(map(some, containers.elements(subject))) if isinstance(subject, Items) else UNKNOWN


SLICE = _hole_tolerant(_slice)


def _length(solver: Solver, _: None, subject: Term) -> Term:
    subject = unwrapped(subject)
    if isinstance(subject, Text) and subject.exact:
        return Scalar(len(subject.head), measures=subject.head)
    if isinstance(subject, Items | Table) and any(isinstance(entry, Spread) for entry in subject.args):
        return Apply(LENGTH, (subject,))
    return Scalar(len(subject.args)) if isinstance(subject, Items | Table) and is_fixed(sequence(subject)) else UNKNOWN


LENGTH = _hole_tolerant(_length)


def _spelled(solver: Solver, _: None, subject: Term) -> Term:
    subject = unwrapped(subject)
    if isinstance(subject, Items) and exposed(subject):
        return Apply(SPELLED, (subject,))
    return subject if isinstance(subject, Ambient) else Text(letters(subject), origins_of([subject]))


SPELLED = _hole_tolerant(_spelled)
"""Go's `string(x)`, and Python's `chr` and `bytes`."""


def _join(solver: Solver, _: None, separator: Term, parts: Term) -> Term:
    entries = sequence(parts)
    if any(isinstance(entry, Spread) for entry in entries):
        return Apply(JOIN, (separator, parts))
    pieces = [piece for entry in entries for piece in (separator, entry if is_fixed([entry]) else UNKNOWN)]
    return CONCATENATE(solver, *pieces[1:])


JOIN = _hole_tolerant(_join)


def _placed(solver: Solver, place: Place, subject: Term) -> Term:
    if (
        isinstance(subject, Text)
        and "=" in subject.head
        and all(each.how is not How.PLACED for each in subject.origins)
    ):
        return subject.noting(Origin(How.PLACED, place.definition.file, place.at, place.definition.qualified_name))
    return subject


def placed(place: Place) -> Operation:
    """Remembers where a `K=v` entry went into a list."""
    return _hole_tolerant(_placed, place)


def formatted(value: object, conversion: str = "", spec: str = "") -> str:
    text = HOLE_MARK if isinstance(value, list | dict) or value is None else str(value)
    if conversion in ("r", "a") and isinstance(value, str):
        return f"'{text}'"
    if not spec or HOLE_MARK in text:
        return text
    # A width such as `9999` is too large to build, and one such as `{n}` is not known.
    return HOLE_MARK if re.search(r"\d{4}|[{]", spec) else format(value, spec)


def _percent(template: str, *values: object) -> str:
    """Python's `%`, and Go's `Sprintf`."""
    position = 0

    def fill(match: re.Match[str]) -> str:
        nonlocal position
        name, flags, explicit, verb = match.groups()
        if verb == "%":
            return "%"
        position = int(explicit) if explicit else position + 1
        value = values[position - 1] if 0 < position <= len(values) else HOLE_MARK
        if name:
            value = values[0].get(name, HOLE_MARK) if values and isinstance(values[0], dict) else HOLE_MARK
        if isinstance(value, list) and verb == "s" and all(isinstance(each, int) for each in value):
            value = "".join(map(chr, value))
        if verb in "qr":
            return f'"{formatted(value)}"'
        if isinstance(value, int) and verb in "cdxXo":
            return f"%{flags}{verb}" % value
        return f"%{flags}s" % formatted(value) if verb in "svdc" else HOLE_MARK

    return re.sub(_PERCENT, fill, template)


def _sprintf(solver: Solver, _: None, template: Term, *values: Term) -> Term:
    if values and isinstance(values[0], Ambient) and text_of(template)[2:3] == "=":  # As in `"%s=%s"`.
        return ENTRY
    return folding("", _percent)(solver, template, *_printed(solver, values))


PERCENT = _hole_tolerant(_sprintf)
REPEAT = folding("", lambda text, times: text * min(times, limits.STRING_LENGTH // max(len(text), 1) + 1))


def braces(template: str, positional: list[object], named: dict[str, object]) -> str:
    """Python's `str.format`."""
    automatic = iter(range(len(template)))

    def fill(match: re.Match[str]) -> str:
        name, conversion, spec = match.groups()
        if name is None:
            return match.group()[0]
        if name and not name.isdigit():
            return formatted(named.get(name, HOLE_MARK), conversion or "", spec or "")
        position = int(name) if name else next(automatic)
        return formatted(
            positional[position] if position < len(positional) else HOLE_MARK, conversion or "", spec or ""
        )

    return re.sub(_BRACES, fill, template)
