"""Walks a test's statements, and through its helpers, to find each check and what it takes to reach it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from goalint.facts.nodes import (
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
from goalint.facts.outline import Language
from goalint.link.effects import never_returns
from goalint.link.files import Definition
from goalint.testcode import assertions, swallowing
from goalint.testcode.reach import Reach
from goalint.testcode.terms import Kind, Substitution, Term, const, negated, op
from goalint.testcode.traces import Cause, Check, Guard, Place, Skip, Trace
from goalint.testcode.verdicts import is_empty, verdict

if TYPE_CHECKING:
    from goalint.testcode.suite import Suite

_CHECKS_PER_HELPER = 24
_GUARDS_KEPT = 12
_SKIPS = {"pytest.skip": "is skipped", "pytest.xfail": "is expected to fail"}
_SKIP_METHODS = frozenset({"Skip", "Skipf", "SkipNow", "skipTest"})
_FAILURES = frozenset({"AssertionError", "failureException", "Failed"})


class _Path(NamedTuple):
    """What is known on the way to a statement."""

    guards: tuple[Guard, ...] = ()
    dead: Cause | None = None
    left: bool = False
    """The block has been left by a jump or a failure."""

    def under(self, condition: Term, at: int, is_around: bool = True) -> _Path:
        outcome = verdict(condition)
        dead = self.dead
        if outcome and not outcome.holds and outcome.computed and not dead:
            dead = Cause("is under a condition that never holds", at, computed=True)
        return _Path((*self.guards[-_GUARDS_KEPT:], Guard(condition, at, is_around)), dead)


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
        node = self._definition.flow.node
        for decorator in map(self._term, node.decorators):
            if decorator.word == "parametrize" and decorator.passed[1:]:
                self._trace.tables.append(decorator.passed[1])
        self._block(node.body, _Path())
        self._reach.finish()
        return self._trace

    def _block(self, body: tuple[Stmt, ...], path: _Path) -> _Path:
        path = path._replace(left=False)
        for stmt in body:
            is_label = isinstance(stmt, Jump) and stmt.kind == "label"
            path = _Path(path.guards) if is_label else self._statement(stmt, path)
        return path

    def _statement(self, stmt: Stmt, path: _Path) -> _Path:
        match stmt:
            case Block():
                return self._block(stmt.body, path)
            case If():
                return self._if(stmt, path)
            case Loop():
                self._loop(stmt, path)
            case Switch():
                self._switch(stmt, path)
            case Try():
                self._try(stmt, path)
            case With():
                return self._with(stmt, path)
            case Assign((Name(name),), Function(decorators=()) as closure) if (
                self._reader.variables.mentions[name] == 1
            ):
                unused = Cause(
                    f"is in `{name}`, which is never called", closure.at, "locals" not in self._definition.words
                )
                self._closure(closure, path._replace(dead=path.dead or unused))
            case _:
                return self._simple(stmt, path)
        return path

    def _simple(self, stmt: Stmt, path: _Path) -> _Path:
        count = len(self._trace.checks), len(self._trace.skips)
        for inner in children(stmt):
            self._evaluate(inner, stmt.at, path)  # type: ignore[arg-type]
        match stmt:
            case Assert(test):
                self._check(self._term(test), stmt.at, path)
            case Assign(targets, value) if value is not None:
                self._trace.stores += [(self._place(target), self._term(value)) for target in targets]
            case Raise(value):
                self._raise(self._term(value) if value else None, stmt.at, path)
                return self._after(path, "raise", stmt.at)
            case Return(value):
                if value:
                    self._trace.stores.append((Term(Kind.OPAQUE, "result"), self._term(value)))
                if self._scope == self._definition.at and not path.dead and not self._trace.can_check:
                    self._skip(stmt.at, path, "returns before it checks anything")
                return self._after(path, "return", stmt.at)
            case Jump("break" | "continue" | "goto" as kind):
                return self._after(path, kind, stmt.at)
            case Evaluate(value) if never_returns(value):
                return self._after(path, self._term(value).word, stmt.at)
            case Evaluate(Call() as call) if assertions.expects_exception(expectation := self._term(call)):
                if len(self._trace.checks) == count[0] and not expectation.keyword("func", "callable"):
                    unused = Cause("is never entered: it needs `with`, or a function to call", stmt.at)
                    self._check(op("custom", expectation), stmt.at, path._replace(dead=path.dead or unused))
        return path

    def _place(self, target: Expr) -> Term:
        if isinstance(target, Field):
            return Term(Kind.FIELD, target.name, (self._term(target.owner),))
        return Term(Kind.GLOBAL, target.id) if isinstance(target, Name) else Term(Kind.OPAQUE)

    @staticmethod
    def _after(path: _Path, jump: str, at: int) -> _Path:
        return _Path(path.guards, path.dead or Cause(f"comes after `{jump}`", at, computed=jump != "return"), left=True)

    def _raise(self, raised: Term | None, at: int, path: _Path) -> None:
        if raised and raised.word in _FAILURES:
            self._check(const(False), at, path)
        elif raised and raised.word == "SkipTest":
            self._skip(at, path)
        else:
            self._trace.may_check = True

    def _if(self, stmt: If, path: _Path) -> _Path:
        self._evaluate(stmt.test, stmt.at, path)
        test, at = self._term(stmt.test), self._heading(stmt)
        ends = []
        for body, other, condition in ((stmt.then, stmt.orelse, test), (stmt.orelse, stmt.then, negated(test))):
            # Reaching the other branch of a check is no condition on what follows: the test has failed otherwise.
            is_free = self._fails(other) and not self._fails(body)
            ends.append(self._block(body, path if is_free else path.under(condition, at)))
        if ends[0].left == ends[1].left:
            return path
        exit_, rest, condition = (stmt.then, ends[1], negated(test)) if ends[0].left else (stmt.orelse, ends[0], test)
        if self._fails(exit_):
            return path
        after = path.under(condition, at, is_around=False)
        if after.dead and not path.dead:
            return after._replace(dead=after.dead._replace(reason="comes after an exit that is always taken"))
        return after._replace(left=rest.left)

    def _heading(self, stmt: If) -> int:
        """Where the condition is written. A flow has put the values of variables in their place."""
        return self._reader.variables.conditions.get(stmt.at, stmt.at)

    def _fails(self, body: tuple[Stmt, ...]) -> bool:
        for stmt in body:
            if isinstance(stmt, Raise) and stmt.value and self._term(stmt.value).word in _FAILURES:
                return True
            if isinstance(stmt, Evaluate) and isinstance(stmt.value, Call):
                condition = self._condition(self._term(stmt.value))
                if condition and condition.kind is Kind.CONST and not condition.value:
                    return True
        return False

    def _loop(self, stmt: Loop, path: _Path) -> None:
        inside = _Path(tuple(guard._replace(encloses=False) for guard in path.guards), path.dead)
        if stmt.source:
            self._evaluate(stmt.source, stmt.at, path)
            source = self._term(stmt.source)
            self._trace.tables.append(source)
            if is_empty(source) and not path.dead:
                inside = inside._replace(dead=Cause("is in a loop over nothing", stmt.at, computed=True))
        elif stmt.test:
            self._evaluate(stmt.test, stmt.at, path)
            inside = inside._replace(dead=inside.under(self._term(stmt.test), stmt.at).dead)
        self._block(stmt.body, inside)
        self._block(stmt.orelse, _Path((), path.dead))

    def _switch(self, stmt: Switch, path: _Path) -> None:
        subject = self._term(stmt.subject) if stmt.subject else None
        if stmt.subject:
            self._evaluate(stmt.subject, stmt.at, path)
        for case in stmt.cases:
            for test in case.tests:
                self._evaluate(test, stmt.at, path)
            tests = [self._term(test) for test in case.tests]
            # A case is never proved dead: a pattern is no comparison, and `fallthrough` enters from above.
            chosen = op("case", *([subject] if subject else []), *tests)
            self._block(
                case.body,
                path.under(tests[0] if len(tests) == 1 and not subject else chosen, case.at)._replace(dead=path.dead),
            )

    def _try(self, stmt: Try, path: _Path) -> None:
        checks = self._trace.checks
        start = len(checks)
        self._block(stmt.body, _Path((), path.dead) if not path.guards else path.under(op("trying"), stmt.at))
        end = len(checks)
        for handler in stmt.handlers:
            caught = op("failed" if end > start else "caught", *map(self._term, handler.types))
            self._block(handler.body, path.under(caught, handler.at))
        self._block(stmt.orelse, path.under(op("trying"), stmt.at))
        self._block(stmt.final, path)
        for place in range(start, end):
            check = checks[place]
            if not check.dead and not self._is_in_closure(check, stmt.at):
                checks[place] = check._replace(dead=swallowing.by_try(stmt, check, self._reader))

    def _is_in_closure(self, check: Check, around: int) -> bool:
        return any(encloses(around, closure) and encloses(closure, check.at) for closure in self._closures)

    def _with(self, stmt: With, path: _Path) -> _Path:
        self._evaluate(stmt.manager, stmt.at, path)
        manager, checks, calls = self._term(stmt.manager), self._trace.checks, self._trace.calls
        start, first_call = len(checks), len(calls)
        end = self._block(stmt.body, path)
        for place in range(start, len(checks)):
            check = checks[place]
            if not check.dead and not self._is_in_closure(check, stmt.at):
                checks[place] = check._replace(dead=swallowing.by_manager(stmt, check, self._reader))
        if assertions.expects_exception(manager):
            code = calls[-1] if len(calls) > first_call else Term(Kind.OPAQUE)
            self._check(
                assertions.raising(manager, code),
                stmt.manager.at if encloses(stmt.at, stmt.manager.at) else stmt.at,
                path,
                manager,
            )
        # A manager can swallow an exception, but not a return.
        return (
            end if isinstance(stmt.body[-1] if stmt.body else None, Return) and not self._may_swallow(manager) else path
        )

    @staticmethod
    def _may_swallow(manager: Term) -> bool:
        return manager.word not in ("open", "patch", "object")

    def _evaluate(self, value: Expr, statement: int, path: _Path) -> None:
        """Visits the calls and closures that a statement itself holds, innermost first."""
        for node in _written_in(value, statement):
            if isinstance(node, Function):
                self._closure(node, path)
            else:
                self._call(node, path)

    def _closure(self, closure: Function, path: _Path) -> None:
        if closure.at in self._closures:
            return
        outer, start = self._scope, len(self._trace.checks)
        self._scope, self._closures[closure.at] = closure.at, []
        for decorator in closure.decorators:
            self._evaluate(decorator, closure.at, path)
        self._block(closure.body, _Path(tuple(guard._replace(encloses=False) for guard in path.guards), path.dead))
        self._scope, self._closures[closure.at] = outer, self._trace.checks[start:]

    def _condition(self, call: Term) -> Term | None:
        return assertions.go_condition(call) if self._is_go else assertions.python_condition(call)

    def _call(self, node: Call, path: _Path) -> None:
        call = self._term(node)
        if call.kind is not Kind.CALL:
            self._trace.may_check = True
        elif call.called in _SKIPS or (call.receiver and call.word in _SKIP_METHODS and self._is_runner(call.receiver)):
            self._skip(node.at, path, _SKIPS.get(call.called, "is skipped"))
        elif helper := self._reach.helper(node, call):
            self._trace.calls.append(call)
            self._inherit(helper, call, node.at, path)
        elif condition := self._condition(call):
            self._check(
                condition, node.at, path._replace(dead=path.dead or swallowing.by_stand_in(call, node.at)), call
            )
        elif not assertions.expects_exception(call):
            self._trace.calls.append(call)
            if isinstance(node.callee, Function) and not encloses(node.at, node.callee.at):
                self._repeat(node.callee, call, node.at, path)
            elif self._reach.is_assertion(node, call):
                self._check(op("custom", call), node.at, path)

    @staticmethod
    def _is_runner(value: Term) -> bool:
        return assertions.is_tester(value) or assertions.is_self(value)

    def _check(self, condition: Term, at: int, path: _Path, call: Term | None = None) -> None:
        guards, dead = path.guards, path.dead
        check = Check(condition, at, guards, dead, outlives_exception=bool(call and call.called.startswith("pytest.")))
        if check.is_marker and guards and not guards[-1].condition.is_op("trying", "caught", "failed"):
            # `if got != want { fail }` asserts the opposite of its condition.
            last = guards[-1]
            if last.encloses:
                check = check._replace(condition=negated(last.condition), at=last.at, guards=guards[:-1])
                if dead and dead.at == last.at and last.condition.kind is not Kind.CONST:
                    check = check._replace(dead=None)
        if not self._trace.checks or self._trace.checks[-1].at != check.at:
            self._trace.checks.append(check)

    def _skip(self, at: int, path: _Path, verb: str = "is skipped") -> None:
        if not path.dead:
            self._trace.skips.append(
                Skip(Place(self._definition, at), tuple(each.condition for each in path.guards), verb)
            )

    def _inherit(self, helper: Trace, call: Term, at: int, path: _Path) -> None:
        definition = helper.definition
        bind = Substitution(self._suite.arguments(definition, call))
        for check in helper.checks[:_CHECKS_PER_HELPER]:
            if check.dead:
                self._trace.may_check = True
            elif check.is_marker and not check.guards:
                self._check(check.condition, at, path)
            else:
                self._trace.checks.append(check.through(at, definition, bind, path.guards)._replace(dead=path.dead))
        for skip in helper.skips[:_CHECKS_PER_HELPER]:
            if not skip.verb.startswith("returns") and not path.dead:
                conditions = (*(guard.condition for guard in path.guards), *map(bind, skip.conditions))
                self._trace.skips.append(Skip(Place(self._definition, at), conditions, skip.verb))

    def _repeat(self, closure: Function, call: Term, at: int, path: _Path) -> None:
        """A closure that is called by name is a helper."""
        params = [self._reader.param(closure, position) for position in range(len(closure.params))]
        bind = Substitution(dict(zip(params, call.passed, strict=False)))
        for check in self._closures.get(closure.at, [])[:_CHECKS_PER_HELPER]:
            if not check.dead:
                own = check._replace(guards=tuple(each for each in check.guards if encloses(closure.at, each.at)))
                self._trace.checks.append(own.through(at, self._definition, bind, path.guards)._replace(dead=path.dead))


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
