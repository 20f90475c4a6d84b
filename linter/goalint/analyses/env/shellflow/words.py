"""Expands words to the values that they may have."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable

from goalint.analyses.env.model import HOLE, Style, fits
from goalint.analyses.env.shellflow import files, scans, strings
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
)
from goalint.base import limits
from goalint.base.places import Site
from goalint.engine.facts import shell as sh

_BRACES = re.compile(r"\{([^{},]*+(?:,[^{},]*+)+|\d{1,2}\.\.\d{1,2})\}")
_SPECIAL = re.compile(f"[*?{{]|{PLACEHOLDER}")
_GLOB = re.compile(r"\*+|\?")
_OPERAND = re.compile(r"(?<![\w#])((?:[A-Za-z_]|\{\?\})(?:\w|\{\?\})*+)\s*(=(?!=)|\+\+|--|[-+*/%|&^]=|\[)?")


def expand(m: Machine, word: sh.Word) -> Value:
    """A word as one string, as in an assignment."""
    return joined([_part(m, part) for part in word.parts])


def pattern(m: Machine, word: sh.Word) -> Value:
    """A word as a pattern, with a backslash before each quoted wildcard."""

    def quoting(text: str) -> str:
        return HOLE.join(re.sub(r"[*?\[\\]", r"\\\g<0>", part) for part in text.split(HOLE))

    return joined([mapped(_part(m, p), quoting) if getattr(p, "quoted", False) else _part(m, p) for p in word.parts])


def fields(m: Machine, word: sh.Word) -> list[Value]:
    """A word as arguments, after braces, splitting and globs."""
    if len(word.parts) == 1 and isinstance(only := word.parts[0], sh.Text) and not _SPECIAL.search(only.value):
        return [constant(only.value)]
    return [field for variant in _brace_variants(word.parts) for field in _fields(m, variant)]


def _brace_variants(parts: tuple[sh.Part, ...]) -> list[tuple[sh.Part, ...]]:
    done: list[tuple[sh.Part, ...]] = []
    pending = [parts]
    while pending:
        parts = pending.pop()
        for place, part in enumerate(parts if len(done) + len(pending) < limits.ALTERNATIVES else ()):
            if isinstance(part, sh.Text) and not part.quoted and (found := _BRACES.search(part.value)):
                first, dots, last = found.group(1).partition("..")
                ranged = dots and "," not in found.group(1)
                options = map(str, range(int(first), int(last) + 1)) if ranged else found.group(1).split(",")
                texts = [part.value[: found.start()] + option + part.value[found.end() :] for option in options]
                pending += [(*parts[:place], sh.Text(text), *parts[place + 1 :]) for text in reversed(texts)]
                break
        else:
            done.append(parts)
    return done


def _fields(m: Machine, parts: tuple[sh.Part, ...]) -> list[Value]:
    result: list[Value] = []
    for part in parts:
        items = _items(m, part) if isinstance(part, sh.Parameter) and _is_list(part) else [_part(m, part)]
        if isinstance(part, sh.Text):
            if not part.quoted and part.value != "?" and _GLOB.search(part.value):
                items = [(Piece(_GLOB.sub(HOLE, part.value).replace(PLACEHOLDER, HOLE), computed=True, spread=True),)]
        elif isinstance(part, sh.Parameter | sh.Substitution) and not part.quoted:
            items = [field for item in items for field in split(item, separators(m))]
        if result and items:
            result[-1] = joined([result[-1], items.pop(0)])
        result += items
    return result


def separators(m: Machine) -> str:
    chosen = m.variable("IFS")
    text = text_of(chosen.value) if chosen.value else None
    return " \t\n" if text is None else text


def split(value: Value, at: str) -> list[Value]:
    """An unquoted expansion's fields."""
    cutter = re.compile(f"[{re.escape(at)}]" if at else "(?!)")
    lists = [
        [spreading((piece.saying(text),), HOLE in text) for text in cutter.split(piece.text) if text] for piece in value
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
        start = strings.integer(text_of(operands[0])) if len(operands) == 1 else None
        if start is None or start < 0:
            return [spreading(either(items))]
        return list(items_from(items, max(start - (part.name in "@*"), 0)))
    if part.operator.endswith("+"):
        # `${list[@]+"${list[@]}"}` is how old shells are kept from failing on an empty list.
        return [field for word in part.operands for field in fields(m, word)] if items else []
    if part.operator.endswith(("-", "=")):
        return items or operands
    result = [_operated(item, part.operator, operands) for item in items]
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
    if part.operator.lstrip(":") in ("-", "=", "+", "?"):
        return _defaulted(m, part, value, site)
    if part.operator == ":":
        return _operated(value, ":", [arithmetic(m, expand(m, word), site) for word in part.operands])
    operands = [(expand if place else pattern)(m, word) for place, word in enumerate(part.operands)]
    if part.operator == "@" and operands == [constant("P")]:
        return m.capture(lambda: m.run_text(mapped(value, lambda text: f'echo -n "{text}"'), site, "${…@P}"))
    if operands and part.operator != "@":
        scans.compared(m, value, operands[0], site, whole=False)
    return _operated(value, part.operator, operands)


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
    number = None if _means_all(part.index) else strings.integer(text_of(arithmetic(m, index, site)))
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


def _operated(value: Value, operator: str, operands: list[Value]) -> Value:
    def apply(text: str, given: list[str]) -> str | None:
        first, second = [*given, "", ""][:2]
        if change := strings.CASE_CHANGES.get(operator + first):
            return change(text)
        if operator.startswith(("#", "%")):
            return strings.trimmed(text, operator, first)
        if operator.startswith("/"):
            return strings.replaced(text, operator, first, second)
        start, length = strings.integer(first or "0"), strings.integer(second)
        if operator != ":" or HOLE in text or start is None or (second and length is None):
            return None
        return text[start:][:length]

    return transformed(value, operands, apply) if operator.strip(":?") or operator == ":" else value


def transformed(value: Value, operands: Iterable[Value], apply: Callable[[str, list[str]], str | None]) -> Value:
    """`apply` for each choice of the value and the operands. Where it gives None, the result is a hole."""
    choices: list[tuple[Piece, ...]] = [(piece,) for piece in value]
    for operand in operands:
        if len(choices) * len(operand) > limits.ALTERNATIVES:
            operand = opaque(operand)
        choices = [(*choice, piece) for choice in choices for piece in operand]
    results = (apply(choice[0].text, [piece.text for piece in choice[1:]]) for choice in choices)
    return either(
        (combined(HOLE if text is None else text, choice),) for text, choice in zip(results, choices, strict=True)
    )


def arithmetic(m: Machine, expression: Value, site: Site, depth: int = 0) -> Value:
    """Arithmetic reads each bare name, and then any name that is that variable's value."""
    inputs = [expression]
    for piece in expression:
        for name, operator in _OPERAND.findall(piece.text):
            m.step()
            if name.startswith(HOLE) or (piece.trail and not name.isupper() and m.variable(name).inherited):
                continue
            if operator != "=":
                value = m.lookup(name, site, "$((…))", piece if piece.trail or piece.choice else None)
                names = tuple(each for each in value if each.text.isupper() and each.text.isidentifier())
                inputs.append(arithmetic(m, names, site, depth + 1) if names and depth < 3 else value)
            if operator not in ("", "[") or re.search(rf"(?:\+\+|--)\s*{re.escape(name)}\b", piece.text):
                m.assign(name, opaque(*inputs), site)
    only = text_of(expression)
    if len(inputs) == 2 and only and only.strip().isidentifier():
        expression = inputs[1]
    texts = certain(expression)
    return expression if texts and all(strings.integer(text) is not None for text in texts) else opaque(*inputs)
