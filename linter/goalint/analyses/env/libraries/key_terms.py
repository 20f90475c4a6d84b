"""Works out which key is read by a lookup, a comparison or a template.

    lowered = {k.removeprefix("APP_").lower(): v for k, v in os.environ.items()}
    lowered["port"]                 # lookup_reads: APP_PORT, in any letter case
    name.startswith("APP_")         # comparison_reads: APP_{?}
    expandvars("$HOST:${PORT}")     # names_in_template: HOST and PORT

Each answer is an `Operation`, so it waits when its operand is a parameter and is finished at each call site.
An `Ambient` stands for any variable's name, value or entry, and remembers what was done to the name, such as `lower()`.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from goalint.analyses.env.effects import CallContext, Effect, EffectKind
from goalint.analyses.env.model import Style
from goalint.engine.solve import containers, strings
from goalint.engine.solve.evaluator import Solver
from goalint.engine.solve.terms import (
    HOLE_MARK,
    NIL,
    NOTHING,
    UNKNOWN,
    Ambient,
    Items,
    Operation,
    Term,
    Text,
    either,
    unwrapped,
)

# Matches `$PORT` and `${PORT`. A name may have a hole in it.
DOLLAR_NAME = rf"\$(?:\{{([\w{HOLE_MARK}]+)|([A-Za-z_{HOLE_MARK}][\w{HOLE_MARK}]*))"
# Matches the literal start of a pattern: `^APP_` in `^APP_.*`, and `^(APP_PORT` in `^(APP_PORT)$`.
_LITERAL_START = r"\^?\(?([\w=]*)"


def lookup_reads(context: CallContext, owner: Term, key: Term) -> Iterator[Effect]:
    """The read in `owner[key]`, if `owner` is the environment or a copy of it."""
    for name in context.names_in(owner):
        is_live = unwrapped(owner).head in containers.LIVE_ENVIRON
        reflected = getattr(owner, "reflected", False)
        style = Style.REFLECTION if reflected else Style.DIRECT if is_live or owner.waits else Style.SCAN
        variable = Operation(_looked_up_key, name, partial=True)(context.solver, key)
        via = "os.environ" if is_live else "a copy of the environment"
        yield Effect(EffectKind.READ, (variable,), via, style, any_case=name.head.folded)


def _looked_up_key(solver: Solver, name: Ambient, key: Term) -> Term:
    key = unwrapped(key)
    if isinstance(key, Ambient):
        # Looking up each name of the environment in turn chooses none.
        return NOTHING
    return containers.key_for(name, key if isinstance(key, Text) else Text(HOLE_MARK))


def names_in_template(solver: Solver, template: Term, pattern: str = DOLLAR_NAME) -> Term:
    """The variables that a template mentions. One with an unknown part may mention any other too."""
    return Operation(_names_in_template, pattern, partial=True)(solver, template)


def _names_in_template(solver: Solver, pattern: str, template: Term) -> Term:
    if not isinstance(template, Text):
        return UNKNOWN
    names = [next(filter(None, found.groups())) for found in re.finditer(pattern, template.head)]
    rest = template.head
    for origin in template.origins if names else ():
        # A long file is kept as its placeholders, and the holes between those are known to have no other.
        rest = rest.replace(origin.note, "") if HOLE_MARK in origin.note else rest
    any_name = [HOLE_MARK] if HOLE_MARK in re.sub(pattern, "", rest) else []
    return either(Text(name, template.origins) for name in (*names, *any_name))


def comparison_reads(context: CallContext, how: str, subjects: list[Ambient], operand: Term) -> Iterator[Effect]:
    """The read in a test on each entry or name.

    `how` is `equals`, `folded` for that in any letter case, `starts`, `ends` or `contains`; or it is `glob`, `pattern`
    for a regular expression that is matched at the start, or `search` for one that is matched anywhere.
    """
    for subject in subjects:
        if subject.head.part != "value":
            key = Operation(_compared_key, (how, subject), partial=True)(context.solver, operand)
            yield from context.scan_reads(key)


def _compared_key(solver: Solver, detail: tuple[str, Ambient], operand: Term) -> Term:
    """The key, or the template of keys, that a test looks for. An `=` in the operand ends the key."""
    how, subject = detail
    operand = unwrapped(operand)
    if isinstance(operand, Items):
        return either(
            Operation(_compared_key, detail, partial=True)(solver, each) for each in containers.elements(operand)
        )
    if operand == NIL or isinstance(operand, Ambient):
        return NOTHING
    text = strings.text_of(operand)
    if how in ("pattern", "search", "glob"):
        how, text = _as_literal_test(how, text)
    elif how == "folded":
        how, text = "equals", text.upper()
    name, is_complete, _ = text.partition("=")
    if not name or (how == "ends" and subject.head.part == "entry"):
        return NOTHING if how != "starts" or is_complete else Text(HOLE_MARK)
    hole_before = HOLE_MARK if how == "ends" or (how == "contains" and not is_complete) else ""
    hole_after = "" if is_complete or how in ("equals", "ends") else HOLE_MARK
    return containers.key_for(subject, Text(hole_before + name + hole_after, getattr(operand, "origins", ())))


def _as_literal_test(how: str, pattern: str) -> tuple[str, str]:
    """A regular expression or a glob as `equals`, `starts` or `contains`, with the literal text that it opens with."""
    start = re.match(_LITERAL_START, pattern)
    assert start  # Each part of the expression is optional.
    text, rest = start.group(1), pattern[start.end(1) :]
    # With an alternative to that text, or with a flag that may ignore its lower case, the key may be any.
    if "|" in (rest if "(" in start.group() else re.sub(r"\([^()]*\)", "", rest)) or text != text.upper():
        return "starts", ""
    is_anchored = how != "search" or pattern.startswith("^")
    if is_anchored and ((how == "glob" and not rest) or rest in ("$", ")$")):
        return "equals", text
    # A `?`, a `*` or a `{0,1}` makes the last character optional, or the whole of a group.
    if how != "glob" and rest.startswith(("?", "*", "{", ")?", ")*")):
        text = "" if rest.startswith(")") else text[:-1]
    return "starts" if is_anchored or not text else "contains", text
