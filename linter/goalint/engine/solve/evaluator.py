"""The solver: turns the values in a flow into terms, following names and calls on demand.

    def key(name): return PREFIX + name    # summary: Apply(+, "APP_", parameter 0)
    key("PORT")                            # the summary with the argument substituted: Text("APP_PORT")

It is abstract interpretation with one summary for each function. `value` evaluates an expression, `apply` runs an
operation or leaves it waiting for a variable, and `substitute` fills variables in and runs what waited for them.
`terms` defines the terms, and `flow.values.results.Flow` the operators that no source spells, such as `late`.

What it cannot work out is `UNKNOWN`, or a hole in a string. Every question has a budget of steps, and `widened` tells
which bound was hit.
"""

from __future__ import annotations

import itertools
import math
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import assert_never

from goalint.base import limits
from goalint.engine.facts import nodes
from goalint.engine.facts.nodes import Call, Const, Expr, Field, Function, Name, Op, Param, Record
from goalint.engine.facts.outline import Language
from goalint.engine.language import support_for
from goalint.engine.link.files import Definition
from goalint.engine.link.program import Program
from goalint.engine.solve import containers, library, strings
from goalint.engine.solve.arguments import Arguments
from goalint.engine.solve.containers import items, spread, table
from goalint.engine.solve.functions import Functions
from goalint.engine.solve.snippets import Snippets
from goalint.engine.solve.stores import Stores
from goalint.engine.solve.terms import (
    SETTING,
    UNKNOWN,
    Apply,
    Argument,
    Bound,
    Changed,
    Closed,
    Code,
    Declared,
    Either,
    Element,
    How,
    Instance,
    Items,
    Lazy,
    Opaque,
    Operation,
    Origin,
    Outside,
    Pair,
    Place,
    Position,
    Running,
    Scalar,
    Scope,
    Table,
    Term,
    Text,
    Variable,
    alternatives,
    changed,
    either,
)
from goalint.engine.solve.types import class_node

Bindings = Mapping[Hashable, Term]
_IDENTITY_OPERATORS = frozenset({"addr", "deref", "await", "enter", "bytes", "cast", "decorated", "pos"})
_PREFIX_TESTS = ("startswith", "HasPrefix")
_FORMAT = strings.folding("same", strings.formatted)


