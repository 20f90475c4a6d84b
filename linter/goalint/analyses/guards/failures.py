"""Finds checks that allow when they error: a step whose success can end in a refusal, and whose failure cannot."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from goalint.analyses.guards.answers import guard_function
from goalint.analyses.guards.naming import is_beside_the_point
from goalint.analyses.guards.rehearsal import TooManyWays
from goalint.analyses.guards.reliance import guarded_work_done
from goalint.analyses.guards.signs import is_refusal
from goalint.analyses.guards.steps import Step, guard_called, steps_of
from goalint.base.places import Site
from goalint.engine.facts.nodes import Function, Node, walk
from goalint.engine.facts.outline import Language
from goalint.engine.link.files import Definition
from goalint.engine.link.program import Program

_MOST_STEPS = 40
_CAN_FAIL = {Language.GO: rb"\berr|Err\b|\be :?=|, _ :?=", Language.PYTHON: rb"except|suppress"}
_MAY_REFUSE = rb"40[13]|forbidden|unauth|denied|permission"
_HINTS = (
    rb"auth|perm|access|acl|admin|role|token|sign|passw|cred|csrf|jwt|allow|safe|trust|forbid|den[iy]|block|bann"
    rb"|list|revok|valid|verify|check|ensure|require|within|inside|under|contain|private|internal|local|\bcan|_can|may"
    rb"|40[13]|owner|escape|travers|member|staff|privilege|enforce|restrict|danger|suspend|expired|outside"
    rb"|resolve|realpath|abs|hosts|domains|public"
)
"""A check, or a call of one, has one of these in its text."""


class FailOpen(NamedTuple):
    """A failure that lets a request through."""

    guard: Definition
    site: Site
    """The line on which the failure is taken in."""
    text: str
    """The call that can fail."""
    failing: Site
    allowed: Site
    answers: bool
    """The function gives the allowing answer, rather than doing the guarded work itself."""


def fail_opens(program: Program, definitions: Iterable[Definition]) -> list[FailOpen]:
    return [
        found
        for where in definitions
        if re.search(_CAN_FAIL[where.file.language], where.own_source) and re.search(_HINTS, where.own_source.lower())
        for function in walk(where.node)
        if isinstance(function, Function) and not is_beside_the_point(where.qualified_name, function.name)
        for found in _in_function(program, where, function)
    ]


def _in_function(program: Program, where: Definition, function: Function) -> list[FailOpen]:
    guard = guard_function(program, where, function)
    found: dict[int, FailOpen] = {}
    steps = list(islice(steps_of(function, go=where.file.language is Language.GO), _MOST_STEPS))
    refuses = bool(steps and re.search(_MAY_REFUSE, where.own_source.lower())) and is_refusal(function)
    for step in steps:
        try:
            answer = guard.allowed_at(step) if guard else None
            allowed = answer or guarded_work_done(function, step, refuses=refuses)
        except TooManyWays:
            break
        if allowed:
            found.setdefault(allowed.at, _fail_open(where, step, allowed, answers=answer is not None))
    return list(found.values())


def _fail_open(where: Definition, step: Step, allowed: Node, *, answers: bool) -> FailOpen:
    file = where.file
    failing = next(filter(guard_called, step.calls), None) or next(iter(step.calls), step.statement)
    site = Site(file.path, file.line(step.handler or step.statement))
    return FailOpen(
        where, site, file.source(failing).partition("\n")[0], file.site(failing), file.site(allowed), answers
    )
