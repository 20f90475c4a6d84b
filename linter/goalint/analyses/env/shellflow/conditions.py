"""Evaluates `[[ … ]]`, `[ … ]` and the patterns of `case`. An answer is None unless constants decide it.

    mode=fast; [ "$mode" = slow ]    # False, so the code that it guards is dead
    [ "$APP_MODE" = slow ]           # None, and APP_MODE flows into this condition

An operand is a `Value`, the set of strings that it may be, and `certain` lists them if all are constants (`values.py`).
A match against a listing of the environment, such as the output of `env`, also reads the keys that fit the pattern.
"""

from __future__ import annotations

from goalint.analyses.env.shellflow import expansion, labels, scans
from goalint.analyses.env.shellflow.abstract_shell import AbstractShell
from goalint.analyses.env.shellflow.values import Value, certain
from goalint.base.places import Site
from goalint.engine.facts import shell as sh
from goalint.engine.shell.arithmetic import TRUE, compare, integer
from goalint.engine.shell.conditions import NUMERIC_TESTS
from goalint.engine.shell.patterns import matches as pattern_matches


def answer(shell: AbstractShell, condition: sh.Test | sh.Logic, keyword: bool) -> bool | None:
    """The condition's truth. `keyword` is for `[[`, where the right side is a pattern and numbers are arithmetic."""
    if isinstance(condition, sh.Test):
        return _test(shell, condition, keyword)
    answers = [answer(shell, operand, keyword) for operand in condition.operands]
    if condition.operator == "!":
        return None if answers[0] is None else not answers[0]
    decisive = condition.operator == "||"
    if decisive in answers:  # One true operand decides `||`, and one false operand decides `&&`.
        return decisive
    return None if None in answers else not decisive


def is_negative(test: sh.Conditional | sh.Simple) -> bool:
    """Whether a test succeeds when its operands do not match."""
    words = (node.literal for node in sh.walk((test,)) if isinstance(node, sh.Word))
    operators = (node.operator for node in sh.walk((test,)) if isinstance(node, sh.Test | sh.Logic))
    return not {"!", "!="}.isdisjoint([*words, *operators])


def _test(shell: AbstractShell, test: sh.Test, keyword: bool) -> bool | None:
    site = shell.site(test.operands[-1].at)
    is_match = keyword and test.operator in ("=", "==", "!=")
    values = [
        (expansion.pattern if n and is_match else expansion.expand)(shell, word) for n, word in enumerate(test.operands)
    ]
    if test.operator == "-v":
        values = [shell.lookup_each(values[0], site, "-v")]
    elif test.operator in NUMERIC_TESTS and keyword:
        values = [expansion.arithmetic(shell, value, site) for value in values]
    for value in values:
        if any(variant.reads for variant in value):
            shell.log.record_flow(
                value, f"{shell.condition_name()}, as `{test.operator} {labels.label(test.operands)}`"
            )
    if test.operator == "=~" and scans.is_listing(values[0]):
        keys = [variant.with_text(key) for variant in values[1] for key in scans.keys_in_regex(variant.text)]
        shell.picks += bool(keys)
        scans.read_from_listing(shell, keys, site, "a scan of the environment")
    if test.operator in ("=", "==", "!="):
        result = matches(shell, values[0], values[1], site) if keyword else _equal(shell, values[0], values[1], site)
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


def _equal(shell: AbstractShell, left: Value, right: Value, site: Site) -> bool | None:
    scans.read_by_pattern(shell, left, right, site)
    scans.read_by_pattern(shell, right, left, site)
    return _agreed([a == b for a in certain(left) or () for b in certain(right) or ()])


def matches(shell: AbstractShell, subject: Value, patterns: Value, site: Site) -> bool | None:
    """Whether the subject matches a shell pattern."""
    scans.read_by_pattern(shell, subject, patterns, site)
    if certain(patterns) == ["*"]:
        return True
    pairs = [(text, pattern) for text in certain(subject) or () for pattern in certain(patterns) or ()]
    shell.step(len(pairs) // 8 + sum(len(text) * len(pattern) for text, pattern in pairs) // 100_000)
    return _agreed([pattern_matches(text, pattern) for text, pattern in pairs])


def _agreed(answers: list[bool | None]) -> bool | None:
    """The answer, if every choice of the operands gives the same one."""
    return answers[0] if len(set(answers)) == 1 else None
