"""Builds the value flow of a definition: its statements, with each local replaced by the value that it holds there.

    def port(name):                     # name holds Param("name", 0)
        key = "APP_" + name
        if not name:
            key = "PORT"
        return os.getenv(key)           # os.getenv(Phi("PORT", "APP_" + Param("name", 0)))

This is static single assignment form, with values in the place of numbered names. A value that is used twice is the
same object, so `is` tells that two expressions are one value. The resolver has three layers: `expressions`,
`statements`, and here parameters and closures. A closure is resolved where it is written, with what it captures there.
"""

from __future__ import annotations

from functools import cached_property

from goalint.engine.facts.nodes import Class, Const, Evaluate, Expr, Function, Op, Param, Parameter, Update, start_of
from goalint.engine.facts.outline import Language
from goalint.engine.flow import effects
from goalint.engine.flow.values.results import Flow
from goalint.engine.flow.values.statements import StatementResolver, zero_value
from goalint.engine.flow.values.variables import Bindings, merged
from goalint.engine.language import support_for


def flow_of(node: Function | Class, language: Language) -> Flow:
    if isinstance(node, Class):
        heading = (*node.bases, *(value for _, value in node.keywords))
        body = (*(Evaluate(value, value.at) for value in heading), *node.body)
        node = Function(node.name, (), (), body, node.decorators, False, node.at)
    flow = Flow(
        node, events=(), scopes={}, parents={}, returns={}, yields={}, final={}, assigned={}, records=[], gates={}
    )
    resolver = _FunctionResolver(node, support_for(language), flow, [])
    decorators = resolver.exprs(node.decorators)
    resolved = resolver.resolve(decorators, resolver.with_defaults(node.params))
    return flow._replace(node=resolved, events=tuple(resolver.events), final=resolver.variables.bindings)


class _FunctionResolver(StatementResolver):
    """Resolves one function. Each closure in it gets a resolver of its own."""

    def with_defaults(self, params: tuple[Parameter, ...]) -> tuple[Parameter, ...]:
        return tuple([each._replace(default=self.expr(each.default)) if each.default else each for each in params])

    def resolve(self, decorators: tuple[Expr, ...], params: tuple[Parameter, ...]) -> Function:
        function, variables = self.function, self.variables
        for position, param in enumerate(params):
            variables.declare(param.name, param.at)
            value = Param(param.name, position, function.at, param.type, param.at)
            variables.bindings[variables.slot(param.name)] = value
        for result in function.results:
            if result.name:
                variables.declare(result.name, result.at)
                variables.bindings[variables.slot(result.name)] = zero_value(result.type, result.at)
        resolved = function._replace(params=params, body=self.function_body(), decorators=decorators)
        self.flow.scopes[function.at] = resolved
        return resolved

    def closure(self, node: Function) -> Expr:
        decorators, outer = self.exprs(node.decorators), self.variables.bindings
        captured = self._captured_by(node)
        self.flow.parents[node.at] = self.function.at
        self.variables.bindings = dict(captured)
        params = self.with_defaults(node.params)
        inner = _FunctionResolver(node, self.support, self.flow, self.events)
        inner.variables, inner.guards, inner.dead = self.variables.for_closure(), self.guards, self.dead
        resolved = inner.resolve(decorators, params)
        # The closure may run at any time from here on, so a variable that it changes holds either value.
        self.variables.bindings = outer
        for slot, value in outer.items():
            after = inner.variables.bindings.get(slot, value)
            is_shared = self.support.block_scoped or slot in inner.variables.nonlocals or isinstance(after, Update)
            if after is not captured[slot] and is_shared:
                outer[slot] = merged([value, after], node.at)
        return resolved

    def _captured_by(self, closure: Function) -> Bindings:
        """What a closure sees. A variable that is assigned after the closure is made may also hold a `late` value."""
        captured = dict(self.variables.bindings)
        for name, at in self._last_changes.items():
            slot = self.variables.slot(name)
            if start_of(at) >= start_of(closure.at) and (slot in captured or not self.support.block_scoped):
                late = Op("late", (Const(slot, closure.at),), closure.at)
                captured[slot] = merged([captured.get(slot, late), late], closure.at)
        return captured

    @cached_property
    def _last_changes(self) -> dict[str, int]:
        return effects.changed_names(self.function.body, self.support.mutating_functions)
