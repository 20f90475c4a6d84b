"""Follows a value forward, and lists each use of it that nothing explains.

    text = json.dumps(dict(os.environ))     # `dumps` returns what it is given, so `text` keeps the mark
    log.debug(text)                         # explained: it is only shown
    vendor.configure(text)                  # not explained

This is a taint analysis over def-use chains. It needs no more of a value than that it is *marked*, so it goes on where
the solver has lost the value's shape: through containers, into the tree's own functions and out to their callers, and
through variables and fields to the code that loads them. Each kind of use either passes the mark on, is explained, or
is reported, and so is any kind that is not known here.

`environment.py` marks the environment with it, and `key.py` a string that spells a key.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator
from enum import Enum, auto
from typing import NamedTuple

from goalint.analyses.env.escapes.known_calls import Handling, handling_of, is_for_a_child, is_terminal
from goalint.analyses.env.libraries.rows import Specification
from goalint.base import limits
from goalint.base.places import Role
from goalint.engine.facts import nodes
from goalint.engine.facts.nodes import Assign, Call, Const, Field, Index, Name, Node, Op, Param, Record, Return, Update
from goalint.engine.flow.effects import MUTATING_METHODS, is_container
from goalint.engine.flow.values.uses import Uses
from goalint.engine.link.callers import references, types_of
from goalint.engine.link.files import Definition
from goalint.engine.link.names import External, Variable
from goalint.engine.solve.containers import LIVE_ENVIRON
from goalint.engine.solve.evaluator import Solver
from goalint.engine.solve.terms import Bound, Code, Instance, Opaque, Outside, Scope, Term, unwrapped
from goalint.languages.python.support import decorators_of

_TESTS = frozenset({"==", "!=", "in", "not in", "<", ">", "<=", ">="})
_TRUTH_TESTS = frozenset({"not", "ok", "is", "is not", "count"})
_PLAIN_DECORATORS = frozenset(
    {"staticmethod", "classmethod", "cache", "lru_cache", "property", "cached_property", "override", "wraps"}
)
_PLAIN_BASES = ("object", "dict", "list", "str", "typing.", "abc.", "collections.", "enum.")


class Grade(Enum):
    EXACT = auto()
    """The tracker knows the value, and follows it across functions by itself."""
    LOST = auto()
    """It is made from a marked value."""
    HOLDER = auto()
    """It is an object with a marked field."""


class Mark(NamedTuple):
    where: Definition
    node: Node
    grade: Grade = Grade.LOST
    position: int | None = None
    """Which of several results is the marked one."""
    calls: tuple[tuple[Definition, Call], ...] = ()
    """The calls through which it came into `where`. A result goes back to the last of them alone."""


class Unexplained(NamedTuple):
    where: Definition
    node: Node
    what: str
    """Completes "the value …", as in `is passed to vendor.configure`."""


Outcomes = Iterator[Mark | str]
"""What one use does with a mark: the values that it passes the mark on to, and what it leaves unexplained."""


class Marks(ABC):
    def __init__(self, solver: Solver, writers: Specification, roles: tuple[Role, ...]) -> None:
        self.solver, self._program, self._writers, self._roles = solver, solver.program, writers, roles
        self._uses: dict[Definition, Uses] = {}

    @abstractmethod
    def values(self, term: Term) -> list[Term]:
        """What a term can be, with its parameters and fields filled in."""

    @abstractmethod
    def selects(self, mark: Mark, user: Node) -> Outcomes:
        """A lookup, a comparison or a search in which the marked value takes part."""

    def modelled(self, mark: Mark, call: Call, name: str) -> Outcomes | None:
        """What a call of a library's function does, if the subclass knows better than `known_calls`."""
        return None

    def passed_on(self, mark: Mark, user: Node) -> Outcomes:
        """`user` is made from the marked value."""
        yield mark._replace(node=user, position=None)

    def uses_in(self, where: Definition) -> Uses:
        if where not in self._uses:
            self._uses[where] = Uses(where.flow)
        return self._uses[where]

    def unexplained(
        self, start: Mark, first_use: Node | None = None, done: set[Hashable] | None = None
    ) -> Iterator[Unexplained]:
        """What is left over when `start` is followed through all its uses, or through `first_use` alone.

        The marks in `done` are not followed again, and a search that is run to its end adds its own.
        """
        pending, seen, done = [start], set(), set() if done is None else done
        while pending:
            mark = pending.pop()
            identity = id(mark.node), mark.grade, mark.position, tuple(id(call) for _, call in mark.calls)
            if identity in seen or identity in done:
                continue
            seen.add(identity)
            if len(seen) > limits.MARKED_VALUES:
                yield Unexplained(start.where, start.node, f"goes to more than {limits.MARKED_VALUES:,} places")
                return
            for user in [first_use] if first_use and mark is start else self._users(mark, mark.node):
                self.solver.begin(limits.EVENT_STEPS, mark.where.file.path)
                for outcome in self.use(mark, user):
                    if isinstance(outcome, str):
                        yield Unexplained(mark.where, user, outcome)
                    else:
                        pending.append(outcome)
        done |= seen

    def use(self, mark: Mark, user: Node) -> Outcomes:
        node, is_holder = mark.node, mark.grade is Grade.HOLDER
        match user:
            case Call():
                yield from self._call(mark, user)
            case Assign():
                yield from () if is_holder else self._store(mark, user)
            case Return() | Op("yield" | "yield from"):
                yield from () if is_holder else self._result(mark, user)
            case Record():
                yield from self._literal(mark, user)
            case Index():
                yield from () if is_holder else self.selects(mark, user)
            case Op():
                yield from self._operator(mark, user)
            case Field():
                is_method = any(isinstance(each, Call) and each.callee is user for each in self._users(mark, user))
                yield from () if is_holder or is_method else self.passed_on(mark, user)
            case Update(how="field") if node is not user.base:
                yield mark._replace(node=user, grade=Grade.HOLDER, position=None)
            case Update(how="passed" | "delete" | "pop" | "remove") if node is not user.base:
                pass
            case nodes.Fold() if node is user.each:
                pass
            case Update() | nodes.Phi() | nodes.Each() | nodes.Carried() | nodes.Fold() | nodes.Comprehension():
                yield from self.passed_on(mark, user)
            case nodes.Unknown():
                yield from self.passed_on(mark, user)
            case nodes.Parameter():
                params = self.uses_in(mark.where).nodes if mark.grade is Grade.LOST else ()
                yield from (mark._replace(node=each) for each in params if type(each) is Param and each.at == user.at)

    def _users(self, mark: Mark, value: Node) -> list[Node]:
        return self.uses_in(mark.where).users(value)

    def spelled(self, mark: Mark, node: Node) -> str:
        text = node.id if isinstance(node, Name) else " ".join(mark.where.file.source(node).split())
        return text if len(text) <= limits.QUOTED_LENGTH else f"…{text[-limits.QUOTED_LENGTH :]}"

    def _operator(self, mark: Mark, user: Op) -> Outcomes:
        if user.op == "send":
            yield "is sent through a channel"
        elif user.op in _TESTS:
            if mark.grade is not Grade.HOLDER and not any(map(is_trivial, user.args)):
                yield from self.selects(mark, user)
        elif user.op == "item":
            yield from self.passed_on(mark, user) if mark.position in (None, user.args[1][0]) else ()
        elif user.op not in _TRUTH_TESTS and not (user.op == "if" and mark.node is user.args[0]):
            yield from self.passed_on(mark, user)

    def _literal(self, mark: Mark, record: Record) -> Outcomes:
        where = mark.where
        position = next((at for at, value in enumerate(record.values) if value is mark.node), None)
        if record.kind == "tuple" and mark.grade is Grade.LOST:
            yield mark._replace(node=record, position=position if self.solver.support.errors_are_values else None)
        elif record.kind != "struct":
            yield from self.passed_on(mark, record)
        else:
            key = record.keys[position] if record.keys and position is not None else None
            field = str(key.value) if isinstance(key, Const) else getattr(key, "id", "")
            kind = next(iter(self._program.names.type_named(where.file, record.type)), None)
            if isinstance(kind, External):
                yield from () if is_for_a_child(kind.name, field) else [f"is put in a {record.type}"]
            elif kind is None or not isinstance(kind.node, nodes.Class) or kind.node.kind != "struct":
                yield from self.passed_on(mark, record)
            else:
                yield mark._replace(node=record, grade=Grade.HOLDER, position=None)
                members = [each.name for each in kind.node.members][position or 0 :]
                yield from () if mark.grade is Grade.HOLDER else self.in_field(mark, kind, field or members[0])

    # Stores

    def _store(self, mark: Mark, assignment: Assign) -> Outcomes:
        where, target = mark.where, assignment.targets[0]
        if isinstance(target, Index):
            if mark.node is not target.owner:
                yield from self.put_into(mark, target.owner, target.at)
        elif mark.node is not assignment.value or self._is_environment(where, target):
            return
        elif isinstance(target, Field):
            yield from self._to_field(mark, target)
        elif not isinstance(target, Name):
            yield "is stored through a pointer"
        elif mark.grade is Grade.LOST and (assignment.op != "=" or self._is_top_level(where, assignment)):
            if where.is_class:
                yield from self.in_field(mark, where, target.id)
            elif target.id != "_":
                yield from self._loads_of_variable(where, target.id)

    def _is_top_level(self, where: Definition, assignment: Assign) -> bool:
        event = self.uses_in(where).event(assignment)
        return (where.is_module or where.is_class) and event is not None and event.scope == where.at

    def _to_field(self, mark: Mark, target: Field) -> Outcomes:
        kind = next(iter(types_of(self._program, mark.where, target.owner)), None)
        if isinstance(kind, External) and not kind.name.startswith(_PLAIN_BASES):
            if not is_for_a_child(kind.name, target.name):
                yield f"is stored in {self.spelled(mark, target)}"
        elif kind is not None or not is_for_a_child(self.spelled(mark, target.owner), target.name):
            yield from self.in_field(mark, kind if isinstance(kind, Definition) else None, target.name)

    def put_into(self, mark: Mark, container: nodes.Expr, at: int) -> Outcomes:
        """The value is added to a container by the change at `at`. The mark goes on through that change's `Update`.

        That is only true to the program if no other code has the container too.
        """
        is_followed = at in self.uses_in(mark.where).updates and _is_made_here(container)
        is_named = isinstance(container, Name | Field) and not self._program.names.qualified(mark.where.file, container)
        is_followed = is_followed or bool(is_named and nodes.dotted(container) and mark.grade is not Grade.EXACT)
        if not is_followed and not self._is_environment(mark.where, _origin(container)):
            yield f"is put in {self.spelled(mark, _origin(container))}"

    def _is_environment(self, where: Definition, place: nodes.Expr) -> bool:
        return self._program.names.qualified(where.file, place) in LIVE_ENVIRON

    def in_field(self, mark: Mark, kind: Definition | None, name: str) -> Outcomes:
        """The value is in a field. One that no code loads is there for reflection, such as a template's."""
        loads = self.loads_of_field(mark.where, kind, name)
        if (first := next(loads, None)) is None:
            yield f"is kept in the field {name}, which no code here reads"
        elif mark.grade is Grade.LOST:
            yield first
            yield from loads

    def loads_of_field(self, home: Definition, kind: Definition | None, name: str) -> Iterator[Mark]:
        for where in self._mentioning(home, name):
            for node in self.uses_in(where).nodes:
                if isinstance(node, Field) and node.name == name:
                    owners = types_of(self._program, where, node.owner) if kind else []
                    if not owners or any(self.solver.stores.related(owner, kind) for owner in owners):
                        yield Mark(where, node)

    def _loads_of_variable(self, home: Definition, name: str) -> Iterator[Mark]:
        for where in self._mentioning(home, name):
            aliases = {name, *(each.alias for each in where.file.imports if each.name == name)}
            for node in self.uses_in(where).nodes:
                if isinstance(node, Name | Field) and node[isinstance(node, Field)] in aliases:
                    symbols = self._program.names.resolve(where.file, node)
                    if any(isinstance(each, Variable) and each.name == name for each in symbols):
                        yield Mark(where, node)

    def _mentioning(self, home: Definition, name: str) -> Iterator[Definition]:
        """The definitions that can see a name and spell it or an alias of it, those in the folder of `home` first."""
        program, near = self._program, home.file.folder
        for folder in (near,) if home.file.support.is_private(name) else (near, None):
            paths = program.paths_mentioning(name, home.file.language, self._roles, folder)
            for file in filter(None, map(program.file, paths)):
                words = (name, *(each.alias for each in file.imports if each.name == name))
                if folder is not None or file.folder != near:
                    yield from dict.fromkeys(each for word in words for each in file.mentioning(word))

    # Calls and results

    def _result(self, mark: Mark, user: Node) -> Outcomes:
        where, event = mark.where, self.uses_in(mark.where).event(user)
        scopes = (at for at, yielded in where.flow.yields.items() if nodes.encloses(at, user.at))
        at = event.scope if event and isinstance(user, Return) else max(scopes, default=where.at)
        if at == where.at and decorators_of(where) - _PLAIN_DECORATORS:
            yield f"is returned to the decorator of {where.name}"
            yield from self.to_callers(mark._replace(grade=Grade.LOST))  # Most decorators hand it on.
        elif mark.calls:
            yield Mark(*mark.calls[-1], Grade.LOST, mark.position, mark.calls[:-1])
        elif at != where.at:
            yield from ["is returned by a closure"] if mark.grade is Grade.LOST else ()
        elif where.name.startswith("__") and where.name not in ("__str__", "__repr__"):
            yield f"is returned by {where.name}"
        else:
            yield from self.to_callers(mark)

    def to_callers(self, mark: Mark) -> Outcomes:
        is_property = not decorators_of(mark.where).isdisjoint(("property", "cached_property"))
        for use in references(self._program, mark.where, self._roles):
            if is_property or use.call:
                yield Mark(use.caller, use.node if is_property else use.call or use.node, Grade.LOST, mark.position)
            elif mark.grade is Grade.LOST:
                yield f"is returned by {mark.where.name}, which is passed on as a value"

    def _call(self, mark: Mark, call: Call) -> Outcomes:
        callee = call.callee
        is_receiver = isinstance(callee, Field) and callee.owner is mark.node
        if callee is mark.node:
            yield from self.called(mark, call) if mark.grade is Grade.LOST else ()
            return
        if is_receiver and mark.grade is Grade.HOLDER:
            return
        if isinstance(callee, nodes.TypeName):
            yield from self.passed_on(mark, call)
            return
        targets = [*map(_function_of, self.callees(mark, call))]
        own = [(function, bound) for function, bound in targets if _is_own(function)]
        for function, bound in own:
            yield from self._own_call(mark, call, function, bound)
        names = [function.head for function, _ in targets if isinstance(function, Outside)]
        for name in dict.fromkeys(names or ([] if own else [self.spelled(mark, callee)])):
            yield from self.modelled(mark, call, name) or self.library_call(mark, call, name)

    def called(self, mark: Mark, call: Call) -> Outcomes:
        """The marked value is itself called, as a closure that holds it is."""
        return self.passed_on(mark, call)

    def callees(self, mark: Mark, call: Call) -> list[Term]:
        """What a call may run. A method of a declared type counts only when no actual receiver is known."""
        found = self.values(self.solver.value(mark.where, call.callee))
        return [each for each in found if not _is_declared_method(each)] or found

    def library_call(self, mark: Mark, call: Call, name: str) -> Outcomes:
        callee, node, support = call.callee, mark.node, self.solver.support
        keyword = next((word for word, value in call.keywords if value is node), "")
        handling = handling_of(name) or handling_of(self.spelled(mark, callee))
        is_printed = name.startswith("fmt.Fprint") and is_terminal(self.spelled(mark, _origin(call.args[0])))
        if (
            self.is_message(mark, handling)
            or handling is Handling.IGNORES
            or is_printed
            or is_for_a_child(name, keyword)
        ):
            return
        is_stored = name.endswith(".setdefault") and node is not callee[0]
        if handling is Handling.SEARCHES and not keyword and not is_stored:
            is_for_separator = len(call.args) <= 2 and any(map(is_trivial, call.args[-1:])) and not lookup_in(call)
            yield from () if is_for_separator or mark.grade is Grade.HOLDER else self.selects(mark, call)
        elif isinstance(callee, Field) and callee.name in MUTATING_METHODS:
            yield from () if node is callee.owner else self.put_into(mark, callee.owner, call.at)
        elif name in support.mutating_functions and call.args:
            yield from () if node is call.args[0] else self.put_into(mark, call.args[0], call.at)
        elif handling is Handling.RETURNS or self.returns_its_arguments(name):
            position = 0 if support.errors_are_values else None
            for each in self.passed_on(mark, call):
                yield each._replace(position=position) if isinstance(each, Mark) else each
        elif support.static_types and name == self.spelled(mark, callee) and not self._is_outside(mark, callee):
            yield f"is given to the function in {name}"
        else:
            yield f"is passed to {self.spelled(mark, callee)}"

    def _is_outside(self, mark: Mark, callee: nodes.Expr) -> bool:
        """Whether a callee is a library's function or method, and not a variable or a field that holds a function."""
        owners = types_of(self._program, mark.where, callee.owner) if isinstance(callee, Field) else []
        is_own_field = bool(owners) and all(isinstance(each, Definition) for each in owners)
        return not is_own_field and not isinstance(callee, Param)

    def is_message(self, mark: Mark, handling: Handling | None) -> bool:
        return handling in (Handling.SHOWS, Handling.RAISES)

    def returns_its_arguments(self, name: str) -> bool:
        return name in self.solver.objects.models

    def is_for_a_launch(self, name: str) -> bool:
        """Whether a function sets a key or starts a process."""
        return name in self._writers.rows

    def _own_call(self, mark: Mark, call: Call, function: Term, bound: int) -> Outcomes:
        """A call of the tree's own function or class, whose first `bound` parameters are already given."""
        names = self._program.names
        kind = function.head.kind if isinstance(function, Instance) else function.head.definition
        assert kind is not None
        is_class = isinstance(function, Code) and kind.is_class and function.head.at == kind.at
        if isinstance(function, Code) and not is_class:
            yield from self.into_function(mark, call, function.scope, bound)
            return
        if not self.solver.support.special_methods:  # It is a conversion.
            yield from self.passed_on(mark, call)
            return
        methods = names.initializers(kind) if is_class else names.methods(kind, "__call__")
        for method in methods:
            yield from self.into_function(mark, call, Scope(method, method.at), 1)
        foreign = [each.name for each in names.lineage(kind) if isinstance(each, External)]
        is_plain = all(each.startswith(_PLAIN_BASES) for each in foreign)
        if not methods and not (is_plain and is_class and (field := _field_given(mark, call, kind))):
            is_message = any(self.is_message(mark, handling_of(each)) for each in foreign)
            yield from () if is_message else [f"is passed to {self.spelled(mark, call.callee)}"]
        elif is_class:
            yield mark._replace(node=call, grade=Grade.HOLDER, position=None)
            yield from () if methods or mark.grade is Grade.HOLDER else self.in_field(mark, kind, field)

    def into_function(self, mark: Mark, call: Call, scope: Scope, bound: int) -> Outcomes:
        if mark.grade is not Grade.LOST:
            return
        where, params = scope.definition, scope.definition.flow.scopes[scope.at].params
        if len(mark.calls) >= limits.MARKED_CALL_DEPTH:
            yield f"is passed down through more than {limits.MARKED_CALL_DEPTH} calls"
            return
        is_recursive = any(each is call for _, each in mark.calls)
        calls = mark.calls if is_recursive else (*mark.calls, (mark.where, call))
        positions = _positions(mark.node, call, params, bound)
        for node in self.uses_in(where).nodes:
            if isinstance(node, Param) and node.scope == scope.at and node.position in positions:
                yield Mark(where, node, calls=calls)


