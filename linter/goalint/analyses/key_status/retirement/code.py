"""Recognises the notice that a key is ignored, in Go and Python. `keys.py` says what a notice is.

    for key in REMOVED:                           if value := os.Getenv("APP_FAST"); value != "" {
        if key not in os.environ:                     return fmt.Errorf("APP_FAST=%s has no effect", value)
            continue                              }
        log.warning("%s is ignored", key)

It works on a definition's flow, where each local is replaced by its value. So a lookup goes nowhere else when it
cannot be reached from the statements once the notices and the assignments to locals are left out.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from goalint.analyses.env.model import Read, spells
from goalint.analyses.key_status.retirement.messages import may_say_ignored, says_ignored
from goalint.base.places import Site
from goalint.engine.facts import nodes
from goalint.engine.facts.nodes import Assign, Call, Const, Expr, Field, If, Index, Name, Node, Op, Record, Stmt
from goalint.engine.flow.effects import statements
from goalint.engine.link.callers import callees
from goalint.engine.link.files import Definition
from goalint.engine.link.program import Program
from goalint.engine.solve.questions import PossibleValues

# Matches `print`, `Fprintln`, `warn`, `Warnf`, `ErrorContext`, `Msg` and `Exit`.
_PRINTS_OR_EXITS = re.compile(
    r"(?i)_?(?:f?print|log|debug|info|notice|warn(?:ing)?|error|critical|fatal|panic|msg|s?echo|exit)(?:f|ln|w|context)?"
)
# Matches the functions that only make a text, an error, or a logger to print with.
_MAKES_A_MESSAGE = re.compile(
    r"(?i)_|str(?:ing)?|repr|format|join|sorted|len|bool|strip|trimspace|lower|tolower|sprint(?:f|ln)?|new|getlogger|with"
    r"|items|(?-i:[A-Z]\w*(?:Error|Exception|Warning))"
)
_SEPARATE_STATEMENTS = (nodes.Evaluate, nodes.Raise, nodes.Assert, nodes.Defer, nodes.With, nodes.Delete)


def notices_in_code(program: Program, read: Read) -> list[Site]:
    """The notice may be around the lookup, in a wrapper that is given the key, or around the call of a plain getter."""
    inner = read.trail[-1].site if read.trail else read.site
    outer_file, inner_file = program.file(read.site.path), program.file(inner.path)
    if not (outer_file and inner_file) or sum(step.note.startswith("passed to") for step in read.trail) > 1:
        return []
    outer, wrapper = outer_file.definition_at(read.site.line), inner_file.definition_at(inner.line)
    found = _served_by(program, wrapper, inner, read.key)
    if found or wrapper is outer or not _may_have_a_notice(outer) or _stores(wrapper):
        return found
    is_getter = not any(isinstance(each, _SEPARATE_STATEMENTS) for each in nodes.walk(wrapper.flow.node))
    return _served_by(program, outer, read.site, read.key) if is_getter else []


def _may_have_a_notice(where: Definition) -> bool:
    return not where.is_class and any(may_say_ignored(each.own_source) for each in {where, where.file.module})


def _served_by(program: Program, where: Definition, site: Site, key: str) -> list[Site]:
    """The notices that the lookup at `site` triggers, or those of another lookup in whose message it stands."""
    lookups = [each for each in nodes.walk(where.flow.node) if _key_of(each)] if _may_have_a_notice(where) else []
    for own in (each for each in lookups if where.file.site(each) == site):
        alike = (each for each in lookups if _is_same(_key_of(each), _key_of(own)))
        return next(filter(None, (_Notices(program, where, each, key).with_every_use() for each in alike)), [])
    return []


def _is_same(one: Node | None, other: Node | None) -> bool:
    match one, other:
        case Const(text), Const(other_text):
            return text == other_text
        case ((Name() | Field() as name), (Name() | Field() as other_name)) if nodes.dotted(name):
            return nodes.dotted(name) == nodes.dotted(other_name)
        case Field(owner, field), Field(other_owner, other_field):
            return field == other_field and _is_same(owner, other_owner)
    return one is other


def _key_of(lookup: Node) -> Expr | None:
    """The key of `get(key)`, `table[key]` or `key in table`."""
    match lookup:
        case Call(args=(key, *_)) | Index(key=key) | Op("in" | "not in", (key, _)):
            return key
    return None


def _api_of(lookup: Node) -> str | None:
    match lookup:
        case Call(callee=api) | Index(owner=api) | Op("in" | "not in", (_, api)):
            return nodes.dotted(api)
    return None


def _name_of(call: Call) -> str:
    return call.callee.name if isinstance(call.callee, Field) else getattr(call.callee, "id", "")


def _is_empty(value: Expr) -> bool:
    return isinstance(value, Const) and not value.value


def _stores(where: Definition) -> bool:
    """Whether it assigns to anything but its own locals."""
    assignments = (event.node for event in where.flow.events if isinstance(event.node, Assign))
    return any(each.op in ("global", "update") or not isinstance(each.targets[0], Name) for each in assignments)


class _Notices:
    """The notices about one key in one definition."""

    def __init__(self, program: Program, where: Definition, lookup: Node, key: str) -> None:
        self._program, self._where, self._lookup, self._key = program, where, lookup, key
        self._key_value = _key_of(lookup)

    def with_every_use(self) -> list[Site]:
        """Where they are, with the line that gives them the key. Empty when the key or its value has another use."""
        flow = self._where.flow
        notices = [(parts, body) for parts, body in self._branches() if self._is_notice(body)]
        assigned = (each for _, body in notices for each in body if isinstance(each, Assign))
        values = {id(self._lookup), *(id(each.value) for each in assigned)}
        holders = (name for name, held in flow.assigned.items() if values & set(map(id, nodes.walk(tuple(held)))))
        if not notices or not all(map(self._is_private, holders)):
            return []
        seen = {id(part) for parts, _ in notices for part in parts}
        pending: list[Node] = [flow.node]
        while pending:
            node = pending.pop()
            if id(node) not in seen and not self._only_names_the_value(node):
                given = nodes.children(node) if isinstance(node, Call) else [_key_of(node)]
                if id(node) in values or any(_is_same(each, self._key_value) for each in given):
                    return []
                seen.add(id(node))
                pending += nodes.children(node)
        file = self._where.file
        key_line = Site(file.path, file.line(self._key_value or self._lookup))
        return [key_line, *(file.site(part) for parts, _ in notices for part in parts)]

    def _only_names_the_value(self, node: Node) -> bool:
        """Whether a statement is like `value = os.getenv(key).strip()`."""
        if not isinstance(node, Assign) or node.value is None or not self._has_the_lookup(node.value):
            return False
        calls = (each for each in nodes.walk(node.value) if isinstance(each, Call) and each is not self._lookup)
        return self._sets_private_variables(node) and all(_MAKES_A_MESSAGE.fullmatch(_name_of(each)) for each in calls)

    def _has_the_lookup(self, value: Expr) -> bool:
        return any(each is self._lookup for each in nodes.walk(value))

    def _sets_private_variables(self, assignment: Assign) -> bool:
        targets = (
            part for each in assignment.targets for part in (each.values if isinstance(each, Record) else [each])
        )
        return all(isinstance(each, Name) and self._is_private(each.id) for each in targets)

    def _is_private(self, name: str) -> bool:
        """Whether no closure and no other definition can see a variable. A framework may look a `SETTING` up."""
        flow = self._where.flow
        if any(
            isinstance(each, Op) and each.op == "late" and each.args[0][0] == name for each in nodes.walk(flow.node)
        ):
            return False
        if self._where.is_module:
            return not (name.isupper() or self._is_named_elsewhere(name))
        stores = (event.node for event in flow.events if isinstance(event.node, Assign))
        return not any(each.op == "global" and nodes.dotted(each.targets[0]) == name for each in stores)

    def _is_named_elsewhere(self, name: str) -> bool:
        file = self._where.file
        imports = self._program.names.resolver(file.language).paths_imported_by
        others = (path for path in self._program.production_mentioning(name) if self._program.file(path))
        return len(file.mentioning(name)) > 1 or any(
            path != file.path and (file.support.folder_is_namespace or file.path in imports(path)) for path in others
        )

    def _branches(self) -> Iterator[tuple[Sequence[Stmt], Sequence[Stmt]]]:
        """Each branch that only a set key triggers: all its statements with the `if`, and then those that it runs."""
        root = self._where.flow.node
        caught = {
            id(each) for node in nodes.walk(root) if isinstance(node, nodes.Try) for each in statements(node.body)
        }
        for node in nodes.walk(root):
            if isinstance(node, If) and not node.orelse and self._triggers(node.test, when=True):
                if id(node) not in caught or not any(isinstance(each, nodes.Raise) for each in node.then):
                    yield [node], node.then
            elif isinstance(node, nodes.Loop | nodes.Function):
                body = [part for each in node.body for part in (each.body if isinstance(each, nodes.Block) else [each])]
                for place, each in enumerate(body):
                    if _skips_the_rest(each, node) and isinstance(each, If) and self._triggers(each.test, when=False):
                        yield body[place:], body[place + 1 :]

    def _triggers(self, test: Expr, *, when: bool) -> bool:
        return self._has_the_lookup(test) and self._shows_set(test, when)

    def _shows_set(self, test: Expr, outcome: bool) -> bool:
        """Whether a test has this outcome only when a key that it looks up is set."""
        match test:
            case Op("not", (inner,)):
                return self._shows_set(inner, not outcome)
            case Op("and" | "or" as op, parts) if (op == "and") != outcome:
                return all(self._shows_set(each, outcome) for each in parts)
            case Op("and" | "or", parts):
                shown = [self._shows_set(each, outcome) for each in parts]
                return any(shown) and all(
                    is_shown or self._only_prints(each) for is_shown, each in zip(shown, parts, strict=True)
                )
            case Op("==" | "is" | "!=" | "is not" | ">" as op, (inner, Const(value))):
                # `os.getenv(key) != ""` also holds for a key that is not set.
                is_equal = (op in ("==", "is")) == outcome
                is_unset = not value and (value != "" or self._where.file.support.zero_values or _has_default(inner))
                return (bool(value) and op != ">" if is_equal else is_unset) and self._shows_set(inner, True)
            case Op("in" | "not in" as op, (inner, Record(values=values))) if (op == "in") == outcome:
                return all(isinstance(each, Const) and each.value for each in values) and self._shows_set(inner, True)
            case Op("item" | "ok", (inner, *_)):
                return self._shows_set(inner, outcome)
            case nodes.Comprehension(clauses=(nodes.Clause(tests=(inner,)),), kind="list" | "set" | "map"):
                return outcome and self._shows_set(inner, True)
            case _ if test is self._lookup or (_api_of(test) and _api_of(test) == _api_of(self._lookup)):
                return self._is_false_when_unset(test) == outcome
            case Call(Field(inner, "strip" | "lower"), ()):
                return self._shows_set(inner, outcome)
            case Call(args=(inner,)) if _name_of(test) in ("len", "bool", "TrimSpace", "ToLower"):
                return self._shows_set(inner, outcome)
        return False

    def _is_false_when_unset(self, lookup: Expr) -> bool | None:
        """None when a key that is not set gives a default, or raises."""
        if isinstance(lookup, Op):
            return lookup.op == "in"
        if isinstance(lookup, Call):
            return all(map(_is_empty, (*lookup.args[1:], *(value for _, value in lookup.keywords)))) or None
        return self._where.file.support.zero_values or None

    def _is_notice(self, body: Sequence[Stmt]) -> bool:
        if not all(self._prints_or_exits(each) for each in body):
            return False
        parts = list(nodes.walk(tuple(body)))
        values = PossibleValues(self._program, self._where.file.language, {}, {})
        constants = [each for each in parts if isinstance(each, Name) and each.id in self._where.file.module.words]
        # A key that is only looked up again is not named.
        keys = {id(_key_of(each)) for each in parts if _api_of(each) == _api_of(self._lookup)}
        texts = [str(each.value) for each in parts if isinstance(each, Const) and id(each) not in keys]
        message = " ".join([*texts, *(text for each in constants for text in values.strings(self._where, each))])
        pieces = (
            self._key_value.args if isinstance(self._key_value, Op) and self._key_value.op in ("+", "concat") else ()
        )
        formatted = (each.args[0] if isinstance(each, Op) and each.op == "format" else each for each in pieces)
        variables = [each for each in (self._key_value, *formatted) if not isinstance(each, Const)]
        is_formatted_in = any(_is_same(each, variable) for each in parts for variable in variables)
        return (spells(message, self._key) or is_formatted_in) and says_ignored(message)

    def _prints_or_exits(self, statement: Stmt) -> bool:
        match statement:
            case nodes.Evaluate(value):
                return self._only_prints(value)
            case nodes.Raise(Call(args=args, keywords=keywords)):
                return all(map(self._only_prints, (*args, *(value for _, value in keywords))))
            case Assign((Name(name),), value) if value and len(self._where.flow.assigned.get(name, ())) == 1:
                return self._sets_private_variables(statement) and self._only_prints(value)
            case nodes.Return(value):
                last = value.values[-1] if isinstance(value, Record) and value.values else value
                is_error = self._where.file.support.errors_are_values and self._returns_an_error(last)
                is_exit = self._where.name == "main" and (value is None or isinstance(value, Const))
                return is_exit or (is_error and value is not None and self._only_prints(value))
        return False

    def _returns_an_error(self, value: Expr | None) -> bool:
        results = self._where.flow.node.results
        return isinstance(value, Call) and bool(results) and results[-1].type == "error"

    def _only_prints(self, value: Expr) -> bool:
        """Whether each call in a value prints, exits, makes a message or looks a key up."""
        calls = (each for each in nodes.walk(value) if isinstance(each, Call))
        apis = ("os.getenv", "os.environ.get", _api_of(self._lookup) or "")
        return all(_api_of(each) in apis or _is_harmless(self._program, self._where, each) for each in calls)


def _has_default(lookup: Expr) -> bool:
    """Whether a lookup gives text for a key that is not set, as `get(key, "")` and `get(key, "").strip()` do."""
    return isinstance(lookup, Call) and (not lookup.args or any(each[0] == "" for each in lookup.args[1:]))


def _skips_the_rest(statement: Stmt, around: nodes.Loop | nodes.Function) -> bool:
    match statement:
        case If(then=(nodes.Jump("continue", ""),), orelse=()):
            return isinstance(around, nodes.Loop)
        case If(then=(nodes.Return(None | Const(None)),), orelse=()):
            return isinstance(around, nodes.Function)
    return False


def _is_harmless(program: Program, where: Definition, call: Call, *, follow: bool = True) -> bool:
    """A function of this tree is judged by its body, and any other by its name."""
    name = _name_of(call)
    if name in ("write", "WriteString", "flush") or name.startswith("Fprint"):
        stream = call.args[0] if name.startswith("Fprint") and call.args else call.callee
        return re.search(r"(?i)std(?:err|out)", nodes.dotted(stream) or getattr(stream, "name", "")) is not None
    targets = callees(program, where, call) if follow else []
    if not targets or targets[0].is_class:
        return bool(_PRINTS_OR_EXITS.fullmatch(name) or _MAKES_A_MESSAGE.fullmatch(name))
    inner = ((each, event.node) for each in targets for event in each.flow.events)
    return not any(map(_stores, targets)) and (
        bool(_PRINTS_OR_EXITS.fullmatch(name))
        or all(_is_harmless(program, each, node, follow=False) for each, node in inner if isinstance(node, Call))
    )
