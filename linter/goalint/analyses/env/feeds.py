"""Where the value of a read goes, in names that stay the same when only the key is changed.

    raw = os.getenv("APP_RETRIES")      # the variable `raw`
    client.retries = int(raw)           # the field `retries`, by data dependence
    if raw:
        use_backoff()                   # the branch `use_backoff()`, by control dependence

This is a forward slice inside one definition. Two reads with the same sinks are likely to be one setting.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from goalint.analyses.env.model import Read
from goalint.engine.facts import nodes
from goalint.engine.facts.nodes import Assign, Call, Class, Const, Expr, Field, If, Index, Name, Op, Record, Return
from goalint.engine.flow.building import graph_of
from goalint.engine.flow.graph import ControlFlowGraph, Point
from goalint.engine.flow.queries import point_at
from goalint.engine.flow.values.results import Event
from goalint.engine.link.callers import callees
from goalint.engine.link.files import Definition
from goalint.engine.link.program import Program

_VAGUE = re.compile(
    r"(?i).{0,2}|val(?:ue)?|raw|env|err|str|res|ret|result|out|tmp|data|text|key|name|flag|found|set|cfg"
)
"""A variable's name that could belong to any setting, such as `v` or `value`."""
_MESSAGE_CALLS = frozenset({"Errorf", "New", "Printf", "Println", "Fprintf", "Fprintln", "Fatal", "Fatalf", "print"})
_WRAPPER_ARGUMENTS = 3
"""A function of this tree with more arguments than this is taken not to return the setting that it is given."""


class Sink(NamedTuple):
    """A place that a value ends up in."""

    kind: str
    """`variable`, `field`, `result`, `argument`, `branch`, `command`, or `call` for one that any value might reach."""
    name: str
    scope: str = ""
    """The function within which `name` means it; empty for a field, a keyword or a global."""

    @property
    def is_distinctive(self) -> bool:
        """Whether it is particular to one setting, as a field is and `print` is not."""
        return self.kind != "call" and not (self.kind == "variable" and _VAGUE.fullmatch(self.name))

    @property
    def word(self) -> str:
        """Its name in a form that languages share: `maxretries` for both `max_retries` and `MaxRetries`."""
        return re.sub(r"[\W_]", "", self.name).lower() if self.kind in ("field", "variable", "result") else ""


def sinks_of(program: Program, read: Read) -> set[Sink]:
    """The sinks that the read came with, else the class's field that it initialises, else those of its slice."""
    file = program.file(read.site.path)
    if file is None:
        # A script's reads come with their sinks, such as "variable retries".
        variables = (re.fullmatch(r"variable (\w+)", feed) for feed in read.feeds)
        return {Sink("variable", found[1], read.site.path) for found in variables if found} | {
            Sink("call" if "`echo …`" in feed and feed.startswith("argument") else "command", feed)
            for feed in read.feeds
            if not feed.startswith("variable ")
        }
    if read.feeds:
        return {Sink("field", feed.removeprefix("viper key ")) for feed in read.feeds}
    where = file.definition_at(read.site.line)
    if isinstance(where.node, Class):
        members = [each for each in where.node.members if file.line(each) <= read.site.line <= file.last_line(each)]
        if members:
            return {Sink("field", each.name) for each in members}
    on_line = _graph_of(program, where).by_line.get(read.site.line, [])
    own = [node for node in on_line if file.site(node) == read.site]
    return set(_Dependents(program, where, own or [each for each in on_line if isinstance(each, Call)]).sinks())


def sinks_of_name(program: Program, where: Definition, name: str) -> set[Sink]:
    """What a definition does with the global or field `name`."""
    return set(_Dependents(program, where, where.named.nodes.get(name, [])).sinks())


