"""Describes a read or write for a report: its site, its role, and its *trail*, the steps from its key to the API.

    the text "PORT"  ->  passed to setting  ->  read through os.getenv

The steps come from the origins that the solver keeps on a string, and from the call stack in a `TracedEffect`.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from goalint.analyses.env.effects import EffectKind, TracedEffect
from goalint.analyses.env.model import HOLE
from goalint.base.places import Role, Site, Step
from goalint.engine.facts.nodes import encloses
from goalint.engine.solve.evaluator import Solver
from goalint.engine.solve.terms import HOLE_MARK, SETTING, How, Origin, Place, Term, Text, unwrapped

# Matches a run of the marks that the solver puts in a string for what it does not know.
_UNKNOWN_PART = f"[{HOLE_MARK}{SETTING}]+"


def template_of(term: Term) -> str:
    """A string of the solver's as a report shows it, such as `APP_{?}`."""
    text = unwrapped(term)
    return re.sub(_UNKNOWN_PART, HOLE, text.head) if isinstance(text, Text) else HOLE


def quoted(text: str, most: int = 60) -> str:
    text = " ".join(re.sub(_UNKNOWN_PART, HOLE, text).split())
    return f'"{text}"' if len(text) <= most else f'"{text[: most - 1]}…"'


class Evidence:
    def __init__(self, solver: Solver) -> None:
        self._program, self._snippets = solver.program, solver.snippets

    def host(self, place: Place) -> Place:
        """`place`, or for code in a string, the place of the `eval` or `exec` that runs it."""
        while place.definition.file in self._snippets.hosts:
            place = self._snippets.hosts[place.definition.file]
        return place

    def site(self, place: Place) -> Site:
        where, at = self.host(place)
        return where.file.site(at)

    def role(self, traced: TracedEffect, roles: tuple[Role, ...]) -> Role:
        """An effect that is found only once tests and examples are searched belongs to them, wherever its place is."""
        if roles == (Role.PRODUCTION,):
            return Role.PRODUCTION
        places = (traced.place, *(frame.place for frame in traced.frames), *traced.route)
        own = (self._program.role(self.site(place).path) for place in places)
        return next((role for role in own if role is not Role.PRODUCTION), Role.TEST)

    def trail(self, traced: TracedEffect, key: Term) -> tuple[Step, ...]:
        """Where the key's pieces are written, then the calls down to the API, then how a tainted value got there."""
        steps, via = list(self.sources(key)), traced.effect.via
        for frame in reversed(traced.frames[1:]):
            callee = frame.definition.file.source(getattr(frame.event.node, "callee", frame.event.node))
            steps.append(Step(self.site(frame.place), f"passed to {quoted(callee, 40)[1:-1]}"))
        verb = "read" if traced.effect.kind is EffectKind.READ else "set"
        steps.append(Step(self.site(traced.frames[0].place), f"{verb} through {via}"))
        tainted = via if "." in via else "the environment"
        steps += (Step(self.site(place), f"{tainted} is passed in from here") for place in traced.route)
        return tuple(dict.fromkeys(steps))

    def sources(self, key: Term) -> Iterator[Step]:
        """Where the key's pieces are written. A literal inside a named constant is shown only as that constant."""
        origins = [each for each in getattr(key, "origins", ()) if each.file not in self._snippets.hosts]
        named = [each for each in origins if each.how is How.NAMED]
        for origin in origins:
            site = origin.file.site(origin.at)
            if origin.how is How.NAMED:
                yield Step(site, f"{origin.note} is {quoted(origin.file.source(origin.at))[1:-1]}")
            elif origin.how is How.REFLECTED:
                yield Step(site, f"reflection gives {quoted(origin.note)}")
            elif origin.how is How.LITERAL and origin.note and not any(_covers(each, origin) for each in named):
                yield Step(site, f"the text {quoted(origin.note)}")


def _covers(outer: Origin, inner: Origin) -> bool:
    return outer.file is inner.file and encloses(outer.at, inner.at)
