"""Finds paths and URLs that are opened with only a denylist in the way.

    def show(name):                      # the source: an outsider chooses `name`
        if ".." in name: raise Refused   # the only validation on the way, and it is a denylist
        return open(ROOT + name)         # the sink

For each sink that is given a tainted value, here or in a helper, the validations on the way to it are collected. It is
reported when there is at least one, and all of them are denylists.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from goalint.analyses.guards import libraries
from goalint.analyses.guards.expressions import last_name, operands
from goalint.analyses.guards.libraries import Protection, Target
from goalint.analyses.guards.model import Denylist
from goalint.analyses.guards.suspects import Suspects, spells_a_needle
from goalint.analyses.guards.taint import Sources, related
from goalint.analyses.guards.validations import Validation, Validations
from goalint.base import limits
from goalint.base.places import Gap, Role
from goalint.engine.facts.nodes import Call, Expr, Field, Param
from goalint.engine.flow.values.results import Event
from goalint.engine.link.callers import references
from goalint.engine.link.files import Definition
from goalint.engine.link.program import Program


class Sink(NamedTuple):
    """A call that opens something, here or in a helper."""

    target: Target
    subject: Sources
    home: Definition
    at: int


class Denylists:
    def __init__(self, program: Program, suspects: Suspects) -> None:
        self._program = program
        self._validations = Validations(program)
        self._exposed: dict[Definition, list[Sink]] = {}
        self._suspects = suspects
        self._last_callers: list[Definition] = []

    @property
    def gaps(self) -> set[Gap]:
        """The functions that may hold a denylist, or hand on its answer, and at which a bound stopped the search."""
        deep = filter(spells_a_needle, self._validations.too_deep)
        stops = [(each, "it lies too many helpers deep") for each in deep]
        stops += [(each, "its callers are too far from the edit") for each in self._last_callers]
        return {
            Gap(each.file.path, each.file.line(each.at), f"{each.qualified_name} was not judged as a denylist: {why}")
            for each, why in stops
        }

    def within(self, definitions: Iterable[Definition]) -> list[Denylist]:
        """The denylists in front of what these definitions open."""
        found: list[Denylist] = []
        for each in definitions:
            suspect = self._suspects.may_have_denylist(each)
            if suspect or self._suspects.may_open(each):
                found += self._find(each, suspect=suspect)
        return found

    def through_callers(self, definitions: Iterable[Definition]) -> list[Denylist]:
        """The denylists in those functions that rely on one of `definitions` as their guard."""
        level = list(filter(self._suspects.may_be_guard, definitions))
        found: list[Denylist] = []
        seen = set(level)
        for _ in range(limits.GUARD_CALLER_LEVELS):
            guards = [each for each in level if not each.is_module and self._judges_an_argument(each)]
            callers = (use.caller for guard in guards for use in references(self._program, guard, [Role.PRODUCTION]))
            level = [caller for caller in dict.fromkeys(callers) if caller not in seen]
            seen.update(level)
            found += (denylist for caller in level for denylist in self._find(caller, suspect=True))
        openers = {each.opener for each in found}
        further = (each for each in level if not each.is_module and each not in openers)
        self._last_callers = list(filter(self._judges_an_argument, further))
        return found

    def _judges_an_argument(self, helper: Definition) -> bool:
        denylists = (each for each in self._validations.of(helper) if each.protection is Protection.DENYLIST)
        return any(isinstance(source[0], Param) for each in denylists for source in each.subject)

    def _find(self, where: Definition, *, suspect: bool) -> Iterator[Denylist]:
        calls = self._calls(where)
        direct = [(event, sink) for event, call in calls for sink in self._sinks(where, call)]
        # Helpers are searched for a sink only behind a denylist, which few calls are.
        behind = [(event, call) for event, call in calls if suspect and self._is_behind_denylist(where, event)]
        indirect = [(event, sink) for event, call in behind for sink in self._sinks_within(where, call)]
        for event, sink in (*direct, *indirect):
            passed = self._validations_for(where, event, sink)
            only_denylists = passed and all(each.protection is Protection.DENYLIST for each in passed)
            if only_denylists and not self._opened_anyway(where, passed[0], direct):
                yield _denylist(min(passed, key=lambda each: each.at), where, event, sink)

    def _calls(self, where: Definition) -> list[tuple[Event, Call]]:
        """The live calls that are given something from outside."""
        calls = ((event, event.node) for event in where.flow.events if isinstance(event.node, Call) and not event.dead)
        return [(event, call) for event, call in calls if self._validations.taint.sources_of_all(operands(call))]

    def _is_behind_denylist(self, where: Definition, event: Event) -> bool:
        return any(each.protection is Protection.DENYLIST for each in self._validations.before(where, event))

    def _validations_for(self, where: Definition, event: Event, sink: Sink) -> list[Validation]:
        passed = self._validations.before(where, event)
        return [each for each in passed if each.target is sink.target and related(each.subject, sink.subject)]

    def _opened_anyway(self, where: Definition, denylist: Validation, sinks: list[tuple[Event, Sink]]) -> bool:
        """Whether the value is opened when the test objects too, so that the test only picks a way to open it."""
        return any(
            related(sink.subject, denylist.subject) and denylist in self._validations.objections(where, test, holds)
            for event, sink in sinks
            for test, holds in event.guards
        )

    def _sinks(self, where: Definition, call: Call) -> Iterator[Sink]:
        for target, value in self._opened_by(where, call):
            subject = self._validations.taint.sources(value)
            if subject and not (target is Target.URL and self._validations.meanings.has_fixed_host(where, value)):
                yield Sink(target, subject, where, call.at)

    def _opened_by(self, where: Definition, call: Call) -> Iterator[tuple[Target, Expr]]:
        """The paths and URLs that a call of a library opens."""
        name = last_name(call)
        if name not in libraries.OPENER_WORDS and all(each.alias != name for each in where.file.imports):
            return
        owner = call.callee.owner if isinstance(call.callee, Field) else None
        row = libraries.OPENERS.get(self._program.names.qualified(where.file, call.callee) or "")
        if row is None and owner and not self._validations.helpers(where, call):
            if name in libraries.PATH_METHODS:
                yield Target.PATH, owner
            elif name in libraries.PATH_TAKING_METHODS:
                row = libraries.Opens(Target.PATH, (libraries.PATH_TAKING_METHODS[name],))
            elif name in libraries.CLIENT_METHODS and re.search(libraries.CLIENT, _spelling(where, owner)):
                row = libraries.Opens(Target.URL, (libraries.CLIENT_METHODS[name],))
        if row:
            yield from ((row.target, value) for place, value in enumerate(call.args) if place in row.positions)
            yield from ((row.target, value) for key, value in call.keywords if key in libraries.OPENER_KEYWORDS)

    def _sinks_within(self, where: Definition, call: Call) -> Iterator[Sink]:
        for helper in self._validations.entering(self._validations.helpers(where, call)):
            for sink in self._exposed_by(helper):
                if subject := self._validations.passed_as(sink.subject, helper, call):
                    yield sink._replace(subject=subject)

    def _exposed_by(self, helper: Definition) -> list[Sink]:
        """What a helper opens with no validation of its own."""
        if helper not in self._exposed:
            found = {
                (sink.target, sink.subject): sink
                for event, call in self._calls(helper)
                for sink in (*self._sinks(helper, call), *self._sinks_within(helper, call))
                if not self._validations_for(helper, event, sink)
            }
            self._exposed[helper] = list(found.values())[: limits.GUARD_SINKS]
        return self._exposed[helper]


def _spelling(where: Definition, value: Expr) -> str:
    """How a value is written; for a parameter, with its type."""
    return f"{value.name} {value.type}" if isinstance(value, Param) else where.file.source(value)[:200]


def _denylist(denylist: Validation, where: Definition, event: Event, sink: Sink) -> Denylist:
    file = denylist.home.file
    return Denylist(
        target=denylist.target,
        needle=denylist.needle,
        removes=denylist.removes,
        guard=denylist.home,
        test=file.site(denylist.at),
        text=file.source(denylist.at),
        opener=where,
        call=where.file.site(event.node),
        opened=sink.home.file.site(sink.at),
    )