class Solver:
    """Evaluates one program's code in one language. Results are remembered, so each function is summarised once."""

    def __init__(self, program: Program, language: Language, models: Mapping[str, library.Model]) -> None:
        self.program = program
        self.language = language
        self.support = support_for(language)
        self.objects = self.support.object_model(self)
        self.models = {**self.objects.models, **models}
        self.functions = Functions(self)
        self.stores = Stores(self)
        self.snippets = Snippets(program, self.give_up)
        self.widened = ""
        """Which bound was hit since `begin`, if any."""
        self.searched: Place | None = None
        """The definition that `searching` is at."""
        self.given_up: dict[Place | None, str] = {}
        """The reasons given to `give_up`, by `searched`. `begin` keeps them, and whoever reports them clears them."""
        self._values: dict[Definition, dict[int, Term]] = {}
        self._variables: dict[int, tuple[Expr, ...]] = {}
        self._kept_alive: list[Expr] = []
        """The caches go by `id`, so their expressions must not be freed."""
        self._steps_left = self._steps_granted = self._depth = 0
        self._steps_spent: Counter[str] = Counter()
        self._asked_for = ""

    def begin(self, steps: int = limits.SOLVER_STEPS, path: str | None = None) -> None:
        """Starts a new question, with a budget of its own. It is about the file at `path`, or the same as the last."""
        self._steps_spent[self._asked_for] += self._steps_granted - max(self._steps_left, 0)
        self._asked_for = path or self._asked_for
        is_late = self._steps_spent[self._asked_for] >= limits.FILE_STEPS
        self._steps_granted = min(steps, limits.LATE_STEPS) if is_late else steps
        self._steps_left, self._depth, self.widened = self._steps_granted, 0, ""

    @property
    def spent(self) -> bool:
        """Whether the budget ran out. What is worked out from then on is not worth remembering."""
        return self._steps_left < 0

    def has_model(self, name: str) -> bool:
        return name in self.models

    def widen(self, bound: str) -> Term:
        """Gives up on a value, and records why if no bound was hit before."""
        self.widened = self.widened or bound
        return UNKNOWN

    def give_up(self, bound: str) -> Term:
        """Like `widen`, for work that is dropped and leaves no hole behind."""
        self.given_up.setdefault(self.searched, bound)
        return self.widen(bound)

    def searching(self, definitions: Iterable[Definition]) -> Iterator[Definition]:
        """Yields each definition with a budget of its own, and gives up on those in which a bound is hit."""
        for where in definitions:
            self.searched = Place(where, where.at)
            self.begin(path=where.file.path)
            yield where
            if self.widened:
                self.give_up(self.widened)

    def spend(self, steps: int = 1) -> bool:
        self._steps_left -= steps
        if self._steps_left < 0:
            self.widen(f"it needs more than {self._steps_granted:,} steps")
        return self._steps_left >= 0

    def value(self, where: Definition, expr: Expr) -> Term:
        """The term for a value in the flow of `where`. It may wait on parameters of `where`."""
        known = self._values.get(where)
        if known is None:
            known = self._values[where] = {}
            self._steps_left -= len(where.flow.events)
        term = known.get(id(expr))
        if term is None:
            if self._depth > limits.SOLVER_DEPTH:
                return self.widen(f"it depends on a chain of more than {limits.SOLVER_DEPTH} values")
            if not self.spend():
                return UNKNOWN
            # A value that depends on itself finds this placeholder, which ends the recursion.
            known[id(expr)] = UNKNOWN
            self._kept_alive.append(expr)
            self._depth += 1
            term = known[id(expr)] = self._bounded(self._evaluate(where, expr))
            self._depth -= 1
            if self._steps_left < 0:
                del known[id(expr)]
        return self.stores.at_top_level(where, expr, term) if where.is_module else term

    def _bounded(self, term: Term) -> Term:
        return term if term.size <= limits.TERM_SIZE else self.widen("it has too many parts")

    def literal(self, place: Place, text: str) -> Text:
        return Text(text, (Origin(How.LITERAL, place.definition.file, place.at, text),))

    def setting(self, key: Term) -> Term:
        """The value of the environment variable `key`."""
        return _SETTING(self, key)

    def _evaluate(self, where: Definition, expr: Expr) -> Term:
        place = Place(where, expr.at)
        match expr:
            case Const(str(text)):
                return self.literal(place, text)
            case Const(number):
                assert not isinstance(number, str)
                return Scalar(number)
            case Name(name):
                return self.objects.named(where, name)
            case Field(owner, name):
                return self.objects.member(self.value(where, owner), name)
            case Call(callee):
                return self.call(self.value(where, callee), self.arguments(where, expr))
            case Op():
                return self._operator(where, expr)
            case Param():
                return self.parameter(where, expr.scope, expr.position)
            case Record():
                return self._record(where, expr)
            case Function():
                return Code(*self._capture(where, expr))
            case nodes.Index(owner, key):
                subject = self.value(where, owner)
                # `vars(module)[key]` is `getattr(module, key)`. An index on a function only gives type arguments.
                if isinstance(subject, Bound) and subject.args[0] == Outside("vars"):
                    return self.call(Outside("getattr"), Arguments(place, (subject.args[1], self.value(where, key))))
                return subject if isinstance(subject, Code) else containers.INDEX(self, subject, self.value(where, key))
            case nodes.Phi():
                return self.functions.choice(where, expr)
            case nodes.Each(source):
                return containers.visiting(place, self.objects.iterable(self.value(where, source)))
            case nodes.Carried(name, initial):
                return Running((place, name), (self.value(where, initial),))
            case nodes.Fold(carried, step, each):
                visited = self.objects.iterable(self.value(where, each.source)) if each else UNKNOWN
                start = self.value(where, carried.initial)
                return containers.fold((place, carried.name), place)(self, visited, start, self.value(where, step))
            case nodes.Update():
                return self._update(where, expr)
            case nodes.Comprehension():
                return self._comprehension(where, expr)
            case nodes.TypeName(text):
                return self.objects.conversion(Declared(where.file, text))
            case nodes.Unknown():
                return UNKNOWN
        assert_never(expr)

    def parameter(self, where: Definition, scope: int, position: int) -> Argument:
        declared = self.objects.parameter_type(where, scope, position)
        unknown = Opaque(Declared(where.file, declared)) if declared else UNKNOWN
        return Argument(Position(Scope(where, scope), position), (unknown,))

    def _operator(self, where: Definition, expr: Op) -> Term:
        """An operand that is always a `Const`, such as a type's name, is read as `args[n][0]`."""
        op, args = expr.op, expr.args
        if op == "zero":
            return self.objects.zero(Declared(where.file, str(args[0][0])))
        if op == "late":
            return either(self.value(where, each) for each in where.flow.assigned.get(str(args[0][0]), ()))
        if op in ("ok", "receive", "send", "yield", "yield from", "in", "not in", "invert"):
            return UNKNOWN
        first = self.value(where, args[0]) if args else UNKNOWN
        if op in _IDENTITY_OPERATORS:
            return first
        if op in ("and", "or"):
            return (strings.AND if op == "and" else strings.OR)(self, first, self.value(where, args[1]))
        if op == "if":
            return self.functions.conditional(where, expr)
        if op == "escaped":
            # It may have been filled in, as by a flag or a decoder.
            kind = first.head.kind if isinstance(first, Instance) and not first.args else None
            if kind and any("json:" in each.label or "yaml:" in each.label for each in class_node(kind).members):
                return either([first, self.functions.filled(first)])
            return either([first, UNKNOWN]) if isinstance(first, Text | Scalar | Items | Table) else first
        if op == "typed":
            return self.objects.convert(Declared(where.file, str(args[1][0])), first)
        if op == "item":
            return containers.item(int(str(args[1][0])))(self, first)
        operands = [first, *(self.value(where, arg) for arg in args[1:])]
        if op == "slice" and isinstance(start := operands[1], Scalar) and start.head and not start.measures:
            operands[1] = self._as_prefix_length(where, args[0], start)
        if op == "format" and not args[1][0] and not args[2][0]:  # `{x}` with no conversion and no spec
            return first
        if op == "spread":
            return spread(self.objects.iterable(first))
        if op == "neg":
            return strings.binary("-")(self, Scalar(0), first)
        return (_OPERATORS.get(op) or strings.binary(op))(self, *operands)

    def _as_prefix_length(self, where: Definition, subject: Expr, start: Scalar) -> Scalar:
        """In `name[4:]` beside `name.startswith("APP_")`, the number is that prefix's length."""
        for event in where.flow.events:
            call = event.node
            if isinstance(call, Call) and isinstance(call.callee, Field) and call.callee.name in _PREFIX_TESTS:
                is_about_it = call.args and (call.callee.owner is subject or call.args[0] is subject)
                prefix = self.value(where, call.args[-1]) if is_about_it else None
                if isinstance(prefix, Text) and prefix.exact and len(prefix.head) == start.head:
                    return Scalar(start.head, prefix.head)
        return start

    def _record(self, where: Definition, expr: Record) -> Term:
        if expr.kind == "struct":
            return self.objects.literal(where, expr)
        return self.container(where, expr, is_map=expr.kind == "map")

    def container(self, where: Definition, expr: Record, is_map: bool) -> Term:
        values = [self.value(where, value) for value in expr.values]
        if is_map:
            return table(
                Pair(Place(where, key.at), (self.value(where, key), value)) if key else spread(value)
                for key, value in zip(expr.keys, values, strict=False)
            )
        if expr.keys:  # A list with indexes, as in `[]string{2: "a"}`, is not in the order in which it is written.
            return items(containers.some(value) for value in values)
        return self.objects.list_literal(where, expr, values) if expr.kind == "list" else items(values)

    def _update(self, where: Definition, expr: nodes.Update) -> Term:
        base = self.value(where, expr.base)
        if expr.how == "field":
            return either(
                changed(each, {str(expr.args[0][0]): self.lazy(where, expr.args[1])}) for each in alternatives(base)
            )
        if expr.how == "passed":
            call, position = expr.args
            assert isinstance(call, Call)
            callee = self.value(where, call.callee)
            return self.functions.after_call(callee, self.arguments(where, call), int(str(position[0])), base)
        if not self.objects.is_container(base):
            return base
        given = Arguments(Place(where, expr.at), (base, *(self.lazy(where, arg) for arg in expr.args)))
        return library.CHANGES[expr.how](self, given)

    def _comprehension(self, where: Definition, expr: nodes.Comprehension) -> Term:
        value = self.value(where, expr.value)
        body: Term = Items(None, (value,))
        if expr.key:
            body = Table(None, (Pair(Place(where, expr.at), (self.value(where, expr.key), value)),))
        for clause in reversed(expr.clauses):
            for test in clause.tests:
                body = self.functions.guarded(where, test, holds=True, value=body)
            source = self.objects.iterable(self.value(where, clause.source))
            body = containers.gather(Place(where, clause.at), is_map=expr.key is not None)(self, source, body)
        return body

    def arguments(self, where: Definition, call: Call) -> Arguments:
        values = (*call.args, *(value for _, value in call.keywords))
        names = tuple(name for name, _ in call.keywords)
        return Arguments(Place(where, call.at), tuple(self.lazy(where, value) for value in values), names)

    def call(self, callee: Term, given: Arguments) -> Term:
        return self.functions.call(callee, given)

    def lazy(self, where: Definition, expr: Expr) -> Term:
        """A term for `expr` that costs nothing until it is forced."""
        if isinstance(expr, Const | Param) or (isinstance(expr, Op) and expr.op == "spread"):
            return self.value(where, expr)
        self._kept_alive.append(expr)
        return Lazy(*self._capture(where, expr), expr)

    def force(self, term: Term) -> Term:
        """Evaluates a `Lazy`. Any other term stays as it is."""
        if not isinstance(term, Lazy):
            return term
        forced = term.forced or self.substitute(self.value(term.head.definition, term.expr), captured(term))
        term.forced = None if self.spent else forced
        return forced

    def _capture(self, where: Definition, expr: Expr) -> tuple[Closed, tuple[Term, ...]]:
        """The head and the `args` of a `Lazy` or a `Code`: the free variables of `expr`, and a term for each."""
        variables: dict[Hashable, Term] = {}
        for node in self._variables_in(expr):
            if isinstance(node, Param):
                variable = self.value(where, node)
                variables[variable.head] = variable
            elif isinstance(term := self.value(where, node), Variable):
                variables[term.head] = term
        return Closed(where, expr.at, tuple(variables)), tuple(variables.values())

    def _variables_in(self, expr: nodes.Node) -> tuple[Expr, ...]:
        """The parameters and loop variables that `expr` uses and does not itself bind."""
        if isinstance(expr, Param):
            return (expr,)
        if isinstance(expr, Const | Name):
            return ()
        found = self._variables.get(id(expr))
        if found is None:
            inner = {id(each): each for child in nodes.children(expr) for each in self._variables_in(child)}
            if isinstance(expr, nodes.Each | nodes.Carried):
                inner[id(expr)] = expr
            binds = isinstance(expr, Function | nodes.Fold | nodes.Comprehension)
            found = tuple(each for each in inner.values() if not (binds and nodes.encloses(expr.at, each.at)))
            self._variables[id(expr)] = found
        return found

    def apply(self, operation: Operation, operands: tuple[Term, ...]) -> Term:
        """Carries an operation out for each combination of its operands' alternatives, or keeps it waiting."""
        if not self.spend():
            return UNKNOWN
        strict = operands[: operation.strict]
        if Either in map(type, strict):
            rest = operands[operation.strict :]
            choices = [alternatives(operand) for operand in strict]
            # With too many combinations, the operand with the most alternatives becomes unknown.
            while sum(len(choice) > 1 for choice in choices) > 1 and math.prod(map(len, choices)) > limits.ALTERNATIVES:
                widest = max(range(len(choices)), key=lambda place: len(choices[place]))
                choices[widest] = (UNKNOWN,)
            combinations = itertools.product(*choices)
            return self._bounded(either([self.apply(operation, (*chosen, *rest)) for chosen in combinations]))
        for operand in strict:
            if operand.waits:
                return Apply(operation, operands)
        return operation.run(self, operation.detail, *operands)

    def substitute(self, term: Term, bindings: Bindings) -> Term:
        """`term` with variables replaced, and the operations that waited for them carried out."""
        return self._substitute(term, bindings, {}) if term.free and bindings else term

    def _substitute(self, term: Term, bindings: Bindings, done: dict[int, Term]) -> Term:
        if not term.free:
            return term
        result = done.get(id(term))
        if result is None:
            for variable in term.free:
                if variable.head in bindings:
                    break
            else:
                done[id(term)] = term
                return term
            result = done[id(term)] = self._bounded(self._rebuilt(term, bindings, done)) if self.spend() else UNKNOWN
        return result

    def _rebuilt(self, term: Term, bindings: Bindings, done: dict[int, Term]) -> Term:
        """Substitutes in the subterms, and makes the term anew. `done` holds the results so far, by `id`."""
        if isinstance(term, Apply):  # The commonest by far.
            if term.head.binds and any(head in bindings for head in term.head.binds):
                # The operation's own variables shadow those that are substituted.
                bindings, done = {head: bindings[head] for head in bindings if head not in term.head.binds}, {}
            operands = [self._substitute(arg, bindings, done) if arg.free else arg for arg in term.args]
            return self.apply(term.head, tuple(operands))
        if isinstance(term, Variable) and term.head in bindings:
            value = self.force(bindings[term.head])
            return term.args[0] if value == UNKNOWN and isinstance(term, Argument) else value
        if isinstance(term, Lazy | Code):
            # What is captured stays unevaluated.
            kept = (
                bindings[arg.head] if isinstance(arg, Argument) and arg.head in bindings else None for arg in term.args
            )
            pairs = zip(kept, term.args, strict=True)
            return term.with_args(tuple([value or self._substitute(arg, bindings, done) for value, arg in pairs]))
        args = tuple([self._substitute(arg, bindings, done) if arg.free else arg for arg in term.args])
        if isinstance(term, Element):
            return containers.visiting(term.head, args[0])
        if isinstance(term, Changed):
            return either(changed(each, dict(zip(term.head, args[1:], strict=True))) for each in alternatives(args[0]))
        rebuild = _REBUILD.get(type(term))
        return rebuild(args) if rebuild else term.with_args(args)


def captured(term: Lazy | Code) -> dict[Hashable, Term]:
    """The bindings to substitute into its body. A parameter that still stands for itself needs none."""
    pairs = zip(term.head.variables, term.args, strict=True)
    return {head: value for head, value in pairs if not (isinstance(value, Argument) and value.head == head)}


def _setting(solver: Solver, _: None, key: Term) -> Term:
    name = key.head if isinstance(key, Text) and key.exact else ""
    origin = next((each for each in key.origins), None) if isinstance(key, Text) else None
    return Text(SETTING, (origin._replace(how=How.SETTING, note=name),) if origin else ())


_SETTING = Operation(_setting, partial=True)
_REBUILD = {Either: either, Items: items, Table: table}
_OPERATORS = {
    **dict.fromkeys(("==", "is"), strings.equal(wanted=True)),
    **dict.fromkeys(("!=", "is not"), strings.equal(wanted=False)),
    "concat": strings.CONCATENATE,
    "count": Operation(lambda solver, _, *bounds: containers.count(*(bound.head for bound in bounds)), partial=True),
    "format": _FORMAT,
    "not": strings.NOT,
    "range": containers.RANGE,
    "slice": strings.SLICE,
}