class _ValueGraph:
    """For each value in one definition, the values that are made from it and the places that use it."""

    def __init__(self, program: Program, where: Definition) -> None:
        self._program, self._where = program, where
        self.by_line: dict[int, list[nodes.Node]] = {}
        self.holders: dict[int, list[Record | nodes.Parameter]] = {}
        """This and the next two go by a value's `id`."""
        self.events: dict[int, list[Event]] = {}
        self._users: dict[int, list[nodes.Node]] = {}
        self.stored: set[int] = set()
        """The `id` of each value that a statement assigns or returns, and of each operand of such a value."""
        self.scopes: dict[int, ControlFlowGraph] = {}
        for node in nodes.walk(where.flow.node):
            self.by_line.setdefault(where.file.line(node), []).append(node)
        tests = (gate.args[0] for _, gate in where.flow.gates.values())
        for node in nodes.walk((where.flow.node, *(event.node for event in where.flow.events), *tests)):
            for inner in self._made_from(node):
                self._users.setdefault(id(inner), []).append(node)
            if isinstance(node, Record | nodes.Parameter):
                for inner in nodes.children(node):
                    self.holders.setdefault(id(inner), []).append(node)
        for event in where.flow.events:
            if isinstance(event.node, Assign | Return) and (value := event.node.value):
                self.stored.update(map(id, (value, *(value.args if isinstance(value, Op) else ()))))
            for inner in (*nodes.children(event.node), *(guard.test for guard in event.guards[-1:])):
                self.events.setdefault(id(inner), []).append(event)
                if isinstance(inner, Record) and inner.values:  # A function's first result.
                    self.events.setdefault(id(inner.values[0]), []).append(event)

    def _made_from(self, value: nodes.Node) -> list[nodes.Node]:
        """The values of which it is some form. An object that merely holds one in a field is no form of it."""
        if isinstance(value, nodes.Update) and value.how in ("field", "index", "passed"):
            return [value.base]
        if isinstance(value, nodes.Function) or (isinstance(value, Record) and value.keys):
            return []
        if isinstance(value, Call):
            return [value.callee, *value.args]
        # The condition of the `if` that chose between two values counts too.
        gate = self._where.flow.gates.get(id(value))
        return [*nodes.children(value), *(gate[1].args[:1] if gate else ())]

    def forms_of(self, own: Sequence[nodes.Node]) -> set[int]:
        """The `id` of each of these values, and of each that is worked out from one."""
        found, pending = set(map(id, own)), list(own)
        while pending:
            for user in self._users.get(id(pending.pop()), ()):
                if id(user) not in found and (not isinstance(user, Call) or self._may_return_it(user)):
                    found.add(id(user))
                    pending.append(user)
        return found

    def _may_return_it(self, call: Call) -> bool:
        targets = callees(self._program, self._where, call)
        return not targets or (not call.keywords and len(call.args) <= _WRAPPER_ARGUMENTS and not targets[0].is_class)


# One definition may read a thousand keys.
_graph_of = lru_cache(maxsize=16)(_ValueGraph)


