"""Config calls: those that tell a library how to derive keys, by a prefix, a struct to fill or an option.

    type Config struct { Port int }
    envconfig.Process("app", &config)     // a config call, from which the library's `derive` makes a read of APP_PORT

The tracker takes such a call up through wrappers as it does a read. Once all of them are known, `derive` turns them
into reads. Whatever it cannot tell becomes a hole in the key. A library's module has a `Configures` row for each such
function, and writes its own `derive`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import chain, repeat
from typing import NamedTuple

from goalint.analyses.env.effects import CallContext, Effect, EffectKind, TracedEffect
from goalint.analyses.env.libraries.arguments import texts
from goalint.analyses.env.libraries.rows import Row
from goalint.analyses.env.model import Style
from goalint.engine.facts.nodes import encloses
from goalint.engine.solve.arguments import Arguments
from goalint.engine.solve.containers import ENVIRON_TABLE
from goalint.engine.solve.evaluator import Solver
from goalint.engine.solve.library import of_all
from goalint.engine.solve.terms import (
    NIL,
    UNKNOWN,
    Items,
    Operation,
    Place,
    Term,
    Text,
)
from goalint.engine.solve.types import made

TOGETHER = Operation(lambda solver, _, *operands: Items(None, operands), partial=True)
"""A list of values that are chosen together, so that a loop over pairs keeps its pairs."""


class ConfigCall(NamedTuple):
    """One call, with one choice of its arguments."""

    row: Configures
    arguments: tuple[Term, ...]
    receiver: Term
    traced: TracedEffect

    def argument(self, position: int, default: Term = UNKNOWN) -> Term:
        return self.arguments[position] if position < len(self.arguments) else default

    def texts(self, solver: Solver, position: int) -> list[Text]:
        return texts(solver, self.argument(position))

    def read(self, key: Text, feeds: str = "", place: Place | None = None, style: Style = Style.DIRECT) -> TracedEffect:
        """A read that follows from this call. Its place is where the call spells the key, unless one is given."""
        if place is None:
            where, at = self.traced.place
            spelled = (each.at for each in key.origins if each.file is where.file and encloses(at, each.at))
            place = Place(where, max(spelled, default=at))
        effect = Effect(EffectKind.READ, (key,), self.row.via, style, place=place, feeds=frozenset({feeds} - {""}))
        return self.traced._replace(effect=effect, place=place)


Derive = Callable[[Solver, list[ConfigCall]], Iterable[TracedEffect]]
"""Turns all the config calls of one library into reads."""


@dataclass(frozen=True)
class TakesKey:
    """The `derive` of a call that reads the key in its first recorded argument, as `spelled` turns it."""

    spelled: Callable[[str], str] = str

    def __call__(self, solver: Solver, configs: list[ConfigCall]) -> Iterable[TracedEffect]:
        for config in configs:
            yield from (config.read(Text(self.spelled(key.head), key.origins)) for key in config.texts(solver, 0))


@dataclass(frozen=True)
class Configures(Row):
    """Records `count` arguments from `first` on, or all of them. The one before `first` is kept as the receiver.

    `topic` tells apart the functions that share one `derive`.
    """

    derive: Derive
    topic: str = ""
    first: int = 0
    count: int | None = None
    keywords: tuple[str, ...] = ()
    """When set, these arguments are recorded, and nil for a missing one. The first `count` may be given by position.

    `*` stands for the list of all positional arguments.
    """

    def recorded(self, solver: Solver, given: Arguments) -> Term:
        if self.keywords:
            positions = chain(range(self.first, self.first + (self.count or 0)), repeat(None))
            named = zip(positions, self.keywords, strict=False)
            found = (given.rest(solver) if name == "*" else given.get(solver, at, name, NIL) for at, name in named)
            return TOGETHER(solver, *found)
        return of_all(TOGETHER)(solver, Arguments(given.place, given.positional[self.first :][: self.count]))

    def effects(self, context: CallContext, given: Arguments) -> Iterable[Effect]:
        receiver = given.get(context.solver, self.first - 1, "", UNKNOWN) if self.first else NIL
        yield Effect(EffectKind.CONFIGURE, (self.recorded(context.solver, given), receiver), self.via, row=self)


@dataclass(frozen=True)
class ConfiguresAndMakes(Configures):
    """A config call whose result is handed to another, as an option is."""

    def result(self, solver: Solver, given: Arguments) -> Term:
        return made(self.name, given)


@dataclass(frozen=True)
class ConfiguresAndCopies(Configures):
    """A config call that returns a copy of the environment and an error."""

    def result(self, solver: Solver, given: Arguments) -> Term:
        return Items(None, (ENVIRON_TABLE, UNKNOWN))
