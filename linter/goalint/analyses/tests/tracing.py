"""Walks a test's statements, and through its helpers, to find each check and what it takes to reach it.

    if got != want { t.Fatal() }     # the check `got == want`
    if slow { check(t, got) }        # the checks of `check`, with `got` for its parameter and the guard `slow`

It is one pass, with no fixed point. A `Route` carries the path condition, as guards, and says why code is dead. Each
assertion becomes a `Check` in the function's `Trace`, with its condition as a term of `terms.py`.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from goalint.analyses.tests import assertions, swallowing
from goalint.analyses.tests.fixed_outcomes import is_empty
from goalint.analyses.tests.reach import Reach
from goalint.analyses.tests.routes import Route
from goalint.analyses.tests.terms import Substitution, Symbolic, SymbolicKind, const, negated, op
from goalint.analyses.tests.traces import Cause, Check, Place, Skip, Trace
from goalint.base import limits
from goalint.engine.facts.nodes import (
    Assert,
    Assign,
    Block,
    Call,
    Evaluate,
    Expr,
    Field,
    Function,
    If,
    Jump,
    Loop,
    Name,
    Raise,
    Return,
    Stmt,
    Switch,
    Try,
    With,
    children,
    encloses,
)
from goalint.engine.facts.outline import Language
from goalint.engine.flow.control import never_returns
from goalint.engine.link.files import Definition

if TYPE_CHECKING:
    from goalint.analyses.tests.suite import Suite

_SKIPS = {"pytest.skip": "is skipped", "pytest.xfail": "is expected to fail"}
_SKIP_METHODS = frozenset({"Skip", "Skipf", "SkipNow", "skipTest"})
_NEVER_ENTERED = "is never entered: it needs `with`, or a function to call"
_FAILURES = frozenset({"AssertionError", "failureException", "Failed"})


class Tracer:
    def __init__(self, suite: Suite, definition: Definition) -> None:
        self._suite, self._definition = suite, definition
        self._reader = suite.reader(definition)
        self._term = self._reader.term
        self._is_go = definition.file.language is Language.GO
        self._trace = Trace(definition)
        self._reach = Reach(suite, self._trace)
        self._closures: dict[int, list[Check]] = {}
        self._scope = definition.at

    def run(self) -> Trace:
        node, route = self._definition.flow.node, Route()
        for decorator in map(self._term, node.decorators):
            if decorator.word == "parametrize" and decorator.passed[1:]:
                self._trace.tables.append(table := decorator.passed[1])
                if is_empty(table) and table.origin:
                    route = route.blocked(Cause("is in a test that has no cases", table.origin.node.at, proved=False))
        self._block(node.body, route)
        self._reach.finish()
        return self._trace

    def _block(self, body: tuple[Stmt, ...], route: Route) -> Route:
        route, is_after_exit = route._replace(left=False), False
        for stmt in body:
            if isinstance(stmt, Jump) and stmt.kind == "label":
                route = Route(route.guards)
            before = route.answering() if is_after_exit and self._fails((stmt,)) else route
            route = self._statement(stmt, before)
            is_after_exit = route.guards is not before.guards and bool(route.guards) and not route.guards[-1].encloses
        return route

    def _statement(self, stmt: Stmt, route: Route) -> Route:
        match stmt:
            case Block():
                return self._block(stmt.body, route)
            case If():
                return self._if(stmt, route)
            case Loop():
                self._loop(stmt, route)
            case Switch():
                self._switch(stmt, route)
            case Try():
                self._try(stmt, route)
            case With():
                return self._with(stmt, route)
            case Assign((Name(name),), Function(decorators=()) as closure) if self._reader.variables.is_unused(name):
                self._closure(closure, route.blocked(Cause(f"is in `{name}`, which is never called", closure.at)))
            case _:
                return self._simple(stmt, route)
        return route

    def _simple(self, stmt: Stmt, route: Route) -> Route:
        count = len(self._trace.checks)
        for inner in children(stmt):
            self._evaluate(inner, stmt.at, route)  # type: ignore[arg-type]
        match stmt:
            case Assert(test):
                self._check(self._term(test), stmt.at, route)
            case Assign(targets, value) if value is not None:
                self._trace.stores += [(self._place(target), self._term(value)) for target in targets]
            case Raise(value):
                self._raise(self._term(value) if value else None, stmt.at, route)
                return route.after("raise", stmt.at)
            case Return(value):
                if value:
                    self._trace.stores.append((Symbolic(SymbolicKind.OPAQUE, "result"), self._term(value)))
                if self._scope == self._definition.at and not route.dead and not self._trace.can_check:
                    self._skip(stmt.at, route, "returns before it checks anything")
                return route.after("return", stmt.at)
            case Jump("break" | "continue" | "goto" as kind):
                return route.after(kind, stmt.at)
            case Evaluate(value) if never_returns(value):
                return route.after(self._term(value).word, stmt.at)
            case Evaluate(Call() as call) if assertions.expects_exception(expectation := self._term(call)):
                if len(self._trace.checks) == count and not expectation.keyword("func", "callable"):
                    unused = Cause(_NEVER_ENTERED, stmt.at)
                    self._check(op("custom", expectation), stmt.at, route.blocked(unused))
        return route

    def _place(self, target: Expr) -> Symbolic:
        if isinstance(target, Field):
            return Symbolic(SymbolicKind.FIELD, target.name, (self._term(target.owner),))
        return Symbolic(SymbolicKind.GLOBAL, target.id) if isinstance(target, Name) else Symbolic(SymbolicKind.OPAQUE)

    def _raise(self, raised: Symbolic | None, at: int, route: Route) -> None:
        if raised and raised.word in _FAILURES:
            self._check(const(False), at, route)
        elif raised and raised.word == "SkipTest":
            self._skip(at, route)
        else:
            self._trace.may_check = True

    def _if(self, stmt: If, route: Route) -> Route:
        self._evaluate(stmt.test, stmt.at, route)
        test, at = self._term(stmt.test), self._heading(stmt)
        ends = []
        for body, other, condition in ((stmt.then, stmt.orelse, test), (stmt.orelse, stmt.then, negated(test))):
            # Reaching the other branch of a check is no condition on what follows: the test has failed otherwise.
            needs_no_guard = self._fails(other) and not self._fails(body)
            ends.append(self._block(body, route if needs_no_guard else route.under(condition, at)))
        if ends[0].left and ends[1].left:
            return route._replace(left=True).blocked(Cause("comes after an exit that is always taken", at))
        if ends[0].left == ends[1].left:
            return route
        exit_, rest, condition = (stmt.then, ends[1], negated(test)) if ends[0].left else (stmt.orelse, ends[0], test)
        if self._fails(exit_):
            return route
        after = route.under(condition, at, encloses=False)
        if after.dead and not route.dead:
            return after._replace(dead=after.dead._replace(reason="comes after an exit that is always taken"))
        return after._replace(left=rest.left)

    def _heading(self, stmt: If) -> int:
        """Where the condition is written. A flow has put the values of variables in their place."""
        return self._reader.variables.conditions.get(stmt.at, stmt.at)

    def _fails(self, body: tuple[Stmt, ...]) -> bool:
        """Whether one of these statements fails the test outright, as `t.Fatal()` does."""
        for stmt in body:
            if isinstance(stmt, Raise) and stmt.value and self._term(stmt.value).word in _FAILURES:
                return True
            if isinstance(stmt, Evaluate) and isinstance(stmt.value, Call):
                condition = self._condition(self._term(stmt.value))
                if condition and condition.kind is SymbolicKind.CONST and not condition.value:
                    return True
        return False

    def _loop(self, stmt: Loop, route: Route) -> None:
        inside, nothing = route.inwards(), Cause("is in a loop over nothing", stmt.at, computed=True)
        if stmt.source:
            self._evaluate(stmt.source, stmt.at, route)
            source = self._term(stmt.source)
            self._trace.tables.append(source)
            inside = inside.blocked(nothing if is_empty(source) else None)
        elif stmt.test:
            self._evaluate(stmt.test, stmt.at, route)
            test = self._term(stmt.test)
            is_idle = any(
                side.kind is SymbolicKind.ROW and side.args[0].is_op("count") and is_empty(side.args[0])
                for side in test.args
            )
            inside = inside.blocked(nothing if is_idle else inside.under(test, stmt.at).dead)
        self._block(stmt.body, inside)
        self._block(stmt.orelse, Route((), route.dead))

    def _switch(self, stmt: Switch, route: Route) -> None:
        subject = self._term(stmt.subject) if stmt.subject else None
        if stmt.subject:
            self._evaluate(stmt.subject, stmt.at, route)
        for case in stmt.cases:
            for test in case.tests:
                self._evaluate(test, stmt.at, route)
            tests = [self._term(test) for test in case.tests]
            # A case is never proved dead: a pattern is no comparison, and `fallthrough` enters from above.
            chosen = op("case", *([subject] if subject else []), *tests)
            chosen = tests[0] if len(tests) == 1 and not subject else chosen
            self._block(case.body, route.under(chosen, case.at)._replace(dead=route.dead))

    def _try(self, stmt: Try, route: Route) -> None:
        checks = self._trace.checks
        start = len(checks)
        self._block(stmt.body, route.inwards())
        end = len(checks)
        for handler in stmt.handlers:
            # The handler's guard is `failed` when the body has checks, since it may be their failure that it catches.
            caught = op("failed" if end > start else "caught", *map(self._term, handler.types))
            self._block(handler.body, route.under(caught, handler.at))
        self._block(stmt.orelse, route.inwards())
        self._block(stmt.final, route)
        for place in range(start, end):
            check = checks[place]
            if not check.dead and not self._is_in_closure(check, stmt.at):
                checks[place] = check._replace(dead=swallowing.by_try(stmt, check, self._reader))

    def _is_in_closure(self, check: Check, around: int) -> bool:
        return any(encloses(around, closure) and encloses(closure, check.at) for closure in self._closures)

    def _with(self, stmt: With, route: Route) -> Route:
        self._evaluate(stmt.manager, stmt.at, route)
        manager, checks, calls = self._term(stmt.manager), self._trace.checks, self._trace.calls
        start, first_call = len(checks), len(calls)
        end = self._block(stmt.body, route)
        for place in range(start, len(checks)):
            check = checks[place]
            if not check.dead and not self._is_in_closure(check, stmt.at):
                checks[place] = check._replace(dead=swallowing.by_manager(stmt, check, self._reader))
        if assertions.expects_exception(manager):
            # Here a bare `assertRaises()` is the code under test: it is expected to refuse its arguments.
            checks[start:] = [each for each in checks[start:] if not each.dead or each.dead.reason != _NEVER_ENTERED]
            code = calls[-1] if len(calls) > first_call else Symbolic(SymbolicKind.OPAQUE)
            at = stmt.manager.at if encloses(stmt.at, stmt.manager.at) else stmt.at
            self._check(assertions.raising(manager, code), at, route, manager)
        # What follows is reached when the manager swallows an exception, as nearly any might.
        ends_in_return = bool(stmt.body) and isinstance(stmt.body[-1], Return)
        return end if ends_in_return and manager.word in ("open", "patch") else route

    def _evaluate(self, value: Expr, statement: int, route: Route) -> None:
        """Visits the calls and closures that a statement itself holds, innermost first."""
        for node in _written_in(value, statement):
            if isinstance(node, Function):
                self._closure(node, route)
            else:
                self._call(node, route)

    def _closure(self, closure: Function, route: Route) -> None:
        if closure.at in self._closures:
            return
        outer, start = self._scope, len(self._trace.checks)
        self._scope, self._closures[closure.at] = closure.at, []
        for decorator in closure.decorators:
            self._evaluate(decorator, closure.at, route)
        self._block(closure.body, route.inwards())
        self._scope, self._closures[closure.at] = outer, self._trace.checks[start:]

    def _condition(self, call: Symbolic) -> Symbolic | None:
        return assertions.go_condition(call) if self._is_go else assertions.python_condition(call)

    def _call(self, node: Call, route: Route) -> None:
        call = self._term(node)
        if call.kind is not SymbolicKind.CALL:
            self._trace.may_check = True
        elif call.called in _SKIPS or (call.receiver and call.word in _SKIP_METHODS and self._is_runner(call.receiver)):
            self._skip(node.at, route, _SKIPS.get(call.called, "is skipped"))
        elif helper := self._reach.helper(node, call):
            self._trace.calls.append(call)
            self._inherit(helper, call, node.at, route)
        elif condition := self._condition(call):
            self._check(condition, node.at, route.blocked(swallowing.by_stand_in(call, node.at)), call)
        elif call.called == "panic" and self._scope == self._definition.at and route.guards:
            self._check(const(False), node.at, route.blocked(swallowing.by_recover(self._definition)))
        elif not assertions.expects_exception(call):
            self._trace.calls.append(call)
            if isinstance(node.callee, Function) and not encloses(node.at, node.callee.at):
                self._repeat(node.callee, call, node.at, route)
            elif self._reach.is_assertion(node, call):
                self._check(op("custom", call), node.at, route)

    @staticmethod
    def _is_runner(value: Symbolic) -> bool:
        return assertions.is_tester(value) or assertions.is_self(value)

    def _check(self, condition: Symbolic, at: int, route: Route, call: Symbolic | None = None) -> None:
        guards, dead = route.guards, route.dead
        check = Check(condition, at, guards, dead, outlives_exception=bool(call and call.called.startswith("pytest.")))
        if check.is_marker and guards and not guards[-1].condition.is_op("caught", "failed"):
            # `if got != want { fail }` asserts the opposite of its condition.
            last = guards[-1]
            if last.encloses:
                check = check._replace(condition=negated(last.condition), at=last.at, guards=guards[:-1])
                if dead and dead.at == last.at and last.condition.kind is not SymbolicKind.CONST:
                    check = check._replace(dead=None)
        if not self._trace.checks or self._trace.checks[-1].at != check.at:
            self._trace.checks.append(check)

    def _skip(self, at: int, route: Route, verb: str = "is skipped") -> None:
        if not route.dead:
            self._trace.skips.append(
                Skip(Place(self._definition, at), tuple(each.condition for each in route.guards), verb)
            )

    def _inherit(self, helper: Trace, call: Symbolic, at: int, route: Route) -> None:
        """Adds a helper's checks and skips to this trace, with the call's arguments for its parameters."""
        definition = helper.definition
        bind = Substitution(self._suite.arguments(definition, call))
        for check in helper.checks[: limits.TEST_HELPER_CHECKS]:
            if check.dead:
                self._trace.may_check = True
            elif check.is_marker and not check.guards:
                self._check(check.condition, at, route)
            else:
                self._trace.checks.append(check.through(at, definition, bind, route.guards)._replace(dead=route.dead))
        for skip in helper.skips[: limits.TEST_HELPER_CHECKS]:
            if not skip.verb.startswith("returns") and not route.dead:
                conditions = (*(guard.condition for guard in route.guards), *map(bind, skip.conditions))
                self._trace.skips.append(Skip(Place(self._definition, at), conditions, skip.verb))

    def _repeat(self, closure: Function, call: Symbolic, at: int, route: Route) -> None:
        """A closure that is called by name is a helper."""
        params = [self._reader.param(closure, position) for position in range(len(closure.params))]
        bind = Substitution(dict(zip(params, call.passed, strict=False)))
        for check in self._closures.get(closure.at, [])[: limits.TEST_HELPER_CHECKS]:
            if not check.dead:
                own = check._replace(guards=tuple(each for each in check.guards if encloses(closure.at, each.at)))
                self._trace.checks.append(
                    own.through(at, self._definition, bind, route.guards)._replace(dead=route.dead)
                )


def _written_in(value: Expr, statement: int) -> Iterator[Call | Function]:
    found: list[Call | Function] = []
    pending, seen = [value], set()
    while pending:
        node = pending.pop()
        if id(node) not in seen and encloses(statement, node.at):
            seen.add(id(node))
            if isinstance(node, Call | Function):
                found.append(node)
            if not isinstance(node, Function):
                pending += children(node)  # type: ignore[arg-type]
    return reversed(found)
