"""Asks the questions of `[[ … ]]`, `[ … ]` and `case`. An answer is None unless constants decide it."""

from __future__ import annotations

from goalint.analyses.env.shellflow import expansion, scans, shapes
from goalint.analyses.env.shellflow.machine import Machine
from goalint.analyses.env.shellflow.values import Value, certain
from goalint.base.places import Site
from goalint.engine.facts import shell as sh
from goalint.engine.shell.arithmetic import TRUE, compare, integer
from goalint.engine.shell.conditions import NUMERIC_TESTS
from goalint.engine.shell.patterns import matches as pattern_matches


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
    values = [
        (expansion.pattern if n and is_match else expansion.expand)(m, word) for n, word in enumerate(test.operands)
    ]
    if test.operator == "-v":
        values = [m.lookup_each(values[0], site, "-v")]
    elif test.operator in NUMERIC_TESTS and keyword:
        values = [expansion.arithmetic(m, value, site) for value in values]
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
    if test.operator in NUMERIC_TESTS and texts[0] and texts[1]:
        pairs = [(integer(a), integer(b)) for a in texts[0] for b in texts[1]]
        return _agreed([_holds(NUMERIC_TESTS[test.operator], *pair) for pair in pairs])
    return None


def _holds(operator: str, left: int | None, right: int | None) -> bool | None:
    return None if left is None or right is None else compare(operator, (left, left), (right, right)) == TRUE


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
    return _agreed([pattern_matches(text, pattern) for text, pattern in pairs])


def _agreed(answers: list[bool | None]) -> bool | None:
    return answers[0] if len(set(answers)) == 1 else None
