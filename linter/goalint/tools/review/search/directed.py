"""The variants of a call that are not left to chance: its boundaries, a value put into it, and a call after it."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence

from goalint.tools.review.search.atoms import boundary_numbers, boundary_texts
from goalint.tools.review.search.terms import Kind, Term
from goalint.tools.review.search.variants import PYTHON_VALUES


def at_boundaries(call: Term, literals: Sequence[str | int | float]) -> Iterator[Term]:
    """The call with one part empty, cut short, nil, or at a literal of the code."""

    def options(part: Term) -> Iterable[Term]:
        if part.kind in (Kind.TEXT, Kind.BYTES):
            return (part._replace(value=each) for each in boundary_texts(part.value, literals))
        if part.kind in (Kind.INT, Kind.FLOAT) and not part.is_enumerated:
            number = int if part.kind is Kind.INT else float
            return (part._replace(value=str(number(each))) for each in boundary_numbers(literals))
        if part.kind in (Kind.LIST, Kind.MAP) and not part.is_record:
            return map(part.with_parts, ((), part.parts[:1], part.parts[::-1]))
        if part.kind is Kind.BOOL:
            return [part._replace(value=str(part.value != "True"))]
        is_pointer = part.type.startswith("*") and part.name not in ("self", "")
        return [Term(Kind.NIL, type=part.type, undeclared=True)] if is_pointer else []

    return _replaced(call, options)


def with_other_types(call: Term) -> Iterator[Term]:
    """A Python call with a value of each common type, or its own object, for each argument."""
    places = (place for place, part in enumerate(call.parts) if part.name != "self" and not part.name.startswith("*"))
    values = [*PYTHON_VALUES, *(part for part in call.parts if part.name == "self")]
    return (call.with_part(place, each._replace(undeclared=True)) for place in places for each in values)


def planted(call: Term, value: Term, original: Term) -> Iterator[Term]:
    """The call with a value in the place of, or at the end of, each part of its kind, or where the `original` is."""

    def options(part: Term) -> Iterable[Term]:
        if {part.kind, value.kind} <= {Kind.TEXT, Kind.BYTES}:
            within = part.value.replace(original.value, value.value, 1)
            return (part._replace(value=text) for text in (within, value.value, part.value + value.value))
        if (part.kind, part.type) != (value.kind, value.type) or part.is_record:
            return []
        ends = range(1, len(part.parts) + 1) if part.kind is Kind.LIST else ()
        return [value, *(part.with_parts([*part.parts[:end], *value.parts]) for end in ends)]

    return _replaced(call, options)


def _replaced(term: Term, options: Callable[[Term], Iterable[Term]]) -> Iterator[Term]:
    """The term with one part, at any depth, replaced. The parts take turns, so that a limit cuts none of them off."""

    def at(place: int) -> Iterator[Term]:
        part = term.parts[place]
        inner = _replaced(part, options) if part.kind is not Kind.DEFAULT else ()
        return (term.with_part(place, each) for each in itertools.chain(options(part), inner))

    places = [1] if term.kind is Kind.PAIR else term.variable_parts
    return (each for turn in itertools.zip_longest(*map(at, places)) for each in turn if each)


def followed_by(first: Term, second: Term) -> Term | None:
    """The second method's call, on the first one's object after the first has run. None if the two do not fit."""
    receivers = [call.parts[0] for call in (first, second) if call.parts and call.parts[0].name == "self"]
    made = [each.parts[0] if each.kind is Kind.HISTORY else each for each in receivers]
    if len(made) < 2 or any(each.kind is not Kind.CALL for each in made) or first.type == "attribute":
        return None
    in_go = first.kind is Kind.CALL
    if not (made[0].type == made[1].type and made[0].type.startswith("*") if in_go else made[0].value == made[1].value):
        return None
    earlier = receivers[0].parts if receivers[0].kind is Kind.HISTORY else receivers[:1]
    step = Term(Kind.STEP, first.value, first.parts[1:])
    return second.with_part(0, Term(Kind.HISTORY, parts=(*earlier, step), type=made[0].type * in_go))
