"""Finds the functions of a change that report success whatever happens.

    func reload(path string) error { return nil }       // IDLE: no path does any work

    func verify(want string, known []string) error {    // CANNOT_REFUSE: the comparison decides nothing
        for _, name := range known { if name == want { return nil } }
        return nil
    }

A function with nothing to do looks the same as a stub, so its place decides: a method that an interface asks for, a
hook and a platform's variant are left alone, unless their own text says that they are unfinished.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from goalint.analyses.delivery.edits import Edited, text_with_comment
from goalint.analyses.delivery.exposure import Exposure, is_prescribed
from goalint.analyses.delivery.model import Stub, StubKind
from goalint.analyses.delivery.results import (
    does_work,
    effects_in,
    is_action,
    is_constant,
    is_success,
    passes_on,
    results_from,
    returns_an_error,
    says_success,
    unfinished_mark,
)
from goalint.analyses.guards.naming import guard_name, words_of
from goalint.analyses.guards.signs import is_logging_call
from goalint.base.places import Role, Site, Step
from goalint.engine.facts.nodes import (
    Assign,
    Call,
    Evaluate,
    Function,
    If,
    Name,
    Param,
    Raise,
    Record,
    Return,
    encloses,
    walk,
)
from goalint.engine.flow.building import graph_of
from goalint.engine.flow.graph import PointKind
from goalint.engine.flow.queries import reachable
from goalint.engine.link.callers import references
from goalint.engine.link.files import Definition
from goalint.engine.link.program import Program

_CHECKING = frozenset({"verify", "validate", "check", "authorize", "authenticate", "require", "enforce", "valid"})
_MAKING_A_VALUE = frozenset({"ok", "success", "new", "response", "envelope"})
# Matches `NoopStore`, `subclasses override this` and `nothing to do on Windows`.
_MEANT_TO_BE_EMPTY = (
    r"(?i)\bno-?op|noop|\bnop|\bnull_|(?-i:[Nn]ull[A-Z]|Discard|Disabled)|overrid|subclass|\bhook|abstract|overload"
    r"|nothing to|does nothing|deprecated|compatib|no longer|not (?:needed|supported|applicable|required)|unsupported"
    r"|intentional|by default|default implementation|always (?:returns?|succeeds|true)|dry.?run"
    r"|@\w+\.(?:group|callback)\b"
)
# Matches a dependency and a decorator that refuse a request before its handler runs.
_CHECKS_BEFORE_IT = rb"(?:Depends|Security)\(|@[\w.]*(?:require|auth|valid|permi)"
# Matches `healthz` and `ping`, whose job is a constant.
_PROBES = r"health\w*|ping|live(?:z|ness)?|alive|read(?:y|yz|iness)|heartbeat|version"
# Matches `refuse` and `blocks`.
_REFUSING = r"(?i)\b(?:refus|reject|block|den[yi]|prevent|forbid|enforc|fail|abort|requir)"


class Stubs:
    def __init__(self, program: Program, exposure: Exposure, claimed: str) -> None:
        self._program, self._exposure = program, exposure
        self._claims_refusal = re.search(_REFUSING, claimed) is not None

    def within(self, edit: Edited) -> Iterator[Stub]:
        where = edit.head
        if where.is_class:
            return
        for function in where.flow.scopes.values():
            is_whole = function.at == where.at
            if is_whole and not where.is_module:
                yield from self._in_definition(edit, function)
            elif not is_whole and where.file.line(function) in edit.added:
                yield from _in_closure(where, function)

    def _in_definition(self, edit: Edited, function: Function) -> Iterator[Stub]:
        where, old = edit.head, edit.base
        stub = self._judged(where, function)
        if old is None or old.is_class:
            yield from filter(None, [stub])
        elif stub and self._hid_nothing(old) and _results_differ(where, old):
            yield stub
        elif old.file.path == where.file.path:
            yield from _emptied(where, function, old)

    def _hid_nothing(self, old: Definition) -> bool:
        """Whether the base's version did its work, or else did not say that it had."""
        function = old.flow.node
        if _is_idle(old, function):
            return all(each.value is None for each in results_from(old, function))
        return self._judged(old, function) is None

    def _judged(self, where: Definition, function: Function) -> Stub | None:
        words = words_of(where.name)
        is_check = not _CHECKING.isdisjoint((*words[:1], *words[-1:])) or _allows_with_true(where)
        if not _is_idle(where, function):
            return _idle_comparison(where, function) if is_check else None
        text, results = text_with_comment(where.file, where.at), results_from(where, function)
        mark = unfinished_mark(where, function, text)
        is_probe = not mark and any(re.fullmatch(_PROBES, word) for word in words)
        if not results or is_probe or not self._stands_for_work(where, function, results, is_check, bool(mark)):
            return None
        if _is_variant(where) or self._is_hook(where) or (not mark and self._may_be_empty(where, text)):
            return None
        steps = [Step(where.file.site(each), "it returns here") for each in results if each.at != function.at]
        if mark:
            line = where.file.last_line(where.at) - mark.string.count("\n", mark.start())
            steps.insert(0, Step(Site(where.file.path, line), f'its own text says "{mark[0]}"'))
        return Stub(StubKind.CANNOT_REFUSE if is_check else StubKind.IDLE, where, where.site, tuple(steps))

    def _stands_for_work(
        self, where: Definition, function: Function, results: list[Return], is_check: bool, is_marked: bool
    ) -> bool:
        """Whether an idle function's results, with its name or its own text, show that it was meant to do something."""
        succeeds = all(is_success(where, function, each.value) for each in results) or _answers_ok(where, function)
        is_fixed = all(is_constant(each.value) for each in results) and len({*map(_shape, results)}) == 1
        is_blank = is_fixed and not any(_shape(results[0])) and not _refuses(results[0])
        has_inputs, words = bool(_inputs(where, function)), words_of(where.name)
        if is_marked:
            return succeeds or (is_fixed and not _refuses(results[0]))
        if is_check:
            warns = any(isinstance(each, Call) and is_logging_call(each) for each in walk(function.body))
            is_advice = warns and not self._claims_refusal and not all(map(_is_true, results))
            is_done_around_it = re.search(_CHECKS_BEFORE_IT, where.own_source) is not None
            return (
                not is_advice
                and not is_done_around_it
                and (succeeds or (is_blank and (has_inputs or words[0] != "check")))
            )
        if _computes(where, function, results):
            return False
        if is_action(where.name):
            return succeeds or (is_blank and not function.body and not where.owner and not self._is_a_callback(where))
        only_gives_a_value = words[:1] == ["get"] or not _MAKING_A_VALUE.isdisjoint(words)
        return succeeds and has_inputs and not only_gives_a_value and self._is_called_outright(where)

    def _is_a_callback(self, where: Definition) -> bool:
        uses = references(self._program, where, (Role.PRODUCTION,))
        return bool(uses) and not any(use.call for use in uses)

    def _is_called_outright(self, where: Definition) -> bool:
        """Whether it is a route or code calls it, so that it is no callback which had to be given."""
        uses = references(self._program, where, (Role.PRODUCTION,))
        return bool(where.node.decorators and not where.owner) or any(use.call for use in uses)

    def _may_be_empty(self, where: Definition, text: str) -> bool:
        """Whether its text or its place explains why it has nothing to do."""
        if re.search(_MEANT_TO_BE_EMPTY, f"{where.owner} {text}"):
            return True
        if not where.owner:
            return False
        kind = self._program.names.owner(where)
        if kind is None or self._exposure.has_active_base(kind) or is_prescribed(self._program, where):
            return True
        # A method that no code calls on its own type is there for an interface, which need not be declared.
        uses = references(self._program, where, (Role.PRODUCTION,))
        return not uses or (where.file.support.static_types and not all(use.certain for use in uses))

    def _is_hook(self, where: Definition) -> bool:
        """Whether it is there for subclasses to replace."""
        names = self._program.names
        kind = names.owner(where)
        if kind is None or where.file.support.static_types:
            return False
        is_abstract = re.search(rb"abstractmethod|@(?:\w+\.)?overload", where.own_source) is not None
        is_protocol = any(getattr(each, "name", "").endswith("Protocol") for each in names.bases(kind))
        subclasses = names.subclasses(kind, tuple(Role))
        is_named_so = re.match(r"_*(?:on|before|after|pre|post)_", where.name) is not None
        return (
            is_abstract or is_protocol or is_named_so or any(names.own_methods(each, where.name) for each in subclasses)
        )


