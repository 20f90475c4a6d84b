"""The read-set of the Go or Python code in a program."""

from __future__ import annotations

import re
from collections.abc import Iterator

from goalint.analyses.env.catalogue import Catalogue
from goalint.analyses.env.model import HOLE, Read, Style, Usage, spells
from goalint.analyses.env.rows import Act
from goalint.analyses.env.tracker import Trace, Tracker
from goalint.base import limits
from goalint.base.places import Gap, Role, Site, Step
from goalint.engine.facts.nodes import Call, Evaluate, Field, encloses, walk
from goalint.engine.facts.outline import Language
from goalint.engine.link.program import Program
from goalint.engine.solve.choices import blank, choices, is_supplied, skeleton
from goalint.engine.solve.evaluator import Solver
from goalint.engine.solve.terms import (
    GAP,
    SETTING,
    Ambient,
    Changed,
    Code,
    How,
    Instance,
    Origin,
    Place,
    Scalar,
    Term,
    Text,
    alternatives,
    either,
    unwrapped,
)
from goalint.engine.solve.types import field_name
from goalint.repo.policy.model import LoaderRow

_KEY = re.compile(r"[^ =]+")


def template_of(term: Term) -> str:
    text = unwrapped(term)
    return re.sub(f"[{GAP}{SETTING}]+", HOLE, text.head) if isinstance(text, Text) else HOLE


def quoted(text: str, most: int = 60) -> str:
    text = " ".join(re.sub(f"[{GAP}{SETTING}]+", HOLE, text).split())
    return f'"{text}"' if len(text) <= most else f'"{text[: most - 1]}…"'


