"""Finds the validations that an outside value has passed by the time that something happens to it.

    def is_safe(text): return ".." not in text   # a denylist on parameter 0, which makes the result false
    def show(name):
        if not is_safe(name): raise ValueError   # applied here: a denylist on `name`
        open(name)                               # reached only by a `name` that passed it

A validation *objects* to a value that it would refuse. An objection is followed through `not`, `and`, `or`, flag
variables and the results of helpers, up to the branch that it decides. An event has passed the validation when it is
on the other branch, or when it comes after a branch that leaves. This is taint analysis's barrier guard.

An `Event` is a call, a store or a return in a function's flow, and its `guards` are the conditions around it. `where`
is always the definition that is being asked about.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from goalint.analyses.guards import libraries
from goalint.analyses.guards.expressions import last_name, operands
from goalint.analyses.guards.libraries import Protection, Target
from goalint.analyses.guards.naming import sounds_confining
from goalint.analyses.guards.searches import Search, removal, searches_in
from goalint.analyses.guards.taint import Sources, TaintTracker
from goalint.base import limits
from goalint.engine.facts.nodes import (
    Assert,
    Assign,
    Call,
    Carried,
    Comprehension,
    Const,
    Expr,
    Field,
    Fold,
    Function,
    Jump,
    Op,
    Param,
    Phi,
    Raise,
    Record,
    Return,
    encloses,
)
from goalint.engine.flow.values.results import Event, Guard
from goalint.engine.link.callers import callees
from goalint.engine.link.files import Definition
from goalint.engine.link.program import Program

if TYPE_CHECKING:
    from goalint.analyses.guards.meanings import Meanings

_ENDS_THE_REQUEST = frozenset({"abort", "panic", "exit", "Exit", "Fatal", "Fatalf"})
_REFUSAL = r"(?i)err|forbid|abort|bad|den[iy]|response|json|redirect|render|format|printf|^new$|fail|reject|invalid"
"""The name of a call that builds a refusal, such as `Errorf`, `jsonify` or `HttpResponseForbidden`."""


class Validation(NamedTuple):
    """A test or a call, at `at` in `home`, that judges an outside value."""

    protection: Protection
    target: Target
    subject: Sources
    """The taint sources of the value, in terms of the definition that is being asked about."""
    home: Definition
    at: int
    needle: str = ""
    """The bad text that a denylist looks for."""
    removes: bool = False
    """It deletes the needle, and refuses nothing."""


class Validations:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.taint = TaintTracker()
        self._objections: dict[tuple[Definition, int, bool], tuple[Expr, list[Validation]]] = {}
        self._enforced: dict[tuple[Definition, int], list[Validation]] = {}
        self._call_stack: list[Definition] = []
        self.too_deep: set[Definition] = set()
        """The helpers that were not entered because of the bound."""

    @cached_property
    def meanings(self) -> Meanings:
        # It imports the solver, which most changes never need.
        from goalint.analyses.guards.meanings import Meanings

        return Meanings(self.program)

    def before(self, where: Definition, event: Event) -> list[Validation]:
        """The validations that stand between the start of `where` and `event`."""
        found = [each for guard in event.guards for each in self._passed(where, guard)]
        for earlier in where.flow.events:
            if earlier is event:
                break
            if _leads_to(earlier, event):
                found += self._enforced_by(where, earlier)
        return found

    def of(self, helper: Definition) -> list[Validation]:
        """Every validation that a function applies, whether it raises or answers."""
        enforced = (each for event in helper.flow.events for each in self._enforced_by(helper, event))
        return [*enforced, *self.answers(helper, True), *self.answers(helper, False)]

    def answers(self, helper: Definition, outcome: bool, position: int | None = None) -> Iterator[Validation]:
        """The validations whose objection makes a function's result true, or false. An error counts as true."""
        for event in helper.flow.events:
            if isinstance(event.node, Return) and event.scope == helper.at and not event.dead:
                value = event.node.value or Const(None, event.node.at)
                if isinstance(value, Record) and value.kind == "tuple" and (position or 0) < len(value.values):
                    value = value.values[position or 0]
                elif isinstance(value, Call) and position is not None:
                    value = Op("item", (value, Const(position, value.at)), value.at)
                yield from self.objections(helper, value, outcome)
                if (bool(value.value) if isinstance(value, Const) else True) == outcome:
                    yield from self._causes(helper, event)

    def objections(self, where: Definition, test: Expr, outcome: bool, depth: int = 0) -> list[Validation]:
        """The validations whose objection pushes `test` to `outcome`."""
        key = where, id(test), outcome
        if key not in self._objections and depth < limits.GUARD_CONDITION_DEPTH:
            self._objections[key] = test, []  # Ends a cycle. Holding `test` keeps its id from being reused.
            self._objections[key] = test, _bounded(self._objecting(where, test, outcome, depth + 1))
        return self._objections.get(key, (test, []))[1]

    def _objecting(self, where: Definition, test: Expr, outcome: bool, depth: int) -> Iterator[Validation]:
        for part, same in _parts(test):
            yield from self.objections(where, part, outcome == same, depth)
        for found in searches_in(test):
            yield from self._by_search(where, test, found, outcome)
        match test:
            case Const(flag) if bool(flag) == outcome:  # The `False` of `if ".." in name: ok = False`.
                setters = (each for each in where.flow.events if isinstance(each.node, Assign) and each.node[1] is test)
                yield from (cause for setter in setters for cause in self._causes(where, setter))
            case Call(Field(owner, name)) if name in libraries.CHARACTER_TESTS and not outcome:
                subject = self.taint.sources(owner)
                yield from (Validation(Protection.CONFINES, target, subject, where, test.at) for target in Target)
            case Call():
                yield from self._answered(where, test, outcome, None)
            case Op("item", (Call() as call, Const(int(position)))):
                yield from self._answered(where, call, outcome, position)

    def _by_search(self, where: Definition, test: Expr, found: Search, outcome: bool | None) -> Iterator[Validation]:
        """The validations that a search amounts to. With no `outcome`, it deletes what it finds."""
        if subject := self.taint.sources(found.subject):
            for protection, target, objects_when, needle in self.meanings.of(where, found):
                if outcome in (objects_when, None):
                    yield Validation(protection, target, subject, where, test.at, needle, removes=outcome is None)

    def _causes(self, where: Definition, event: Event) -> list[Validation]:
        """The validations whose objection leads to an event, by one of the two nearest conditions around it."""
        return [each for test, holds in event.guards[-2:] for each in self.objections(where, test, holds)]

    def _passed(self, where: Definition, guard: Guard) -> list[Validation]:
        """The validations that a guard stands for, unless the other branch only handles the value in another way."""
        found = self.objections(where, guard.test, not guard.holds)
        if not any(each.protection is Protection.DENYLIST for each in found):
            return found
        other_way = (each for each in where.flow.events if _is_under(each, guard.test, not guard.holds))
        return [] if any(self._passes_value_on(each.node, found) for each in other_way) else found

    def _passes_value_on(self, node: object, validations: list[Validation]) -> bool:
        """Whether a `return` gives the value to another function: `return fetch_locally(url)` is no refusal."""
        written_here = isinstance(node, Return) and node.value and encloses(node.at, node.value.at)
        value = node.value if isinstance(node, Return) and written_here else None
        value = value.args[0] if isinstance(value, Op) and value.op == "await" else value
        if not isinstance(value, Call) or re.search(_REFUSAL, last_name(value)):
            return False
        return any(each.subject & self.taint.sources_of_all(value.args) for each in validations)

    def _enforced_by(self, where: Definition, event: Event) -> list[Validation]:
        key = where, id(event)
        if key not in self._enforced:
            self._enforced[key] = []
            self._enforced[key] = [] if event.dead else _bounded(self._enforcing(where, event))
        return self._enforced[key]

    def _enforcing(self, where: Definition, event: Event) -> Iterator[Validation]:
        """The validations that hold for the code after `event`, as those in the condition around a `raise` do."""
        node = event.node
        if isinstance(node, Assert):
            yield from self.objections(where, node.test, False)
        elif isinstance(node, Assign) and isinstance(node.value, Comprehension):
            yield from self.objections(where, node.value, False)
        elif isinstance(node, Raise | Return | Jump) or (
            isinstance(node, Call) and last_name(node) in _ENDS_THE_REQUEST
        ):
            causes = self._causes(where, event)
            yield from () if self._passes_value_on(node, causes) or _only_leaves_loop(node) else causes
        elif isinstance(node, Call) and (subject := self.taint.sources_of_all(operands(node))):
            if target := libraries.CONFINERS.get(last_name(node)):
                yield Validation(Protection.CONFINES, target, subject, where, node.at)
            elif found := removal(node):
                yield from self._by_search(where, node, found, None)
            else:
                yield from self._called(where, node, subject)

    def _called(self, where: Definition, call: Call, subject: Sources) -> Iterator[Validation]:
        """The validations that a callee enforces by raising. One that cannot be seen is judged by its name."""
        helpers = self.helpers(where, call)
        if not helpers and sounds_confining(last_name(call)) and call.args:
            yield from (Validation(Protection.CONFINES, target, subject, where, call.at) for target in Target)
        for helper in self.entering(helpers):
            # A helper that returns has not stopped its caller. What it answers counts where it is tested.
            events = (event for event in helper.flow.events if not isinstance(event.node, Return | Jump))
            enforced = [each for event in events for each in self._enforced_by(helper, event)]
            yield from self._for_caller(enforced, helper, call)

    def _answered(self, where: Definition, call: Call, outcome: bool, position: int | None) -> Iterator[Validation]:
        """The validations whose objection makes a call's result, or the one at `position`, come out as `outcome`."""
        if isinstance(call.callee, Function):
            yield from self._closure_answers(where, call, call.callee, outcome)
        elif self.taint.sources_of_all(operands(call)):
            for helper in self.entering(self.helpers(where, call)):
                yield from self._for_caller(list(self.answers(helper, outcome, position)), helper, call)

    def _closure_answers(self, where: Definition, call: Call, closure: Function, outcome: bool) -> Iterator[Validation]:
        arguments = dict(enumerate(call.args))
        for value in where.flow.returns.get(closure.at, ()):
            for each in self.objections(where, value, outcome):
                yield each._replace(subject=self._substituted(each.subject, closure.at, arguments))

    def helpers(self, where: Definition, call: Call) -> list[Definition]:
        return [each for each in callees(self.program, where, call)[: limits.GUARD_CALLEES] if not each.is_class]

    def entering(self, helpers: Iterable[Definition]) -> Iterator[Definition]:
        """Yields the helpers that can be followed from here, and counts each as entered until the next is asked for."""
        for helper in helpers:
            if helper in self._call_stack:
                continue
            if len(self._call_stack) >= limits.GUARD_HELPER_DEPTH:
                self.too_deep.add(helper)
            else:
                self._call_stack.append(helper)
                try:
                    yield helper
                finally:
                    self._call_stack.pop()

    def _for_caller(self, validations: list[Validation], helper: Definition, call: Call) -> Iterator[Validation]:
        for each in validations:
            if subject := self.passed_as(each.subject, helper, call):
                yield each._replace(subject=subject)

    def passed_as(self, sources: Sources, helper: Definition, call: Call) -> Sources:
        """Sources inside a helper, in terms of its caller."""
        return self._substituted(sources, helper.at, _arguments(helper, call))

    def _substituted(self, sources: Sources, scope: int, arguments: dict[int, Expr]) -> Sources:
        """`sources`, with each parameter of the function at `scope` replaced by the sources of its argument."""
        found = set()
        for root, *steps in sources:
            if not isinstance(root, Param) or root.scope != scope:
                found.add((root, *steps))
            elif root.position in arguments:
                given = self.taint.sources(arguments[root.position])
                found |= {(*outer, *steps)[: limits.GUARD_ACCESS_PATH] for outer in given}
        return frozenset(found) if len(found) <= limits.GUARD_SOURCES else frozenset()


