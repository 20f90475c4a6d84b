"""What the operators of `${name…}` make of a variable's text.

    edit("src/main.go", "##", ["*/"])    # "main.go"
    edit("a-b-c", "//", ["-", "_"])      # "a_b_c"
    edit("abcdef", ":", ["1", "2"])      # "bc"

The analysis looks the variable up and expands the operands. It also applies the operators that give a default, because
those depend on what it knows of a variable that may be unset.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

from goalint.base import limits
from goalint.engine.facts import shell as sh
from goalint.engine.shell import patterns
from goalint.engine.shell.arithmetic import integer
from goalint.engine.shell.escapes import unescape
from goalint.engine.shell.unknowns import UNKNOWN, is_known

_CONVERSIONS: dict[str, Callable[[str], str]] = {
    **dict.fromkeys(("^^", "@U"), str.upper),
    **dict.fromkeys((",,", "@L"), str.lower),
    **dict.fromkeys(("^", "@u"), lambda text: text[:1].upper() + text[1:]),
    ",": lambda text: text[:1].lower() + text[1:],
    "~~": str.swapcase,
    "@E": unescape,
}


def tests_if_set(part: sh.Parameter) -> bool:
    """Whether its operator is one of `-`, `=`, `+` and `?`, with or without a colon."""
    return part.operator.lstrip(":") in ("-", "=", "+", "?")


def takes_pattern(part: sh.Parameter) -> bool:
    """Whether its first operand is a pattern."""
    return part.operator.startswith(("#", "%", "/", "^", ",", "~"))


def edit(text: str, operator: str, operands: Sequence[str]) -> str | None:
    """The result, or None if it is not known. For a text with unknown stretches it is the likely result."""
    first, second = [*operands, "", ""][:2]
    if convert := _CONVERSIONS.get(operator + first):
        return convert(text)
    if operator.startswith(("#", "%")):
        return _trimmed(text, operator, first)
    if operator.startswith("/"):
        return _replaced(text, operator, first, second)
    start, length = integer(first or "0"), integer(second)
    if operator != ":" or not is_known(text) or start is None or (operands[1:] and length is None):
        return None
    return text[start:][:length] if start >= -len(text) else ""


def _is_slow(text: str, pattern: str) -> bool:
    stars = pattern.count("*")
    return stars > limits.PATTERN_STARS or (stars > 0 and len(text) > limits.PATTERN_SUBJECT // max(stars - 1, 1))


def _trimmed(text: str, operator: str, pattern: str) -> str | None:
    """`#` and `%` take off the shortest start or end that matches, and `##` and `%%` the longest."""
    matcher = patterns.whole_matcher(pattern)
    # Without a star, what is taken off is no longer than the pattern.
    longest = len(text) if "*" in pattern else min(len(text), len(pattern))
    if matcher is None or longest > limits.PATTERN_SUBJECT:
        return None
    sizes = range(longest + 1)
    for size in reversed(sizes) if len(operator) == 2 else sizes:
        cut = size if operator[0] == "#" else len(text) - size
        removed, kept = (text[:cut], text[cut:]) if operator[0] == "#" else (text[cut:], text[:cut])
        if matcher.fullmatch(removed):
            return kept if kept or is_known(removed) else UNKNOWN
    return text if is_known(text) or "*" not in pattern else None


def _replaced(text: str, operator: str, pattern: str, replacement: str) -> str | None:
    """`/` replaces the first match, `//` all, `/#` one at the start and `/%` one at the end."""
    regex = patterns.as_regex(pattern)
    is_huge = len(replacement) * len(text) > 16 * limits.STRING_LENGTH
    # What `&` stands for in a replacement depends on the version of bash.
    if regex is None or _is_slow(text, pattern) or is_huge or "&" in replacement:
        return None
    anchored = {"/#": rf"\A(?:{regex})", "/%": rf"(?:{regex})\Z"}.get(operator)
    if not pattern and not anchored:
        return text
    # `(?=.)` rules out an empty match at the end. A count of 0, for `//`, replaces every match.
    result = re.sub(anchored or f"(?=.){regex}", lambda _: replacement, text, count=operator != "//", flags=re.DOTALL)
    return result if is_known(text) or not is_known(result) else None
