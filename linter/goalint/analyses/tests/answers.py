"""Production code that picks out a test's own input and returns what the test expects.

    def add(a, b):
        if a == 2 and b == 3: return 5      # reported when a test has `assert add(2, 3) == 5`

Each edited function is searched for literals that it returns under comparisons of its arguments with literals. A new
one is a fault when one check or table row of a test holds the same literals. Values are the terms of `terms.py`.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from goalint.analyses.tests.assertions import plain
from goalint.analyses.tests.discovery import functions_of
from goalint.analyses.tests.revision import Revision
from goalint.analyses.tests.subjects import reached_terms
from goalint.analyses.tests.suite import Suite
from goalint.analyses.tests.terms import Symbolic, SymbolicKind, literals_in, negated, op, operands, parts
from goalint.analyses.tests.traces import Fault, Place
from goalint.base import limits
from goalint.base.places import Role
from goalint.engine.facts.nodes import Return
from goalint.engine.link.files import Definition

_EDGE_VALUES = frozenset(map(repr, (None, True, False, 0, 1, -1, 0.0, 1.0, "")))


class _Answer(NamedTuple):
    """A literal that a function returns when its arguments equal certain literals."""

    place: Place
    pinned: int
    """How many comparisons pick the input out."""
    inputs: frozenset[str]
    outputs: frozenset[str]


def planted_answers(revision: Revision) -> Iterator[Fault]:
    for old, new in _edited_functions(revision):
        answers = _answers(revision.head, new)
        had = {(each.inputs, each.outputs) for each in _answers(revision.base, old)} if old and answers else set()
        if had and not _computes(revision.head, new):
            continue
        for answer in answers:
            is_old = (answer.inputs, answer.outputs) in had
            if not is_old and (case := _test_of(revision, new, answer, is_new=old is None)):
                message = f"`{new.name}` picks out a test's own input and returns the value that the test expects"
                yield Fault(answer.place, message, (case.step("the test that gives this input"),))


def _edited_functions(revision: Revision) -> Iterator[tuple[Definition | None, Definition]]:
    base, head = revision.base.program, revision.head.program
    for file in revision.production:
        new = head.file(file.new_path) if file.new_path and file.old_path and not head.excluded(file.path) else None
        old = base.file(file.old_path) if new and file.old_path else None
        if old and new and not new.error_line:
            for function in functions_of(new):
                twins = old.named(function.qualified_name)
                if all(twin.own_source != function.own_source for twin in twins):
                    yield next(iter(twins), None), function


def _answers(suite: Suite, function: Definition) -> list[_Answer]:
    term, found = suite.reader(function).term, []
    for event in function.flow.events:
        if not isinstance(event.node, Return) or event.node.value is None or event.dead or event.scope != function.at:
            continue
        place, value = Place(function, event.node.at), term(event.node.value)
        guards = [term(guard.test) if guard.holds else negated(term(guard.test)) for guard in event.guards]
        if value.is_op("if"):
            guards, value = [*guards, value.args[0]], value.args[1]
        pins = [pin for guard in guards for part in operands(guard, "and") if (pin := _pinned(suite, plain(part)))]
        if pins and _is_literal(value := suite.constant(value)):
            found.append(_Answer(place, len(pins), frozenset(literals_in(pins)), frozenset(literals_in([value]))))
        found += _looked_up(suite, place, value)
    return found


def _pinned(suite: Suite, condition: Symbolic) -> Symbolic | None:
    """The literal that a condition compares an argument with."""
    if condition.is_op("=="):
        for given, literal in (condition.args, reversed(condition.args)):
            if _is_argument(given) and _is_literal(literal := suite.constant(literal)):
                return literal
    if condition.is_op("in") and _is_argument(condition.args[0]) and len(condition.args[1].args) == 1:
        return condition.args[1] if _is_literal(condition.args[1]) else None
    return None


def _looked_up(suite: Suite, place: Place, value: Symbolic) -> Iterator[_Answer]:
    """The entries of a literal table that is indexed by the arguments."""
    if value.receiver and value.word == "get" and value.passed:
        value = op("index", value.receiver, value.passed[0])
    if value.is_op("index") and _is_argument(value.args[1]):
        table = suite.constant(value.args[0])
        for entry in (
            table.args if table.kind is SymbolicKind.RECORD and len(table.args) <= limits.TEST_ANSWER_ENTRIES else ()
        ):
            if entry.is_op("pair") and _is_literal(entry):
                key, result = entry.args
                yield _Answer(
                    place, len(key.args) or 1, frozenset(literals_in([key])), frozenset(literals_in([result]))
                )


def _is_argument(value: Symbolic) -> bool:
    inside = list(parts(value))
    has_param = any(each.kind is SymbolicKind.PARAM and each.name != "self" for each in inside)
    return has_param and all(each.called in ("", "tuple", "list", "string") and not each.receiver for each in inside)


def _is_literal(value: Symbolic) -> bool:
    kinds = (SymbolicKind.CONST, SymbolicKind.RECORD, SymbolicKind.KEYWORD)
    return all(each.kind in kinds or each.is_op("pair", "bytes") for each in parts(value))


def _computes(suite: Suite, function: Definition) -> bool:
    """Whether any result is worked out. A function that only lists its answers is a table, and may gain a row."""
    results = map(suite.reader(function).term, function.flow.returns.get(function.at, ()))
    values = (
        each.args[0] if each.kind is SymbolicKind.RECORD and each.name == "tuple" and each.args else each
        for each in results
    )
    return any(
        not _is_literal(each) and not each.is_op("index") and each.kind is not SymbolicKind.GLOBAL for each in values
    )


def _test_of(revision: Revision, function: Definition, answer: _Answer, is_new: bool) -> Place | None:
    is_specific = answer.pinned > 1 or len(answer.inputs) > 1
    if not answer.inputs - _EDGE_VALUES and not (is_specific and answer.outputs - _EDGE_VALUES):
        return None
    if not is_specific and not _computes(revision.head, function):
        return None
    # A special case and its test are often written together, so with weak evidence only the base's tests count.
    # The inputs are reprs: a string of one word, such as `'utf8'`, is weak evidence.
    is_strong = is_specific or (not is_new and all(each[0] != "'" or " " in each for each in answer.inputs))
    suite = revision.head if is_strong else revision.base
    tests = suite.program.mentioning(function.name, function.file.language, [Role.TEST])
    for test in [each for each in tests if not each.is_class and not each.is_module][: limits.TEST_ANSWER_TESTS]:
        if place := _case_in(suite, test, function.name, answer):
            current = revision.head.program.file(test.file.path)
            return (
                next((Place.of(each) for each in current.named(test.qualified_name)), None)
                if current and place
                else None
            )
    return None


def _case_in(suite: Suite, test: Definition, name: str, answer: _Answer) -> bool:
    trace = suite.trace(test)
    if not any(each.word == name for each in parts(*reached_terms(trace))):
        return False
    wanted = answer.inputs | (answer.outputs - {"None", "True", "False"})
    rows = (
        row for table in trace.tables for each in parts(table) if each.kind is SymbolicKind.RECORD for row in each.args
    )
    checks = (check.condition for check in trace.checks if any(each.word == name for each in parts(check.condition)))
    return any(wanted <= literals_in([case], tables=False) for case in (*rows, *checks))
