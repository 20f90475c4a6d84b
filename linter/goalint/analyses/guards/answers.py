"""A function that is itself a check: whether a failure in it turns into the answer that lets a request through.

    func isBlocked(host string) bool {
        ips, err := net.LookupIP(host)
        if err != nil { return false }      // by the function's name, `false` allows
        return anyPrivate(ips)
    }

It is reported when every path allows after the failure, and some path can refuse after a success. `failure_paths`
explores both cases, and a `Fallible` is the statement whose outcome it forces.
"""

from __future__ import annotations

import re
from functools import cached_property

from goalint.analyses.guards import libraries
from goalint.analyses.guards.abstract_values import AbstractValue, Known, truth
from goalint.analyses.guards.expressions import contains_call_to, last_name
from goalint.analyses.guards.failure_paths import Path, PathExploration
from goalint.analyses.guards.fallible import Fallible
from goalint.analyses.guards.naming import GuardName, guard_name, words_of
from goalint.analyses.guards.signs import Answer, decision, is_refusal
from goalint.base.places import Role
from goalint.engine.facts.nodes import (
    Call,
    Const,
    Expr,
    Field,
    Function,
    Loop,
    Name,
    Op,
    Raise,
    Record,
    Return,
    Stmt,
    encloses,
    walk,
)
from goalint.engine.flow.effects import statements
from goalint.engine.flow.graph import ControlFlowGraph
from goalint.engine.flow.values.results import Event
from goalint.engine.link.callers import references
from goalint.engine.link.files import Definition
from goalint.engine.link.program import Program

_SECURITY_WORK = (
    r"(?i)allow|block|den(y|ied)|forbid|permitted|trusted|(white|black)list|unsafe|private|loopback|escape|outside"
    r"|travers|(hosts|domains|origins)$|^\.\.$"
)
"""A name or a string that shows a function to be about security, such as `ALLOWED_HOSTS` or `".."`."""
_WORKS_ON_PLACES = frozenset({"url", "urlparse", "urlsplit", "realpath", "EvalSymlinks", "LookupIP", "gethostbyname"})
_RESOLVERS = frozenset({"resolve", "realpath", "EvalSymlinks", "abspath", "Abs"})
_PARSES_ADDRESS = frozenset({"ip_address", "IPv4Address", "IPv6Address", "ip_network", "inet_aton", "ParseAddr"})


