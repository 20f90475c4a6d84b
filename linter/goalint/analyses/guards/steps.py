"""The steps of a function that can fail, and the checks among their calls."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from goalint.analyses.guards import libraries
from goalint.analyses.guards.naming import GuardName, guard_name, is_beside_the_point
from goalint.analyses.guards.signs import calls_in
from goalint.analyses.guards.values import last_name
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
from goalint.engine.link.effects import statements

_NOT_A_FAILURE = r"Import|ModuleNotFound|Stop|Interrupt|Cancelled|NotImplemented|SystemExit"
_ABSENCE = r"NotFound|NotExist|NoResult|NoSuch|KeyError|IndexError|AttributeError|LookupError|404"
_GO_ERROR = r"e|err\w*|\w+Err"
_FALLIBLE = frozenset({*libraries.CONFINERS, "EvalSymlinks"})
"""Go calls whose last result is an error, which matters where `_` takes it."""


class Step(NamedTuple):
    """A `try` with one of its handlers, a `with suppress(…)`, or a Go assignment of an error."""

    statement: Stmt
    calls: list[Call]
    handler: Handler | None = None
    caught: tuple[str, ...] = ()

    @property
    def is_absence(self) -> bool:
        """Whether the error only says that there is no such thing."""
        return bool(self.caught) and all(re.search(_ABSENCE, name) for name in self.caught)

    @property
    def raising_guard(self) -> Call | None:
        """A check in the step whose only answer is its error."""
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


def steps_of(function: Function, *, go: bool) -> Iterator[Step]:
    for statement in statements(function.body):
        match statement:
            case Try(body, handlers):
                for handler in handlers:
                    caught = tuple(map(last_name, handler.types))
                    if not caught or not all(re.search(_NOT_A_FAILURE, name) for name in caught):
                        yield Step(statement, list(calls_in(*body)), handler, caught)
            case With(Call() as manager, _, body) if last_name(manager) == "suppress":
                yield Step(statement, list(calls_in(*body)), None, tuple(map(last_name, manager.args)))
            case Assign((Name(name) | Record(values=(*_, Name(name))) as target,), Call() as call) if go:
                dropped = name == "_" and isinstance(target, Record)
                if re.fullmatch(_GO_ERROR, name) or (dropped and (last_name(call) in _FALLIBLE or guard_called(call))):
                    yield Step(statement, [call])


def guard_called(call: Call) -> GuardName | None:
    """What a call's own words say that it checks."""
    if last_name(call) in libraries.ROOT_TESTS:
        return GuardName(True)
    around = [last_name(node) for node in walk((call.callee, *call.args)) if isinstance(node, Name | Field)][1:]
    role = guard_name(last_name(call), around)
    owner = last_name(call.callee.owner) if isinstance(call.callee, Field) else ""
    return None if not role or role.ambiguous or role.vague or is_beside_the_point(owner) else role