class CodeAnalysis:
    """One language of one program. Each answer is production's at first, and may then be asked for other roles."""

    def __init__(
        self,
        program: Program,
        language: Language,
        loaders: tuple[LoaderRow, ...],
        roles: tuple[Role, ...],
        *,
        thorough: bool = False,
    ) -> None:
        self._thorough = thorough
        self.program = program
        self.language = language
        self._catalogue = catalogue = Catalogue(program, language, loaders, roles)
        self.solver = Solver(program, language, catalogue.models())
        # Followed together, each wrapper of a launch would bring in every wrapper of a read, and the other way round.
        self.tracker = Tracker(self.solver, language, catalogue.rows)
        self.launcher = Tracker(self.solver, language, catalogue.writer_rows)
        catalogue.seed(self.tracker.heat)
        self._reported: set[object] = set()

    def _fresh(self, traces: list[Trace]) -> list[Trace]:
        fresh = [trace for trace in traces if trace.identity not in self._reported]
        self._reported.update(trace.identity for trace in fresh)
        return fresh

    def readers(self, roles: tuple[Role, ...] = (Role.PRODUCTION,)) -> Usage:
        reads: list[Read] = []
        for trace in self._fresh(self._catalogue.derived(self.tracker, self.tracker.run(roles))):
            with self.tracker.budget(trace.frames[-1]):
                reads += self._reads(trace, self.role(trace, roles))
        return Usage(tuple(reads), gaps=self._gaps(self.tracker, "a value"))

    def _gaps(self, tracker: Tracker, what: str) -> tuple[Gap, ...]:
        overruns = [(self.site(place), reason) for place, reason in tracker.overruns.items()]
        return tuple(Gap(site.path, site.line, f"{what} was not followed to its end: {why}") for site, why in overruns)

    def writers(self, roles: tuple[Role, ...] = (Role.PRODUCTION,)) -> Usage:
        """The writes and launches, and what the command lines of those launches read."""
        self._catalogue.seed_writers(self.launcher.heat, in_tests=len(roles) > 1)
        traces = self._fresh(self.launcher.run(roles))
        from goalint.analyses.env.writers import Writers

        found = Writers(self, roles).usage(traces)
        return found._replace(gaps=self._gaps(self.launcher, "a value that may reach a launch"))

    def role(self, trace: Trace, roles: tuple[Role, ...]) -> Role:
        """What is found only once tests and examples are let in belongs to them, wherever its place is."""
        if roles == (Role.PRODUCTION,):
            return Role.PRODUCTION
        places = (trace.place, *(frame.place for frame in trace.frames), *trace.route)
        own = (self.program.role(self.site(place).path) for place in places)
        return next((role for role in own if role is not Role.PRODUCTION), Role.TEST)

    def host(self, place: Place) -> Place:
        """`place`, or for code in a string, the place that runs it."""
        while place.definition.file in self.solver.snippets.hosts:
            place = self.solver.snippets.hosts[place.definition.file]
        return place

    def site(self, place: Place) -> Site:
        where, at = self.host(place)
        return where.file.site(at)

    def _reads(self, trace: Trace, role: Role) -> Iterator[Read]:
        if not self._dispatches(trace):
            return
        self.solver.begin()
        deed, place = trace.deed, self.host(trace.place)
        options, is_cut = self._strings(deed.terms[0])
        for option in options:
            key = unwrapped(option)
            template = template_of(key)
            if isinstance(key, Scalar | Ambient) or not template.isprintable() or not _KEY.fullmatch(template):
                continue
            if deed.copies and HOLE not in template:
                continue
            origins = key.origins if isinstance(key, Text) else ()
            reflected = place != trace.place or any(each.how is How.REFLECTED for each in origins)
            spelled = any(
                spells(each.file.source(each.at), template) for each in origins if each.how is not How.SETTING
            )
            yield Read(
                template,
                self.site(place),
                deed.via,
                role,
                self.trail(trace, key),
                Style.REFLECTION if reflected and deed.place is None else deed.style,
                assembled=bool(origins) and not spelled and HOLE not in template and deed.place is None,
                function=place.definition.qualified_name,
                feeds=deed.feeds,
                any_case=deed.any_case,
                copies=deed.copies,
                idle=(trace.idle and HOLE in template) or _only_clears(trace),
                cut=is_cut and HOLE in template,
            )

    def _strings(self, term: Term) -> tuple[list[Term], bool]:
        """Each string that a key can be, and whether listing a hole's values took too long, so that the hole stays."""
        solver = self.solver
        if not is_supplied(term):
            return choices(solver, term, solver.stores.values), False
        solver.begin(limits.SOLVER_STEPS if self._thorough else limits.SUPPLY_STEPS)
        listed = choices(solver, term, solver.stores.values)
        if not solver.widened:
            return listed, False
        solver.begin(limits.SUPPLY_STEPS)
        shapes = choices(solver, term, blank)
        if solver.widened:
            solver.begin()
            shapes = list(alternatives(skeleton(solver, term)))
        # How far a cut list got moves with any edit, so only a thorough search keeps it.
        return [*(each for each in listed if self._thorough and HOLE not in template_of(each)), *shapes], True

    def _dispatches(self, trace: Trace) -> bool:
        """False when a method was assumed for an object that turns out to be only ever of other classes."""
        for term, identity in trace.conditions:
            if (
                field_name(term)
                and isinstance(identity, tuple)
                and identity[0] == Code.__name__
                and identity[1].definition.owner
            ):
                self.solver.begin(limits.SUPPLY_STEPS)
                objects = choices(self.solver, term.args[0], self.solver.stores.values)
                if objects and all(isinstance(each, Instance | Changed) for each in objects):
                    methods = (self.solver.objects.member(each, field_name(term) or "") for each in objects)
                    real = self.tracker.carriers.options(either(methods))
                    if identity not in map(self.tracker.carriers.identity, real):
                        return False
        return True

    def trail(self, trace: Trace, key: Term) -> tuple[Step, ...]:
        """Where the key's pieces are written, then the calls down to the API, then how a reader got there."""
        steps = list(self.sources(key))
        for frame in reversed(trace.frames[1:]):
            callee = frame.definition.file.source(getattr(frame.event.node, "callee", frame.event.node))
            steps.append(Step(self.site(frame.place), f"passed to {quoted(callee, 40)[1:-1]}"))
        verb = "read" if trace.deed.act is Act.READ else "set"
        steps.append(Step(self.site(trace.frames[0].place), f"{verb} through {trace.deed.via}"))
        carried = trace.deed.via if "." in trace.deed.via else "the environment"
        steps += (Step(self.site(place), f"{carried} is passed in from here") for place in trace.route)
        return tuple(dict.fromkeys(steps))

    def sources(self, key: Term) -> Iterator[Step]:
        origins = [each for each in getattr(key, "origins", ()) if each.file not in self.solver.snippets.hosts]
        named = [each for each in origins if each.how is How.NAMED]
        for origin in origins:
            site = origin.file.site(origin.at)
            if origin.how is How.NAMED:
                yield Step(site, f"{origin.note} is {quoted(origin.file.source(origin.at))[1:-1]}")
            elif origin.how is How.REFLECTED:
                yield Step(site, f"reflection gives {quoted(origin.note)}")
            elif origin.how is How.LITERAL and origin.note and not any(_covers(each, origin) for each in named):
                yield Step(site, f"the text {quoted(origin.note)}")


def _only_clears(trace: Trace) -> bool:
    """Whether the read is a `del`, or a `pop` whose result is thrown away."""
    where, call = trace.frames[0].definition, trace.frames[0].event.node
    if not (isinstance(call, Call) and isinstance(call.callee, Field) and call.callee.name == "pop"):
        return trace.deed.via == "del os.environ"
    return any(isinstance(node, Evaluate) and node.value.at == call.at for node in walk(where.node))


def _covers(outer: Origin, inner: Origin) -> bool:
    return outer.file is inner.file and encloses(outer.at, inner.at)