class GuardFunction:
    """A function that is a check. `naming` says which of its answers allows."""

    def __init__(self, program: Program, where: Definition, function: Function, naming: GuardName) -> None:
        self._program, self._where, self._function, self._naming = program, where, function, naming

    def allowed_at(self, graph: ControlFlowGraph, fallible: Fallible) -> Stmt | None:
        """Where it allows, if it always does when `fallible` fails and may refuse when it does not."""
        failure, success = (PathExploration(graph, fallible, fails=fails) for fails in (True, False))
        allowing = [path for path in failure.paths if self._allows(failure, path)]
        if not allowing or self._error_is_an_answer(fallible):
            return None
        if len(allowing) < len(failure.paths) and not self._loses_a_refusal(fallible, failure, success):
            return None
        if (self._always_allows(success) and not fallible.raising_guard) or self._skips_one_setting(fallible):
            return None
        if self._naming.ambiguous and not self._makes_a_caller_refuse():
            return None
        return allowing[0].last or fallible.statement

    def _loses_a_refusal(self, fallible: Fallible, failure: PathExploration, success: PathExploration) -> bool:
        """Whether a catch-all skips a refusal, and nothing that comes later could stand in for it."""
        catches_all = fallible.handler is not None and set(fallible.caught) <= {"Exception", "BaseException"}
        inside = (each for each in success.paths if each.last and encloses(fallible.statement.at, each.last.at))
        asks_again = any(each.state.calls for each in failure.paths) or failure.may_fall_back
        return catches_all and not asks_again and any(not self._allows(success, each) for each in inside)

    def _always_allows(self, exploration: PathExploration) -> bool:
        return all(self._allows(exploration, path) for path in exploration.paths)

    def _allows(self, exploration: PathExploration, path: Path) -> bool:
        if not isinstance(path.last, Return | None) or path.state.refused:
            return False
        returned = exploration.returned(path)
        values = [exploration.value_of(each, path.state) for each in returned]
        if self._where.file.support.errors_are_values:
            return self._results_allow(returned, values)
        # A check that has no answer to give may record its refusal instead, as a form does.
        return self._return_allows(returned, values) and (bool(self._returns) or not path.state.passes_error)

    def _results_allow(self, returned: list[Expr], values: list[AbstractValue]) -> bool:
        """Where errors are values, the declared results say how a check answers: by a flag, or by a nil error."""
        types = [result.type for result in self._function.results]
        if not types or len(values) != len(types) or (types[-1] == "error" and values[-1] is not Known.EMPTY):
            return False
        if "bool" in types:
            return truth(values[types.index("bool")]) == self._naming.allows_with
        if answer := decision(returned[0]):
            return answer is Answer.ALLOWS
        return types == ["error"] or (types[-1] == "error" and self._is_parameter(returned[0]))

    def _return_allows(self, returned: list[Expr], values: list[AbstractValue]) -> bool:
        """Where errors are raised, the function's other `return` statements say how it answers."""
        if returned and (answer := decision(returned[0])):
            return answer is Answer.ALLOWS
        answers = truth(values[0]) if returned else False
        if self._answers_with_a_flag:
            return answers == self._naming.allows_with
        # It refuses by raising. Where it returns something otherwise, None is a refusal too.
        return bool(returned and self._is_parameter(returned[0])) or (answers is False and not self._returns)

    def _is_parameter(self, value: Expr) -> bool:
        params = self._function.params[1:] if self._where.owner else self._function.params
        return isinstance(value, Name) and any(param.name == value.id for param in params)

    @cached_property
    def _returns(self) -> list[Expr]:
        """What the function can return, but for None and for a response that refuses."""
        values = (each.value for each in statements(self._function.body) if isinstance(each, Return) and each.value)
        return [
            each for each in values if not is_refusal(each) and not (isinstance(each, Const) and each.value is None)
        ]

    @cached_property
    def _answers_with_a_flag(self) -> bool:
        firsts = (each.values[0] if isinstance(each, Record) and each.values else each for each in self._returns)
        flags = (isinstance(each, Const) and isinstance(each.value, bool) for each in firsts)
        return any(flags) or (bool(self._returns) and words_of(self._function.name)[0] in ("is", "has", "can"))

    def _skips_one_setting(self, fallible: Fallible) -> bool:
        """Whether it reads one entry of a list, such as a blocked range, with no part of the request in it."""
        loops = (each for each in statements(self._function.body) if isinstance(each, Loop))
        around = [loop for loop in loops if encloses(loop.at, fallible.statement.at)]
        used = walk((*fallible.calls, *(loop.source for loop in around if loop.source)))
        return bool(around) and not any(self._is_parameter(node) for node in used if isinstance(node, Name))

    def _error_is_an_answer(self, fallible: Fallible) -> bool:
        """Whether the error only says "no such thing" or "not an address", as for a user who is on no ban list."""
        called = set(map(last_name, fallible.calls))
        if self._naming.ambiguous and called & _PARSES_ADDRESS and not called & libraries.CONFINERS.keys():
            return True
        explicit = fallible.handler and any(isinstance(each, Return) and each.value for each in fallible.handler.body)
        return fallible.is_absence and not (self._naming.allows_with and explicit)

    def _makes_a_caller_refuse(self) -> bool:
        """Whether some caller refuses when this function says yes, which settles what an ambiguous name means."""
        uses = references(self._program, self._where, [Role.PRODUCTION])
        return any(
            _refuses(use.caller, event)
            for use in uses
            for event in use.caller.flow.events
            if use.call and event.guards and event.guards[-1].holds and _says_yes(event.guards[-1].test, use.call)
        )


def guard_function(program: Program, where: Definition, function: Function) -> GuardFunction | None:
    """None unless the function's name, or what it does, shows it to be a check."""
    around = [where.owner, *(f"{param.name} {param.type}" for param in function.params)]
    naming = guard_name(function.name, around if where.words.isdisjoint(_WORKS_ON_PLACES) else [*around, "path"])
    if naming is None or naming.vague:
        naming = _guard_by_body(function) or (naming if naming and _does_security_work(function) else None)
    return GuardFunction(program, where, function, naming) if naming else None


def _guard_by_body(function: Function) -> GuardName | None:
    """A function that resolves a path and answers whether it is under a root is a check, whatever its name."""
    if not contains_call_to(function, _RESOLVERS):
        return None
    for statement in statements(function.body):
        match statement:
            case Return(Call() as test) if _is_root_test(test):
                return GuardName(allows_with=True)
            case Return(Op("not", (Call() as test,))) if _is_root_test(test):
                return GuardName(allows_with=False)
    return None


def _is_root_test(test: Call) -> bool:
    literal = all(isinstance(each, Const) for each in test.args[-1:])
    return last_name(test) in libraries.ROOT_TESTS or (last_name(test) in ("startswith", "HasPrefix") and not literal)


def _does_security_work(function: Function) -> bool:
    nodes = [node for node in walk(function.body) if isinstance(node, Const | Name | Field)]
    words = (str(node.value) if isinstance(node, Const) else last_name(node) for node in nodes)
    return any(word in libraries.CONFINERS or re.search(_SECURITY_WORK, word) for word in words)


def _says_yes(test: Expr, call: Call) -> bool:
    if isinstance(test, Op) and test.op in ("or", "and"):
        return any(_says_yes(side, call) for side in test.args)
    return test is call


def _refuses(caller: Definition, event: Event) -> bool:
    match event.node:
        case Raise():
            return True
        case Return(Const(bool(answer))):
            return (naming := guard_name(caller.name)) is not None and answer != naming.allows_with
        case Return() | Call():  # c.AbortWithStatus(code), return err
            return is_refusal(event.node) or bool(re.search(r"(?i)abort|\berr|error", caller.file.source(event.node)))
    return False
