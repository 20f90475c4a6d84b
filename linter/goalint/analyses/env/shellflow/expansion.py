"""Expands words to the values that they may have, and records the reads on the way.

    "${APP_MODE:-fast}_$1"    # reads APP_MODE, and gives "{?}_{?}" or "fast_{?}"

This is the step of expansion that needs the state: looking variables up and running substitutions. Braces, splitting
and the operators on text are those of `engine.shell`.

A `Value` is the set of strings that a word may be, each a `Variant`. An item that *spreads* stands for any number of
items, as a glob does. `values.py` has the operations on them, such as `either`, `joined` and `opaque`.
"""

from __future__ import annotations

import re

from goalint.analyses.env.model import HOLE, Style, fits
from goalint.analyses.env.shellflow import files, scans
from goalint.analyses.env.shellflow.abstract_shell import PLACEHOLDER, AbstractShell
from goalint.analyses.env.shellflow.values import (
    ANY_NUMBER,
    EMPTY,
    UNKNOWN,
    Value,
    Variant,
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
from goalint.base import limits
from goalint.base.places import Site
from goalint.engine.facts import shell as sh
from goalint.engine.shell import parameters, patterns, words
from goalint.engine.shell.arithmetic import integer, variables_in

# Matches what makes a plain word more than one constant, as in `*.go` and `{a,b}`.
_SPECIAL = re.compile(f"[*?{{]|{PLACEHOLDER}")
# Matches `**` and `?`.
_GLOB = re.compile(r"\*+|\?")


def expand(shell: AbstractShell, word: sh.Word) -> Value:
    """A word as one string, as in an assignment."""
    return joined([_part(shell, part) for part in word.parts])


def pattern(shell: AbstractShell, word: sh.Word) -> Value:
    """A word as a pattern, with a backslash before each quoted wildcard."""
    segments = [(_part(shell, part), getattr(part, "quoted", False)) for part in word.parts]
    return joined([mapped(value, _quote) if is_quoted else value for value, is_quoted in segments])


def _quote(template: str) -> str:
    return with_holes(patterns.quote(with_unknowns(template)))


def fields(shell: AbstractShell, word: sh.Word) -> list[Value]:
    """A word as arguments, after braces, splitting and globs."""
    if len(word.parts) == 1 and isinstance(only := word.parts[0], sh.Text) and not _SPECIAL.search(only.value):
        return [constant(only.value)]
    spellings = words.expand_braces(word)
    if spellings is None:
        return [spreading(opaque(expand(shell, word)))]
    return [
        joined([chunk.value for chunk in chunks])
        for spelling in spellings
        for chunks in words.fields((_segment(shell, part) for part in spelling.parts), lambda value: _cut(shell, value))
    ]


def _segment(shell: AbstractShell, part: sh.Part) -> words.Segment[Value]:
    """The values of one part. A glob stands for any number of names, with a hole for each wildcard."""
    if isinstance(part, sh.Text) and not part.quoted and part.value != "?" and _GLOB.search(part.value):
        names = _GLOB.sub(HOLE, part.value).replace(PLACEHOLDER, HOLE)
        return words.Segment(part, [(Variant(names, computed=True, spread=True, globbed=True),)])
    if isinstance(part, sh.Parameter) and _is_list(part):
        return words.Segment(part, _items(shell, part))
    return words.Segment(part, [_part(shell, part)])


def _cut(shell: AbstractShell, value: Value) -> list[Value | None]:
    """The value's fields, with None at each end at which it certainly has a separator."""
    at = tuple(separators(shell))
    before = [None] if all(variant.text.startswith(at) for variant in value) else []
    after = [None] if all(variant.text.endswith(at) for variant in value) else []
    return [*before, *split(value, "".join(at)), *after]


def separators(shell: AbstractShell) -> str:
    """The characters of `IFS`, or the usual ones if it is not a constant."""
    chosen = shell.variable("IFS")
    text = text_of(chosen.value) if chosen.value else None
    return words.DEFAULT_SEPARATORS if text is None else text


def split(value: Value, at: str = words.DEFAULT_SEPARATORS) -> list[Value]:
    """An unquoted expansion's fields. Variants that differ in their number give one item that spreads."""
    lists = [
        [spreading((variant.with_text(text),), HOLE in text) for text in words.split_text(variant.text, at) if text]
        for variant in value
    ]
    if len(lists) == 1:
        return list(lists[0])
    every = [field for found in lists for field in found]
    if all(len(found) == 1 for found in lists):
        return [either(every)]
    return [spreading(either(every))] if every else []


def _part(shell: AbstractShell, part: sh.Part) -> Value:
    """One part of a word, as one string."""
    match part:
        case sh.Text():
            if PLACEHOLDER in part.value:
                return (UNKNOWN[0].with_text(part.value.replace(PLACEHOLDER, HOLE)),)
            return constant(part.value)
        case sh.Parameter() if _is_list(part) or part.name == "*":
            return spreading(joined(_items(shell, part), separators(shell)[:1]), False)
        case sh.Parameter():
            return _parameter(shell, part)
        case sh.Substitution():
            return mapped(shell.capture(lambda: shell.run(part.body)), lambda text: text.rstrip("\n"))
        case sh.ProcessSubstitution():
            path = (Variant(files.SUBSTITUTED, computed=True),)
            files.store(shell, path, shell.capture(lambda: shell.run(part.body)), shell.site(part.at))
            return path
        case sh.Arithmetic():
            return arithmetic(shell, expand(shell, part.expression), shell.site(part.at))
        case sh.Array():
            return opaque(*(expand(shell, item) for item in part.items))


def _is_list(part: sh.Parameter) -> bool:
    """Whether the parameter gives a word for each item."""
    whole = part.name == "@" or (part.name == "*" and not part.quoted) or part.operator in ("names", "keys")
    return not part.length and (whole or _means_all(part.index))


def _means_all(index: sh.Word | None) -> bool:
    return index is not None and index.literal in ("@", "*")


def _items(shell: AbstractShell, part: sh.Parameter) -> list[Value]:
    """The items of `$@`, `${list[@]}` and their like, after any operator."""
    site = shell.site(part.at)
    if part.operator == "names":  # `${!prefix@}`
        return [names_with_prefix(shell, Variant(part.name.replace(PLACEHOLDER, HOLE)), site, "${!prefix@}")]
    variable = shell.variable("@" if part.name == "*" else shell.referent(part.name))
    items = list((shell.lookup(part.name, site, "${…}"),) if variable.items is None else variable.items)
    shell.step(len(items) // 2)
    if part.operator == "keys":  # `${!list[@]}`
        return list(variable.keys or [ANY_NUMBER])
    operands = _operands(shell, part)
    if part.operator == ":":
        start = integer(text_of(operands[0])) if len(operands) == 1 else None
        if start is None or start < 0:
            return [spreading(either(items))]
        return list(items_from(items, max(start - (part.name in "@*"), 0)))
    if part.operator.endswith("+"):
        # `${list[@]+"${list[@]}"}` is how old shells are kept from failing on an empty list.
        return [field for word in part.operands for field in fields(shell, word)] if items else []
    if part.operator.endswith(("-", "=")):
        return items or operands
    result = [_edited(item, part.operator, operands) for item in items] if part.operator.strip(":?") else items
    is_one_word = part.quoted and part.index and part.index.literal == "*"
    return [joined(result, separators(shell)[:1])] if is_one_word else result


def _operands(shell: AbstractShell, part: sh.Parameter) -> list[Value]:
    first = pattern if parameters.takes_pattern(part) else expand
    return [(expand if place else first)(shell, word) for place, word in enumerate(part.operands)]


def names_with_prefix(shell: AbstractShell, prefix: Variant, site: Site, via: str) -> Value:
    """The names of the variables that start with `prefix`, which is a read of them all."""
    template = prefix.with_text(prefix.text + HOLE)
    reads = shell.read(template.text, site, via, template, Style.SCAN)[0].reads if prefix.text else frozenset()
    return (template._replace(reads=template.reads | reads, computed=True, spread=True, listing=True),)


def _parameter(shell: AbstractShell, part: sh.Parameter) -> Value:
    """A parameter that gives one string, after any operator."""
    site = shell.site(part.at)
    if not part.name:
        return _of_zsh(shell, part, site)
    value = _subject(shell, part, site)
    shell.step(len(value) // 4)
    if part.indirect:
        is_reference = "n" in shell.variable(part.name).attributes
        value = shell.variable(part.name).value if is_reference else shell.lookup_each(value, site, "${!…}")
    if part.length:
        return opaque(value)
    if not part.operator:
        return value
    if parameters.tests_if_set(part):
        return _defaulted(shell, part, value, site)
    if part.operator == ":":
        return _edited(value, ":", [arithmetic(shell, expand(shell, word), site) for word in part.operands])
    operands = _operands(shell, part)
    if part.operator == "@" and operands == [constant("P")]:
        return shell.capture(lambda: shell.run_text(mapped(value, lambda text: f'echo -n "{text}"'), site, "${…@P}"))
    if operands and part.operator != "@":
        scans.read_by_pattern(shell, value, operands[0], site, whole=False)
    return _edited(value, part.operator, operands)


def _of_zsh(shell: AbstractShell, part: sh.Parameter, site: Site) -> Value:
    """`${(flags)name}` and `${${name}…}`. The flag `P` is zsh's `${!name}`."""
    inside = joined([expand(shell, word) for word in part.operands])
    # Matches `(P)name`.
    found = re.match(r"\(([^)]*)\)(\w*)", inside[0].text)
    value = shell.lookup(found.group(2), site, "${…}") if found and found.group(2) else inside
    if found and "P" in found.group(1):
        value = shell.lookup_each(mapped(value, lambda text: text.removeprefix(found.group())), site, "${(P)…}")
    return opaque(value)


def _subject(shell: AbstractShell, part: sh.Parameter, site: Site) -> Value:
    """What a parameter names, before any operator."""
    if part.name == "#" and not any(map(is_spread, shell.arguments)):
        computed = any(variant.computed for argument in shell.arguments for variant in argument)
        return (Variant(str(len(shell.arguments)), computed=computed),)
    if part.indirect and "n" in shell.variable(part.name).attributes:
        return UNKNOWN
    variable = shell.variable(shell.referent(part.name))
    index = expand(shell, part.index) if part.index else None
    if index is None or variable.items is None:
        return shell.lookup(part.name, site, "${…}")
    if variable.keys is not None:
        scans.read_by_pattern(shell, either(variable.keys), index, site)
        pairs = zip(variable.keys, variable.items, strict=False)
        items = [item for key, item in pairs if any(_may_equal(a.text, b.text) for a in key for b in index)]
        return spreading(either(items), False)
    number = None if _means_all(part.index) else integer(text_of(arithmetic(shell, index, site)))
    if number is None or number < 0:
        return spreading(either(variable.items), False)
    return item_at(variable.items, number) or EMPTY


def _may_equal(a: str, b: str) -> bool:
    return fits(a, b) or fits(b, a) or (HOLE in a and HOLE in b)


def _defaulted(shell: AbstractShell, part: sh.Parameter, value: Value, site: Site) -> Value:
    """`${x:-d}`, `${x:=d}`, `${x:+d}` and `${x:?d}`. Where x may or may not be empty, both results are kept."""
    other = expand(shell, part.operands[0]) if part.operands else EMPTY
    filled = tuple(variant for variant in value if variant.text)
    may_lack = any(not variant.text.replace(HOLE, "") for variant in value)
    # Without the colon an empty value counts as set, and the model does not tell empty from unset.
    kept = filled if part.operator.startswith(":") else value
    if part.operator.endswith("?"):
        return either([kept])
    if part.operator.endswith("+"):
        chosen = tuple(combined(variant.text, (variant, opaque(value)[0])) for variant in other)
        return either([chosen if kept else (), EMPTY if may_lack else ()])
    result = either([kept, other if may_lack else ()])
    if part.operator.endswith("=") and not part.indirect and not part.index:
        shell.assign(part.name, result, site)
    return result


def _edited(value: Value, operator: str, operands: list[Value]) -> Value:
    return transformed(value, operands, lambda text, given: parameters.edit(text, operator, given))


def arithmetic(shell: AbstractShell, expression: Value, site: Site, depth: int = 0) -> Value:
    """Arithmetic reads each bare name, and then any name that is that variable's value."""
    inputs = [expression]
    for variant in expression:
        for use in variables_in(with_unknowns(variant.text)):
            shell.step()
            name = with_holes(use.name)
            if name.startswith(HOLE) or (variant.trail and not name.isupper() and shell.variable(name).inherited):
                continue
            if use.reads:
                value = shell.lookup(name, site, "$((…))", variant if variant.trail or variant.call_site else None)
                names = tuple(each for each in value if each.text.isupper() and each.text.isidentifier())
                follows_names = names and depth < limits.SCRIPT_ARITHMETIC_DEPTH
                if names and not follows_names:
                    shell.lookup(HOLE, site, "$((…))")
                inputs.append(arithmetic(shell, names, site, depth + 1) if follows_names else value)
            if use.assigns:
                shell.assign(name, opaque(*inputs), site)
    only = text_of(expression)
    if len(inputs) == 2 and only and only.strip().isidentifier():
        expression = inputs[1]
    texts = certain(expression)
    return expression if texts and all(integer(text) is not None for text in texts) else opaque(*inputs)
