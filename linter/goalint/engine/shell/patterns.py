"""Shell patterns, as in `case`, `[[ a == b ]]` and `${name#pattern}`.

    matches("main_test.go", "*_test.go")   # True
    matches("a", quote("*"))               # False
    matches("a", "@(a|b)")                 # None, because extended patterns are not followed

A pattern is a string in which a backslash quotes the next character. It is translated to a regular expression.
"""

from __future__ import annotations

import re
from itertools import pairwise

from goalint.engine.shell.unknowns import is_known

_CLASSES = {"upper": "A-Z", "lower": "a-z", "digit": "0-9", "alpha": "A-Za-z", "alnum": "0-9A-Za-z", "space": " \t\n\r"}
# Matches `[:digit:]`.
_CLASS = re.compile(r"\[:(\w+):\]")
# Matches `\*`, `[!a-z[:digit:]]`, or any one character.
_TOKEN = re.compile(r"\\.|\[[!^]?+\]?+(?:\[:\w+:\]|\\.|[^\]])*+\]|.", re.DOTALL)
_STAR = ".*"


def has_wildcard(text: str) -> bool:
    """Whether unquoted `text` is matched against file names."""
    return "*" in text or "?" in text or "]" in text.partition("[")[2]


def quote(text: str) -> str:
    """The pattern that matches just `text`."""
    return re.sub(r"[*?\[\]\\(]", r"\\\g<0>", text)


def characters_in(ranges: str) -> str:
    """Spells out a set of characters: `a-c[:digit:]` gives `abc0123456789`."""

    def spelled_out(found: re.Match[str]) -> str:
        return "".join(map(chr, range(ord(found[1]), ord(found[2]) + 1)))

    return re.sub(r"([ -~])-([ -~])", spelled_out, _CLASS.sub(lambda found: _CLASSES.get(found[1], ""), ranges))


def as_regex(pattern: str) -> str | None:
    """A regular expression in which each `*` is greedy. Its time grows as a power of the number of stars."""
    terms = _terms(pattern)
    return None if terms is None else "".join(terms)


def whole_matcher(pattern: str) -> re.Pattern[str] | None:
    """A regular expression for `fullmatch`. Each `*` but the last takes the least that it can, and never backtracks."""
    terms = _terms(pattern)
    if terms is None:
        return None
    stars = [place for place, term in enumerate(terms) if term == _STAR]
    for star, following in pairwise(stars):
        terms[star] = "(?>.*?"
        terms[following - 1] += ")"
    return re.compile("".join(terms), re.DOTALL)


def matches(subject: str, pattern: str) -> bool | None:
    """Whether the pattern matches all of `subject`, or None if the pattern is not followed."""
    matcher = whole_matcher(pattern)
    return matcher and bool(matcher.fullmatch(subject))


def _terms(pattern: str) -> list[str] | None:
    """One regular expression for each character, wildcard or bracket of the pattern."""
    tokens = _TOKEN.findall(pattern)
    is_extended = any(token in "?*+@!" and following == "(" for token, following in pairwise(tokens))
    if is_extended or not is_known(pattern) or not set(_CLASS.findall(pattern)) <= _CLASSES.keys():
        return None
    return [_term(token) for token in tokens]


def _term(token: str) -> str:
    if token[0] != "[" or len(token) == 1:
        return {"*": _STAR, "?": "."}.get(token) or re.escape(token[-1])
    negated = token[1] in "!^"
    members = characters_in(re.sub(r"\\(.)", r"\1", token[1 + negated : -1]))
    # A backward range such as `z-a` has no member, and no shell string holds a NUL.
    return "[" + "^" * negated + (re.escape(members) or "\\0") + "]"
