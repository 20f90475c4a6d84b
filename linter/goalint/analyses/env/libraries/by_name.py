"""Finds a library's calls by the method's name, for a library whose objects are too hard to follow.

    def add_flags(parser):                                   # a parser, a group, a subcommand or a mock
        parser.add_argument("--port", env_var="APP_PORT")    # found, whatever `parser` is

Such a call counts unless it is known to run other code. It becomes a *config call* of a `Configures` row
(`config_calls.py`), and an argument that is a parameter takes each value that the program passes.
`Unfollowed` is for the uses of a library that no row explains.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from goalint.analyses.env.effects import Effect, EffectKind, Frame, TracedEffect
from goalint.analyses.env.libraries.arguments import values
from goalint.analyses.env.libraries.config_calls import ConfigCall, Configures, Derive
from goalint.analyses.env.libraries.rows import Searches
from goalint.base.places import Role
from goalint.engine.facts.nodes import Call, Field, Name, Node, Param, encloses, walk
from goalint.engine.link.words import MARKS
from goalint.engine.solve.choices import blank, choices, is_supplied
from goalint.engine.solve.evaluator import Solver
from goalint.engine.solve.terms import HOLE_MARK, NIL, UNKNOWN, Bound, Code, How, Items, Outside, Place, Term, Text


def last_name(node: Node) -> str:
    """`config` for `config`, `app.config` and `app.config()`."""
    while isinstance(node, Call):
        node = node.callee
    return node.name if isinstance(node, Field | Param) else node.id if isinstance(node, Name) else ""


def calls_named(solver: Solver, word: str, roles: tuple[Role, ...]) -> Iterator[tuple[Frame, Call]]:
    for where in solver.program.mentioning(word, solver.language, roles):
        solver.touched.add(where)  # The cached answer depends on it.
        for event in where.flow.events:
            if isinstance(call := event.node, Call) and not isinstance(call.callee, Call) and last_name(call) == word:
                solver.begin()
                yield Frame(where, event), call


def _is_other_code(solver: Solver, callee: Term, library: str) -> bool:
    """Whether a callee is a function of this tree, a method of a container, or by its type another library's."""
    while isinstance(callee, Bound):
        callee = callee.args[0]
    if not isinstance(callee, Outside):
        return isinstance(callee, Code)
    is_typed = solver.support.static_types and "()" not in callee.head
    return callee.head.startswith(("list.", "dict.")) or (is_typed and library not in callee.head)


class _ByName(NamedTuple):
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
            wrapped = {config.traced.place for config in configs if is_supplied(config.traced.effect.terms[0])}
            for traced in derive(solver, configs):
                yield _at_caller(traced.effect) if traced.place in wrapped else traced.effect

    def _config_calls(self, solver: Solver, row: Configures, roles: tuple[Role, ...]) -> Iterator[ConfigCall]:
        for frame, call in calls_named(solver, row.name.rpartition(".")[2], roles):
            where = frame.definition
            callees = choices(solver, solver.value(where, call.callee), blank)
            if callees and all(_is_other_code(solver, each, self.library) for each in callees):
                continue
            receiver = solver.value(where, call.callee.owner) if isinstance(call.callee, Field) else NIL
            recorded = row.recorded(solver, solver.arguments(where, call))
            traced = TracedEffect(Effect(EffectKind.CONFIGURE, (recorded, receiver), row.via), frame.place, (frame,))
            for chosen in values(solver, recorded):
                yield ConfigCall(row, chosen.args if isinstance(chosen, Items) else (UNKNOWN,), receiver, traced)


def _at_caller(read: Effect) -> Effect:
    """A read inside a wrapper, moved to the last literal of its key that stands outside the wrapper."""
    assert read.place
    wrapper = read.place.definition
    for origin in reversed(getattr(read.terms[0], "origins", ())):
        if origin.how is How.LITERAL and not (origin.file is wrapper.file and encloses(wrapper.at, origin.at)):
            return read._replace(place=Place(origin.file.definition_at(origin.file.line(origin.at)), origin.at))
    return read


def by_name(library: str, *rows: Configures, only_with: str = "") -> Searches:
    """One search for the calls of `rows`, in a program that spells `only_with`. `library` is a part of its path.

    A row's positions do not count the receiver.
    """
    return Searches(rows[0].name, _ByName(library, rows, only_with))


class Unfollowed(NamedTuple):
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
                solver.touched.add(where)
                uses = (each for each in walk(where.node) if name in (*each, *dict(getattr(each, "keywords", ()))))
                if use := next(uses, None):
                    yield Effect(EffectKind.READ, (Text(self.prefix + HOLE_MARK),), name, place=Place(where, use.at))