class _Dependents:
    """The values in one definition that are worked out from the values `own`."""

    def __init__(self, program: Program, where: Definition, own: Sequence[nodes.Node]) -> None:
        self._program, self._where, self._values = program, where, _graph_of(program, where)
        self._own, self._forms = set(map(id, own)), self._values.forms_of(own)

    def _carries(self, value: nodes.Node | None) -> bool:
        """Whether a value is the setting in some form."""
        return id(value) in self._forms

    def _callees(self, call: Call) -> list[Definition]:
        return callees(self._program, self._where, call)

    def sinks(self) -> Iterator[Sink]:
        where, values = self._where, self._values
        for event in {id(each): each for form in self._forms for each in values.events.get(form, ())}.values():
            yield from self._of_event(event)
        for node in {id(each): each for form in self._forms for each in values.holders.get(form, ())}.values():
            if isinstance(node, Record):
                for key, value in zip(node.keys, node.values, strict=False):
                    if isinstance(key, Const) and self._carries(value):
                        yield Sink("field", str(key.value))
            else:
                yield Sink("variable", node.name, where.qualified_name)
        for decorator in where.flow.node.decorators:
            if id(decorator) in self._own and isinstance(decorator, Call):
                yield from (Sink("field", str(each.value)) for each in decorator.args[:1] if isinstance(each, Const))

    def _of_event(self, event: Event) -> Iterator[Sink]:
        node, where = event.node, self._where
        scope = where.qualified_name
        controlled = self._is_control_dependent(event)
        if isinstance(node, Assign) and node.op != "update" and (controlled or self._carries(node.value)):
            target = node.targets[0]
            if isinstance(target, Field):
                yield Sink("field", target.name)
            elif isinstance(target, Index) and isinstance(target.key, Const):
                yield Sink("field", str(target.key.value))
            elif isinstance(target, Name) and target.id != "_":
                is_shared = node.op == "global" or where.is_module or where.is_class
                yield Sink("field", target.id) if is_shared else Sink("variable", target.id, scope)
        elif isinstance(node, Return) and self._is_returned(node.value, controlled):
            yield Sink("result", where.name)
        elif isinstance(node, Call) and id(node) not in self._own:
            yield from self._of_call(node, controlled)

    def _is_control_dependent(self, event: Event) -> bool:
        """Whether an event is in a branch of an `if` on the setting, and does not merely follow its `return`."""
        if not event.guards or not self._carries(test := event.guards[-1].test):
            return False
        return any(isinstance(each.node, If) and each.test is test for each in self._headings_around(event))

    def _headings_around(self, event: Event) -> Iterator[Point]:
        """The compound statements around an event, in its closure and in the functions around that."""
        flow = self._where.flow
        scope: int | None = event.scope
        while scope is not None:
            if scope not in self._values.scopes:
                self._values.scopes[scope] = graph_of(flow.scopes[scope], self._where.file.language)
            if point := point_at(self._values.scopes[scope], event.node.at):
                yield from (region.heading for region in point.regions())
            scope = flow.parents.get(scope)

    def _is_returned(self, value: Expr | None, controlled: bool) -> bool:
        """Whether the first result is the setting, or a constant that the setting chose."""
        first = value.values[0] if isinstance(value, Record) and value.kind == "tuple" and value.values else value
        is_failure = isinstance(first, Const) and first.value is None
        return not isinstance(first, Record) and (
            self._carries(first) or (controlled and isinstance(first, Const) and not is_failure)
        )

    def _of_call(self, call: Call, controlled: bool) -> Iterator[Sink]:
        name = call.callee.name if isinstance(call.callee, Field) else getattr(call.callee, "id", "")
        yield from (Sink("field", word) for word, value in call.keywords if self._carries(value) and word != "default")
        targets = self._callees(call)
        for position, value in enumerate(call.args):
            if self._carries(value):
                yield self._argument(call, name, position, targets)
        if controlled:
            texts = [str(each.value) for each in call.args if isinstance(each, Const)]
            is_particular = bool(targets) or (name in _MESSAGE_CALLS and any(texts))
            yield Sink("branch" if is_particular else "call", f"{name}({', '.join(texts)})", self._where.qualified_name)

    def _argument(self, call: Call, name: str, position: int, targets: list[Definition]) -> Sink:
        """A constructor's argument is a field. Any other is distinctive if the callee is in this tree and is no
        mere conversion, or if the call is also given a word as a literal.
        """
        texts = [str(each.value) for each in call.args if isinstance(each, Const) and isinstance(each.value, str)]
        if targets and isinstance(kind := targets[0].node, Class) and position < len(kind.members):
            return Sink("field", kind.members[position].name)
        is_conversion = id(call) in self._values.stored
        is_particular = (bool(targets) and not is_conversion) or any(re.search(r"[A-Za-z]{3}", text) for text in texts)
        return Sink(
            "argument" if is_particular else "call",
            f"{name}({', '.join(texts)})#{position}",
            self._where.qualified_name,
        )
