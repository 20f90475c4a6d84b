"""Expands words to the values that they may have."""

from __future__ import annotations

import re

from goalint.analyses.env.model import HOLE, Style, fits
from goalint.analyses.env.shellflow import files, scans
from goalint.analyses.env.shellflow.machine import PLACEHOLDER, Machine
from goalint.analyses.env.shellflow.values import (
    ANY_NUMBER,
    EMPTY,
    UNKNOWN,
    Piece,
    Value,
    certain,
    combined,
    constant,
    either,
    is_spread,
    item_at,
    items_from,
    joined,
    mapped,
    opaque,
    spreading,
    text_of,
    transformed,
    with_holes,
    with_unknowns,
)
from goalint.base.places import Site
from goalint.engine.facts import shell as sh
from goalint.engine.shell import parameters, patterns, words
from goalint.engine.shell.arithmetic import integer, variables_in

_SPECIAL = re.compile(f"[*?{{]|{PLACEHOLDER}")
_GLOB = re.compile(r"\*+|\?")


def expand(m: Machine, word: sh.Word) -> Value:
    """A word as one string, as in an assignment."""
    return joined([_part(m, part) for part in word.parts])


def pattern(m: Machine, word: sh.Word) -> Value:
    """A word as a pattern, with a backslash before each quoted wildcard."""
    values = [_part(m, part) for part in word.parts]
    quoted = [getattr(part, "quoted", False) for part in word.parts]
    return joined(
        [mapped(value, _quote) if is_quoted else value for value, is_quoted in zip(values, quoted, strict=True)]
    )


def _quote(template: str) -> str:
    return with_holes(patterns.quote(with_unknowns(template)))


def fields(m: Machine, word: sh.Word) -> list[Value]:
    """A word as arguments, after braces, splitting and globs."""
    if len(word.parts) == 1 and isinstance(only := word.parts[0], sh.Text) and not _SPECIAL.search(only.value):
        return [constant(only.value)]
    variants = words.expand_braces(word)
    if variants is None:
        return [spreading(opaque(expand(m, word)))]
    return [
        joined([chunk.value for chunk in chunks])
        for variant in variants
        for chunks in words.fields((_segment(m, part) for part in variant.parts), lambda value: _cut(m, value))
    ]


def _segment(m: Machine, part: sh.Part) -> words.Segment[Value]:
    if isinstance(part, sh.Text) and not part.quoted and part.value != "?" and _GLOB.search(part.value):
        names = _GLOB.sub(HOLE, part.value).replace(PLACEHOLDER, HOLE)
        return words.Segment(part, [(Piece(names, computed=True, spread=True),)])
    return words.Segment(
        part, _items(m, part) if isinstance(part, sh.Parameter) and _is_list(part) else [_part(m, part)]
    )


def _cut(m: Machine, value: Value) -> list[Value | None]:
    """The value's fields, with None at each end at which it certainly has a separator."""
    at = tuple(separators(m))
    before = [None] if all(piece.text.startswith(at) for piece in value) else []
    after = [None] if all(piece.text.endswith(at) for piece in value) else []
    return [*before, *split(value, "".join(at)), *after]


def separators(m: Machine) -> str:
    chosen = m.variable("IFS")
    text = text_of(chosen.value) if chosen.value else None
    return words.DEFAULT_SEPARATORS if text is None else text


def split(value: Value, at: str = words.DEFAULT_SEPARATORS) -> list[Value]:
    """An unquoted expansion's fields. Alternatives that differ in their number give one item that spreads."""
    lists = [
        [spreading((piece.saying(text),), HOLE in text) for text in words.split_text(piece.text, at) if text]
        for piece in value
    ]
    if len(lists) == 1:
        return list(lists[0])
    every = [field for found in lists for field in found]
    if all(len(found) == 1 for found in lists):
        return [either(every)]
    return [spreading(either(every))] if every else []


