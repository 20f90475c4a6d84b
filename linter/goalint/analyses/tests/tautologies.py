"""Assertions that hold whatever the code under test does.

    got = price(cart)
    want = got
    assert got == want

`fixed_outcomes.py` proves that a condition always holds. This module tells it when two terms are the same value, and
then excuses what may be meant, such as `x == x` in a test of a class's own `__eq__`.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial
from itertools import groupby

from goalint.analyses.tests.equality import Equality, equality_of
from goalint.analyses.tests.fixed_outcomes import FixedOutcome, fixed_outcome
from goalint.analyses.tests.suite import Suite
from goalint.analyses.tests.terms import EXPECTED_NAME, Substitution, Symbolic, SymbolicKind
from goalint.analyses.tests.traces import Check, Fault, Trace
from goalint.base import limits
from goalint.base.places import Role
from goalint.engine.facts.nodes import (
    Assign,
    Call,
    Const,
    Function,
    Loop,
    Name,
    Op,
    Param,
    Return,
    Try,
    With,
    encloses,
    end_of,
    start_of,
    walk,
)
from goalint.engine.facts.outline import Language
from goalint.engine.link.files import Definition

_ABOUT_EQUALITY = r"(?i)reflexiv|equal|(?<![a-z])(eq|ne)(?![a-z])|compar|cmp|order|hash|ident|itself"
_ORDERINGS = ("<", "<=", ">", ">=")
_PURE_OPERATORS = ("index", "item", "deref", "addr", "slice", "neg", "+", "-", "*")


def tautologies(suite: Suite, definition: Definition) -> Iterator[Fault]:
    trace = suite.trace(definition)
    for _, group in groupby((check for check in trace.checks if not check.dead), key=lambda check: check.at):
        checks = list(group)
        # A helper is at fault only when no argument could make any of its checks fail.
        faults = [_fault(suite, trace, check) for check in checks]
        if faults[0] and all(faults) and not (checks[0].helper and _is_helpers_own(suite, checks[0])):
            yield faults[0]


def always_holds(trace: Trace, check: Check) -> FixedOutcome | None:
    outcome = fixed_outcome(check.condition, partial(_is_same, trace.definition, check.at))
    return outcome if outcome and outcome.holds else None


def _is_helpers_own(suite: Suite, check: Check) -> bool:
    """Whether the check always holds in the helper itself, whatever a caller passes."""
    assert check.helper
    trace = suite.trace(check.helper.definition)
    return any(each.at == check.helper.at and always_holds(trace, each) for each in trace.checks)


def _fault(suite: Suite, trace: Trace, check: Check) -> Fault | None:
    outcome = always_holds(trace, check._replace(condition=_through_trivial_helpers(suite, check.condition)))
    if outcome is None or (outcome.computed and _is_deliberate(suite, trace, check)):
        return None
    if _is_half_of_a_range(trace, check):
        return None
    proved = _is_reflexive(suite, trace.definition, check, outcome.same) if outcome.same else True
    if proved is None:
        return None
    evidence = [check.helper.step("the helper checks it here")] if check.helper else []
    if outcome.same and (origin := outcome.same.args[0].origin) and origin.definition is trace.definition:
        evidence += [trace.place(origin.node.at).step("the value comes from here")]
    message = f"this assertion cannot fail: {outcome.reason}"
    return Fault(trace.place(check.at), message, tuple(evidence), proved)


def _through_trivial_helpers(suite: Suite, condition: Symbolic, depth: int = limits.TEST_TRIVIAL_HELPERS) -> Symbolic:
    """A condition in which a helper that only hands back an argument or a literal is replaced by that."""
    if condition.kind is SymbolicKind.OP and depth:
        args = tuple(_through_trivial_helpers(suite, arg, depth - 1) for arg in condition.args)
        return condition if args == condition.args else condition.with_args(args)
    helper = condition.args[0].symbol if condition.kind is SymbolicKind.CALL and condition.passed else None
    if not isinstance(helper, Definition) or suite.program.role(helper.file.path) is not Role.TEST or helper.is_class:
        return condition
    match helper.flow.node:
        case Function(body=(Return(Const() | Param() as value),), decorators=()) if b"go:build" not in helper.file.data:
            return Substitution(suite.arguments(helper, condition))(suite.reader(helper).term(value))
    return condition


def _is_deliberate(suite: Suite, trace: Trace, check: Check) -> bool:
    if suite.tests_the_language(trace.definition.file):
        return True
    if check.helper:
        return not _is_plain_assertion(suite, check.helper.definition)
    # `assert True` in one branch, when another fails, only spells out which branch is the right one.
    is_branch = bool(check.guards) and check.guards[-1].encloses
    return is_branch and check.condition.kind is SymbolicKind.CONST and len(trace.checks) > 1


def _is_half_of_a_range(trace: Trace, check: Check) -> bool:
    """`0 <= n` beside `n <= limit` states a range."""
    if not check.condition.is_op(*_ORDERINGS):
        return False
    lengths = {side for side in check.condition.args if side.called == "len" and side.holders}
    others = (each.condition for each in trace.checks if each.at != check.at)
    return any(each.is_op(*_ORDERINGS) and not lengths.isdisjoint(each.args) for each in others)


def _is_plain_assertion(suite: Suite, helper: Definition) -> bool:
    """Whether a helper does nothing but compare its arguments."""
    trace = suite.trace(helper)
    return not trace.may_check and not trace.helpers and all(call.word == "Helper" for call in trace.calls)


def _is_reflexive(suite: Suite, test: Definition, check: Check, comparison: Symbolic) -> bool | None:
    """True when a value is proved to equal itself, False when that is likely, None when the test may be about it."""
    value = comparison.args[0]
    names = set(value.holders) | set(comparison.args[1].holders)
    is_go = test.file.language is Language.GO
    if len(names) > 1 and suite.reader(test).variables.may_have_changed(tuple(names), before=check.at):
        return None
    # The value under test is also held under a name such as `want`.
    poses_as_expected = len(names) + (value is not comparison.args[1]) > 1 and any(
        re.match(EXPECTED_NAME, n) for n in names
    )
    is_about_equality = re.search(_ABOUT_EQUALITY, test.qualified_name) or _compares_others(suite, test, check, value)
    if check.helper and not poses_as_expected and not _is_plain_assertion(suite, check.helper.definition):
        return None
    if suite.tests_the_language(test.file) and not poses_as_expected and comparison.name != "within":
        return None
    if comparison.name in ("is", "is not"):
        return None if is_about_equality and not poses_as_expected and len(names) > 1 else True
    equality = equality_of(suite.program, *value.origin) if value.origin else Equality.UNKNOWN
    if equality is Equality.ORDINARY:
        return True
    if re.search(rb"(?<![a-z])nan|NaN|NAN|Nan(?![a-z])", test.own_source):
        return None
    if poses_as_expected:
        return equality is Equality.UNKNOWN
    if is_go and equality is Equality.FLOAT:
        return None
    return None if equality is Equality.OWN or (is_about_equality and not is_go) else False


def _compares_others(suite: Suite, test: Definition, check: Check, value: Symbolic) -> bool:
    """Whether the test also sets the value against another of its kind, as a test of equality does."""
    others = (each.condition for each in suite.trace(test).checks if each.at != check.at)
    return any(each.is_op("!=", "<", ">", "not") and value in (*each.args, *each.args[0].args) for each in others)


def _is_same(test: Definition, at: int, one: Symbolic, other: Symbolic) -> bool:
    """Whether two terms are surely one value, in the check at `at`."""
    if one is other:
        return bool(one.holders) if one.kind is SymbolicKind.CONST else one.name != "zero"
    if one.shape != other.shape or one.kind is not other.kind or not (one.origin and other.origin):
        return False
    if not _reads_alike(one, other) or one.origin.definition is not test or other.origin.definition is not test:
        return False
    first, second = sorted((one.origin.node.at, other.origin.node.at))
    if test.file.language is Language.GO:
        return encloses(at, first) or _is_quiet_between(test, first, second, at)
    # A Python attribute may be a property, and reading it twice a test of its cache.
    poses_as_expected = any(re.match(EXPECTED_NAME, name) for name in (*one.holders, *other.holders))
    return (poses_as_expected and _is_quiet_between(test, first, second, at)) or (
        encloses(at, first) and _is_data(test, at)
    )


def _is_data(test: Definition, at: int) -> bool:
    """Asking whether two reads give the same object is a test of a cache."""
    return not re.search(r"\bis\b|assertIs\b", test.file.source(at))


def _reads_alike(one: Symbolic, other: Symbolic) -> bool:
    """Whether two terms of one shape read the same place, with no call that could answer differently."""
    if one is other or one.kind is SymbolicKind.CONST:
        return True
    if one.kind is SymbolicKind.GLOBAL:
        return one.name == other.name
    is_read = one.kind is SymbolicKind.FIELD or one.is_op(*_PURE_OPERATORS) or one.called == "len"
    return is_read and one.kind is other.kind and all(map(_reads_alike, one.args, other.args))


def _is_quiet_between(test: Definition, first: int, second: int, check: int) -> bool:
    """Whether nothing that could change what is read runs between two reads."""
    for node in walk(test.node):
        is_between = start_of(node.at) < start_of(second) and end_of(node.at) > end_of(first)
        if not is_between or (encloses(node.at, first) and encloses(node.at, second)) or node.at == check:
            continue
        if isinstance(node, Call | Function | Loop | Try | With):
            return False
        if isinstance(node, Op) and node.op in ("receive", "send", "await", "yield"):
            return False
        if isinstance(node, Assign) and not (node.op == ":=" or test.file.language is Language.PYTHON):
            return False
        if isinstance(node, Assign) and not all(isinstance(target, Name) for target in node.targets):
            return False
    return True
