"""Finds every call of one function, by following the function as a value from each place that names it.

    get = requests.get                  # stored: `get` is looked for next
    def run(fetch, url): fetch(url)     # the callee is a parameter, so each caller of `run` is tried
    run(get, "a"); run(print, "b")      # only the first is a call of requests.get
    pool.submit(get, url)               # an escape: code that is not followed may call it with anything

It is a flow-insensitive forward analysis with a worklist, which ends when no name, parameter or result newly holds the
function. The module or object that has the function is followed in the same way. Unlike `link.callers`, which goes by
names and declared types, it asks the solver what each callee is.

`Relevance` keeps the worklist, and picks the expressions to evaluate. `Holders` records which parameters and fields
may hold the function. Each call that is found is a tuple of `chains.Link`. `_Search` has an `_on_…` method for each
way in which the function can be called or can move.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Iterator
from functools import partial

from goalint.base import limits
from goalint.engine.facts.nodes import Assign, Call, Expr, Field, Name
from goalint.engine.link.files import Definition
from goalint.engine.link.names import External
from goalint.engine.queries import callees
from goalint.engine.queries.callees import Application
from goalint.engine.queries.chains import (
    Cause,
    Chain,
    Link,
    Links,
    bounded,
    follow,
    parameters_in,
    unknown_arguments,
    unknown_call,
)
from goalint.engine.queries.holders import Holders
from goalint.engine.queries.libraries import INSPECTORS, SYNONYMS
from goalint.engine.queries.relevance import Filter, Relevance
from goalint.engine.queries.targets import Target
from goalint.engine.solve import containers
from goalint.engine.solve.arguments import Arguments
from goalint.engine.solve.choices import choices
from goalint.engine.solve.evaluator import Solver
from goalint.engine.solve.functions import Binding
from goalint.engine.solve.stores import COMMON_METHODS
from goalint.engine.solve.terms import (
    NOTHING,
    UNKNOWN,
    Argument,
    Bound,
    Code,
    Instance,
    Made,
    Opaque,
    Outside,
    Place,
    Position,
    Scope,
    Term,
    Text,
    alternatives,
    unwrapped,
)
from goalint.engine.solve.types import code_of, field_name


class Callers:
    """The calls of each function of one program, each searched for once."""

    def __init__(self, solver: Solver) -> None:
        self.solver = solver
        self._found: dict[Target, list[Links]] = {}
        self.nesting = 0
        """How many searches are under way. One starts another to learn what a parameter holds."""
        self.work = 0

    def of(self, target: Target) -> list[Links]:
        if target not in self._found:
            # A search that comes back to its own function sees the calls found so far.
            self._found[target] = []
            self.nesting += 1
            _Search(self, target, self._found[target]).run()
            self.nesting -= 1
        return self._found[target]

    def of_scope(self, scope: Scope) -> list[Links]:
        """The calls of a wrapper. They are unknown once the work on this program has reached its bound."""
        if self.work > limits.QUERY_WORK or (self.nesting > limits.QUERY_NESTING and Target(scope) not in self._found):
            return [(unknown_call(scope, Cause.BOUND),)]
        calls = self.of(Target(scope))
        self.work += len(calls)
        return calls


class _Search:
    def __init__(self, callers: Callers, target: Target, found: list[Links]) -> None:
        self._callers, self._solver, self._target = callers, callers.solver, target
        self._found = found
        self._seen: set[Hashable] = set()
        self._relevance = Relevance(self._solver, target.word)
        self._holders = Holders(self._solver, target)
        self._deferred: list[Callable[[], None]] = []
        """The work that needs another search, and so cannot run inside one expression's budget."""

    def run(self) -> None:
        if self._target.scope is None:
            self._start_outside()
        else:
            self._start_in_tree(self._target.scope)
        while where := self._relevance.pop():
            self._callers.work += 1
            self._visit(where)
            while self._deferred:
                self._deferred.pop(0)()

    # Where to start

    def _start_outside(self) -> None:
        """Seeds the worklist for a library's function, with its own name and that of its module or class."""
        solver, target = self._solver, self._target
        owner_words = re.findall(r"\w+", target.outside_owner)
        if owner_words and not solver.program.paths_mentioning(owner_words[0], solver.language, solver.stores.roles):
            return
        is_method = bool(owner_words) and owner_words[-1][0].isupper()
        # A method may be called in a file that never spells its class. A function like `get` is found by its module.
        if is_method or not owner_words or target.word not in COMMON_METHODS:
            self._relevance.add_word(target.word)
        synonyms = [
            old.rpartition(".")[2] for old, new in SYNONYMS.items() if is_method and new == target.outside_owner
        ]
        for word in (*owner_words[-1:], *synonyms):
            self._relevance.add_owner_word(word)

    def _start_in_tree(self, scope: Scope) -> None:
        """Seeds the worklist for a closure, a class or its initializer, or a plain function or method."""
        solver, relevance, where = self._solver, self._relevance, scope.definition
        owner = solver.program.names.owner(where)
        if scope.at != where.at:
            relevance.add_place(Place(*scope))
        elif where.is_class or (owner and where.name == solver.support.initializer):
            for kind in self._with_subclasses(where if where.is_class else owner):
                relevance.add_word(kind.name, kind)
                methods = [each for each in kind.file.definitions if each.owner == kind.qualified_name]
                relevance.visit(methods)
                # A class method calls its first parameter.
                relevance.parameters.update(
                    Position(Scope(each, each.at), 0) for each in methods if each.node.decorators
                )
        else:
            relevance.add_word(where.name, where)
            for kind in self._with_subclasses(self._target.tracked_class(solver)):
                relevance.add_owner_word(kind.name)
        if not where.is_class:
            self._attempt(Place(*scope), partial(self._on_own_decorators, scope))

    def _with_subclasses(self, kind: Definition | None) -> list[Definition]:
        return [kind, *self._solver.stores.subclasses(kind)] if kind else []

    def _on_own_decorators(self, scope: Scope) -> None:
        """A decorator that is not followed, such as a web framework's route, may call the function."""
        function = self._function(scope)
        for place in callees.layers(self._solver, function)[1]:
            self._add(Link(place, function, unknown_arguments(place), Cause.ESCAPE))

    def _function(self, scope: Scope) -> Code:
        return Code(code_of(scope.definition).head._replace(at=scope.at))

    # Visiting a definition

    def _visit(self, where: Definition) -> None:
        flow, is_relevant = where.flow, Filter(self._relevance, where).passes
        work: list[tuple[Expr, Callable[[], None]]] = []
        for event in flow.events:
            if isinstance(node := event.node, Call):
                if is_relevant(node.callee):
                    work.append((node, partial(self._on_call, where, node)))
                if any(map(is_relevant, _written_arguments(node))):
                    work.append((node, partial(self._on_arguments, where, node, is_relevant)))
            elif isinstance(node, Assign) and node.value and is_relevant(node.value):
                stored = node.targets[0]
                if isinstance(stored, Field):
                    work.append((stored, partial(self._on_field, where, stored, node.value)))
                elif isinstance(stored, Name) and node.op != "=":
                    work.append((stored, partial(self._on_global, where, stored.id, node.value)))
        for name, values in flow.assigned.items() if where.is_module or where.is_class else ():
            work += [(value, partial(self._on_global, where, name, value)) for value in values if is_relevant(value)]
        for record in flow.records:
            if any(map(is_relevant, record.values)):
                work.append((record, partial(self._on_literal, where, record)))
        for at, function in flow.scopes.items():
            scope = Scope(where, at)
            results = (*flow.returns.get(at, ()), *flow.yields.get(at, ()))
            work += [(value, partial(self._on_result, scope, value)) for value in results if is_relevant(value)]
            work += [
                (each, partial(self._on_decorator, scope, each)) for each in function.decorators if is_relevant(each)
            ]
            for position, param in enumerate(function.params):
                if param.default and is_relevant(param.default):
                    work.append((param.default, partial(self._on_default, Position(scope, position), param.default)))
        for expr, action in work:
            self._attempt(Place(where, expr.at), action, in_doubt=self._looks_like_a_call(expr, is_relevant))

    def _looks_like_a_call(self, expr: Expr, is_relevant: Callable[[Expr], bool]) -> bool:
        """Whether an expression calls the function's name. A name like `get` also needs a relevant receiver."""
        callee, word = expr.callee if isinstance(expr, Call) else None, self._target.word
        if isinstance(callee, Field):
            return callee.name == word and (word not in COMMON_METHODS or is_relevant(callee.owner))
        return isinstance(callee, Name) and callee.id == word

    def _attempt(self, place: Place, action: Callable[[], None], *, in_doubt: bool = False) -> None:
        """Acts within a budget. Past it, a call that is `in_doubt` counts as a call with unknown arguments."""

        def act() -> Term:
            action()
            return NOTHING

        bounded(self._solver, act, limits.EVENT_STEPS)
        if self._solver.widened and in_doubt:
            self._add(Link(place, self._target_term(), unknown_arguments(place), Cause.BOUND))

    def _target_term(self) -> Term:
        return self._function(self._target.scope) if self._target.scope else Outside(self._target.outside)

    def _add(self, *links: Link) -> None:
        if links not in self._seen:
            self._seen.add(links)
            self._found.append(links)

    # Calls

    def _on_call(self, where: Definition, call: Call) -> None:
        self._called(self._solver.value(where, call.callee), self._solver.arguments(where, call))

    def _called(self, value: Term, given: Arguments) -> None:
        """Records the call if the callee is the function. A callee that the callers decide is left for later."""
        for callee in alternatives(value):
            if not self._depends_on_caller(callee):
                for function, own in self._matches(callee, given):
                    self._add(Link(given.place, function, own))
            elif (callee, given) not in self._seen:
                self._seen.add((callee, given))
                self._deferred.append(partial(self._ask_callers, callee, given))

    def _depends_on_caller(self, callee: Term) -> bool:
        """Whether it is worth asking each caller what is called, which is exact, but takes a search."""
        parameters, name = parameters_in(callee), field_name(callee)
        if not parameters or (name is not None and callee.size > limits.QUERY_CALLEE_SIZE):
            return False
        if any(each.head in self._holders.passed for each in parameters):
            return True
        # Nothing shows that a caller passes the function, so only the outermost search spends time on asking.
        if name is None or name in self._holders.stored:
            return self._callers.nesting == 1
        # For `value.method` the declared type decides. With none, a name like `get` is too common to ask about.
        receiver = callee.args[0]
        is_untyped = isinstance(receiver, Argument) and self._solver.objects.type_of(receiver) is None
        return is_untyped and name not in COMMON_METHODS and self._callers.nesting == 1

    def _ask_callers(self, callee: Term, given: Arguments) -> None:
        """Follows the callee outwards as if it were an argument, and keeps the chains on which it is the function."""

        def needs(chain: Chain) -> list[Argument]:
            waits = parameters_in(chain.given.values[0])
            # The arguments of a closure belong with what it captured, so its callers are asked first.
            others = (each for value in chain.given.values[1:] for each in parameters_in(value))
            return waits and [*waits, *(each for each in others if not Target(each.head.scope).word)]

        def match(chain: Chain) -> None:
            for function, own in self._matches(chain.given.values[0], given):
                self._add(Link(given.place, function, own), *chain.links[1:])

        start = Chain.of(self._solver, (Link(given.place, UNKNOWN, given._replace(values=(callee, *given.values))),))
        for chain in follow(self._solver, start, needs, self._callers.of_scope):
            self._attempt(given.place, partial(match, chain), in_doubt=True)
            if chain.links[-1].cause is Cause.BOUND:
                self._add(Link(given.place, self._target_term(), unknown_arguments(given.place), Cause.BOUND))

    def _matches(self, callee: Term, given: Arguments) -> Iterator[Application]:
        """The calls of the function that calling `callee` amounts to."""
        is_closure = self._target.scope is not None and not self._target.word
        for function, own in self._applications(callee, given):
            if isinstance(function, Code) and (is_closure or self._target.matches(function)):
                runs = callees.through_decorators(self._solver, function, own)
                yield from (each for each in runs if self._target.matches(each[0]))
            elif self._target.matches(function):
                yield function, own

    def _applications(self, callee: Term, given: Arguments) -> Iterator[Application]:
        for option in self._holders.options(callee):
            if field_name(callee) and isinstance(option, Bound) and [*map(type, option.args[1:])] == [Opaque]:
                # The receiver stays a variable, so that each caller's own object is used.
                is_method = not isinstance(option.args[0], Outside) and field_name(callee) not in self._holders.stored
                option = Bound((), (option.args[0], callee.args[0])) if is_method else option
            yield from callees.applications(self._solver, option, given, self._holders.options)

    # The ways in which the function moves

    def _on_arguments(self, where: Definition, call: Call, is_relevant: Callable[[Expr], bool]) -> None:
        solver = self._solver
        given = solver.arguments(where, call)
        rows = zip(given.values, _written_arguments(call), strict=True)
        relevant = (solver.force(value) for value, written in rows if is_relevant(written))
        held = [each for value in relevant for each in self._holders.among(_unspread(value))]
        for callee, own in self._applications(solver.value(where, call.callee), given) if held else ():
            if isinstance(callee, Code):
                self._pass_to(callee, own)
            elif callee == Outside("getattr"):
                self._on_reflection(own)
            elif not self._is_explained(callee, own):
                self._escape(given.place, held)

    def _pass_to(self, callee: Code, given: Arguments) -> None:
        solver, where = self._solver, callee.head.definition
        if where.is_class and callee.head.at == where.at:
            self._on_object(where, solver.call(callee, given))
            return
        binding = Binding(solver, callee, given)
        for position in (Position(callee.scope, each) for each in range(len(binding.params))):
            self._pass(position, solver.force(binding[position]))

    def _on_default(self, position: Position, default: Expr) -> None:
        self._pass(position, self._solver.value(position.scope.definition, default))

    def _pass(self, position: Position, value: Term) -> None:
        if self._holders.pass_to(position, value):
            self._relevance.parameters.add(position)
            self._relevance.visit([position.scope.definition])

    def _is_explained(self, callee: Term, given: Arguments) -> bool:
        """Whether a library only looks at the function, or returns it in a form that the solver follows."""
        if not isinstance(callee, Outside):
            return False
        is_modelled = self._solver.has_model(callee.head)
        return callee.head in INSPECTORS or (
            is_modelled and bool(self._holders.among(self._solver.call(callee, given)))
        )

    def _on_reflection(self, given: Arguments) -> None:
        """`getattr(requests, name)` may be the function when the name is not known."""
        solver = self._solver
        names = choices(solver, given.get(solver, 1, default=UNKNOWN), solver.stores.values)
        has_it = any(self._target.is_reached_from(solver, each) for each in self._holders.options(given.get(solver, 0)))
        if has_it and not all(isinstance(name := unwrapped(each), Text) and name.exact for each in names):
            self._add(Link(given.place, self._target_term(), unknown_arguments(given.place), Cause.ESCAPE))

    def _escape(self, place: Place, holders: list[Term]) -> None:
        """Code that is not followed gets these values, so each that is the function counts as called with anything."""
        for holder in holders:
            for value in self._holders.leaves(holder):
                if not self._target.is_reached_from(self._solver, value):
                    for function, given in self._matches(value, unknown_arguments(place)):
                        self._add(Link(place, function, given, Cause.ESCAPE))

    def _on_global(self, where: Definition, name: str, value: Expr) -> None:
        if name != "_" and self._holders.among(self._solver.value(where, value)):
            self._relevance.add_word(name, where)

    def _on_field(self, where: Definition, field: Field, value: Expr) -> None:
        solver = self._solver
        owner, stored = solver.value(where, field.owner), solver.value(where, value)
        kind = solver.objects.type_of(owner)
        if isinstance(owner, Outside) or isinstance(kind, External):
            self._escape(Place(where, field.at), self._holders.among(stored))
        self._store(where, kind, field.name, stored)

    def _on_literal(self, where: Definition, record: Expr) -> None:
        self._on_object(where, self._solver.value(where, record))

    def _on_object(self, where: Definition, made: Term) -> None:
        if isinstance(made, Instance):
            for name, value in zip(made.head.fields, made.args, strict=True):
                self._store(where, made.head.kind, name, self._solver.force(value))
        elif isinstance(made, Made):
            self._escape(
                made.head.place, [each for arg in made.args for each in self._holders.among(self._solver.force(arg))]
            )

    def _store(self, where: Definition, kind: Definition | External | None, name: str, value: Term) -> None:
        for holder in self._holders.store_in(kind, name, value) if name else ():
            self._relevance.add_word(name, where, again=not self._target.is_reached_from(self._solver, holder))

    def _on_result(self, scope: Scope, value: Expr) -> None:
        """A function returns the target or something that holds it, so the calls of that function become relevant."""
        if scope not in self._seen and self._holders.among(_unspread(self._solver.value(scope.definition, value))):
            self._seen.add(scope)
            self._deferred.append(partial(self._follow_result, scope))

    def _follow_result(self, scope: Scope) -> None:
        if word := Target(scope).word:
            # A property gives its result with no call.
            self._relevance.add_word(word, scope.definition)
        for first, *_ in self._callers.of_scope(scope):
            self._relevance.add_place(first.place)

    def _on_decorator(self, scope: Scope, decorator: Expr) -> None:
        """A decorator is called with the function under it, whose name then holds the result."""
        where, place = scope.definition, Place(scope.definition, decorator.at)
        self._called(self._solver.value(where, decorator), Arguments(place, (self._function(scope),)))
        if place in self._relevance.places:
            self._relevance.add_place(Place(*scope))
            if scope.at == where.at:
                self._relevance.add_word(where.name, where)


def _written_arguments(call: Call) -> tuple[Expr, ...]:
    return (*call.args, *(value for _, value in call.keywords))


def _unspread(value: Term) -> Term:
    """A `*x` as the list of its elements."""
    return containers.items([value]) if not containers.is_fixed([value]) else value
