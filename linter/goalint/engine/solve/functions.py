"""Calls. Each function gets one summary: what it returns, in terms of its parameters.

    def key(name, old=False):
        return "OLD_" + name if old else "APP_" + name     # the summary keeps both, each under its condition
    key("PORT")                                            # substituting the arguments leaves "APP_PORT"

An argument is evaluated only if the summary uses it. A recursive call finds the function's declared result.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping
from typing import TYPE_CHECKING

from goalint.base import limits
from goalint.engine.facts import nodes
from goalint.engine.facts.nodes import Call, Const, Expr, Field, Function, Name, Op, Param, Return
from goalint.engine.flow.values.expressions import FILLING_FUNCTION
from goalint.engine.link.files import Definition
from goalint.engine.solve import containers, strings
from goalint.engine.solve.arguments import Arguments
from goalint.engine.solve.terms import (
    NIL,
    NOTHING,
    UNKNOWN,
    Argument,
    Bound,
    Code,
    Declared,
    Element,
    Instance,
    Items,
    Made,
    Mirror,
    Opaque,
    Operation,
    Outside,
    Place,
    Position,
    Scope,
    Term,
    alternatives,
    changed,
    either,
    unwrapped,
)
from goalint.engine.solve.types import wrapped

if TYPE_CHECKING:
    from goalint.engine.solve.evaluator import Solver

_CHEAP_TESTS = frozenset({"len", "HasPrefix", "HasSuffix", "startswith", "endswith"})


class Binding(Mapping[Hashable, Term]):
    """The values of a function's variables at one call. Each is worked out when it is asked for."""

    def __init__(self, solver: Solver, code: Code, given: Arguments) -> None:
        self._solver, self._scope, self.given = solver, code.scope, given
        self.params = solver.functions.node(code.scope).params
        self._captured = dict(zip(code.head.variables, code.args, strict=True))
        self._known: dict[Hashable, Term] = {}

    def __contains__(self, head: object) -> bool:
        return (isinstance(head, Position) and head.scope == self._scope) or head in self._captured

    def __getitem__(self, head: Hashable) -> Term:
        if head in self._captured:
            return self._captured[head]
        assert isinstance(head, Position)
        if head not in self._known:
            param = self.params[head.position]
            default = self._solver.lazy(self._scope.definition, param.default) if param.default else UNKNOWN
            default = self._solver.substitute(default, self._captured)
            self._known[head] = self.given.for_parameter(self._solver, self.params, head.position, default)
        return self._known[head]

    def __iter__(self) -> Iterator[Hashable]:
        yield from self._captured
        yield from (Position(self._scope, position) for position in range(len(self.params)))

    def __len__(self) -> int:
        return len(self._captured) + len(self.params)


