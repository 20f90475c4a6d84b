"""Follows the environment's APIs forward to every call, and each key back to the place that chooses it.

A deed whose key waits on a parameter joins its function's summary, and is tried again at each call of that function.
The work ends when no summary and no carrier is new.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import NamedTuple

from goalint.analyses.env import guards, rows
from goalint.analyses.env.carriers import Carriers, Route
from goalint.analyses.env.heat import Gauge, Heat
from goalint.analyses.env.model import Style
from goalint.analyses.env.rows import Act, Deed, Row
from goalint.base import limits
from goalint.base.places import Role
from goalint.engine.facts import nodes
from goalint.engine.facts.nodes import Assign, Call, Expr, Field, Index, Name, Op, Return
from goalint.engine.facts.outline import Language
from goalint.engine.link import names as link
from goalint.engine.link.callers import references
from goalint.engine.link.files import Definition
from goalint.engine.link.flow import Event
from goalint.engine.solve import containers
from goalint.engine.solve.arguments import Arguments
from goalint.engine.solve.choices import entries, is_supplied, skeleton
from goalint.engine.solve.evaluator import Solver
from goalint.engine.solve.functions import Binding
from goalint.engine.solve.stores import COMMON_METHODS
from goalint.engine.solve.terms import (
    NIL,
    NOTHING,
    UNKNOWN,
    Ambient,
    Argument,
    Bound,
    Code,
    Instance,
    Items,
    Made,
    Opaque,
    Outside,
    Pair,
    Place,
    Position,
    Scope,
    Shape,
    Table,
    Term,
    Text,
    alternatives,
    either,
    unwrapped,
)
from goalint.engine.solve.types import code_of, field_name
from goalint.languages.python.support import decorators_of

_FRAMES_KEPT = 16
_SUMMARY_SIZE = 400
_RECURSIONS = 3
_FIELD_LIFTS = 2
_FIELD_FRAMES = 4
_LAUNCH_LIFTS = 4
_TANGLED = 1000
_PLAIN = frozenset({"staticmethod", "classmethod", "cache", "lru_cache", "overload"})
_SOLVER_FAULTS = (LookupError, TypeError, ValueError, AttributeError, AssertionError, ArithmeticError)
_SCALARS = frozenset({"bool", "int", "int64", "float64", "error"})
_PERCENT_NAME = r"%\((\w+)\)"


class Frame(NamedTuple):
    """An event on the way from the place that chooses a key down to the API."""

    definition: Definition
    event: Event

    @property
    def place(self) -> Place:
        return Place(self.definition, self.event.node.at)


class Condition(NamedTuple):
    """A deed is real only if `term` is the carrier that it was assumed to be."""

    term: Term
    identity: Hashable


class Trace(NamedTuple):
    """A deed, with the way that it came."""

    deed: Deed
    place: Place
    frames: tuple[Frame, ...]
    """From the API outwards."""
    conditions: tuple[Condition, ...] = ()
    route: Route = ()
    field_lifts: int = 0
    idle: bool = False
    """It waits for a caller, and there is none."""

    @property
    def identity(self) -> Hashable:
        return self.deed, self.place, self.conditions


class Calling(NamedTuple):
    frame: Frame
    code: Code
    given: Arguments
    conditions: tuple[Condition, ...]
    route: Route


class Tracker:
    """Tracks one language. It is also the `Scene` that rows see."""

    def __init__(self, solver: Solver, language: Language, table: Mapping[str, Row]) -> None:
        self.solver = solver
        self.go = language is Language.GO
        self.rows = table
        self._writing = any(isinstance(row, rows.Writes) for row in table.values())
        """It follows writes and launches, and no reads."""
        self.steps = limits.SUPPLY_STEPS if self._writing else limits.EVENT_STEPS
        self.heat = Heat(solver.program, language, [*solver.models, *table])
        self.carriers = Carriers(solver, table, self._is_wrapper)
        self.names_in, self.parts, self.elements = self.carriers.names_in, self.carriers.parts, self.carriers.elements
        self.traces: dict[Hashable, Trace] = {}
        """The deeds that wait for no caller."""
        self.overruns: dict[Place, str] = {}
        """The places where a bound was hit."""
        self._summaries: dict[Scope, dict[Hashable, Trace]] = {}
        self._givers: set[Scope] = set()
        self._donors: dict[Scope, dict[Definition, None]] = {}
        """The definitions that pass a carrier to each function."""
        self._callings: dict[Scope, dict[Hashable, Calling]] = {}
        self._lifts: deque[tuple[Trace, Calling]] = deque()
        self.frame: Frame
        self._conditions: tuple[Condition, ...] = ()

    def run(self, roles: tuple[Role, ...]) -> list[Trace]:
        """Works through the files of these roles until nothing is new, and returns every deed found so far."""
        if roles != self.heat.roles:
            self.heat.widen(roles)
        while True:
            while self._lifts:
                trace, calling = self._lifts.popleft()
                with self.budget(calling.frame):
                    self._lift(trace, calling)
            where = self.heat.next()
            if where is None:
                break
            self._visit(where)
        found = list(self.traces.values())
        # A wrapper that nothing here is seen to call may be given any key.
        for scope, summary in self._summaries.items():
            if scope not in self._callings:
                idle = self._is_idle(scope)
                found += (trace._replace(idle=idle) for trace in summary.values())
        return found

    def _is_idle(self, scope: Scope) -> bool:
        """Whether nothing so much as names a function, and no framework is known to call it."""
        where = scope.definition
        is_plain = scope.at == where.at and not where.name.startswith("__") and not decorators_of(where) - _PLAIN
        return is_plain and all(use.caller is where for use in references(self.solver.program, where, self.heat.roles))

    def budget(self, frame: Frame, quiet: bool = False) -> _Budget:
        return _Budget(self, frame, quiet)

    def _is_wrapper(self, code: Code) -> bool:
        return code.scope in self._summaries or code.scope in self._givers

    # Looking at one definition

    def _visit(self, where: Definition) -> None:
        self.solver.touched.add(where)
        flow, gauge = where.flow, Gauge(self.heat, where)
        for event in flow.events:
            if not self.overruns or Place(where, event.node.at) not in self.overruns:
                with self.budget(Frame(where, event)):
                    self._on_event(where, event, gauge)
        for record in flow.records:
            with self.budget(frame_at(where, record)):
                if record.type.rpartition(".")[2] in self.heat.words:
                    self._on_literal(self.solver.value(where, record))
                if True in [gauge.warm(value) for value in record.values]:
                    self._on_object(self.solver.value(where, record), [gauge.warm(value) for value in record.values])
        for at, function in flow.scopes.items():
            for position, param in enumerate(function.params):
                if param.default and gauge.warm(param.default):
                    with self.budget(frame_at(where, param.default)):
                        self._pass(Position(Scope(where, at), position), self.solver.value(where, param.default))
        if where.is_class:
            with self.budget(frame_at(where, nodes.Const(None, where.at))):
                self._on_class(where)

    def _on_event(self, where: Definition, event: Event, gauge: Gauge) -> None:
        node, solver = event.node, self.solver
        if isinstance(node, Call):
            if gauge.warm(node.callee) or gauge.any_argument(node):
                self._on_call(where, node, gauge)
        elif isinstance(node, Index):
            if not self._writing and gauge.warm(node.owner):
                self._on_lookup(solver.value(where, node.owner), solver.lazy(where, node.key), "__getitem__")
            if not self._writing and gauge.warm(node.key):
                self._on_table(where, node.owner, node.key)
        elif isinstance(node, Op):
            is_nil_test = any(isinstance(side, nodes.Const) and side.value in (None, "") for side in node.args)
            if not is_nil_test and not self._writing and (gauge.warm(node.args[0]) or gauge.warm(node.args[1])):
                self._on_comparison(where, node, gauge)
        elif isinstance(node, Assign):
            if node.value and (gauge.warm(node.value) or gauge.warm(node.targets[0])):
                self._on_store(where, event, node.targets[0], node.value)
        elif isinstance(node, Return) and node.value and gauge.warm(node.value):
            results = where.flow.scopes[event.scope].results if self.go else ()
            if not results or not _SCALARS.issuperset(result.type for result in results):
                self._on_return(Scope(where, event.scope), solver.value(where, node.value))

    def _on_call(self, where: Definition, call: Call, gauge: Gauge) -> None:
        solver = self.solver
        given = solver.arguments(where, call)
        written = (*call.args, *(value for _, value in call.keywords))
        warm = tuple(value for value, expr in zip(given.values, written, strict=True) if gauge.warm(expr))
        if isinstance(call.callee, Field) and gauge.warm(call.callee.owner):
            warm += (solver.value(where, call.callee.owner),)
        self.invoke(solver.value(where, call.callee), given, warm)
        if warm and call.args and not self._writing and isinstance(call.callee, Field) and call.callee.name == "get":
            self._on_table(where, call.callee.owner, call.args[0])

    def invoke(self, callee: Term, given: Arguments, warm: tuple[Term, ...] | None = None) -> None:
        """Handles a call of whatever `callee` may be. `warm` are the arguments that may be carriers."""
        outer = self._conditions
        for option in self.carriers.options(callee):
            option = unwrapped(option)
            if isinstance(option, Opaque) and not option.head:
                continue
            self._conditions = (*outer, Condition(callee, self.carriers.identity(option))) if callee.free else outer
            if (
                field_name(callee)
                and isinstance(option, Bound)
                and len(option.args) == 2
                and isinstance(option.args[1], Opaque)
            ):
                # The receiver stays a variable, so that each caller's own object is used.
                option = Bound((), (option.args[0], callee.args[0]))
            self._call(option, given, given.values if warm is None else warm)
        self._conditions = outer

    def _call(self, callee: Term, given: Arguments, warm: tuple[Term, ...]) -> None:
        solver = self.solver
        if isinstance(callee, Bound):
            inner = callee.args[0]
            if isinstance(inner, Code | Outside | Bound):
                self._call(inner, given.after(callee), warm)
            else:
                self.invoke(inner, given.after(callee), warm)
        elif isinstance(callee, Outside):
            self._call_library(callee, given, warm)
        elif isinstance(callee, Code) and not _is_class(callee):
            self._call_function(callee, given, warm)
        elif not self.go:
            kind = callee.head.definition if isinstance(callee, Code) else solver.objects.type_of(callee)
            method = None if isinstance(callee, Code) else solver.objects.member(callee, "__call__")
            if isinstance(method, Bound):
                self._call(method, given, warm)
            elif isinstance(kind, Definition) and not isinstance(callee, Instance):
                self._construct(kind, given, warm)

    def _construct(self, kind: Definition, given: Arguments, warm: tuple[Term, ...]) -> None:
        initializers = self.solver.program.names.methods(kind, "__init__")
        for initializer in initializers:
            self._call(Bound((), (code_of(initializer), Instance(Shape(kind, ())))), given, warm)
        if not initializers and warm:
            made = self.solver.objects.construct(kind, given)
            self._on_object(made, [value in warm for value in made.args])

    def _call_library(self, callee: Outside, given: Arguments, warm: tuple[Term, ...]) -> None:
        solver = self.solver
        if row := self.rows.get(callee.head):
            for deed in row.deeds(self, given):
                self._found(deed._replace(style=Style.REFLECTION) if callee.reflected else deed)
        elif callee.head in ("eval", "exec"):
            for code in self.carriers.options(given.get(solver, 0, "", UNKNOWN)):
                snippet = solver.snippets.of(given.place, code, returning=callee.head == "eval")
                self.heat.queue([snippet] if snippet else ())
        elif "." in callee.head and not self._writing and not solver.has_model(callee.head):
            # A library that is given a reader may call it with any key.
            for value in warm:
                for carrier in self.carriers.within(solver.force(value)):
                    if isinstance(carrier, Outside) and isinstance(self.rows.get(carrier.head), rows.Reads):
                        self._call(carrier, Arguments(given.place, (UNKNOWN,)), ())

    def _call_function(self, code: Code, given: Arguments, warm: tuple[Term, ...]) -> None:
        solver, scope = self.solver, code.scope
        if (
            row := self.rows.get(solver.program.names.full_name(scope.definition))
            if scope.at == scope.definition.at
            else None
        ):
            for deed in row.deeds(self, given._replace(values=given.values[bool(scope.definition.owner) :])):
                self._found(deed)
            self._callings.setdefault(scope, {})
            return
        if any(self.carriers.within(solver.force(value)) for value in warm):
            binding = Binding(solver, code, given)
            for position, param in enumerate(binding.params):
                if param.kind != "plain" or given.has(position, param.name):
                    direct = given.positional[position] if position < len(given.positional) else None
                    if direct is None or direct in warm or param.kind != "plain" or position == 0:
                        self._pass(Position(scope, position), binding[Position(scope, position)])
        if scope in self._summaries:
            calling = Calling(self.frame, code, given, self._conditions, self.carriers.route)
            known = self._callings.setdefault(scope, {})
            if known.setdefault((self.frame.place, code, given, self._conditions), calling) is calling:
                self._lifts.extend((trace, calling) for trace in self._summaries[scope].values())

    def _pass(self, position: Position, value: Term) -> None:
        for carrier in self.carriers.within(self.solver.force(value)):
            if position.scope.definition.name not in self.heat.methods:
                self._donors.setdefault(position.scope, {})[self.frame.definition] = None
            if self.carriers.pass_to(position, carrier, self._route()):
                self.heat.parameters.add(position)
                self.heat.queue([position.scope.definition])

    def _route(self) -> Route:
        return (*self.carriers.route[: _FRAMES_KEPT // 2], self.frame.place)

    def _on_lookup(self, owner: Term, key: Term, method: str) -> None:
        if self.names_in(owner):
            self._conditions = (Condition(owner, "environment"),) if owner.free else ()
            for deed in rows.looked_up(self, owner, self.solver.force(key)):
                self._found(deed)
        elif self.carriers.classes and not self.go:
            self.invoke(self.solver.objects.member(owner, method), Arguments(self.frame.place, (key,)), ())

    def _on_table(self, where: Definition, table: Expr, key: Expr) -> None:
        """Looking each of the environment's names up in a table reads the keys that the table has."""
        names = [part for part in self.parts(self.solver.value(where, key)) if part.head.part == "name"]
        if names and not isinstance(table, nodes.Carried | nodes.Fold):
            owner = self.solver.value(where, table)
            if not self.names_in(owner):
                for deed in rows.tested(self, "equals", names, containers.items([containers.spread(owner)])):
                    self._found(deed)

    def _on_comparison(self, where: Definition, test: Op, gauge: Gauge) -> None:
        left, right = (self.solver.lazy(where, side) for side in test.args)
        force, deeds = self.solver.force, list[Deed]()
        if gauge.warm(test.args[0]) and (subjects := self.parts(force(left))):
            operand = force(right) if test.op in ("==", "!=") else containers.items([containers.spread(force(right))])
            deeds += rows.tested(self, "equals", subjects, operand)
        if gauge.warm(test.args[1]):
            if test.op.endswith("in"):
                self._on_lookup(force(right), left, "__contains__")
                deeds += rows.tested(self, "equals", self.elements(force(right)), force(left))
            if subjects := self.parts(force(right)):
                deeds += rows.tested(self, "contains" if test.op.endswith("in") else "equals", subjects, force(left))
        for deed in deeds:
            self._found(deed)

    def scanned(self, key: Term, via: str) -> Iterator[Deed]:
        use = guards.use_of_test(self.solver, self.carriers, *self.frame)
        if use is not guards.Use.DROPS:
            yield Deed(Act.READ, (key,), via, Style.SCAN, copies=use is guards.Use.COPIES)

    def _on_store(self, where: Definition, event: Event, target: Expr, value: Expr) -> None:
        solver, stmt = self.solver, event.node
        assert isinstance(stmt, Assign)
        if isinstance(value, Op) and value.op == "%":
            self._on_percent(where, value)
        if isinstance(target, Index):
            self._on_entry(solver.value(where, target.owner), solver.value(where, target.key), where, value)
            if isinstance(getattr(target.owner, "initial", target.owner), nodes.Param) and self.parts(
                solver.value(where, target.key)
            ):
                # The function fills a map that it was handed.
                self._on_return(Scope(where, event.scope), containers.ENVIRON_TABLE)
        elif isinstance(value, nodes.Update) and solver.value(where, value.base).head in containers.LIVE_ENVIRON:
            self._on_environ_update(where, value)
        elif isinstance(target, Field):
            self._on_field(where, target, value)
        elif isinstance(target, Name):
            is_shared = stmt.op != "=" or (event.scope == where.at and (where.is_module or where.is_class))
            for carrier in self.carriers.within(solver.value(where, value)) if is_shared and target.id != "_" else ():
                self.heat.add_name(target.id, where, self._gives(carrier))

    def _on_percent(self, where: Definition, filled: Op) -> None:
        source = self.solver.value(where, filled.args[1])
        if self.names_in(source):
            self._on_lookup(
                source, rows.named_in(self.solver, self.solver.value(where, filled.args[0]), _PERCENT_NAME), ""
            )

    def _on_entry(self, owner: Term, key: Term, where: Definition, value: Expr) -> None:
        if self._writing and isinstance(owner, Outside) and owner.head in containers.LIVE_ENVIRON:
            self._found(Deed(Act.WRITE, (key, self.solver.value(where, value)), "os.environ"))
        elif self._writing and not owner.waits and self.names_in(owner):
            pair = Pair(self.frame.place, (key, self.solver.value(where, value)))
            self._found(Deed(Act.PREPARE, (containers.table([pair]),), "a copy of os.environ"))

    def _on_environ_update(self, where: Definition, update: nodes.Update) -> None:
        if update.how == "delete":
            self._found(Deed(Act.READ, (self.solver.value(where, update.args[0]),), "del os.environ"))
        if self._writing and update.how in ("update", "setdefault"):
            for entry in entries(self.solver, self.solver.value(where, update), self.carriers.supply):
                if isinstance(entry, Pair) and not isinstance(entry.args[0], Ambient):
                    key, value = entry.args
                    kept = [self.solver.setting(key)] if update.how == "setdefault" else []
                    self._found(Deed(Act.WRITE, (key, either([value, *kept])), "os.environ"))

    def _on_field(self, where: Definition, target: Field, stored: Expr) -> None:
        solver = self.solver
        symbols = solver.program.names.resolve(where.file, target)
        if self.go and any(isinstance(each, link.External) for each in symbols):
            return
        value = solver.value(where, stored)
        if any(isinstance(each, link.Variable) for each in symbols):
            if self.carriers.within(value):
                self.heat.add_name(target.name, where, gives=True)
            return
        kind = solver.objects.type_of(solver.value(where, target.owner))
        if kind == link.External("os/exec.Cmd"):
            if target.name == "Env":
                self._found(Deed(Act.PREPARE, (value,), "cmd.Env"))
        else:
            self._store(kind, target.name, value)

    def _on_literal(self, made: Term) -> None:
        """A literal of a library's struct, such as a flag, is as good as a call."""
        if isinstance(made, Made) and (row := self.rows.get(made.head.name)):
            for deed in row.deeds(self, Arguments.of(made)):
                self._found(deed)

    def _on_object(self, made: Term, warm: list[bool]) -> None:
        if isinstance(made, Instance) and len(warm) == len(made.args):
            for name, value, is_warm in zip(made.head.fields, made.args, warm, strict=True):
                if is_warm and name:
                    self._store(made.head.kind, name, self.solver.force(value))

    def _store(self, kind: Definition | link.External | None, name: str, value: Term) -> None:
        for carrier in self.carriers.within(value):
            is_new, home = self.carriers.store_in(kind, name, carrier, self._route()), self.frame.definition
            if isinstance(carrier, Ambient) and self.go:
                # One entry is followed within its package. Fields for a line or a name are everywhere.
                self.heat.add(name, False, home.file.folder, remote=True)
            else:
                self.heat.add_name(name, home, self._gives(carrier), again=is_new, remote=True)

    def _gives(self, carrier: Term) -> bool:
        """Whether calling a carrier may return one."""
        if isinstance(carrier, Bound):
            return any(map(self._gives, alternatives(carrier.args[0])))
        if isinstance(carrier, Outside):
            return not isinstance(self.rows.get(carrier.head), rows.Reads | rows.Writes | rows.Looks)
        return carrier.scope in self._givers if isinstance(carrier, Code) else not isinstance(carrier, Items | Table)

    def _on_return(self, scope: Scope, value: Term) -> None:
        if scope in self._givers or not self.carriers.within(value):
            return
        name = scope.definition.name
        if scope.at != scope.definition.at or not self.carriers.only_as_given(value, scope):
            self._givers.add(scope)
            self._announce(scope, gives=True, remote=self._writing)
        else:
            # It only hands back what it was given, so only the callers that give it a carrier are looked at again.
            self.heat.methods.add(name)
            self.heat.queue(self._donors.pop(scope, ()))

    def _on_class(self, kind: Definition) -> None:
        for base in self.solver.program.names.lineage(kind):
            if isinstance(base, link.External) and isinstance(row := self.rows.get(base.name), rows.Declares):
                self.heat.add_name(kind.name, kind, gives=False)
                for deed in row.declared(self.solver, kind):
                    self._found(deed)

    def _announce(self, scope: Scope, gives: bool, remote: bool = False) -> None:
        """Finds the callers of a function that has become a wrapper."""
        where, names = scope.definition, self.solver.program.names
        if scope.at != where.at:
            self.heat.closures.add(scope)
            self.heat.queue([where])
            return
        owner = None if self.go else names.owner(where)
        if owner is None or (where.name not in COMMON_METHODS and not where.name.startswith("__")):
            self.heat.add_name(where.name, where, gives, again=True, remote=remote, is_member=bool(where.owner))
            return
        # The name alone would match everywhere, so the class is followed instead.
        family = [owner, *self.solver.stores.subclasses(owner)]
        self.heat.words[where.name] = gives or self.heat.words.get(where.name, False)
        self.heat.words.setdefault("cls", False)
        for kind in family:
            if where.name != "__init__":
                self.carriers.classes.add(kind)
            self.heat.add_name(kind.name, kind, gives=where.name != "__init__", again=True)
            self.heat.queue(each for each in kind.file.definitions if each.owner == kind.qualified_name)

    # Deeds

    def _found(self, deed: Deed) -> None:
        # What a test starts matters only for what it sets there.
        is_plain = deed.act is Act.LAUNCH and len(self.heat.roles) > 1 and not _deciding(deed)
        if self._writing != (deed.act in (Act.READ, Act.NOTE)) and not is_plain:
            frame = self.frame
            self._settle(Trace(deed, deed.place or frame.place, (frame,), self._conditions, self.carriers.route))

    def _settle(self, trace: Trace) -> None:
        if NOTHING in trace.deed.terms:
            return
        scope = self._waits_on(trace)
        if scope is None:
            self.traces.setdefault(trace.identity, trace)
            return
        is_new = scope not in self._summaries
        summary = self._summaries.setdefault(scope, {})
        if len(summary) >= _SUMMARY_SIZE:
            self.traces.setdefault(trace.identity, trace)
        elif summary.setdefault(trace.identity, trace) is trace:
            self._lifts.extend((trace, calling) for calling in self._callings.get(scope, {}).values())
        if is_new:
            is_remote = trace.deed.act is Act.LAUNCH or not self._direct_arguments(trace.deed.terms[:1], scope)
            self._announce(scope, gives=False, remote=is_remote)

    def _waits_on(self, trace: Trace) -> Scope | None:
        """The innermost function whose callers decide the deed, if it is worth asking them."""
        where, event = trace.frames[-1]
        terms = _deciding(trace.deed)
        scopes = {each.head.scope for term in terms for each in term.free if isinstance(each, Argument)}
        at: int | None = event.scope
        while at is not None and Scope(where, at) not in scopes:
            at = where.flow.parents.get(at)
        if at is None or sum(frame == trace.frames[-1] for frame in trace.frames) >= _RECURSIONS:
            return None
        scope = Scope(where, at)
        if self._writing and (len(trace.frames) > _LAUNCH_LIFTS or sum(term.size for term in terms) > _TANGLED // 4):
            return None
        if not self._direct_arguments(terms, scope):
            is_common = where.name in COMMON_METHODS or where.name.startswith("__") != (where.name == "__init__")
            is_far = trace.field_lifts >= _FIELD_LIFTS or len(trace.frames) > _FIELD_FRAMES
            is_far = is_far or (self._writing and len(trace.frames) > 1)
            return None if is_far or is_common else scope
        return scope

    def _direct_arguments(self, terms: Iterable[Term], scope: Scope) -> set[Argument]:
        """The parameters of `scope` that the terms use as they are, and not only as objects with fields."""
        found: set[Argument] = set()
        pending, seen = list(terms), set()
        while pending:
            term = pending.pop()
            if isinstance(term, Argument):
                kind = self.solver.objects.type_of(term)
                is_object = isinstance(kind, Definition) and not self.solver.objects.holds_value(kind)
                found |= {term} if term.head.scope == scope and not is_object else set()
            elif term.free and id(term) not in seen and not (field_name(term) and _is_attribute(self.solver, term)):
                seen.add(id(term))
                pending += term.args
        return found

    def _lift(self, trace: Trace, calling: Calling) -> None:
        solver, scope = self.solver, calling.code.scope
        binding = Binding(solver, calling.code, calling.given)
        conditions = list(calling.conditions)
        for condition in trace.conditions:
            term = solver.substitute(condition.term, binding)
            if (
                condition.identity not in map(self.carriers.identity, self.carriers.options(term))
                and not solver.widened
            ):
                return
            conditions += [Condition(term, condition.identity)] if term.free else []
        terms = tuple(solver.substitute(term, binding) for term in trace.deed.terms)
        if trace.deed.act is Act.READ and (solver.widened or (terms[0].size > _TANGLED and is_supplied(terms[0]))):
            # The hole in the template says all that is lost here.
            solver.begin()
            terms = (either([skeleton(solver, trace.deed.terms[0]), *filter(_is_exact, alternatives(terms[0]))]),)
        direct = self._direct_arguments(trace.deed.terms[:1], scope)
        passed = any(calling.given.has(each.head.position, binding.params[each.head.position].name) for each in direct)
        moves = trace.deed.place is None and (passed or _spelled_at(terms[0], calling.frame.place))
        frames = (*trace.frames, calling.frame)
        if len(frames) > _FRAMES_KEPT:
            frames = frames[: _FRAMES_KEPT // 2] + frames[-_FRAMES_KEPT // 2 :]
        self._settle(
            Trace(
                trace.deed._replace(terms=terms),
                calling.frame.place if moves else trace.place,
                frames,
                tuple(dict.fromkeys(conditions))[-_RECURSIONS:],
                trace.route or calling.route,
                trace.field_lifts + (not self._direct_arguments(_deciding(trace.deed), scope)),
            )
        )


class _Budget:
    """Gives the work on one event its own budget, and records a bound that is hit."""

    def __init__(self, tracker: Tracker, frame: Frame, quiet: bool) -> None:
        self._tracker, self.frame, self._quiet = tracker, frame, quiet

    def __enter__(self) -> None:
        tracker = self._tracker
        tracker.frame, tracker._conditions, tracker.carriers.route = self.frame, (), ()
        tracker.heat.current = self.frame.definition
        tracker.solver.begin(tracker.steps)

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> bool:
        is_fault = kind is not None and issubclass(kind, _SOLVER_FAULTS)
        reason = "it nests too deeply" if kind is RecursionError else self._tracker.solver.widened
        if kind and is_fault:
            # One value that the solver trips over is a gap, and the rest of the tree is still analysed.
            self._tracker.overruns[self.frame.place] = f"goalint failed on it with {kind.__name__}; please report that"
        elif reason and not self._quiet:
            self._tracker.overruns.setdefault(self.frame.place, reason)
        return is_fault or kind is RecursionError


def frame_at(where: Definition, expr: Expr) -> Frame:
    return Frame(where, Event(Assign((), expr, "=", "", expr.at), where.at, (), (), False))


def _is_exact(term: Term) -> bool:
    return isinstance(term, Text) and term.exact


def _is_class(code: Code) -> bool:
    return code.head.definition.is_class and code.head.at == code.head.definition.at


def _deciding(deed: Deed) -> tuple[Term, ...]:
    """The terms for which a deed is worth taking to the callers."""
    if deed.act is Act.LAUNCH:
        argv, env = deed.terms
        is_shell = isinstance(argv, Items) and Text("-c") in argv.args[:3]
        return deed.terms if is_shell or env not in (NIL, containers.ENVIRON_ITEMS) else ()
    return deed.terms[:1]


def _is_attribute(solver: Solver, term: Term) -> bool:
    """Whether a waiting member is a field, rather than a method of a string or a container."""
    name = field_name(term) or ""
    is_method = any(hasattr(kind, name) for kind in (str, dict, list))
    return not is_method and name != "value" and name not in solver.objects.reflective


def _spelled_at(key: Term, place: Place) -> bool:
    file = place.definition.file
    return isinstance(key, Text) and any(
        each.file is file and nodes.encloses(place.at, each.at) for each in key.origins[-1:]
    )