def _shape(result: Return) -> tuple[object, ...]:
    return tuple(getattr(each, "value", None) for each in walk(result.value)) if result.value else ()


def _is_true(result: Return) -> bool:
    return _shape(result) == (True,)


def _refuses(result: Return) -> bool:
    return any(each is False for each in _shape(result))


def _allows_with_true(where: Definition) -> bool:
    named = guard_name(where.name, (where.owner,))
    return bool(named and named.allows_with and not named.vague)


def _is_idle(where: Definition, function: Function) -> bool:
    return next(effects_in(where, function), None) is None


def _inputs(where: Definition, function: Function) -> list[str]:
    return [each.name for each in function.params[where.file.support.has_receiver(where) :]]


def _computes(where: Definition, function: Function, results: list[Return]) -> bool:
    """Whether it gives a value beside its error, or tells its inputs apart."""
    firsts = (each.value.values[0] for each in results if isinstance(each.value, Record) and each.value.values)
    is_value = len(function.results) > 1 and not all(is_constant(each) or says_success(each) for each in firsts)
    return is_value or (not returns_an_error(where, function) and len({*map(_shape, results)}) > 1)


def _answers_ok(where: Definition, function: Function) -> bool:
    """Whether it is a handler that writes a status of success, and no other."""
    statuses = [
        each
        for each in walk(function.body)
        if isinstance(each, Call) and "WriteHeader" in where.file.source(each.callee)
    ]
    return bool(statuses) and all(says_success(arg) for each in statuses for arg in each.args)


