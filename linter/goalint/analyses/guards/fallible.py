"""Finds the statements whose errors a function catches or receives, and the access checks among their calls.

try: policy.check(user)
except OSError: ...              # one `Fallible` for each handler

ok, err := acl.Allowed(user)     // and one for each call whose error is assigned
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from goalint.analyses.guards import libraries
from goalint.analyses.guards.expressions import last_name
from goalint.analyses.guards.naming import GuardName, fails_open_by_design, guard_name
from goalint.analyses.guards.signs import calls_in
from goalint.engine.facts.nodes import (
    Assign,
    Call,
    Evaluate,
    Field,
    Function,
    Handler,
    Name,
    Op,
    Record,
    Stmt,
    Try,
    With,
    walk,
)
from goalint.engine.flow.effects import statements
from goalint.engine.language import LanguageSupport

_NOT_A_FAILURE = r"Import|ModuleNotFound|Stop|Interrupt|Cancelled|NotImplemented|SystemExit"  # KeyboardInterrupt
_ABSENCE = r"NotFound|NotExist|NoResult|NoSuch|KeyError|IndexError|AttributeError|LookupError|404"  # DoesNotExist
_ERROR_VARIABLE = r"e|err\w*|\w+Err"  # parseErr
_RETURNS_AN_ERROR = frozenset({*libraries.CONFINERS, "EvalSymlinks"})
"""Go calls whose last result is an error, which matters where `_` takes it."""


class Fallible(NamedTuple):
    """A `try` with one of its handlers, a `with suppress(…)`, or the assignment of an error result."""

    statement: Stmt
    calls: list[Call]
    handler: Handler | None = None
    caught: tuple[str, ...] = ()
    """The last names of the exceptions that are caught."""

    @property
    def is_absence(self) -> bool:
        """Whether the error only says that there is no such thing."""
        return bool(self.caught) and all(re.search(_ABSENCE, name) for name in self.caught)

    @property
    def raising_guard(self) -> Call | None:
        """A check among its calls whose only answer is its error."""
        match self.statement:
            case Assign((Name() | Record(values=(Name("_"), _)),)):
                calls = self.calls
            case Try(body=body) | With(body=body):
                values = (each.value for each in body if isinstance(each, Evaluate))
                awaited = (each.args[0] if isinstance(each, Op) and each.op == "await" else each for each in values)
                calls = [each for each in awaited if isinstance(each, Call)]
            case _:
                calls = []
        return next(filter(guard_called, calls), None)


def fallibles_in(function: Function, support: LanguageSupport) -> Iterator[Fallible]:
    for statement in statements(function.body):
        match statement:
            case Try(body, handlers):
                for handler in handlers:
                    caught = tuple(map(last_name, handler.types))
                    if not caught or not all(re.search(_NOT_A_FAILURE, name) for name in caught):
                        yield Fallible(statement, list(calls_in(*body)), handler, caught)
            case With(Call() as manager, _, body) if last_name(manager) == "suppress":
                yield Fallible(statement, list(calls_in(*body)), None, tuple(map(last_name, manager.args)))
            case Assign((Name(name) | Record(values=(*_, Name(name))) as target,), Call() as call):
                if support.errors_are_values and _takes_an_error(target, name, call):
                    yield Fallible(statement, [call])


def _takes_an_error(target: Name | Record, last: str, call: Call) -> bool:
    """Whether the last name of an assignment's target is given an error, as in `x, err := f()` or `x, _ := f()`."""
    if last == "_" and isinstance(target, Record):
        return last_name(call) in _RETURNS_AN_ERROR or bool(guard_called(call))
    return bool(re.fullmatch(_ERROR_VARIABLE, last))


def guard_called(call: Call) -> GuardName | None:
    """What a call's own words say that it checks."""
    if last_name(call) in libraries.ROOT_TESTS:
        return GuardName(allows_with=True)
    around = [last_name(node) for node in walk((call.callee, *call.args)) if isinstance(node, Name | Field)][1:]
    naming = guard_name(last_name(call), around)
    owner = last_name(call.callee.owner) if isinstance(call.callee, Field) else ""
    return None if not naming or naming.ambiguous or naming.vague or fails_open_by_design(owner) else naming