class Functions:
    def __init__(self, solver: Solver) -> None:
        self._solver = solver
        self._results: dict[Scope, Term] = {}

    def node(self, scope: Scope) -> Function:
        return scope.definition.flow.scopes[scope.at]

    def call(self, callee: Term, given: Arguments) -> Term:
        return Operation(_call, (given.place, given.names), strict=1)(self._solver, callee, *given.values)

    def result(self, scope: Scope) -> Term:
        """What a function returns, in terms of its parameters."""
        if scope not in self._results:
            # A recursive call finds this first entry.
            self._results[scope] = self._declared_result(scope)
            self._results[scope] = self._summarise(scope)
            if self._solver.spent:
                return self._results.pop(scope)
        return self._results[scope]

    def _declared_result(self, scope: Scope) -> Term:
        file = scope.definition.file
        results = tuple(Opaque(Declared(file, result.type)) for result in self.node(scope).results)
        return Items(None, results) if len(results) > 1 else results[0] if results else UNKNOWN

    def _summarise(self, scope: Scope) -> Term:
        where, solver = scope.definition, self._solver
        if scope.at in where.flow.yields:  # A generator is modelled as the list of what it yields.
            yielded = [solver.value(where, value) for value in where.flow.yields[scope.at]]
            return containers.items(
                each if not containers.is_fixed([each]) else containers.some(each) for each in yielded
            )
        returns = [
            (event.guards, event.node.value)
            for event in where.flow.events
            if isinstance(event.node, Return) and event.scope == scope.at and event.node.value and not event.dead
        ]
        returns = [each for each in returns if not solver.objects.is_failure(each[1])] or returns
        declared = self._declared_result(scope)
        values = [solver.objects.returned(scope, value, declared) for _, value in returns]
        used = frozenset().union(*(value.free for value in values))
        options = []
        for (guards, _), value in zip(returns, values, strict=True):
            value = either(_typed(option, declared) for option in alternatives(value))
            for test, holds in guards if len(returns) > 1 else ():
                value = self.guarded(where, test, holds, value, used)
            options.append(value)
        return either(options) if options else declared if self.node(scope).results else NOTHING

    def guarded(
        self, where: Definition, test: Expr, holds: bool, value: Term, used: frozenset[Term] | None = None
    ) -> Term:
        """`value`, dropped later if `test` turns out otherwise.

        The test is kept only if it is cheap and needs no variable beyond `used`, which by default are the value's own.
        """
        if not _is_cheap(test):
            return value
        condition = self._solver.value(where, test)
        if not condition.free <= (value.free if used is None else used):
            return value
        if not all(isinstance(variable, Argument | Element) for variable in condition.free):
            return value
        return strings.when(holds)(self._solver, condition, value)

    def conditional(self, where: Definition, choice: Op) -> Term:
        """`a if test else b`: both values, each guarded by its outcome of the test."""
        test, *branches = choice.args
        values = [self._solver.value(where, branch) for branch in branches]
        used = values[0].free | values[1].free
        return either(self.guarded(where, test, branch == 0, value, used) for branch, value in enumerate(values))

    def choice(self, where: Definition, phi: nodes.Phi) -> Term:
        """The options of a `Phi`. One that an `if` with a cheap test made keeps that test."""
        _, conditional = where.flow.gates.get(id(phi), (None, None))
        if conditional and _is_cheap(conditional.args[0]):
            return self.conditional(where, conditional)
        return either([self._solver.value(where, option) for option in phi.options])

    def after_call(self, callee: Term, given: Arguments, position: int, before: Term) -> Term:
        """What the container at `position` holds after the call."""
        while isinstance(callee, Bound):
            position += len(callee.args) - 1 - len(callee.head)  # The positional arguments that are already bound.
            given = given.after(callee)
            callee = callee.args[0]
        if isinstance(callee, Outside) and FILLING_FUNCTION.fullmatch(callee.head.rpartition(".")[2]):
            return either([before, *(self.filled(each) for each in alternatives(before))])
        if not isinstance(callee, Code) or callee.head.at != (where := callee.head.definition).at or where.is_class:
            return before
        params = self.node(callee.scope).params
        final = where.flow.final.get(params[position].name) if position < len(params) else None
        is_through_pointer = isinstance(final, Call) and params[position].type.startswith("*[")  # `*l = append(*l, x)`
        if final is None or not (is_through_pointer or isinstance(final, nodes.Update | nodes.Fold | nodes.Phi)):
            return before
        return self._solver.substitute(self._solver.value(where, final), Binding(self._solver, callee, given))

    def filled(self, value: Term) -> Term:
        """What a decoder or a flag may leave in place of a value. An object keeps its type."""
        objects = self._solver.objects
        kind = objects.type_of(value)
        if not isinstance(kind, Definition):
            return UNKNOWN
        if objects.holds_value(kind):
            return wrapped(kind, UNKNOWN)
        return changed(
            value, {name: objects.field_type(kind, name) for name in objects.member_names(kind) if name[:1].isupper()}
        )


def _call(solver: Solver, detail: tuple[Place, tuple[str, ...]], callee: Term, *values: Term) -> Term:
    """Calls a callee that no longer waits. `detail` is the call's place and the names of its keywords."""
    given = Arguments(detail[0], values, detail[1])
    callee = unwrapped(callee)
    if isinstance(callee, Bound):
        return solver.call(callee.args[0], given.after(callee))
    if isinstance(callee, Code):
        if callee.head.definition.is_class and callee.head.at == callee.head.definition.at:
            return solver.objects.construct(callee.head.definition, given)
        return solver.substitute(solver.functions.result(callee.scope), Binding(solver, callee, given))
    if isinstance(callee, Outside):
        model = solver.models.get(callee.head)
        return model(solver, given) if model else Opaque(Declared(file=None, text=f"{callee.head}()"))
    if isinstance(callee, Instance | Made):
        method = solver.objects.member(callee, "__call__")
        return solver.call(method, given) if isinstance(method, Bound) else UNKNOWN
    return NOTHING if callee == NIL else callee if isinstance(callee, Mirror) else UNKNOWN


def _typed(value: Term, declared: Term) -> Term:
    """Gives an unknown result its declared type."""
    if isinstance(value, Items) and isinstance(declared, Items) and len(value.args) == len(declared.args):
        return Items(None, tuple(map(_typed, value.args, declared.args)))
    return declared if isinstance(value, Opaque) and (value.head is None or value.head.file is None) else value


def _is_cheap(test: Expr, depth: int = 0) -> bool:
    """Whether a condition is small, and calls nothing but `_CHEAP_TESTS`."""
    if depth > limits.TEST_DEPTH:
        return False
    if isinstance(test, Op):
        return all(_is_cheap(arg, depth + 1) for arg in test.args)
    if isinstance(test, Field):
        return _is_cheap(test.owner, depth + 1)
    if isinstance(test, Call):
        name = test.callee.name if isinstance(test.callee, Field) else getattr(test.callee, "id", "")
        return name in _CHEAP_TESTS and all(_is_cheap(part, depth + 1) for part in (test.callee, *test.args))
    return isinstance(test, Const | Name | Param | nodes.Each)
