"""What a shell word may stand for: a few templates, each with where it came from."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import takewhile
from typing import NamedTuple

from goalint.analyses.env.model import HOLE
from goalint.base import limits
from goalint.base.places import Site, Step
from goalint.engine.shell import unknowns
from goalint.engine.shell.builtins import BuiltinSyntax

ROOT = "/\ue000"
"""Stands for the repository's root in an absolute path."""

_TRAIL = 8
_TEMPLATES = 8
"""How many alternatives with holes are worth telling apart."""

Mark = tuple[str, Site]
"""A key and the place of its read or write."""


class Choice(NamedTuple):
    """The call that passed a text to a function."""

    call: int
    site: Site
    function: str


class Piece(NamedTuple):
    """One of the strings that a value may be."""

    text: str
    reads: frozenset[Mark] = frozenset()
    computed: bool = False
    """It depends on something other than constants and the environment."""
    trail: tuple[Step, ...] = ()
    choice: Choice | None = None
    spread: bool = False
    """As an item of a list, it stands for any number of items."""
    listing: bool = False
    """It comes from a listing of the environment."""
    encoded: bool = False
    """It is the output of a decoder that could not be followed."""

    @property
    def exact(self) -> bool:
        return HOLE not in self.text

    def saying(self, text: str) -> Piece:
        return Piece(bounded(text), *self[1:])


Value = tuple[Piece, ...]

EMPTY: Value = (Piece(""),)
UNKNOWN: Value = (Piece(HOLE, computed=True),)
ANY_NUMBER: Value = (Piece(HOLE, computed=True, spread=True),)


def constant(text: str) -> Value:
    return (Piece(bounded(text)),)


def bounded(text: str) -> str:
    if len(text) > limits.STRING_LENGTH:
        text = text[: limits.STRING_LENGTH - len(HOLE)] + HOLE
    return re.sub(r"(?:\{\?\})+", HOLE, text) if HOLE + HOLE in text else text


def text_of(value: Value) -> str | None:
    """The value's text, if it has just one and that has no hole."""
    return value[0].text if len(value) == 1 and value[0].exact else None


SYNTAX = BuiltinSyntax[Value](text=lambda value: text_of(value) or "", value=constant)
"""Reads a builtin's arguments. Only a value with one exact text can be an option."""


def template_of(value: Value) -> str:
    """One template that covers all of the value."""
    if len(value) == 1:
        return value[0].text
    starts = [piece.text.partition(HOLE)[0] for piece in value]
    shared = takewhile(lambda pair: pair[0] == pair[1], zip(min(starts), max(starts), strict=False))
    return "".join(character for character, _ in shared) + HOLE


def certain(value: Value) -> list[str] | None:
    """The texts that the value can have, if they are all constants."""
    return [piece.text for piece in value] if all(piece.exact and not piece.computed for piece in value) else None


def combined(text: str, pieces: Sequence[Piece]) -> Piece:
    """A piece that is made from `pieces`."""
    made = pieces[0]
    for other in pieces[1:]:
        made = Piece(
            text,
            made.reads | other.reads if other.reads else made.reads,
            made.computed or other.computed,
            tuple(dict.fromkeys(made.trail + other.trail))[:_TRAIL] if other.trail else made.trail,
            min(made.choice, other.choice) if made.choice and other.choice else made.choice or other.choice,
            made.spread or other.spread,
            made.listing or other.listing,
            made.encoded or other.encoded,
        )
    return made.saying(text)


def opaque(*values: Value) -> Value:
    """An unknown value that depends on `values`."""
    return (Piece(HOLE, frozenset(mark for value in values for piece in value for mark in piece.reads), True),)


def either(values: Iterable[Value]) -> Value:
    """A value that may be any of `values`. Past the limit on alternatives, it widens to a template."""
    by_text: dict[str, Piece] = {}
    for value in values:
        for piece in value:
            known = by_text.get(piece.text)
            by_text[piece.text] = piece if known is None or known == piece else combined(piece.text, (known, piece))
    pieces = tuple(by_text.values())
    if len(pieces) > _TEMPLATES:
        templates = tuple(piece for piece in pieces if not piece.exact)
        if len(pieces) > limits.ALTERNATIVES:
            return (combined(template_of(pieces), pieces),)
        if len(templates) > _TEMPLATES:
            return (*(piece for piece in pieces if piece.exact), combined(template_of(templates), templates))
    return pieces or EMPTY


def joined(values: Sequence[Value], separator: str = "") -> Value:
    """The values, one after another."""
    result = values[0] if values else EMPTY
    for value in values[1:]:
        if len(result) * len(value) > limits.ALTERNATIVES:
            value = (combined(template_of(value), value),)
        pieces = tuple(combined(a.text + separator + b.text, (a, b)) for a in result for b in value)
        result = pieces if len(pieces) == 1 else either([pieces])
    return result


def mapped(value: Value, change: Callable[[str], str]) -> Value:
    return either([tuple(piece.saying(change(piece.text)) for piece in value)])


def with_unknowns(template: str) -> str:
    """A template in the form that `engine.shell` works on, where a hole is one character."""
    return template.replace(HOLE, unknowns.UNKNOWN)


def with_holes(text: str) -> str:
    return text.replace(unknowns.UNKNOWN, HOLE)


def transformed(value: Value, operands: Iterable[Value], apply: Callable[[str, list[str]], str | None]) -> Value:
    """`apply` for each choice of the value and the operands, on their texts `with_unknowns`. None gives a hole."""
    choices: list[tuple[Piece, ...]] = [(piece,) for piece in value]
    for operand in operands:
        if len(choices) * len(operand) > limits.ALTERNATIVES:
            operand = opaque(operand)
        choices = [(*choice, piece) for choice in choices for piece in operand]
    results = []
    for choice in choices:
        text, *given = (with_unknowns(piece.text) for piece in choice)
        result = apply(text, given)
        results.append((combined(HOLE if result is None else with_holes(result), choice),))
    return either(results)


def noted(value: Value, site: Site, name: str) -> Value:
    """The value, with a step in its trail for being given to `name`."""

    def with_step(piece: Piece) -> Piece:
        if piece.text in ("", HOLE) or len(piece.trail) >= _TRAIL or any(step.site == site for step in piece.trail):
            return piece
        shown = piece.text if len(piece.text) <= 60 else piece.text[:59] + "…"
        return piece._replace(trail=(*piece.trail, Step(site, f'{name} is "{shown.replace(ROOT, ".")}"')))

    return tuple(with_step(piece) for piece in value)


def is_spread(value: Value) -> bool:
    return any(piece.spread for piece in value)


def spreading(value: Value, spread: bool = True) -> Value:
    return tuple(piece if piece.spread == spread else piece._replace(spread=spread) for piece in value)


def item_at(items: Sequence[Value], index: int) -> Value | None:
    """A list's item, or None if the list is known to be shorter."""
    for place, item in enumerate(items[: index + 1]):
        if is_spread(item):
            return spreading(either(items[place:]), False)
    return items[index] if index < len(items) else None


def items_from(items: Sequence[Value], index: int) -> tuple[Value, ...]:
    first_spread = next((place for place, item in enumerate(items) if is_spread(item)), index)
    return tuple(items[index:]) if first_spread >= index else (spreading(either(items[first_spread:])),)