def lookup_in(node: Node) -> tuple[nodes.Expr, nodes.Expr] | None:
    """The container and the key of `table[key]`, `table.get(key)` or `key in table`."""
    match node:
        case Index(owner, key) | Call(Field(owner, "get" | "pop" | "setdefault"), (key, *_)):
            return owner, key
        case Op("in" | "not in", (key, owner)):
            return owner, key
    return None


def is_trivial(value: Node) -> bool:
    """Whether a value is a constant that cannot tell one key from another, such as nil, a number or `"="`."""
    if isinstance(value, Op) and value.op in ("neg", "bytes"):
        return is_trivial(value.args[0])
    return isinstance(value, Const) and not (isinstance(value.value, str) and any(map(str.isalnum, value.value)))


def _function_of(callee: Term) -> tuple[Term, int]:
    """A callee without the arguments that it already has, and how many positional ones those are."""
    bound = 0
    while isinstance(callee := unwrapped(callee), Bound):
        bound += len(callee.args) - 1 - len(callee.head)
        callee = callee.args[0]
    return callee, bound


def _is_own(function: Term) -> bool:
    return isinstance(function, Code) or (isinstance(function, Instance) and function.head.kind is not None)


def _is_declared_method(callee: Term) -> bool:
    if isinstance(callee, Bound) and isinstance(callee.args[0], Outside):
        return len(callee.args) == 2 and isinstance(callee.args[1], Opaque)
    return isinstance(callee, Opaque)


