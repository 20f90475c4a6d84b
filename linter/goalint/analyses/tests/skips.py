"""The skips that a function states, in its body and its decorators."""

from __future__ import annotations

import re
from collections.abc import Iterator

from goalint.analyses.tests.suite import Suite
from goalint.analyses.tests.terms import Symbolic, SymbolicKind, negated, parts
from goalint.analyses.tests.traces import Place, Skip
from goalint.engine.link.files import Definition

MARKS = {
    **dict.fromkeys(("skip", "skipif", "skipIf", "skipUnless"), "is skipped"),
    **dict.fromkeys(("xfail", "expectedFailure"), "is expected to fail"),
}


def own_skips(suite: Suite, definition: Definition) -> list[Skip]:
    """The skips in a function's body and decorators, or in those of a class or a module."""
    marks = suite.decorators(definition)
    trace = suite.trace(definition)
    marks += [value for place, value in trace.stores if place.name == "pytestmark"]
    cases = (term.keyword("marks") for term in parts(*trace.tables) if term.called == "pytest.param")
    applied = (call.passed[0] for call in trace.calls if call.word in ("add_marker", "applymarker") and call.passed)
    found = [skip for mark in marks for skip in _marked(definition, mark)]
    found += [
        skip._replace(verb=f"has a case that {skip.verb}")
        for mark in cases
        if mark
        for skip in _marked(definition, mark)
    ]
    if not definition.name.startswith("pytest_") and "if" not in definition.words:
        found += [skip for mark in applied for skip in _marked(definition, mark)]
    return found + trace.skips


def _marked(definition: Definition, written: Symbolic) -> Iterator[Skip]:
    is_here = written.origin and written.origin.definition is definition
    place = Place(definition, written.origin.node.at if written.origin and is_here else definition.at)
    for mark in written.held.args if written.held.kind is SymbolicKind.RECORD else (written.held,):
        mark = mark.held
        if mark.word not in MARKS or not re.match(r"pytest\.|unittest\.", mark.called or mark.name):
            continue
        takes_condition = mark.kind is SymbolicKind.CALL and mark.word not in ("skip", "expectedFailure")
        condition = next(iter(mark.passed), mark.keyword("condition")) if takes_condition else None
        if condition and condition.text is not None:
            # pytest evaluates a condition that is written as text.
            condition = None if condition.text == "True" else Symbolic(SymbolicKind.OPAQUE)
        if condition and mark.word == "skipUnless":
            condition = negated(condition)
        yield Skip(place, (condition,) if condition else (), MARKS[mark.word])
