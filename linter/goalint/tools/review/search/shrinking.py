"""Shrinks a call to a smallest one that still shows the same thing, by delta debugging in batches.

    split("a,,b c", 7)      split(",,", 7)      split(",,", 0)

Each round tries many smaller calls at once, and keeps the smallest that shows it.
"""

from __future__ import annotations

import itertools
import math
import time
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from goalint.tools.review.search.terms import Kind, Term
from goalint.tools.review.search.variants import Varier

T = TypeVar("T")
_MOST_ROUNDS, _BATCH, _SECONDS = 25, 60, 2


def shrunk(call: Term, varier: Varier, showing: Callable[[list[Term]], list[Term]]) -> Term:
    """`showing` gives those of some calls that show what `call` does."""
    tried, deadline = {call}, time.monotonic() + _SECONDS
    for _ in range(_MOST_ROUNDS):
        fresh = (each for each in itertools.islice(_smaller(call, varier), 10 * _BATCH) if each not in tried)
        batch = sorted(dict.fromkeys(fresh), key=_weight)[:_BATCH]
        if not batch or time.monotonic() > deadline:
            break
        tried.update(batch)
        call = min([call, *showing(batch)], key=_weight)
    return call


def _weight(term: Term) -> tuple[int, float]:
    numbers = (abs(float(each.value[:300])) for each in term.walk() if each.kind in (Kind.INT, Kind.FLOAT))
    return term.size, sum(each for each in numbers if not math.isnan(each))


def _smaller(term: Term, varier: Varier) -> Iterator[Term]:
    if term.kind in (Kind.TEXT, Kind.BYTES):
        yield from (term._replace(value="".join(each)) for each in _without_a_run(term.value))
    elif term.kind is Kind.INT:
        number, sign = abs(int(term.value)), "-" * term.value.startswith("-")
        nearer = (
            each for each in (0, 1, number // 10, number // 2, number * 9 // 10, number - 1) if 0 <= each < number
        )
        yield from (term._replace(value=f"{sign * bool(each)}{each}") for each in nearer)
    elif term.kind is Kind.FLOAT:
        yield from (term._replace(value=repr(each)) for each in (0.0, 1.0, float(f"{float(term.value):.2g}")))
    elif term.kind is Kind.HISTORY:
        for steps in _without_a_run(term.parts[1:]):
            yield term.with_parts([term.parts[0], *steps]) if steps else term.parts[0]
    elif term.kind in (Kind.LIST, Kind.MAP) and not term.is_record:
        yield from map(term.with_parts, _without_a_run(term.parts))
    # A key stays, since it may be that of a record.
    for place in {Kind.DEFAULT: [], Kind.PAIR: [1]}.get(term.kind, term.variable_parts):
        part = term.parts[place]
        left_out = [each for each in varier.seen_in(term, part) if each.kind is Kind.DEFAULT != part.kind]
        yield from (term.with_part(place, each) for each in itertools.chain(left_out[:1], _smaller(part, varier)))


def _without_a_run(items: Sequence[T]) -> Iterator[list[T]]:
    """The items without all of them, without each half, each quarter and so on."""
    length = len(items)
    while length:
        starts = range(0, len(items), 1 if len(items) <= 12 else length)
        yield from ([*items[:start], *items[start + length :]] for start in starts if start < len(items))
        length = length - 1 if length <= 3 else (length + 1) // 2
