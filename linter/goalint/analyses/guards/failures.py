"""Finds checks that allow when they error: a statement whose success can end in a refusal, and whose failure cannot.

    def is_allowed(user):
        try:
            return policy.check(user)   # may refuse
        except Exception:
            return True                 # never does

Each statement that can fail is forced to, and `paths` explores what follows. `answers` judges a function that is itself
a check, and `reliance` one that calls a check and then does the work.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from goalint.analyses.guards.answers import guard_function
from goalint.analyses.guards.fallible import Fallible, fallibles_in, guard_called
from goalint.analyses.guards.naming import fails_open_by_design
from goalint.analyses.guards.paths import TooManyPaths
from goalint.analyses.guards.reliance import guarded_work_done
from goalint.analyses.guards.signs import is_refusal
from goalint.base.places import Site
from goalint.engine.facts.nodes import Function, Node, walk
from goalint.engine.facts.outline import Language
from goalint.engine.flow.building import graph_of
from goalint.engine.link.files import Definition
from goalint.engine.link.program import Program

_MOST_FALLIBLES = 40
_CAN_FAIL = {Language.GO: rb"\berr|Err\b|\be :?=|, _ :?=", Language.PYTHON: rb"except|suppress"}
"""A function that catches or receives an error has this in its text, as `x, err := f()` and `except OSError:` do."""
_MAY_REFUSE = rb"40[13]|forbidden|unauth|denied|permission"  # abort(403)
_HINTS = (
    rb"auth|perm|access|acl|admin|role|token|sign|passw|cred|csrf|jwt|allow|safe|trust|forbid|den[iy]|block|bann"
    rb"|list|revok|valid|verify|check|ensure|require|within|inside|under|contain|private|internal|local|\bcan|_can|may"
    rb"|40[13]|owner|escape|travers|member|staff|privilege|enforce|restrict|danger|suspend|expired|outside"
    rb"|resolve|realpath|abs|hosts|domains|public"
)
"""A check, or a call of one, has one of these in its text, as `is_allowed(user)` does."""


class FailOpen(NamedTuple):
    """A failure that lets a request through."""

    guard: Definition
    site: Site
    """The line on which the error is caught or assigned."""
    text: str
    """The call that can fail."""
    failing: Site
    allowed: Site
    """Where the request is then let through."""
    answers: bool
    """The function gives the allowing answer, rather than doing the guarded work itself."""


def fail_opens(program: Program, definitions: Iterable[Definition]) -> list[FailOpen]:
    return [
        found
        for where in definitions
        if re.search(_CAN_FAIL[where.file.language], where.own_source) and re.search(_HINTS, where.own_source.lower())
        for function in walk(where.node)
        if isinstance(function, Function) and not fails_open_by_design(where.qualified_name, function.name)
        for found in _in_function(program, where, function)
    ]


def _in_function(program: Program, where: Definition, function: Function) -> list[FailOpen]:
    fallibles = list(islice(fallibles_in(function, where.file.support), _MOST_FALLIBLES))
    if not fallibles:
        return []
    guard, graph = guard_function(program, where, function), graph_of(function, where.file.language)
    found: dict[int, FailOpen] = {}
    refuses = bool(re.search(_MAY_REFUSE, where.own_source.lower())) and is_refusal(function)
    for fallible in fallibles:
        try:
            answer = guard.allowed_at(graph, fallible) if guard else None
            allowed = answer or guarded_work_done(graph, fallible, refuses=refuses)
        except TooManyPaths:
            break
        if allowed:
            found.setdefault(allowed.at, _fail_open(where, fallible, allowed, answers=answer is not None))
    return list(found.values())


def _fail_open(where: Definition, fallible: Fallible, allowed: Node, *, answers: bool) -> FailOpen:
    file = where.file
    failing = next(filter(guard_called, fallible.calls), None) or next(iter(fallible.calls), fallible.statement)
    site = Site(file.path, file.line(fallible.handler or fallible.statement))
    return FailOpen(
        where, site, file.source(failing).partition("\n")[0], file.site(failing), file.site(allowed), answers
    )
