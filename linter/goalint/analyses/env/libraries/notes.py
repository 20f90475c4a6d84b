"""Calls that read nothing by themselves, but say how a library derives keys: a prefix, a struct to fill, an option.

The tracker takes a note up through wrappers as it does a read. Once all are known, the library's `derive` turns them
into reads. Whatever it cannot tell becomes a hole in the key.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from goalint.analyses.env.model import Style
from goalint.analyses.env.rows import Act, Deed, Row, Scene, Surveys
from goalint.analyses.env.tracker import Trace, Tracker, frame_at
from goalint.engine.facts.nodes import Call, Const, encloses
from goalint.engine.solve import strings
from goalint.engine.solve.arguments import Arguments
from goalint.engine.solve.choices import choices, entries
from goalint.engine.solve.evaluator import Solver
from goalint.engine.solve.library import of_all
from goalint.engine.solve.terms import (
    GAP,
    NIL,
    UNKNOWN,
    Bound,
    Items,
    Made,
    Opaque,
    Operation,
    Place,
    Some,
    Term,
    Text,
    unwrapped,
)
from goalint.engine.solve.types import made

HOLE = Text(GAP)
TOGETHER = Operation(lambda solver, _, *operands: Items(None, operands), partial=True)
"""A list of values that are chosen together, so that a loop over pairs keeps its pairs."""


class Note(NamedTuple):
    """One call, with one choice of its arguments."""

    row: Notes
    arguments: tuple[Term, ...]
    receiver: Term
    trace: Trace

    def argument(self, position: int, default: Term = UNKNOWN) -> Term:
        return self.arguments[position] if position < len(self.arguments) else default

    def read(self, key: Text, feeds: str = "", place: Place | None = None, style: Style = Style.DIRECT) -> Trace:
        """A read that follows from this call. Its place is where the call spells the key, unless one is given."""
        if place is None:
            where, at = self.trace.place
            spelled = (each.at for each in key.origins if each.file is where.file and encloses(at, each.at))
            place = Place(where, max(spelled, default=at))
        deed = Deed(Act.READ, (key,), self.row.via, style, place=place, feeds=frozenset({feeds} - {""}))
        return self.trace._replace(deed=deed, place=place)


Derive = Callable[[Solver, list[Note]], Iterable[Trace]]


@dataclass(frozen=True)
class Notes(Row):
    """Notes `count` arguments from `first` on, or all of them. The one before `first` is kept as the receiver."""

    derive: Derive
    topic: str = ""
    first: int = 0
    count: int | None = None

    def noted(self, solver: Solver, given: Arguments) -> Term:
        return of_all(TOGETHER)(solver, Arguments(given.place, given.positional[self.first :][: self.count]))

    def deeds(self, scene: Scene, given: Arguments) -> Iterable[Deed]:
        receiver = given.get(scene.solver, self.first - 1, "", UNKNOWN) if self.first else NIL
        yield Deed(Act.NOTE, (self.noted(scene.solver, given), receiver), self.via, row=self)


@dataclass(frozen=True)
class NotesAndMakes(Notes):
    def result(self, solver: Solver, given: Arguments) -> Term:
        return made(self.name, given)


def derive(tracker: Tracker, traces: Iterable[Trace]) -> list[Trace]:
    groups: dict[Derive, list[Note]] = {}
    for trace in traces:
        row, (noted, receiver) = trace.deed.row, trace.deed.terms
        assert isinstance(row, Notes)
        with tracker.budget(trace.frames[-1]):
            for chosen in values(tracker.solver, noted):
                arguments = chosen.args if isinstance(chosen, Items) else (UNKNOWN,)
                groups.setdefault(row.derive, []).append(Note(row, arguments, receiver, trace))
    found: list[Trace] = []
    for function, notes in groups.items():
        with tracker.budget(notes[0].trace.frames[-1]):
            found += function(tracker.solver, notes)
    return found


def survey(tracker: Tracker, rows: list[Surveys]) -> Iterator[Trace]:
    for deed in (deed for row in rows for deed in row.find(tracker.solver, tracker.heat.roles)):
        assert deed.place is not None
        where, at = deed.place
        yield Trace(deed, deed.place, (frame_at(where, Const(None, at)),))


def values(solver: Solver, term: Term) -> list[Term]:
    """All that `term` can be, given what the whole program passes and stores."""
    solver.begin()
    return choices(solver, solver.force(term), solver.stores.values)


def texts(solver: Solver, term: Term) -> list[Text]:
    """The strings that `term` can be. Nil is the empty one."""
    options = map(unwrapped, values(solver, term))
    found = (each if isinstance(each, Text) else Text("" if each == NIL else strings.text_of(each)) for each in options)
    return list(dict.fromkeys(found)) or [HOLE]


def members(solver: Solver, term: Term) -> list[Term]:
    """The elements of a list, or a lone value as it is."""
    found: list[Term] = []
    for option in values(solver, term):
        if isinstance(unwrapped(option), Items):
            for entry in entries(solver, option, solver.stores.values):
                found += values(solver, entry.args[0] if isinstance(entry, Some) else entry)
        else:
            found.append(option)
    return found


def field_of(solver: Solver, owner: Term, name: str, default: Term = NIL) -> list[Term]:
    """A field of a Go library's struct, which is `default` where the literal leaves it out."""
    if isinstance(owner, Opaque) or owner == NIL:
        return [default if owner == NIL else UNKNOWN]
    found = values(solver, solver.objects.member(owner, name))
    return [default if isinstance(each, Bound) else each for each in found]


def made_by(term: Term, *names: str) -> Arguments | None:
    """The arguments of `term`, if it is the result of a function whose last name is one of `names`."""
    return Arguments.of(term) if isinstance(term, Made) and term.head.name.rpartition(".")[2] in names else None


def call_at(place: Place) -> Call | None:
    events = (event.node for event in place.definition.flow.events)
    return next((node for node in events if node.at == place.at and isinstance(node, Call)), None)
