"""Finds checks that allow when they error: a statement whose success can end in a refusal, and whose failure cannot.

    def is_allowed(user):
        try:
            return policy.check(user)   # may refuse
        except Exception:
            return True                 # never does

Each statement that can fail is forced to, and `failure_paths` explores what follows. `answers` judges a function
that is itself a check, and `reliance` one that calls a check and then does the work.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import islice

from goalint.analyses.guards.answers import guard_function
from goalint.analyses.guards.failure_paths import TooManyPaths
from goalint.analyses.guards.fallible import Fallible, fallibles_in, guard_called
from goalint.analyses.guards.model import FailOpen
from goalint.analyses.guards.naming import fails_open_by_design
from goalint.analyses.guards.reliance import guarded_work_done
from goalint.analyses.guards.signs import is_refusal
from goalint.analyses.guards.suspects import may_fail_open
from goalint.base import limits
from goalint.base.places import Gap, Site
from goalint.engine.facts.nodes import Function, Node, walk
from goalint.engine.flow.building import graph_of
from goalint.engine.link.files import Definition
from goalint.engine.link.program import Program

_MAY_REFUSE = rb"40[13]|forbidden|unauth|denied|permission"  # abort(403)


def fail_opens(program: Program, definitions: Iterable[Definition], gaps: set[Gap]) -> list[FailOpen]:
    """A function in which the search stops at a bound is added to `gaps`."""
    return [
        found
        for where in filter(may_fail_open, definitions)
        for function in walk(where.node)
        if isinstance(function, Function) and not fails_open_by_design(where.qualified_name, function.name)
        for found in _in_function(program, where, function, gaps)
    ]


def _in_function(program: Program, where: Definition, function: Function, gaps: set[Gap]) -> list[FailOpen]:
    fallibles = list(islice(fallibles_in(function, where.file.support), limits.GUARD_FALLIBLES + 1))
    if not fallibles:
        return []
    guard, graph = guard_function(program, where, function), graph_of(function, where.file.language)
    found: dict[int, FailOpen] = {}
    refuses = bool(re.search(_MAY_REFUSE, where.own_source.lower())) and is_refusal(function)
    excess = "statements that can fail" if len(fallibles) > limits.GUARD_FALLIBLES else ""
    for fallible in fallibles[: limits.GUARD_FALLIBLES]:
        try:
            answer = guard.allowed_at(graph, fallible) if guard else None
            allowed = answer or guarded_work_done(graph, fallible, refuses=refuses)
        except TooManyPaths:
            excess = "paths"
            break
        if allowed:
            found.setdefault(allowed.at, _fail_open(where, fallible, allowed, answers=answer is not None))
    if excess:
        reason = f"{where.qualified_name} has too many {excess} to tell whether it allows on an error"
        gaps.add(Gap(where.file.path, where.file.line(function.at), reason))
    return list(found.values())


def _fail_open(where: Definition, fallible: Fallible, allowed: Node, *, answers: bool) -> FailOpen:
    file = where.file
    failing = next(filter(guard_called, fallible.calls), None) or next(iter(fallible.calls), fallible.statement)
    site = Site(file.path, file.line(fallible.handler or fallible.statement))
    return FailOpen(
        where, site, file.source(failing).partition("\n")[0], file.site(failing), file.site(allowed), answers
    )