def _bounded(validations: Iterable[Validation]) -> list[Validation]:
    """Each validation once, and only so many, or helpers that call helpers would multiply them without end.

    What confines comes first, so that a cut can hide a denylist but cannot make a false alarm of one.
    """
    distinct = {each._replace(at=0, needle=""): each for each in sorted(validations, key=lambda each: -each.at)}
    return sorted(distinct.values(), key=lambda each: each.protection is Protection.DENYLIST)[
        : limits.GUARD_VALIDATIONS
    ]


def _parts(test: Expr) -> Iterator[tuple[Expr, bool]]:
    """The values that a test's truth follows, and for each whether it follows it or its opposite."""
    match test:
        case Op("not", (inner,)):
            yield inner, False
        case Op("and" | "or" | "await" | "typed", inner) | Phi(inner) | Op("if", (_, *inner)):
            yield from ((each, True) for each in inner)
        case Op("==" | "!=" | "is" | "is not" | ">" as op, (inner, Const(None | bool() | 0 | "" as plain))):
            yield inner, bool(plain) == (op in ("==", "is"))
        case Call(args=(Comprehension(value=inner),)) if last_name(test) in ("any", "all"):
            yield inner, True
        case Call(args=(inner,)) if last_name(test) in ("bool", "len", "any"):
            yield inner, True
        case Call(args=(table, Function(params=(element,), body=(Return(inner),)) as closure)) if inner:
            yield _with_elements(inner, closure, element.name, table), True
        case Comprehension(clauses=clauses):
            yield from ((each, True) for clause in clauses for each in clause.tests)
        case Fold(carried=Carried(initial=initial), step=step):
            yield from ((initial, True), (step, True))


