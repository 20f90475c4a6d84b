"""The ways in which a failed assertion is kept from failing its test.

    try: assert total == 3
    except AssertionError: pass

Each `by_…` function looks at one construct around a check, and gives the `Cause` that makes the check dead, or None.
"""

from __future__ import annotations

from goalint.analyses.tests.assertions import expects_exception
from goalint.analyses.tests.discovery import last_name
from goalint.analyses.tests.reading import Reader
from goalint.analyses.tests.terms import Symbolic, SymbolicKind, parts
from goalint.analyses.tests.traces import Cause, Check
from goalint.engine.facts.nodes import (
    Assert,
    Assign,
    Call,
    Const,
    Defer,
    Evaluate,
    Function,
    Handler,
    Jump,
    Raise,
    Return,
    Stmt,
    Try,
    With,
    encloses,
    end_of,
    start_of,
    walk,
)
from goalint.engine.flow.effects import statements
from goalint.engine.link.files import Definition

_CATCH_ALL = frozenset({"BaseException"})
_CATCH_ASSERTIONS = _CATCH_ALL | {"Exception", "AssertionError", "failureException"}
_ONLY_REPORTS = frozenset(
    {"print", "debug", "info", "warning", "warn", "error", "exception", "log", "print_exc", "skip", "xfail", "skipTest"}
)


def by_try(stmt: Try, check: Check, reader: Reader) -> Cause | None:
    if stmt.final and isinstance(stmt.final[-1], Return):
        return Cause("has its failure dropped by a `return` in `finally`", stmt.final[-1].at, computed=True)
    handler = next((each for each in stmt.handlers if _catches(list(map(reader.term, each.types)), check)), None)
    if handler is None or not all(_is_quiet(each, reader) for each in handler.body):
        return None
    if _uses_the_outcome(stmt, handler, reader) or (check.is_marker and len(stmt.body) == 1):
        return None
    return Cause("has its failure caught and dropped", handler.at, proved=check.helper is None)


def _catches(types: list[Symbolic], check: Check) -> bool:
    names = _CATCH_ALL if check.outlives_exception else _CATCH_ASSERTIONS
    return not types or any(kind.word in names for kind in types)


def _is_quiet(stmt: Stmt, reader: Reader) -> bool:
    match stmt:
        case Evaluate(Call() as call):
            return reader.term(call).word in _ONLY_REPORTS
        case Evaluate() | Jump("continue") | Return(None | Const(None)):
            return True
    return False


def _uses_the_outcome(stmt: Try, handler: Handler, reader: Reader) -> bool:
    """Retries, fallbacks and tests of an assertion go on in one way after a pass, and in another after a failure."""
    inside = list(statements(stmt.body))
    if stmt.orelse or any(isinstance(each, Return | Jump) for each in inside):
        return True
    if any(isinstance(each, Assign) for each in stmt.body[-1:]):
        return True
    if not any(isinstance(each, Return | Jump) for each in handler.body):
        return False
    later = (each for each in statements(reader.definition.flow.node.body) if start_of(each.at) >= end_of(stmt.at))
    return _is_failure(next(later, None), reader)


def _is_failure(stmt: Stmt | None, reader: Reader) -> bool:
    if isinstance(stmt, Evaluate):
        return reader.term(stmt.value).word == "fail"
    return isinstance(stmt, Raise) or (isinstance(stmt, Assert) and isinstance(stmt.test, Const))


def by_manager(stmt: With, check: Check, reader: Reader) -> Cause | None:
    """A check inside `contextlib.suppress`, or inside `pytest.raises` after the call that raises."""
    manager = reader.term(stmt.manager)
    if manager.called == "contextlib.suppress" and manager.passed and _catches(manager.passed, check):
        is_retry = any(isinstance(each, Return | Jump) for each in statements(stmt.body))
        return None if is_retry else Cause("has its failure suppressed", stmt.at, proved=check.helper is None)
    if not expects_exception(manager) or "warns" in manager.word.lower() or check.is_marker or check.helper:
        return None
    if any(kind.word in _CATCH_ASSERTIONS - {"Exception"} for kind in parts(*manager.passed[:1])):
        return None
    before = [each for each in stmt.body if end_of(each.at) <= start_of(check.at)]
    rest = stmt.body[len(before) :]
    is_after_call = bool(before) and isinstance(before[-1], Evaluate) and not _is_assertion(before[-1], reader)
    if is_after_call and all(_is_assertion(each, reader) for each in rest) and not _makes_calls(check):
        return Cause("comes after the call that is expected to raise", before[-1].at, proved=False)
    return None


def _is_assertion(stmt: Stmt, reader: Reader) -> bool:
    return isinstance(stmt, Assert) or (
        isinstance(stmt, Evaluate) and reader.term(stmt.value).word.startswith("assert")
    )


def _makes_calls(check: Check) -> bool:
    """Whether the assertion itself could be what raises."""
    calls = (
        each for each in parts(check.condition) if each.kind is SymbolicKind.CALL and each.called not in ("str", "len")
    )
    return any(call.origin and encloses(check.at, call.origin.node.at) for call in calls)


def by_stand_in(call: Symbolic, at: int) -> Cause | None:
    """A Go assertion that reports to a `testing.T` of its own making, which nothing looks at afterwards."""
    tester = call.passed[0] if call.called and call.passed else None
    if tester is None or not call.origin or "Failed" in call.origin.definition.words or call.holders:
        return None
    made = tester.args[0].value if tester.is_op("addr") else tester.passed[0].name if tester.called == "new" else ""
    return Cause("reports to a `testing.T` that no runner sees", at, proved=False) if made == "testing.T" else None


def by_recover(test: Definition) -> Cause | None:
    """A Go test that fails by a panic, and defers a closure that recovers and does nothing about it."""
    for stmt in test.node.body if test.name.startswith("Test") else ():
        if isinstance(stmt, Defer) and isinstance(stmt.call, Call) and isinstance(stmt.call.callee, Function):
            called = {last_name(each) for each in walk(stmt.call.callee) if isinstance(each, Call)}
            if "recover" in called and all(name == "recover" or name.startswith(("Log", "Print")) for name in called):
                return Cause("has its panic recovered and dropped", stmt.at, proved=False)
    return None
