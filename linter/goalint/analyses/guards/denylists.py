"""Finds paths and URLs that are opened with only a denylist in the way."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from goalint.analyses.guards import libraries
from goalint.analyses.guards.checks import Check, Checks
from goalint.analyses.guards.conditions import Stance
from goalint.analyses.guards.libraries import Target
from goalint.analyses.guards.suspects import Suspects
from goalint.analyses.guards.values import Origins, last_name, literals, operands, related
from goalint.base.places import Role, Site
from goalint.engine.facts.nodes import Call, Const, Expr, Field, Op, Param
from goalint.engine.link.callers import references
from goalint.engine.link.files import Definition
from goalint.engine.link.flow import Event
from goalint.engine.link.program import Program

_CALLER_LEVELS = 3
_MOST_OPENINGS = 16


class Opening(NamedTuple):
    """A call that opens something, here or in a helper."""

    target: Target
    subject: Origins
    home: Definition
    at: int


class Denylist(NamedTuple):
    """A path or URL that is opened because a test found nothing bad in it."""

    target: Target
    needle: str
    removes: bool
    """The bad text is deleted, rather than refused."""
    guard: Definition
    test: Site
    text: str
    opener: Definition
    """Where the guarded value is opened, or handed to the helper that opens it."""
    call: Site
    opened: Site
    is_new_use: bool = False


class Denylists:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._checks = Checks(program)
        self._exposed: dict[Definition, list[Opening]] = {}
        self._suspects = Suspects(program)

    def within(self, definitions: Iterable[Definition]) -> list[Denylist]:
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
        for _ in range(_CALLER_LEVELS):
            guards = [each for each in level if not each.is_module and self._judges_an_argument(each)]
            callers = (use.caller for guard in guards for use in references(self._program, guard, [Role.PRODUCTION]))
            level = [caller for caller in dict.fromkeys(callers) if caller not in seen]
            seen.update(level)
            found += (denylist for caller in level for denylist in self._find(caller, suspect=True))
        return found

    def _judges_an_argument(self, helper: Definition) -> bool:
        denylists = (check for check in self._checks.of(helper) if check.stance is Stance.DENYLIST)
        return any(isinstance(origin[0], Param) for check in denylists for origin in check.subject)

    def _find(self, where: Definition, *, suspect: bool) -> Iterator[Denylist]:
        calls = self._calls(where)
        direct = [(event, opening) for event, call in calls for opening in self._opens(where, call)]
        # Helpers are searched for an opening only behind a denylist, which few calls are.
        behind = [(event, call) for event, call in calls if suspect and self._denied(where, event)]
        indirect = [(event, opening) for event, call in behind for opening in self._opens_within(where, call)]
        for event, opening in (*direct, *indirect):
            checks = self._bearing(where, event, opening)
            only_denylists = checks and all(check.stance is Stance.DENYLIST for check in checks)
            if only_denylists and not self._opened_anyway(where, checks[0], direct):
                yield _denylist(min(checks, key=lambda check: check.at), where, event, opening)

    def _calls(self, where: Definition) -> list[tuple[Event, Call]]:
        """The live calls that are given something from outside."""
        calls = ((event, event.node) for event in where.flow.events if isinstance(event.node, Call) and not event.dead)
        return [(event, call) for event, call in calls if self._checks.tracer.of_all(operands(call))]

    def _denied(self, where: Definition, event: Event) -> bool:
        return any(check.stance is Stance.DENYLIST for check in self._checks.before(where, event))

    def _bearing(self, where: Definition, event: Event, opening: Opening) -> list[Check]:
        checks = self._checks.before(where, event)
        return [each for each in checks if each.target is opening.target and related(each.subject, opening.subject)]

    def _opened_anyway(self, where: Definition, check: Check, openings: list[tuple[Event, Opening]]) -> bool:
        """Whether the value is opened when the test objects too, so that the test only picks a way to open it."""
        return any(
            related(opening.subject, check.subject) and check in self._checks.objections(where, test, holds)
            for event, opening in openings
            for test, holds in event.guards
        )

    def _opens(self, where: Definition, call: Call) -> Iterator[Opening]:
        for target, value in self._opened_by(where, call):
            if (subject := self._checks.tracer.origins(value)) and not self._has_fixed_host(where, target, value):
                yield Opening(target, subject, where, call.at)

    def _opened_by(self, where: Definition, call: Call) -> Iterator[tuple[Target, Expr]]:
        name = last_name(call)
        if name not in libraries.OPENER_WORDS and all(each.alias != name for each in where.file.imports):
            return
        owner = call.callee.owner if isinstance(call.callee, Field) else None
        row = libraries.OPENERS.get(self._program.names.qualified(where.file, call.callee) or "")
        if row is None and owner and not self._checks.helpers(where, call):
            if name in libraries.PATH_METHODS:
                yield Target.PATH, owner
            elif name in libraries.PATH_TAKING_METHODS:
                row = libraries.Opens(Target.PATH, (libraries.PATH_TAKING_METHODS[name],))
            elif name in libraries.CLIENT_METHODS and re.search(libraries.CLIENT, _spelling(where, owner)):
                row = libraries.Opens(Target.URL, (libraries.CLIENT_METHODS[name],))
        if row:
            yield from ((row.target, value) for place, value in enumerate(call.args) if place in row.positions)
            yield from ((row.target, value) for key, value in call.keywords if key in libraries.OPENER_KEYWORDS)

    def _has_fixed_host(self, where: Definition, target: Target, value: Expr) -> bool:
        while isinstance(value, Op) and value.op in ("+", "concat", "%", "format") and value.args:
            value = value.args[0]
        if isinstance(value, Call) and last_name(value) in ("Sprintf", "format"):
            value = next((each for each in operands(value) if isinstance(each, Const)), value)
        starts = literals(self._program, where, value) if target is Target.URL else ()
        return any(re.match(r"\w+://[\w.:-]+(/|$)", start) for start in starts)

    def _opens_within(self, where: Definition, call: Call) -> Iterator[Opening]:
        for helper in self._checks.entering(self._checks.helpers(where, call)):
            for opening in self._exposed_by(helper):
                if subject := self._checks.passed_as(opening.subject, helper, call):
                    yield opening._replace(subject=subject)

    def _exposed_by(self, helper: Definition) -> list[Opening]:
        """What a helper opens with no check of its own."""
        if helper not in self._exposed:
            found = {
                (opening.target, opening.subject): opening
                for event, call in self._calls(helper)
                for opening in (*self._opens(helper, call), *self._opens_within(helper, call))
                if not self._bearing(helper, event, opening)
            }
            self._exposed[helper] = list(found.values())[:_MOST_OPENINGS]
        return self._exposed[helper]


def _spelling(where: Definition, value: Expr) -> str:
    return f"{value.name} {value.type}" if isinstance(value, Param) else where.file.source(value)[:200]


def _denylist(check: Check, where: Definition, event: Event, opening: Opening) -> Denylist:
    file = check.home.file
    return Denylist(
        target=check.target,
        needle=check.needle,
        removes=check.removes,
        guard=check.home,
        test=file.site(check.at),
        text=file.source(check.at),
        opener=where,
        call=where.file.site(event.node),
        opened=opening.home.file.site(opening.at),
    )
