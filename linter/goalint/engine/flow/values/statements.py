"""Resolves statements, and joins the variables where paths meet.

This is the single-pass construction of SSA form for structured code. Each branch starts from a copy of the bindings,
and they are joined when its statement ends. A loop is resolved once, with a placeholder for each variable it changes:

    total = 0
    for n in sizes:         # total holds Carried("total", 0), and n holds Each(sizes)
        total += n
    return total            # Fold(the Carried, the Carried + n, n)

It follows the statements and not the control-flow graph, because its result is the same tree of statements, dead ones
included. `control` says where a jump goes and what ends a path, for both. A `goto` and a `fallthrough` are not
followed: the variables at them do not reach their target.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from typing import Any

from goalint.engine.facts.nodes import (
    Assert,
    Assign,
    Block,
    Carried,
    Const,
    Declare,
    Defer,
    Delete,
    Each,
    Evaluate,
    Expr,
    Fold,
    Function,
    Handler,
    If,
    Import,
    Index,
    Jump,
    Loop,
    Name,
    Op,
    Outer,
    Phi,
    Raise,
    Record,
    Return,
    Stmt,
    Switch,
    Try,
    Unknown,
    Update,
    With,
)
from goalint.engine.facts.outline import MODULE
from goalint.engine.flow import effects
from goalint.engine.flow.control import JumpTargets, never_returns, truth
from goalint.engine.flow.values.expressions import ExpressionResolver
from goalint.engine.flow.values.results import Event, Flow
from goalint.engine.flow.values.variables import Bindings, merged
from goalint.engine.language import LanguageSupport


def zero_value(declared_type: str, at: int) -> Expr:
    return Op("zero", (Const(declared_type, at),), at)


class StatementResolver(ExpressionResolver):
    def __init__(self, function: Function, support: LanguageSupport, flow: Flow, events: list[Event]) -> None:
        super().__init__(function, support, flow, events)
        self._targets = JumpTargets(support.break_leaves_switch)
        self._jumps: defaultdict[tuple[str, int], list[Bindings]] = defaultdict(list)
        """The paths that wait for their destination, by the kind of jump and the `id` of the statement it acts on."""

    def function_body(self) -> tuple[Stmt, ...]:
        """Resolves the body, and leaves the variables as they are when the function returns."""
        body = self._stmts(self.function.body)
        self._join(self._take("return", self.function) + self._live_paths(), self.function.at)
        return body

    # Paths

    def _live_paths(self) -> list[Bindings]:
        """The path that is being resolved, as a list of one, or an empty list in dead code."""
        return [] if self.dead else [self.variables.bindings]

    def _end_path(self) -> None:
        self.variables.bindings, self.dead = dict(self.variables.bindings), True

    def _jump_to(self, kind: str, target: Stmt | Function) -> None:
        self._jumps[kind, id(target)] += self._live_paths()
        self._end_path()

    def _take(self, kind: str, target: Stmt | Function) -> list[Bindings]:
        return self._jumps.pop((kind, id(target)), [])

    def _join(self, paths: list[Bindings], at: int) -> None:
        """Goes on from whichever of `paths` was taken. With none, what follows is dead."""
        self.dead = not paths
        if paths:
            self.variables.join(paths, at)

    # Blocks

    def _stmts(self, body: tuple[Stmt, ...]) -> tuple[Stmt, ...]:
        return tuple([_METHODS[type(stmt)](self, stmt) for stmt in body])

    def _scoped(self, body: tuple[Stmt, ...], inside: Stmt | Handler | None = None) -> tuple[Stmt, ...]:
        outer, within = self.variables.open_block(), self.within
        if inside:
            self.within += (inside,)
        resolved = self._stmts(body)
        self.variables.close_block(outer)
        self.within = within
        return resolved

    def _block(self, node: Block) -> Stmt:
        return Block(self._scoped(node.body), node.at)

    # Simple statements

    def _assign(self, node: Assign) -> Stmt:
        if node.value is None and not self.support.zero_values:
            return node
        value = zero_value(node.type, node.at) if node.value is None else self.expr(node.value)
        self.mark_passed(node.value, value)
        if node.op not in ("=", ":="):
            value = Op(node.op[:-1], (self.expr(node.targets[0]), value), node.at)
        held = value
        if isinstance(value, Function) and value.decorators:
            held = Op("decorated", (value, *value.decorators), value.at)
        elif node.type and self.support.static_types and isinstance(node.value, Const | Record):
            # A type in lower case is taken to be built in, and so to have no methods.
            held = value if node.type.islower() else Op("typed", (value, Const(node.type, node.at)), value.at)
        # What is declared at the top level is in scope everywhere, whatever the order.
        declares = node.op == ":=" and self.function.name != MODULE
        targets = tuple([self.bind(target, held, declares) for target in node.targets])
        return Assign(targets, value, node.op, node.type, node.at)

    def _evaluate(self, node: Evaluate) -> Stmt:
        value = self.expr(node.value)
        self.mark_passed(node.value, value)
        if never_returns(value):
            self._end_path()
        return Evaluate(value, node.at)

    def _assert(self, node: Assert) -> Stmt:
        resolved = Assert(self.expr(node.test), self.optional(node.message), node.at)
        self.emit(resolved)
        return resolved

    def _defer(self, node: Defer) -> Stmt:
        self.within += (node,)
        call = self.expr(node.call)
        self.within = self.within[:-1]
        return Defer(node.kind, call, node.at)

    def _delete(self, node: Delete) -> Stmt:
        targets = []
        for target in node.targets:
            if isinstance(target, Index):
                resolved = Index(self.expr(target.owner), self.expr(target.key), target.at)
                self.change(target.owner, Update(resolved.owner, "delete", (resolved.key,), node.at))
                target = resolved
            targets.append(target)
        return Delete(tuple(targets), node.at)

    def _import_or_declare(self, node: Import | Declare) -> Stmt:
        """An import, `def` or `class` makes its name mean the file's own binding again."""
        name = node.name if isinstance(node, Declare) else node.alias or node.module.partition(".")[0]
        self.variables.bindings[name] = Name(name, node.at)
        return node

    def _outer(self, node: Outer) -> Stmt:
        (self.variables.globals if node.kind == "global" else self.variables.nonlocals).update(node.names)
        return node

    # Jumps

    def _return(self, node: Return) -> Stmt:
        value = self.optional(node.value)
        if value is None:
            named = tuple(self.expr(Name(result.name, node.at)) for result in self.function.results if result.name)
            if named:
                value = named[0] if len(named) == 1 else Record("tuple", "", (), named, node.at)
        resolved = Return(value, node.at)
        self.emit(resolved)
        if value is not None and not self.dead:
            self.flow.returns.setdefault(self.function.at, []).append(value)
        self._jump_to("return", self.function)
        return resolved

    def _raise(self, node: Raise) -> Stmt:
        resolved = Raise(self.optional(node.value), node.at)
        self.emit(resolved)
        self._end_path()
        return resolved

    def _jump(self, node: Jump) -> Stmt:
        if node.kind == "label":
            self._targets.labels[node.label] = node.at
            self.dead = False  # A `goto` may come here.
            return node
        self.emit(node)
        if node.kind == "goto":
            self._jump_to("return", self.function)
        elif node.kind != "fallthrough" and (target := self._targets.of(node)):
            self._jump_to(node.kind, target)
        return node

    # Compound statements

    def _if(self, node: If) -> Stmt:
        test, variables = self.expr(node.test), self.variables
        before, guards, dead = variables.bindings, self.guards, self.dead
        paths, bodies, guards_at_ends = [], [], []
        for body, holds in ((node.then, True), (node.orelse, False)):
            variables.bindings, self.guards, self.dead = dict(before) if body else before, guards, dead
            self.assume(test, holds)
            bodies.append(self._scoped(body) if body else ())
            if not self.dead:
                paths.append(variables.bindings)
                guards_at_ends.append(self.guards)
        self._join(paths, node.at)
        if len(paths) == 2:
            # Each new `Phi` is recorded with the test that picks its option, as in gated SSA form.
            for slot, value in variables.bindings.items():
                if type(value) is Phi and value.at == node.at and slot in paths[0] and slot in paths[1]:
                    self.flow.gates[id(value)] = value, Op("if", (test, paths[0][slot], paths[1][slot]), node.at)
        # When only one branch goes on, its condition guards all that follows.
        self.guards = guards_at_ends[0] if len(paths) == 1 else guards
        return If(test, bodies[0], bodies[1], node.at)

    def _switch(self, node: Switch) -> Stmt:
        subject = self.optional(node.subject)
        before, guards, dead = self.variables.bindings, self.guards, self.dead
        self._targets.around.append(node)
        cases = []
        for case in node.cases:
            self.variables.bindings, self.guards, self.dead = dict(before), guards, dead
            tests = self.exprs(case.tests)
            comparisons = tuple(Op("==", (subject, test), test.at) for test in tests) if subject else ()
            for comparison in comparisons:
                self.emit(comparison)
            if options := comparisons or tests:
                self.assume(options[0] if len(options) == 1 else Op("or", options, case.at), True)
            self.dead = dead  # A case is never ruled out: a pattern is no comparison, and `fallthrough` enters one.
            cases.append(case._replace(tests=tests, body=self._scoped(case.body)))
            self._jumps["break", id(node)] += self._live_paths()
        self._targets.around.pop()
        unmatched = [] if dead or not all(case.tests for case in node.cases) else [before]
        self._join(self._take("break", node) + unmatched, node.at)
        self.guards = guards
        return Switch(subject, tuple(cases), node.at)

    def _loop(self, node: Loop) -> Stmt:
        source, variables = self.optional(node.source), self.variables
        each = Each(source, node.at) if source else self._counter(node)
        before, guards, dead = variables.bindings, self.guards, self.dead
        changed = map(variables.slot, effects.changed_names(node.body, self.support.mutating_functions))
        # A variable that is only another name for a global stays so, unless the loop assigns to it.
        assignments = (stmt for stmt in effects.statements(node.body) if isinstance(stmt, Assign))
        assigned = {variables.slot(each.id) for stmt in assignments for each in stmt.targets if isinstance(each, Name)}
        carried = {
            slot: Carried(slot, before[slot], node.at)
            for slot in changed
            if slot in before and (slot in assigned or not isinstance(before[slot], Name))
        }
        variables.bindings = {**before, **carried}

        outer = variables.open_block()
        target = self.bind(node.target, each, declares=True) if node.target and each else None
        if each and not source and isinstance(node.test, Op):
            # The variable of a counting loop holds the number that is visited.
            self.change(node.test.args[0], each)
        if test := self.optional(node.test):
            self.assume(test, True)
        self._targets.around.append(node)
        body = self._scoped(node.body, node)
        self._targets.around.pop()
        self._join(self._take("continue", node) + self._live_paths(), node.at)
        variables.close_block(outer)

        # After the loop, a carried variable holds a `Fold`. Any other that changed holds its old or its new value.
        after_round, variables.bindings = ({} if self.dead else variables.bindings), dict(before)
        for slot, step in after_round.items():
            if slot in carried:
                variables.bindings[slot] = Fold(carried[slot], step, each, node.at)
            elif before.get(slot) is not step:
                variables.bindings[slot] = merged([before.get(slot, step), step], node.at)
        is_endless = source is None and (test is None or truth(test) is True)
        self.guards, self.dead = guards, dead or is_endless
        orelse = self._stmts(node.orelse)
        self._join(self._take("break", node) + self._live_paths(), node.at)
        return Loop(target, source, test, body, orelse, node.at)

    def _counter(self, node: Loop) -> Each | None:
        """What `i` visits in `for i := a; i < b; i++`, or in a count down."""
        match node.test, node.body[-1:]:
            case Op("<" | "<=" | ">" | ">=" as op, (Name(name) as variable, bound)), (
                Assign((Name(stepped),), Const(int(size)), "+=" | "-=" as how),
            ) if name == stepped and (how == "+=") == op.startswith("<"):
                sign = 1 if how == "+=" else -1
                events = len(self.events)
                end = Op("+", (self.expr(bound), Const(sign if op.endswith("=") else 0, node.at)), node.at)
                del self.events[events:]  # The bound's events come with the loop's test.
                return Each(Op("count", (self.expr(variable), end, Const(sign * size, node.at)), node.at), node.at)
        return None

    def _try(self, node: Try) -> Stmt:
        variables = self.variables
        before, guards, dead = variables.bindings, self.guards, self.dead
        variables.bindings = dict(before)
        body = self._scoped(node.body, node)
        # A handler sees what the variables held before the body or at its end, and nothing in between.
        interrupted = [before, dict(variables.bindings)]
        orelse = self._stmts(node.orelse)
        paths, handlers = self._live_paths(), []
        for handler in node.handlers:
            variables.join(interrupted, handler.at)
            self.guards, self.dead = guards, dead
            if handler.name:
                variables.bindings[handler.name] = Unknown("exception", (), handler.at)
            handlers.append(handler._replace(types=self.exprs(handler.types), body=self._scoped(handler.body, handler)))
            paths += self._live_paths()
        variables.join(paths or interrupted, node.at)
        self.guards, self.dead = guards, dead
        final = self._stmts(node.final)
        self.dead = self.dead or not paths
        return Try(body, tuple(handlers), orelse, final, node.at)

    def _with(self, node: With) -> Stmt:
        manager, dead = self.expr(node.manager), self.dead
        target = self.bind(node.target, Op("enter", (manager,), node.at)) if node.target else None
        jumps = sum(map(len, self._jumps.values()))
        body = self._scoped(node.body, node)
        # A manager can swallow an exception, but not a return or a jump.
        if jumps == sum(map(len, self._jumps.values())):
            self.dead = dead
        return With(manager, target, body, node.at)


_METHODS: dict[type, Callable[[StatementResolver, Any], Stmt]] = {
    Assign: StatementResolver._assign,
    Evaluate: StatementResolver._evaluate,
    Return: StatementResolver._return,
    If: StatementResolver._if,
    Loop: StatementResolver._loop,
    Switch: StatementResolver._switch,
    Try: StatementResolver._try,
    With: StatementResolver._with,
    Raise: StatementResolver._raise,
    Assert: StatementResolver._assert,
    Jump: StatementResolver._jump,
    Defer: StatementResolver._defer,
    Delete: StatementResolver._delete,
    Import: StatementResolver._import_or_declare,
    Declare: StatementResolver._import_or_declare,
    Outer: StatementResolver._outer,
    Block: StatementResolver._block,
}