def _positions(value: Node, call: Call, params: tuple[nodes.Parameter, ...], bound: int) -> set[int]:
    """The parameters that may receive one of a call's operands."""
    every = range(len(params))
    is_spread = any(isinstance(each, Op) and each.op == "spread" for each in call.args)
    found = {0} if isinstance(call.callee, Field) and call.callee.owner is value else set()
    for position, each in enumerate(call.args, bound):
        if each is value:
            rest = (at for at in every[: position + 1] if params[at].kind == "rest")
            found |= set(every[bound:]) if is_spread else {next(rest, position)}
    for word, each in call.keywords:
        if each is value:
            named = {at for at in every if word in ("**", params[at].name)}
            found |= named or {at for at in every if params[at].kind == "keywords"}
    return found


def _field_given(mark: Mark, call: Call, kind: Definition) -> str:
    """The field that the marked argument fills, in a class such as a dataclass, which has no initializer."""
    members = [each.name for each in kind.node.members] if isinstance(kind.node, nodes.Class) else []
    given = (*zip(members, call.args, strict=False), *call.keywords)
    return next((name for name, value in given if value is mark.node and name != "**"), "")


def _origin(container: nodes.Expr) -> nodes.Expr:
    """A container as it was before it was changed in place."""
    while True:
        match container:
            case Update(base=inner) | nodes.Carried(initial=inner) | Op("addr" | "escaped" | "typed", (inner, *_)):
                container = inner
            case nodes.Fold(carried=inner, step=step) if _is_change(step):
                container = inner
            case nodes.Phi((inner, *others)) if all(map(_is_change, others)) or _is_change(inner):
                container = inner
            case _:
                return container


def _is_change(value: nodes.Expr) -> bool:
    options = value.options if isinstance(value, nodes.Phi) else (value,)
    return all(isinstance(each, Update | nodes.Carried | nodes.Fold | nodes.Phi) for each in options)


def _is_made_here(container: nodes.Expr) -> bool:
    made = _origin(container)
    return is_container(made) or isinstance(made, nodes.Comprehension) or (isinstance(made, Op) and made.op == "zero")
