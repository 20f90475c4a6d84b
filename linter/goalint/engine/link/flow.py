"""Local value flow: one definition with each local replaced by the value that it holds at that point.

The result is a graph of the same nodes. A value used twice is the same object, so `is` tells that two expressions
are one value. Closures are walked where they are written, and see the values that they capture.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from goalint.engine.facts.nodes import (
    Assert,
    Assign,
    Block,
    Call,
    Carried,
    Class,
    Comprehension,
    Const,
    Declare,
    Defer,
    Delete,
    Each,
    Evaluate,
    Expr,
    Field,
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
    Param,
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
    dotted,
    start_of,
)
from goalint.engine.facts.outline import MODULE, Language
from goalint.engine.link import effects

_COMPARISONS = frozenset({"==", "!=", "in", "not in"})
_GUARDS_KEPT = 48
Variables = dict[str, Expr]


class Guard(NamedTuple):
    """A condition, and how it came out on the way to an event."""

    test: Expr
    holds: bool


class Event(NamedTuple):
    """Something that happens when a definition runs.

    `node` is a `Call`, an `Index` that is read, a comparison `Op`, a `Return`, `Raise`, `Assert` or `Jump`, or an
    `Assign` with one target, whose `op` is `global` when that is a global variable, and `update` when a global or
    a field is changed in place.
    """

    node: Call | Index | Op | Assign | Return | Raise | Assert | Jump
    scope: int
    """The `at` of the innermost function or closure."""
    guards: tuple[Guard, ...]
    within: tuple[Stmt | Handler, ...]
    """The loops, `try` bodies, handlers, `with` blocks and defers around it, as written."""
    dead: bool
    """It follows a jump, or a literal condition rules it out."""


class Flow(NamedTuple):
    """A definition's values.

    Besides the nodes in `facts.nodes`, these operators occur: `item` (value, position) for unpacking, `ok` for Go's
    second result of a lookup, `count` (from, to, step) for a counting loop,
    `enter` for what `with` binds, `zero` (type) for a bare Go declaration, `typed` (value,
    type) for a declared type, `escaped` for a variable whose address was given away, `decorated` (function,
    decorators),
    and `late` (variable) for a captured variable that is assigned after the closure is made: see `assigned`.
    An `Update` whose `how` is `passed` (args: call, position) is a container that a callee may have filled.
    """

    node: Function
    """The statements in their places, with values resolved. A class's body comes as a function."""
    events: tuple[Event, ...]
    """In the order of execution, those of closures included."""
    scopes: dict[int, Function]
    """The definition and each closure in it, by `at`."""
    parents: dict[int, int]
    """The scope around each closure."""
    returns: dict[int, list[Expr]]
    yields: dict[int, list[Expr]]
    final: Variables
    """What each variable holds at the end."""
    assigned: dict[str, list[Expr]]
    """Every value that each variable is given."""
    records: list[Record]
    """The Go literals of named types."""
    gates: dict[int, tuple[Phi, Op]]
    """For a `Phi` after an `if`, by its id: the same choice as an `if` operator."""


def flow_of(node: Function | Class, language: Language) -> Flow:
    if isinstance(node, Class):
        heading = (*node.bases, *(value for _, value in node.keywords))
        body = (*(Evaluate(value, value.at) for value in heading), *node.body)
        node = Function(node.name, (), (), body, node.decorators, False, node.at)
    return _Walker(node, language is Language.GO).run()


def merged(options: list[Expr], at: int) -> Expr:
    """One value that stands for any of `options`."""
    distinct: dict[int, Expr] = {}
    for option in options:
        for inner in option.options if isinstance(option, Phi) and len(option.options) < 32 else (option,):
            distinct[id(inner)] = inner
    return Phi(tuple(distinct.values()), at) if len(distinct) != 1 else options[0]