def _part(m: Machine, part: sh.Part) -> Value:
    match part:
        case sh.Text():
            if PLACEHOLDER in part.value:
                return (UNKNOWN[0].saying(part.value.replace(PLACEHOLDER, HOLE)),)
            return constant(part.value)
        case sh.Parameter() if _is_list(part) or part.name == "*":
            return spreading(joined(_items(m, part), separators(m)[:1]), False)
        case sh.Parameter():
            return _parameter(m, part)
        case sh.Substitution():
            return mapped(m.capture(lambda: m.run(part.body)), lambda text: text.rstrip("\n"))
        case sh.ProcessSubstitution():
            path = (Piece(files.SUBSTITUTED, computed=True),)
            files.store(m, path, m.capture(lambda: m.run(part.body)), m.site(part.at))
            return path
        case sh.Arithmetic():
            return arithmetic(m, expand(m, part.expression), m.site(part.at))
        case sh.Array():
            return opaque(*(expand(m, item) for item in part.items))


def _is_list(part: sh.Parameter) -> bool:
    whole = part.name == "@" or (part.name == "*" and not part.quoted) or part.operator in ("names", "keys")
    return not part.length and (whole or _means_all(part.index))


def _means_all(index: sh.Word | None) -> bool:
    return index is not None and index.literal in ("@", "*")


