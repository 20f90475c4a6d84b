"""What a shell word may stand for: a set of templates, each with where it came from.

    if [ -n "$1" ]; then x=a; else x="b$HOME"; fi    # x has the variants "a" and "b{?}"; the second comes from HOME

A template is a text with holes. `either` joins two values, and `joined` concatenates them. Both widen a set that grows
too large to one template, which is the start that its texts share and a hole.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import takewhile
from typing import NamedTuple

from goalint.analyses.env.model import HOLE
from goalint.base import limits
from goalint.base.places import Site, Step
from goalint.engine.shell import unknowns

ROOT = "/\ue000"
"""Stands for the repository's root in an absolute path."""


Access = tuple[str, Site]
"""A key and the place of its read or write."""


class CallSite(NamedTuple):
    """The call that passed a text to a function."""

    call: int
    """The number of its `CallFrame`."""
    site: Site
    function: str


class Variant(NamedTuple):
    """One of the strings that a value may be."""

    text: str
    reads: frozenset[Access] = frozenset()
    """The reads of the environment that it comes from."""
    computed: bool = False
    """It depends on something other than constants and the environment."""
    trail: tuple[Step, ...] = ()
    """The assignments that it went through, as evidence."""
    call_site: CallSite | None = None
    spread: bool = False
    """As an item of a list, it stands for any number of items."""
    listing: bool = False
    """It comes from a listing of the environment."""
    encoded: bool = False
    """A hole may hide expansions: it is the output of a decoder that was not followed, or a bound cut its text."""
    from_file: bool = False
    """A hole is the text of a file that was not found."""
    globbed: bool = False
    """It is a path whose holes, apart from one at its start, are the wildcards of a glob."""

    @property
    def exact(self) -> bool:
        return HOLE not in self.text

    def with_text(self, text: str) -> Variant:
        variant = Variant(bounded(text), *self[1:])
        is_cut = len(text) > limits.STRING_LENGTH and has_expansion(text[limits.STRING_LENGTH // 2 :])
        return variant._replace(encoded=True) if is_cut else variant


Value = tuple[Variant, ...]

EMPTY: Value = (Variant(""),)
UNKNOWN: Value = (Variant(HOLE, computed=True),)
ANY_NUMBER: Value = (Variant(HOLE, computed=True, spread=True),)


def constant(text: str) -> Value:
    return (Variant(text) if len(text) < limits.STRING_LENGTH and HOLE not in text else EMPTY[0].with_text(text),)


def has_expansion(text: str) -> bool:
    """Whether the text has `$KEY` or `${KEY`, in capitals."""
    return "$" in text and re.search(r"\$\{?[A-Z]", text) is not None


def bounded(text: str) -> str:
    """The text, cut to the limit on strings and with neighbouring holes joined."""
    if len(text) > limits.STRING_LENGTH:
        text = text[: limits.STRING_LENGTH - len(HOLE)] + HOLE
    return re.sub(r"(?:\{\?\})+", HOLE, text) if HOLE + HOLE in text else text


def text_of(value: Value) -> str | None:
    """The value's text, if it has just one and that has no hole."""
    return value[0].text if len(value) == 1 and value[0].exact else None


def template_of(value: Value) -> str:
    """One template that covers all of the value."""
    if len(value) == 1:
        return value[0].text
    starts = [variant.text.partition(HOLE)[0] for variant in value]
    shared = takewhile(lambda pair: pair[0] == pair[1], zip(min(starts), max(starts), strict=False))
    return "".join(character for character, _ in shared) + HOLE


def certain(value: Value) -> list[str] | None:
    """The texts that the value can have, if they are all constants."""
    is_constant = all(variant.exact and not variant.computed for variant in value)
    return [variant.text for variant in value] if is_constant else None


def combined(text: str, variants: Sequence[Variant]) -> Variant:
    """A variant with the given text that comes from all of `variants`."""
    made = variants[0]
    for other in variants[1:]:
        made = Variant(
            text,
            made.reads | other.reads if other.reads else made.reads,
            made.computed or other.computed,
            tuple(dict.fromkeys(made.trail + other.trail))[: limits.SCRIPT_TRAIL] if other.trail else made.trail,
            min(made.call_site, other.call_site)
            if made.call_site and other.call_site
            else made.call_site or other.call_site,
            made.spread or other.spread,
            made.listing or other.listing,
            made.encoded or other.encoded,
            made.from_file or other.from_file,
            made.globbed or other.globbed,
        )
    return made.with_text(text)


def widened(variants: Value, text: str | None = None) -> Variant:
    """One template in place of `variants`, when a bound keeps them from being told apart."""
    made = combined(template_of(variants) if text is None else text, variants)
    return made._replace(encoded=True) if any(has_expansion(variant.text) for variant in variants) else made


def opaque(*values: Value) -> Value:
    """An unknown value that depends on `values`."""
    reads = frozenset(access for value in values for variant in value for access in variant.reads)
    return (Variant(HOLE, reads, computed=True),)


def either(values: Iterable[Value]) -> Value:
    """A value that may be any of `values`. Past the limit on alternatives, it widens to a template."""
    by_text: dict[str, Variant] = {}
    for value in values:
        for variant in value:
            known = by_text.get(variant.text)
            by_text[variant.text] = combined(variant.text, (known, variant)) if known and known != variant else variant
    variants = tuple(by_text.values())
    if len(variants) > limits.SCRIPT_TEMPLATES:
        templates = tuple(variant for variant in variants if not variant.exact)
        if len(variants) > limits.ALTERNATIVES:
            return (widened(variants),)
        if len(templates) > limits.SCRIPT_TEMPLATES:
            return (*(variant for variant in variants if variant.exact), widened(templates))
    return variants or EMPTY


def joined(values: Sequence[Value], separator: str = "") -> Value:
    """The values, one after another."""
    result = values[0] if values else EMPTY
    for value in values[1:]:
        if len(result) * len(value) > limits.ALTERNATIVES:
            value = (widened(value),)
        variants = tuple(combined(a.text + separator + b.text, (a, b)) for a in result for b in value)
        result = variants if len(variants) == 1 else either([variants])
    return result


def mapped(value: Value, change: Callable[[str], str]) -> Value:
    return either([tuple(variant.with_text(change(variant.text)) for variant in value)])


def with_unknowns(template: str) -> str:
    """A template in the form that `engine.shell` works on, where a hole is one character."""
    return template.replace(HOLE, unknowns.UNKNOWN)


def with_holes(text: str) -> str:
    """The reverse of `with_unknowns`."""
    return text.replace(unknowns.UNKNOWN, HOLE)


def transformed(value: Value, operands: Iterable[Value], apply: Callable[[str, list[str]], str | None]) -> Value:
    """`apply` for each choice of the value and the operands, on their texts `with_unknowns`. None gives a hole."""
    choices: list[tuple[Variant, ...]] = [(variant,) for variant in value]
    for operand in operands:
        if len(choices) * len(operand) > limits.ALTERNATIVES:
            operand = (widened(operand, HOLE)._replace(computed=True),)
        choices = [(*choice, variant) for choice in choices for variant in operand]
    results = []
    for choice in choices:
        text, *given = (with_unknowns(variant.text) for variant in choice)
        result = apply(text, given)
        results.append((combined(HOLE if result is None else with_holes(result), choice),))
    return either(results)


def traced(value: Value, site: Site, name: str) -> Value:
    """The value, with a step in its trail for being given to `name`."""

    def with_step(variant: Variant) -> Variant:
        says_nothing = variant.text in ("", HOLE)
        if (
            says_nothing
            or len(variant.trail) >= limits.SCRIPT_TRAIL
            or any(step.site == site for step in variant.trail)
        ):
            return variant
        shown = variant.text if len(variant.text) <= 60 else variant.text[:59] + "…"
        return variant._replace(trail=(*variant.trail, Step(site, f'{name} is "{shown.replace(ROOT, ".")}"')))

    return tuple(with_step(variant) for variant in value)


def is_spread(value: Value) -> bool:
    return any(variant.spread for variant in value)


def spreading(value: Value, spread: bool = True) -> Value:
    return tuple(variant if variant.spread == spread else variant._replace(spread=spread) for variant in value)


def item_at(items: Sequence[Value], index: int) -> Value | None:
    """A list's item, or None if the list is known to be shorter."""
    for place, item in enumerate(items[: index + 1]):
        if is_spread(item):
            return spreading(either(items[place:]), False)
    return items[index] if index < len(items) else None


def items_from(items: Sequence[Value], index: int) -> tuple[Value, ...]:
    """A list's items from `index` on."""
    first_spread = next((place for place, item in enumerate(items) if is_spread(item)), index)
    return tuple(items[index:]) if first_spread >= index else (spreading(either(items[first_spread:])),)
