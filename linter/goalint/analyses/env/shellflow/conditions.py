"""Asks the questions of `[[ … ]]`, `[ … ]` and `case`. An answer is None unless constants decide it."""

from __future__ import annotations

import operator

from goalint.analyses.env.shellflow import scans, shapes, strings, words
from goalint.analyses.env.shellflow.machine import Machine
from goalint.analyses.env.shellflow.values import Value, certain
from goalint.base.places import Site
from goalint.engine.facts import shell as sh

_NUMERIC = {name: getattr(operator, name[1:]) for name in ("-eq", "-ne", "-lt", "-le", "-gt", "-ge")}


def answer(m: Machine, condition: sh.Test | sh.Logic, keyword: bool) -> bool | None:
    """`keyword` is for `[[`, where the right side is a pattern and numbers are arithmetic."""
    if isinstance(condition, sh.Test):
        return _test(m, condition, keyword)
    answers = [answer(m, operand, keyword) for operand in condition.operands]
    if condition.operator == "!":
        return None if answers[0] is None else not answers[0]
    decisive = condition.operator == "||"
    return decisive if decisive in answers else None if None in answers else not decisive


def _test(m: Machine, test: sh.Test, keyword: bool) -> bool | None:
    site = m.site(test.operands[-1].at)
    is_match = keyword and test.operator in ("=", "==", "!=")
    values = [(words.pattern if n and is_match else words.expand)(m, word) for n, word in enumerate(test.operands)]
    if test.operator == "-v":
        values = [m.lookup_each(values[0], site, "-v")]
    elif test.operator in _NUMERIC and keyword:
        values = [words.arithmetic(m, value, site) for value in values]
    for value in values:
        if any(piece.reads for piece in value):
            m.ledger.feed(value, f"{m.condition_name()}, as `{test.operator} {shapes.shape(test.operands)}`")
    if test.operator == "=~" and scans.is_listing(values[0]):
        keys = [piece.saying(key) for piece in values[1] for key in scans.keys_in_regex(piece.text)]
        scans.picked(m, keys, site, "a scan of the environment")
    if test.operator in ("=", "==", "!="):
        result = matches(m, values[0], values[1], site) if keyword else _equal(m, values[0], values[1], site)
        return result if result is None else result != (test.operator == "!=")
    texts = [certain(value) for value in values]
    if test.operator in ("-n", "-z") and texts[0]:
        return _agreed([bool(text) == (test.operator == "-n") for text in texts[0]])
    if test.operator in _NUMERIC and texts[0] and texts[1]:
        pairs = [(strings.integer(a), strings.integer(b)) for a in texts[0] for b in texts[1]]
        return _agreed([None if None in pair else _NUMERIC[test.operator](*pair) for pair in pairs])
    return None


def _equal(m: Machine, left: Value, right: Value, site: Site) -> bool | None:
    scans.compared(m, left, right, site)
    scans.compared(m, right, left, site)
    return _agreed([a == b for a in certain(left) or () for b in certain(right) or ()])


def matches(m: Machine, subject: Value, patterns: Value, site: Site) -> bool | None:
    scans.compared(m, subject, patterns, site)
    if certain(patterns) == ["*"]:
        return True
    pairs = [(text, pattern) for text in certain(subject) or () for pattern in certain(patterns) or ()]
    m.step(len(pairs) // 8)
    matchers = [(text, strings.glob(pattern, text)) for text, pattern in pairs]
    return _agreed([matcher and bool(matcher.fullmatch(text)) for text, matcher in matchers])


def _agreed(answers: list[bool | None]) -> bool | None:
    return answers[0] if len(set(answers)) == 1 else None