def _is_variant(where: Definition) -> bool:
    """Whether its file is built only for some platform or with some tag."""
    return bool(where.file.support.build_variant(where.file.path)) or b"//go:build" in where.file.data[:2000]


def _results_differ(where: Definition, old: Definition) -> bool:
    """False for a function that was idle, and still returns nothing: the edit only touched it."""
    return not _is_idle(old, old.flow.node) or any(each.value for each in results_from(where, where.flow.node))


def _emptied(where: Definition, function: Function, old: Definition) -> Iterator[Stub]:
    """A function that made a call in the base, and now only returns a constant."""
    if not _is_idle(where, function) or not all(is_constant(each.value) for each in results_from(where, function)):
        return
    work = next((each for each in effects_in(old, old.flow.node) if isinstance(each, Call)), None)
    if work and not _is_variant(where) and not re.search(_MEANT_TO_BE_EMPTY, text_with_comment(where.file, where.at)):
        step = Step(old.file.site(work), "the base did this work").in_base()
        yield Stub(StubKind.REPLACED, where, where.site, (step,), old.file.source(work.callee))


def _in_closure(where: Definition, function: Function) -> Iterator[Stub]:
    """A closure has no name to judge it by, so only its own text can call it a stub."""
    mark = unfinished_mark(where, function, where.file.source(function))
    if mark and all(map(passes_on, effects_in(where, function))) and not _is_variant(where):
        values = [each.value for each in results_from(where, function)]
        if values and all(each is None or passes_on(each) or is_success(where, function, each) for each in values):
            site = Site(where.file.path, where.file.line(function))
            line = site.line + mark.string.count("\n", 0, mark.start())
            step = Step(site._replace(line=line), f'its own text says "{mark[0]}"')
            yield Stub(StubKind.IDLE, where, site, (step,), name=function.name or "a function literal")


def _idle_comparison(where: Definition, function: Function) -> Stub | None:
    """A test that is a parameter's only use, and after which every path succeeds with no more work."""
    written = where.node
    assert isinstance(written, Function)
    for point in graph_of(function, where.file.language).points:
        test = point.node
        if not isinstance(test, If) or not any(isinstance(each, Return) for each in test.then):
            continue
        own = (
            each.name for each in walk(test.test) if isinstance(each, Param) and each.name in _inputs(where, function)
        )
        uses = {
            name: [each for each in walk(written.body) if isinstance(each, Name) and each.id == name] for name in own
        }
        sole = [
            name for name, found in uses.items() if found and all(encloses(test.test.at, each.at) for each in found)
        ]
        results = results_from(where, function, point)
        if sole and len(results) > 1 and all(is_success(where, function, each.value) for each in results):
            later = (each.node for each in reachable(point) if each.kind is PointKind.STATEMENT)
            if not any(_acts(where, each) for each in later):
                steps = [Step(where.file.site(test.test), f"this is the only use of `{sole[0]}`")]
                steps += [Step(where.file.site(each), "it succeeds here") for each in results]
                return Stub(StubKind.DECIDES_NOTHING, where, where.site, tuple(steps), sole[0])
    return None


def _acts(where: Definition, statement: object) -> bool:
    """Whether a statement does something with an outcome. A call whose value is used only asks."""
    match statement:
        case Evaluate(Call() as call) | Assign((Name("_"),), Call() as call):
            return does_work(where, call) or is_logging_call(call)
        case Assign(targets):
            return not all(isinstance(each, Name | Record) for each in targets)
    return isinstance(statement, Raise | Evaluate)
