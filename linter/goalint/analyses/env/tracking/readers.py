"""Turns the effect of a read into a `Read` for each string that its key can be.

    for name in ("HOST", "PORT"): os.getenv("APP_" + name)   # two reads: APP_HOST and APP_PORT
    os.getenv("APP_" + self.name)                            # one for each value that the program stores in `name`
    os.getenv("APP_" + input())                              # one read of the template APP_{?}

A parameter or a field that is left in the key is filled with what the whole program passes or stores there.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from goalint.analyses.env.effects import TracedEffect
from goalint.analyses.env.model import HOLE, Read, Style, spells
from goalint.analyses.env.tracking.assignments import DELETION
from goalint.analyses.env.tracking.evidence import Evidence, template_of
from goalint.analyses.env.tracking.taint import Taint
from goalint.base import limits
from goalint.base.places import Role
from goalint.engine.facts.nodes import Call, Evaluate, Field, walk
from goalint.engine.solve.choices import blank, choices, is_supplied, skeleton
from goalint.engine.solve.containers import items, some
from goalint.engine.solve.evaluator import Solver
from goalint.engine.solve.terms import (
    NIL,
    UNKNOWN,
    Ambient,
    Changed,
    Code,
    How,
    Instance,
    Items,
    Running,
    Scalar,
    Term,
    Text,
    alternatives,
    either,
    unwrapped,
)
from goalint.engine.solve.types import field_name

# Matches `APP_PORT` and `app.port`, but not `APP_PORT=80` or a sentence.
_KEY = re.compile(r"[^ =]+")


class Readers:
    """With `thorough`, the search for the values of a hole gets a much larger budget."""

    def __init__(self, solver: Solver, taint: Taint, evidence: Evidence, *, thorough: bool) -> None:
        self._solver, self._taint, self._evidence, self._thorough = solver, taint, evidence, thorough

    def reads(self, traced: TracedEffect, role: Role) -> Iterator[Read]:
        if self._calls_another_class(traced):
            return
        self._solver.begin()
        effect, place = traced.effect, self._evidence.host(traced.place)
        keys, is_cut = self._keys(self._in_any_round(effect.terms[0]))
        if set(keys) <= {NIL} and len(traced.frames) == 1 and effect.style is not Style.SCAN:
            # It goes through a list that seems to stay empty, so something that is not followed must fill that.
            outlines = alternatives(skeleton(self._solver, effect.terms[0]))
            keys = [UNKNOWN if each == NIL else each for each in outlines]
        for key in map(unwrapped, keys):
            template = template_of(key)
            if isinstance(key, Scalar | Ambient) or not template.isprintable() or not _KEY.fullmatch(template):
                continue
            if effect.copies and HOLE not in template:
                continue
            origins = key.origins if isinstance(key, Text) else ()
            reflected = place != traced.place or any(each.how is How.REFLECTED for each in origins)
            spelled = any(
                spells(each.file.source(each.at), template) for each in origins if each.how is not How.SETTING
            )
            yield Read(
                template,
                self._evidence.site(place),
                effect.via,
                role,
                self._evidence.trail(traced, key),
                Style.REFLECTION if reflected and effect.place is None else effect.style,
                assembled=bool(origins) and not spelled and HOLE not in template and effect.place is None,
                function=place.definition.qualified_name,
                feeds=effect.feeds,
                any_case=effect.any_case,
                copies=effect.copies,
                idle=(traced.idle and HOLE in template) or _only_clears(traced),
                cut=is_cut and HOLE in template,
            )

    def _in_any_round(self, key: Term) -> Term:
        """A list that the loop around the read changes may hold more than it started with."""
        lists = (each for each in key.free if isinstance(each, Running) and isinstance(each.args[0], Items))
        return self._solver.substitute(key, {each.head: items([*each.args[0].args, some(UNKNOWN)]) for each in lists})

    def _keys(self, term: Term) -> tuple[list[Term], bool]:
        """Each string that a key can be, and whether listing a hole's values took too long, so that the hole stays."""
        solver = self._solver
        if not is_supplied(term):  # It waits on no parameter and no field.
            return choices(solver, term, solver.stores.values), False
        solver.begin(limits.SOLVER_STEPS if self._thorough else limits.SUPPLY_STEPS)
        listed = choices(solver, term, solver.stores.values)
        if not solver.widened:  # The search ended within its bounds.
            return listed, False
        solver.begin(limits.SUPPLY_STEPS)
        templates = choices(solver, term, blank)
        if solver.widened:
            solver.begin()
            templates = list(alternatives(skeleton(solver, term)))
        # How far an unfinished list got changes with any edit, so only a thorough search keeps it.
        return [*(each for each in listed if self._thorough and HOLE not in template_of(each)), *templates], True

    def _calls_another_class(self, traced: TracedEffect) -> bool:
        """Whether the read assumes one class's method, on an object that turns out to be only ever of other classes."""
        solver = self._solver
        for term, identity in traced.assumptions:
            name = field_name(term)
            # For a function of this tree, `Taint.identity` gives the name of the term's class and its head.
            if name and isinstance(identity, tuple) and identity[0] == Code.__name__ and identity[1].definition.owner:
                solver.begin(limits.SUPPLY_STEPS)
                objects = choices(solver, term.args[0], solver.stores.values)
                if objects and all(isinstance(each, Instance | Changed) for each in objects):
                    methods = either(solver.objects.member(each, name) for each in objects)
                    if not self._taint.may_be(methods, identity):
                        return True
        return False


def _only_clears(traced: TracedEffect) -> bool:
    """Whether the read is a `del`, or a `pop` whose result is thrown away."""
    where, call = traced.frames[0].definition, traced.frames[0].event.node
    if not (isinstance(call, Call) and isinstance(call.callee, Field) and call.callee.name == "pop"):
        return traced.effect.via == DELETION
    return any(isinstance(node, Evaluate) and node.value.at == call.at for node in walk(where.node))