class _Exits:
    """The variables at each jump out of a loop or switch, or back to a loop's start."""

    def __init__(self, is_loop: bool) -> None:
        self.is_loop = is_loop
        self.breaks: list[Variables] = []
        self.continues: list[Variables] = []


class _Walker:
    def __init__(self, root: Function, is_go: bool) -> None:
        self.root, self.is_go = root, is_go
        self.is_module = root.name == MODULE
        self.variables: Variables = {}
        self.slots: dict[str, str] = {}
        self.declared: set[str] = set()
        self.globals: set[str] = set()
        self.nonlocals: set[str] = set()
        self.function = root
        self.guards: tuple[Guard, ...] = ()
        self.within: tuple[Stmt | Handler, ...] = ()
        self.dead = False
        self.exits: list[_Exits] = []
        self.endings: list[Variables] = []
        self.events: list[Event] = []
        self.flow = Flow(root, (), {}, {}, {}, {}, {}, {}, [], {})

    def run(self) -> Flow:
        decorators = self.exprs(self.root.decorators)
        node = self.enter(self.root)._replace(decorators=decorators)
        self.flow.scopes[node.at] = node
        return self.flow._replace(node=node, events=tuple(self.events), final=self.variables)

    def emit(self, node: Call | Index | Op | Assign | Return | Raise | Assert | Jump) -> None:
        self.events.append(Event(node, self.function.at, self.guards, self.within, self.dead))

    def guard(self, test: Expr, holds: bool) -> None:
        self.guards = (*self.guards[-_GUARDS_KEPT:], Guard(test, holds))
        self.dead = self.dead or effects.truth(test) is (not holds)

    # Variables. A Go name maps to a slot, so that an inner declaration does not overwrite the outer one.

    def declare(self, name: str, at: int) -> None:
        if name not in self.declared:
            self.declared.add(name)
            self.slots[name] = f"{name}@{at}" if name in self.slots else name

    def store(self, name: Name, value: Expr) -> None:
        slot = self.slots.get(name.id, name.id)
        if name.id in self.globals or (self.is_go and name.id not in self.slots and name.id != "_"):
            self.emit(Assign((name,), value, "global", "", name.at))
        else:
            self.emit(Assign((name,), value, "=", "", name.at))
            self.variables[slot] = value
        self.flow.assigned.setdefault(slot, []).append(value)

    def join(self, ways: list[Variables], at: int) -> None:
        """Goes on from whichever of `ways` was taken. With none, what follows is dead."""
        self.dead = not ways
        if ways:
            first, *others = ways
            self.variables = dict(first)
            differing = {slot: None for way in others for slot, value in way.items() if first.get(slot) is not value}
            for slot in differing:
                self.variables[slot] = merged([way[slot] for way in ways if slot in way], at)

    def bind(self, target: Expr, value: Expr, declares: bool = False) -> Expr:
        """Assigns to any target, and returns the target with the values in it resolved."""
        if isinstance(target, Name):
            if declares:
                self.declare(target.id, target.at)
            self.store(target, value)
        elif isinstance(target, Record):
            pieces = zip(target.values, self.unpacked(target, value), strict=True)
            return target._replace(values=tuple([self.bind(inner, piece, declares) for inner, piece in pieces]))
        elif isinstance(target, Field | Index):
            owner = self.expr(target.owner)
            place: Expr
            if isinstance(target, Field):
                place, how, key = Field(owner, target.name, target.at), "field", Const(target.name, target.at)
                self.change(target.owner, Update(owner, how, (key, value), target.at))
            else:
                place = Index(owner, self.expr(target.key), target.at)
                self.change(target.owner, Update(owner, "index", (place.key, value), target.at))
            self.emit(Assign((place,), value, "=", "", target.at))
            return place
        elif isinstance(target, Op) and target.op == "spread":
            self.bind(target.args[0], Unknown("the rest", (value,), target.at))
        elif isinstance(target, Op) and target.op == "deref":
            place = self.expr(target)
            self.change(target, value)
            self.emit(Assign((place,), value, "=", "", target.at))
            return place
        return target

    def unpacked(self, target: Record, value: Expr) -> list[Expr]:
        count = len(target.values)
        spread = [isinstance(inner, Op) and inner.op == "spread" for inner in target.values]
        if isinstance(value, Record) and value.kind == "tuple" and len(value.values) == count and not any(spread):
            return list(value.values)
        if isinstance(value, Op) and value.op == "zero":
            return [value] * count
        is_lookup = isinstance(value, Index) or (isinstance(value, Op) and value.op in ("cast", "receive"))
        if self.is_go and count == 2 and is_lookup:
            return [value, Op("ok", (value,), value.at)]
        places = (place - count if any(spread[:place]) else place for place in range(count))
        return [Op("item", (value, Const(place, target.at)), value.at) for place in places]

    def change(self, place: Expr, value: Expr) -> None:
        """Records that the thing at `place`, as written, now is `value`."""
        if isinstance(place, Op) and place.op in ("addr", "deref"):
            self.change(place.args[0], value)
        elif isinstance(place, Name):
            slot = self.slots.get(place.id, place.id)
            held = self.variables.get(slot)
            if held is not None and not isinstance(held, Name | Field):
                self.variables[slot] = value
                self.flow.assigned.setdefault(slot, []).append(value)
            elif isinstance(value, Update):
                self.emit(Assign((held or place,), value, "update", "", value.at))
        elif isinstance(place, Field) and dotted(place):
            owner = self.expr(place.owner)
            self.emit(Assign((Field(owner, place.name, place.at),), value, "update", "", value.at))
            self.change(place.owner, Update(owner, "field", (Const(place.name, place.at), value), value.at))

    # Expressions

    def expr(self, node: Expr) -> Expr:
        method = _EXPRESSIONS.get(type(node))
        return method(self, node) if method else node

    def exprs(self, nodes: tuple[Expr, ...]) -> tuple[Expr, ...]:
        return tuple([self.expr(node) for node in nodes])

    def optional(self, node: Expr | None) -> Expr | None:
        return None if node is None else self.expr(node)

    def name(self, node: Name) -> Expr:
        return node if node.id in self.globals else self.variables.get(self.slots.get(node.id, node.id), node)

    def field(self, node: Field) -> Expr:
        return Field(self.expr(node.owner), node.name, node.at)

    def index(self, node: Index) -> Expr:
        resolved = Index(self.expr(node.owner), self.expr(node.key), node.at)
        self.emit(resolved)
        return resolved

    def call(self, node: Call) -> Call:
        callee, args = self.expr(node.callee), self.exprs(node.args)
        resolved = Call(callee, args, tuple([(name, self.expr(value)) for name, value in node.keywords]), node.at)
        self.emit(resolved)
        if isinstance(callee, Field) and isinstance(node.callee, Field) and callee.name in effects.MUTATING_METHODS:
            if resolved.keywords:
                keys = tuple(None if name == "**" else Const(name, value.at) for name, value in resolved.keywords)
                args += (Record("map", "", keys, tuple(value for _, value in resolved.keywords), node.at),)
            self.change(node.callee.owner, Update(callee.owner, callee.name, args, node.at))
        elif self.is_go and args and (how := effects.MUTATING_FUNCTIONS.get(dotted(callee) or "")):
            self.change(node.args[0], Update(args[0], how, args[1:], node.at))
        return resolved

    def lend(self, written: Expr | None, call: Expr | None) -> None:
        """After a call that is a statement, the containers that it was given may hold more."""
        if isinstance(written, Call) and isinstance(call, Call):
            for position, (arg, value) in enumerate(zip(written.args, call.args, strict=True)):
                if isinstance(arg, Name) and effects.is_container(value) and self.name(arg) is value:
                    self.change(arg, Update(value, "passed", (call, Const(position, call.at)), call.at))

    def op(self, node: Op) -> Expr:
        if node.op == ":=":
            value = self.expr(node.args[1])
            self.bind(node.args[0], value)
            return value
        if node.op in ("and", "or", "if"):
            test, branches = self.expr(node.args[0]), []
            for branch, holds in zip(node.args[1:], (node.op != "or", False), strict=False):
                outer = self.guards, self.dead
                self.guard(test, holds)
                branches.append(self.expr(branch))
                self.guards, self.dead = outer
            return Op(node.op, (test, *branches), node.at)
        resolved = Op(node.op, self.exprs(node.args), node.at)
        if node.op in _COMPARISONS:
            self.emit(resolved)
        elif node.op == "addr" and isinstance(node.args[0], Name) and not effects.is_container(resolved.args[0]):
            self.change(node.args[0], Op("escaped", resolved.args, node.at))
        elif node.op.startswith("yield"):
            value = resolved.args[0] if node.op == "yield" else Op("spread", resolved.args, node.at)
            self.flow.yields.setdefault(self.function.at, []).append(value)
        return resolved

    def record(self, node: Record) -> Expr:
        keys = tuple([self.optional(key) for key in node.keys])
        resolved = Record(node.kind, node.type, keys, self.exprs(node.values), node.at)
        if node.kind == "struct":
            self.flow.records.append(resolved)
        return resolved

    def unknown(self, node: Unknown) -> Expr:
        return Unknown(node.reason, self.exprs(node.parts), node.at)

    def comprehension(self, node: Comprehension) -> Expr:
        outer = self.variables, self.guards, self.dead
        self.variables = dict(self.variables)
        clauses = []
        for clause in node.clauses:
            source, tests = self.expr(clause.source), []
            self.bind(clause.target, Each(source, clause.at))
            for test in clause.tests:
                tests.append(self.expr(test))
                self.guard(tests[-1], True)
            clauses.append(clause._replace(source=source, tests=tuple(tests)))
        resolved = Comprehension(node.kind, self.optional(node.key), self.expr(node.value), tuple(clauses), node.at)
        self.emit(Assign((Name("_", node.at),), resolved, "=", "", node.at))
        self.variables, self.guards, self.dead = outer
        return resolved

    def closure(self, node: Function) -> Expr:
        decorators = self.exprs(node.decorators)
        outer = dict(vars(self))
        self.variables, self.slots = dict(self.variables), dict(self.slots)
        for name, at in effects.changed_names(self.function.body).items():
            slot = self.slots.get(name, name)
            if start_of(at) >= start_of(node.at) and (slot in self.variables or not self.is_go):
                late = Op("late", (Const(slot, node.at),), node.at)
                self.variables[slot] = merged([self.variables.get(slot, late), late], node.at)
        captured = dict(self.variables)
        self.flow.parents[node.at] = self.function.at
        resolved = self.flow.scopes[node.at] = self.enter(node)._replace(decorators=decorators)
        inner, nonlocals = self.variables, self.nonlocals
        vars(self).update(outer)
        for slot, value in self.variables.items():
            after = inner.get(slot, value)
            if after is not captured[slot] and (self.is_go or slot in nonlocals or isinstance(after, Update)):
                self.variables[slot] = merged([value, after], node.at)
        return resolved

    def enter(self, function: Function) -> Function:
        params = tuple(param._replace(default=self.optional(param.default)) for param in function.params)
        self.function, self.within, self.exits, self.endings = function, (), [], []
        self.declared, self.globals, self.nonlocals = set(), set(), set()
        for position, param in enumerate(params):
            if self.is_go:
                self.declare(param.name, param.at)
            value = Param(param.name, position, function.at, param.type, param.at)
            self.variables[self.slots.get(param.name, param.name)] = value
        for result in function.results:
            if result.name:
                self.declare(result.name, result.at)
                self.variables[self.slots[result.name]] = _zero(result.type, result.at)
        body = self.stmts(function.body)
        self.join(self.endings + self.way(), function.at)
        return function._replace(params=params, body=body)

    # Statements

    def way(self) -> list[Variables]:
        """The present variables, as a way to go on, unless this point is never reached."""
        return [] if self.dead else [self.variables]

    def leave(self, ways: list[Variables]) -> None:
        ways += self.way()
        self.variables, self.dead = dict(self.variables), True

    def stmts(self, body: tuple[Stmt, ...]) -> tuple[Stmt, ...]:
        return tuple([_STATEMENTS[type(stmt)](self, stmt) for stmt in body])

    def scoped(self, body: tuple[Stmt, ...], inside: Stmt | Handler | None = None) -> tuple[Stmt, ...]:
        outer = self.slots, self.declared, self.within
        if self.is_go:
            self.slots, self.declared = dict(self.slots), set()
        if inside:
            self.within += (inside,)
        resolved = self.stmts(body)
        self.slots, self.declared, self.within = outer
        return resolved

    def block(self, node: Block) -> Stmt:
        return Block(self.scoped(node.body), node.at)

    def assign(self, node: Assign) -> Stmt:
        if node.value is None and not self.is_go:
            return node
        value = _zero(node.type, node.at) if node.value is None else self.expr(node.value)
        self.lend(node.value, value)
        if node.op not in ("=", ":="):
            value = Op(node.op[:-1], (self.expr(node.targets[0]), value), node.at)
        held = value
        if isinstance(value, Function) and value.decorators:
            held = Op("decorated", (value, *value.decorators), value.at)
        elif self.is_go and node.type and isinstance(node.value, Const | Record) and not node.type.islower():
            held = Op("typed", (value, Const(node.type, node.at)), value.at)
        # Go's package-level names are in scope everywhere, whatever their order.
        declares = node.op == ":=" and not (self.is_module and self.function is self.root)
        targets = tuple([self.bind(target, held, declares) for target in node.targets])
        return Assign(targets, value, node.op, node.type, node.at)

    def evaluate(self, node: Evaluate) -> Stmt:
        value = self.expr(node.value)
        self.lend(node.value, value)
        if effects.never_returns(value):
            self.leave([])
        return Evaluate(value, node.at)

    def return_(self, node: Return) -> Stmt:
        value = self.optional(node.value)
        named = tuple(self.name(Name(result.name, node.at)) for result in self.function.results if result.name)
        if value is None and named:
            value = named[0] if len(named) == 1 else Record("tuple", "", (), named, node.at)
        resolved = Return(value, node.at)
        self.emit(resolved)
        if value is not None and not self.dead:
            self.flow.returns.setdefault(self.function.at, []).append(value)
        self.leave(self.endings)
        return resolved

    def raise_(self, node: Raise) -> Stmt:
        resolved = Raise(self.optional(node.value), node.at)
        self.emit(resolved)
        self.leave([])
        return resolved

    def assert_(self, node: Assert) -> Stmt:
        resolved = Assert(self.expr(node.test), self.optional(node.message), node.at)
        self.emit(resolved)
        return resolved

    def jump(self, node: Jump) -> Stmt:
        if node.kind == "label":
            self.dead = False
            return node
        self.emit(node)
        loops = [exits for exits in self.exits if exits.is_loop]
        targets = loops if node.kind == "continue" or node.label or not self.is_go else self.exits
        if node.kind in ("break", "continue") and targets:
            # A label may name any loop around it.
            for exits in targets[:-1] if node.label else ():
                exits.breaks += self.way()
            self.leave(targets[-1].breaks if node.kind == "break" else targets[-1].continues)
        elif node.kind == "goto":
            self.leave(self.endings)
        return node

    def if_(self, node: If) -> Stmt:
        test = self.expr(node.test)
        before, guards, dead = self.variables, self.guards, self.dead
        ways, bodies, outcomes = [], [], []
        for body, holds in ((node.then, True), (node.orelse, False)):
            self.variables, self.guards, self.dead = dict(before) if body else before, guards, dead
            self.guard(test, holds)
            bodies.append(self.scoped(body) if body else ())
            ways += self.way()
            outcomes += [] if self.dead else [self.guards]
        self.join(ways, node.at)
        if len(ways) == 2:
            for slot, value in self.variables.items():
                if type(value) is Phi and value.at == node.at and slot in ways[0] and slot in ways[1]:
                    self.flow.gates[id(value)] = value, Op("if", (test, ways[0][slot], ways[1][slot]), node.at)
        self.guards = outcomes[0] if len(outcomes) == 1 else guards
        return If(test, bodies[0], bodies[1], node.at)

    def switch(self, node: Switch) -> Stmt:
        subject = self.optional(node.subject)
        before, guards, dead = self.variables, self.guards, self.dead
        exits = _Exits(is_loop=False)
        self.exits.append(exits)
        cases = []
        for case in node.cases:
            self.variables, self.guards, self.dead = dict(before), guards, dead
            tests = self.exprs(case.tests)
            conditions = [Op("==", (subject, test), test.at) for test in tests] if subject else []
            for condition in conditions:
                self.emit(condition)
            if tests:
                options = tuple(conditions) or tests
                self.guard(options[0] if len(options) == 1 else Op("or", options, case.at), True)
            if case.body or self.is_go:
                self.dead = dead
            cases.append(case._replace(tests=tests, body=self.scoped(case.body)))
            exits.breaks += self.way()
        self.exits.pop()
        unmatched = [] if dead or not all(case.tests for case in node.cases) else [before]
        self.join(exits.breaks + unmatched, node.at)
        self.guards = guards
        return Switch(subject, tuple(cases), node.at)

    def loop(self, node: Loop) -> Stmt:
        source = self.optional(node.source)
        each = Each(source, node.at) if source else self.counter(node)
        outer = self.slots, self.declared, self.guards, self.dead
        before, self.variables = self.variables, dict(self.variables)
        slots = (self.slots.get(name, name) for name in effects.changed_names(node.body))
        carried = {
            slot: Carried(slot, before[slot], node.at)
            for slot in slots
            if slot in before and not isinstance(before[slot], Name)
        }
        self.variables.update(carried)
        if self.is_go:
            self.slots, self.declared = dict(self.slots), set()
        target = self.bind(node.target, each, self.is_go) if node.target and each else None
        if each and not source and isinstance(node.test, Op):
            self.change(node.test.args[0], each)
        test = self.optional(node.test)
        if test:
            self.guard(test, True)
        exits = _Exits(is_loop=True)
        self.exits.append(exits)
        body = self.scoped(node.body, node)
        self.exits.pop()
        self.join(exits.continues + self.way(), node.at)
        stepped, self.variables = ({} if self.dead else self.variables), dict(before)
        for slot, step in stepped.items():
            if slot in carried:
                self.variables[slot] = Fold(carried[slot], step, each, node.at)
            elif before.get(slot) is not step:
                self.variables[slot] = merged([before.get(slot, step), step], node.at)
        self.slots, self.declared, self.guards, self.dead = outer
        self.dead = self.dead or (source is None and (test is None or effects.truth(test) is True))
        orelse = self.stmts(node.orelse)
        self.join(exits.breaks + self.way(), node.at)
        return Loop(target, source, test, body, orelse, node.at)

    def counter(self, node: Loop) -> Each | None:
        """What `i` visits in `for i := a; i < b; i++`, or in a count down."""
        match node.test, node.body[-1:]:
            case Op("<" | "<=" | ">" | ">=" as op, (Name(name) as variable, bound)), (
                Assign((Name(stepped),), Const(int(size)), "+=" | "-=" as how),
            ) if name == stepped and (how == "+=") == op.startswith("<"):
                sign = 1 if how == "+=" else -1
                events = len(self.events)
                end = Op("+", (self.expr(bound), Const(sign if op.endswith("=") else 0, node.at)), node.at)
                del self.events[events:]
                return Each(Op("count", (self.name(variable), end, Const(sign * size, node.at)), node.at), node.at)
        return None

    def try_(self, node: Try) -> Stmt:
        before, guards, dead = self.variables, self.guards, self.dead
        self.variables = dict(before)
        body = self.scoped(node.body, node)
        interrupted = [before, dict(self.variables)]
        orelse = self.stmts(node.orelse)
        ways, handlers = self.way(), []
        for handler in node.handlers:
            self.join(interrupted, handler.at)
            self.guards, self.dead = guards, dead
            if handler.name:
                self.variables[handler.name] = Unknown("exception", (), handler.at)
            handlers.append(handler._replace(types=self.exprs(handler.types), body=self.scoped(handler.body, handler)))
            ways += self.way()
        self.join(ways or interrupted, node.at)
        self.guards, self.dead = guards, dead
        final = self.stmts(node.final)
        self.dead = self.dead or not ways
        return Try(body, tuple(handlers), orelse, final, node.at)

    def with_(self, node: With) -> Stmt:
        manager, dead = self.expr(node.manager), self.dead
        target = self.bind(node.target, Op("enter", (manager,), node.at)) if node.target else None
        endings = len(self.endings) + sum(len(exits.breaks) + len(exits.continues) for exits in self.exits)
        body = self.scoped(node.body, node)
        # A manager can swallow an exception, but not a return or a jump.
        if endings == len(self.endings) + sum(len(exits.breaks) + len(exits.continues) for exits in self.exits):
            self.dead = dead
        return With(manager, target, body, node.at)

    def defer(self, node: Defer) -> Stmt:
        self.within += (node,)
        call = self.expr(node.call)
        self.within = self.within[:-1]
        return Defer(node.kind, call, node.at)

    def delete(self, node: Delete) -> Stmt:
        targets = []
        for target in node.targets:
            if isinstance(target, Index):
                resolved = Index(self.expr(target.owner), self.expr(target.key), target.at)
                self.change(target.owner, Update(resolved.owner, "delete", (resolved.key,), node.at))
                target = resolved
            targets.append(target)
        return Delete(tuple(targets), node.at)

    def static(self, node: Import | Declare) -> Stmt:
        """An import, `def` or `class` makes its name mean the file's own binding again."""
        name = node.name if isinstance(node, Declare) else node.alias or node.module.partition(".")[0]
        self.variables[name] = Name(name, node.at)
        return node

    def outer(self, node: Outer) -> Stmt:
        (self.globals if node.kind == "global" else self.nonlocals).update(node.names)
        return node


def _zero(declared: str, at: int) -> Expr:
    return Op("zero", (Const(declared, at),), at)


_EXPRESSIONS: dict[type, Callable[[_Walker, Any], Expr]] = {
    Name: _Walker.name,
    Field: _Walker.field,
    Index: _Walker.index,
    Call: _Walker.call,
    Op: _Walker.op,
    Record: _Walker.record,
    Unknown: _Walker.unknown,
    Comprehension: _Walker.comprehension,
    Function: _Walker.closure,
}
_STATEMENTS: dict[type, Callable[[_Walker, Any], Stmt]] = {
    Assign: _Walker.assign,
    Evaluate: _Walker.evaluate,
    Return: _Walker.return_,
    If: _Walker.if_,
    Loop: _Walker.loop,
    Switch: _Walker.switch,
    Try: _Walker.try_,
    With: _Walker.with_,
    Raise: _Walker.raise_,
    Assert: _Walker.assert_,
    Jump: _Walker.jump,
    Defer: _Walker.defer,
    Delete: _Walker.delete,
    Import: _Walker.static,
    Declare: _Walker.static,
    Outer: _Walker.outer,
    Block: _Walker.block,
}