def _with_elements(test: Expr, closure: Function, name: str, table: Expr) -> Expr:
    """The test of `slices.ContainsFunc(table, func(bad string) bool {…})`, with the table in the element's place."""
    if not isinstance(test, Call):
        return test
    is_element = (isinstance(arg, Param) and (arg.scope, arg.name) == (closure.at, name) for arg in test.args)
    return test._replace(args=tuple(table if swap else arg for arg, swap in zip(test.args, is_element, strict=True)))


def _arguments(helper: Definition, call: Call) -> dict[int, Expr]:
    """A call's arguments, by the position of the parameter that takes each."""
    assert isinstance(helper.node, Function)
    params, given = helper.node.params, list(call.args)
    bound = params and (params[0].kind == "receiver" or (helper.owner and params[0].name in ("self", "cls")))
    if bound and isinstance(call.callee, Field):
        given.insert(0, call.callee.owner)
    positions = {param.name: position for position, param in enumerate(params)}
    return dict(enumerate(given)) | {positions[name]: value for name, value in call.keywords if name in positions}


def _is_under(event: Event, test: Expr, holds: bool) -> bool:
    return any(guard.test is test and guard.holds == holds for guard in event.guards)


def _leads_to(earlier: Event, later: Event) -> bool:
    """Whether `later` lies on the way on from `earlier`, or from the test that `earlier` is the refusal of."""
    if earlier.scope != later.scope:
        return False
    is_exit = isinstance(earlier.node, Raise | Return | Jump)
    shared = earlier.guards[:-1] if is_exit else earlier.guards
    if is_exit and earlier.guards and any(guard.test is earlier.guards[-1].test for guard in later.guards):
        return False  # `later` is under that same test, which `_passed` deals with.
    return not any(_is_under(later, test, not holds) for test, holds in shared)


def _only_leaves_loop(node: object) -> bool:
    return isinstance(node, Jump) and node.kind != "continue"
