"""Adds the reads that are known only once the worklist is empty.

    viper.SetEnvPrefix("app"); viper.AutomaticEnv()    # two config calls, anywhere in the program
    viper.GetInt("port")                               # with both of them, this one reads APP_PORT

The tracker only records such *config calls*. Here each library's `derive` function turns all of its own into reads.
Some libraries also read keys that no call shows, such as those in a type annotation. A `Searches` row finds those.
"""

from __future__ import annotations

from collections.abc import Iterable

from goalint.analyses.env.effects import TracedEffect, frame_at
from goalint.analyses.env.libraries.arguments import values
from goalint.analyses.env.libraries.config_calls import ConfigCall, Configures, Derive
from goalint.analyses.env.libraries.rows import Searches
from goalint.analyses.env.tracking.cursor import Cursor
from goalint.base.places import Role
from goalint.engine.facts.nodes import Const
from goalint.engine.solve.evaluator import Solver
from goalint.engine.solve.terms import UNKNOWN, Items


def configured_reads(solver: Solver, cursor: Cursor, effects: Iterable[TracedEffect]) -> list[TracedEffect]:
    """Gives each library all of its config calls at once, one for each choice of a call's arguments."""
    by_library: dict[Derive, list[ConfigCall]] = {}
    for traced in effects:
        row, (recorded, receiver) = traced.effect.row, traced.effect.terms
        assert isinstance(row, Configures)
        with cursor.at(traced.frames[-1]):
            for chosen in values(solver, recorded):
                arguments = chosen.args if isinstance(chosen, Items) else (UNKNOWN,)
                by_library.setdefault(row.derive, []).append(ConfigCall(row, arguments, receiver, traced))
    found: list[TracedEffect] = []
    for derive, calls in by_library.items():
        with cursor.at(calls[0].traced.frames[-1]):
            found += derive(solver, calls)
    return found


def searched_reads(solver: Solver, cursor: Cursor, rows: list[Searches], roles: tuple[Role, ...]) -> list[TracedEffect]:
    """The reads that rows find by a search of their own."""
    found = []
    for row in rows:
        with cursor.in_search():
            for effect in row.find(solver, roles):
                assert effect.place is not None
                where, at = effect.place
                found.append(TracedEffect(effect, effect.place, (frame_at(where, Const(None, at)),)))
    return found
