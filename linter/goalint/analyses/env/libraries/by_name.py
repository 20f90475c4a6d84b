"""Finds a library's calls by the method's name, for a library whose objects are too hard to follow.

    def add_flags(parser):                                   # a parser, a group, a subcommand or a mock
        parser.add_argument("--port", env_var="APP_PORT")    # found, whatever `parser` is

Such a call counts unless it is known to run other code. It becomes a *config call* of a `Configures` row
(`config_calls.py`), once for each call of the wrapper around it, if its arguments are parameters.
`Unfollowed` is for the uses of a library that no row explains.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from goalint.analyses.env.effects import Effect, EffectKind, Frame, TracedEffect, frame_at
from goalint.analyses.env.libraries.arguments import values
from goalint.analyses.env.libraries.config_calls import ConfigCall, Configures, Derive
from goalint.analyses.env.libraries.rows import Searches
from goalint.base import limits
from goalint.base.places import Role
from goalint.engine.facts.nodes import Call, Field, Name, Node, Param, walk
from goalint.engine.link.callers import references
from goalint.engine.link.words import MARKS
from goalint.engine.solve.choices import blank, choices
from goalint.engine.solve.evaluator import Solver
from goalint.engine.solve.functions import Binding
from goalint.engine.solve.terms import (
    HOLE_MARK,
    NIL,
    UNKNOWN,
    Argument,
    Bound,
    Code,
    Items,
    Outside,
    Place,
    Scope,
    Term,
    Text,
)
from goalint.engine.solve.types import code_of, instance_of


def last_name(node: Node) -> str:
    """`config` for `config`, `app.config` and `app.config()`."""
    while isinstance(node, Call):
        node = node.callee
    return node.name if isinstance(node, Field | Param) else node.id if isinstance(node, Name) else ""


def calls_named(solver: Solver, word: str, roles: tuple[Role, ...]) -> Iterator[tuple[Frame, Call]]:
    """The calls of a function or method named `word`, and those that have such a keyword."""
    for where in solver.searching(solver.program.mentioning(word, solver.language, roles)):
        for event in where.flow.events:
            call = event.node
            if isinstance(call, Call):
                is_named = not isinstance(call.callee, Call) and last_name(call) == word
                if is_named or word in dict(call.keywords):
                    solver.begin(path=where.file.path)
                    yield Frame(where, event), call


def _is_other_code(solver: Solver, callee: Term, library: str) -> bool:
    """Whether a callee is a function of this tree, the `add` of a set, or by its type another library's."""
    while isinstance(callee, Bound):
        callee = callee.args[0]
    if not isinstance(callee, Outside):
        return isinstance(callee, Code)
    is_typed = solver.support.static_types and "()" not in callee.head
    return callee.head == "list.add" or (is_typed and library not in callee.head)


@dataclass(frozen=True)
class _ByName:
    library: str
    rows: tuple[Configures, ...]
    only_with: str

    def __call__(self, solver: Solver, roles: tuple[Role, ...]) -> Iterator[Effect]:
        if self.only_with and not solver.program.paths_mentioning(self.only_with, solver.language, roles):
            return
        by_derive: dict[Derive, list[ConfigCall]] = {}
        for row in self.rows:
            by_derive.setdefault(row.derive, []).extend(self._config_calls(solver, row, roles))
        for derive, configs in by_derive.items():
            yield from (traced.effect for traced in derive(solver, configs))

    def _config_calls(self, solver: Solver, row: Configures, roles: tuple[Role, ...]) -> Iterator[ConfigCall]:
        word = row.name.rpartition(".")[2]
        for frame, call in calls_named(solver, word, roles):
            where = frame.definition
            callees = [] if word in row.keywords else choices(solver, solver.value(where, call.callee), blank)
            if callees and all(_is_other_code(solver, each, self.library) for each in callees):
                continue
            receiver = solver.value(where, call.callee.owner) if isinstance(call.callee, Field) else NIL
            recorded = row.recorded(solver, solver.arguments(where, call))
            traced = TracedEffect(Effect(EffectKind.CONFIGURE, (recorded, receiver), row.via), frame.place, (frame,))
            for each in _through_wrappers(solver, traced, roles):
                for chosen in values(solver, each.effect.terms[0]) or [UNKNOWN]:
                    arguments = chosen.args if isinstance(chosen, Items) else (UNKNOWN,)
                    yield ConfigCall(row, arguments, each.effect.terms[1], each)


def _through_wrappers(solver: Solver, traced: TracedEffect, roles: tuple[Role, ...]) -> Iterator[TracedEffect]:
    """A config call as each caller makes it, so that one caller's flag is not paired with another's key."""
    where, terms = traced.place.definition, traced.effect.terms
    is_open = any(isinstance(each, Argument) and each.head.scope == Scope(where, where.at) for each in terms[0].free)
    is_followed = is_open and len(traced.frames) <= limits.CONFIG_WRAPPERS and where.name != solver.support.initializer
    uses = list(references(solver.program, where, roles)) if is_followed else []
    if not uses or not all(use.call for use in uses):
        yield traced
        return
    for caller, call in ((use.caller, use.call) for use in uses if use.call):
        solver.begin()
        given, frame = solver.arguments(caller, call), frame_at(caller, call)
        if where.owner and not isinstance(solver.value(caller, call.callee), Code):
            given = given.with_receiver(instance_of(owner) if (owner := solver.program.names.owner(where)) else UNKNOWN)
        binding = Binding(solver, code_of(where), given)
        effect = traced.effect._replace(terms=tuple(solver.substitute(term, binding) for term in terms))
        yield from _through_wrappers(solver, TracedEffect(effect, frame.place, (*traced.frames, frame)), roles)


def by_name(library: str, *rows: Configures, only_with: str = "") -> Searches:
    """One search for the calls of `rows`, in a program that spells `only_with`. `library` is a part of its path.

    A row's positions do not count the receiver. One that is named after a keyword stands for any call that has it.
    """
    return Searches(rows[0].name, _ByName(library, rows, only_with))


@dataclass(frozen=True)
class Unfollowed:
    """A search by which code that has one of `words`, in a file that has `beside`, reads any key under `prefix`."""

    words: tuple[str, ...]
    beside: str
    prefix: str = ""

    def __call__(self, solver: Solver, roles: tuple[Role, ...]) -> Iterator[Effect]:
        program = solver.program
        for word in self.words:
            name = word.lstrip(MARKS)
            paths = program.having(self.beside, program.paths_mentioning(word, solver.language, roles))
            for where in (each for file in program.files(paths) for each in file.mentioning(word)):
                uses = (each for each in walk(where.node) if name in (*each, *dict(getattr(each, "keywords", ()))))
                if use := next(uses, None):
                    yield Effect(EffectKind.READ, (Text(self.prefix + HOLE_MARK),), name, place=Place(where, use.at))