def _items(m: Machine, part: sh.Parameter) -> list[Value]:
    site = m.site(part.at)
    if part.operator == "names":
        return [names_with_prefix(m, Piece(part.name.replace(PLACEHOLDER, HOLE)), site, "${!prefix@}")]
    variable = m.variable("@" if part.name == "*" else m.referent(part.name))
    items = list((m.lookup(part.name, site, "${…}"),) if variable.items is None else variable.items)
    m.step(len(items) // 2)
    if part.operator == "keys":
        return list(variable.keys or [ANY_NUMBER])
    operands = [expand(m, word) if part.operator[:1] in ":-+=?" else pattern(m, word) for word in part.operands]
    if part.operator == ":":
        start = integer(text_of(operands[0])) if len(operands) == 1 else None
        if start is None or start < 0:
            return [spreading(either(items))]
        return list(items_from(items, max(start - (part.name in "@*"), 0)))
    if part.operator.endswith("+"):
        # `${list[@]+"${list[@]}"}` is how old shells are kept from failing on an empty list.
        return [field for word in part.operands for field in fields(m, word)] if items else []
    if part.operator.endswith(("-", "=")):
        return items or operands
    result = [_edited(item, part.operator, operands) for item in items] if part.operator.strip(":?") else items
    return [joined(result, separators(m)[:1])] if part.index and part.index.literal == "*" and part.quoted else result


def names_with_prefix(m: Machine, prefix: Piece, site: Site, via: str) -> Value:
    """The names of the variables that start with `prefix`, which is a read of them all."""
    template = prefix.saying(prefix.text + HOLE)
    if prefix.text:
        m.read(template.text, site, via, template, Style.SCAN)
    return (template._replace(computed=True, spread=True, listing=True),)


def _parameter(m: Machine, part: sh.Parameter) -> Value:
    site = m.site(part.at)
    if not part.name:
        return _of_zsh(m, part, site)
    value = _subject(m, part, site)
    m.step(len(value) // 4)
    if part.indirect:
        is_reference = "n" in m.variable(part.name).attributes
        value = m.variable(part.name).value if is_reference else m.lookup_each(value, site, "${!…}")
    if part.length:
        return opaque(value)
    if not part.operator:
        return value
    if parameters.tests_if_set(part):
        return _defaulted(m, part, value, site)
    if part.operator == ":":
        return _edited(value, ":", [arithmetic(m, expand(m, word), site) for word in part.operands])
    operands = [(expand if place else pattern)(m, word) for place, word in enumerate(part.operands)]
    if part.operator == "@" and operands == [constant("P")]:
        return m.capture(lambda: m.run_text(mapped(value, lambda text: f'echo -n "{text}"'), site, "${…@P}"))
    if operands and part.operator != "@":
        scans.compared(m, value, operands[0], site, whole=False)
    return _edited(value, part.operator, operands)


def _of_zsh(m: Machine, part: sh.Parameter, site: Site) -> Value:
    """`${(flags)name}` and `${${name}…}`. The flag `P` is zsh's `${!name}`."""
    inside = joined([expand(m, word) for word in part.operands])
    found = re.match(r"\(([^)]*)\)(\w*)", inside[0].text)
    value = m.lookup(found.group(2), site, "${…}") if found and found.group(2) else inside
    if found and "P" in found.group(1):
        value = m.lookup_each(mapped(value, lambda text: text.removeprefix(found.group())), site, "${(P)…}")
    return opaque(value)


def _subject(m: Machine, part: sh.Parameter, site: Site) -> Value:
    if part.name == "#" and not any(map(is_spread, m.arguments)):
        return (Piece(str(len(m.arguments)), computed=any(piece.computed for a in m.arguments for piece in a)),)
    if part.indirect and "n" in m.variable(part.name).attributes:
        return UNKNOWN
    variable = m.variable(m.referent(part.name))
    index = expand(m, part.index) if part.index else None
    if index is None or variable.items is None:
        return m.lookup(part.name, site, "${…}")
    if variable.keys is not None:
        scans.compared(m, either(variable.keys), index, site)
        pairs = zip(variable.keys, variable.items, strict=False)
        items = [item for key, item in pairs if any(_may_equal(a.text, b.text) for a in key for b in index)]
        return spreading(either(items), False)
    number = None if _means_all(part.index) else integer(text_of(arithmetic(m, index, site)))
    if number is None or number < 0:
        return spreading(either(variable.items), False)
    return item_at(variable.items, number) or EMPTY


def _may_equal(a: str, b: str) -> bool:
    return fits(a, b) or fits(b, a) or (HOLE in a and HOLE in b)


def _defaulted(m: Machine, part: sh.Parameter, value: Value, site: Site) -> Value:
    other = expand(m, part.operands[0]) if part.operands else EMPTY
    filled = tuple(piece for piece in value if piece.text)
    may_lack = any(not piece.text.replace(HOLE, "") for piece in value)
    # Without the colon an empty value counts as set, and the model does not tell empty from unset.
    kept = filled if part.operator.startswith(":") else value
    if part.operator.endswith("?"):
        return either([kept])
    if part.operator.endswith("+"):
        chosen = tuple(combined(piece.text, (piece, opaque(value)[0])) for piece in other)
        return either([chosen if kept else (), EMPTY if may_lack else ()])
    result = either([kept, other if may_lack else ()])
    if part.operator.endswith("=") and not part.indirect and not part.index:
        m.assign(part.name, result, site)
    return result


def _edited(value: Value, operator: str, operands: list[Value]) -> Value:
    return transformed(value, operands, lambda text, given: parameters.edit(text, operator, given))


def arithmetic(m: Machine, expression: Value, site: Site, depth: int = 0) -> Value:
    """Arithmetic reads each bare name, and then any name that is that variable's value."""
    inputs = [expression]
    for piece in expression:
        for use in variables_in(with_unknowns(piece.text)):
            m.step()
            name = with_holes(use.name)
            if name.startswith(HOLE) or (piece.trail and not name.isupper() and m.variable(name).inherited):
                continue
            if use.reads:
                value = m.lookup(name, site, "$((…))", piece if piece.trail or piece.choice else None)
                names = tuple(each for each in value if each.text.isupper() and each.text.isidentifier())
                inputs.append(arithmetic(m, names, site, depth + 1) if names and depth < 3 else value)
            if use.assigns:
                m.assign(name, opaque(*inputs), site)
    only = text_of(expression)
    if len(inputs) == 2 and only and only.strip().isidentifier():
        expression = inputs[1]
    texts = certain(expression)
    return expression if texts and all(integer(text) is not None for text in texts) else opaque(*inputs)
