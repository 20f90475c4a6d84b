"""Finds the keys that wrappers read and set, with one summary for each function.

    def setting(name): return os.getenv("APP_" + name)   # summary: reads "APP_" + parameter 0
    def number(name): return int(setting(name))          # applied here, and still open: it joins this summary
    number("PORT")                                       # applied here: reads APP_PORT, which is a result

An *effect* is a read, a write or a launch whose key is a term (`effects.py`). A summary is the set of a function's
effects that depend on its parameters, and any other effect is a *result*. Each effect in a summary is applied once to
each call site, whichever of the two is found first. A function's callers go on the worklist when it gets a summary.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Hashable, Iterable
from typing import NamedTuple

from goalint.analyses.env.effects import Assumption, Effect, EffectKind, Frame, Route, TracedEffect
from goalint.analyses.env.model import Style
from goalint.analyses.env.tracking.cursor import Cursor
from goalint.analyses.env.tracking.hidden_callers import is_taken_as_value, takes_any_argument
from goalint.analyses.env.tracking.propagation import Propagation
from goalint.analyses.env.tracking.taint import Taint
from goalint.base import limits
from goalint.base.places import Role
from goalint.engine.facts.nodes import encloses
from goalint.engine.link.callers import references
from goalint.engine.link.files import Definition
from goalint.engine.solve import containers
from goalint.engine.solve.arguments import Arguments
from goalint.engine.solve.choices import is_supplied, skeleton
from goalint.engine.solve.conditions import Conditions
from goalint.engine.solve.evaluator import Solver
from goalint.engine.solve.functions import Binding
from goalint.engine.solve.stores import COMMON_METHODS
from goalint.engine.solve.terms import (
    HOLE_MARK,
    NIL,
    NOTHING,
    Argument,
    Code,
    Element,
    Items,
    Operation,
    Place,
    Scope,
    Term,
    Text,
    alternatives,
    either,
)
from goalint.engine.solve.types import field_name
from goalint.languages.python.support import decorators_of

_ANY_KEY = Operation(lambda solver, _, field: Text(HOLE_MARK))

_PLAIN_DECORATORS = frozenset({"staticmethod", "classmethod", "cache", "lru_cache", "overload"})
"""Those that hand a function to no framework."""


class _CallSite(NamedTuple):
    frame: Frame
    callee: Code
    given: Arguments
    assumptions: tuple[Assumption, ...]
    route: Route


class Summaries:
    """Collects the effects that one tracker finds: reads and configuration, or with `follows_writes`, the others."""

    def __init__(
        self, solver: Solver, taint: Taint, cursor: Cursor, propagation: Propagation, follows_writes: bool
    ) -> None:
        self._solver, self._taint, self._cursor, self._propagation = solver, taint, cursor, propagation
        self._follows_writes = follows_writes
        self._conditions = Conditions(solver)
        self.skips_plain_launches = False
        """Set for tests, where a launch matters only if it has its own environment or runs a shell's command line."""
        self._results: dict[Hashable, TracedEffect] = {}
        self._summaries: dict[Scope, dict[Hashable, TracedEffect]] = {}
        self._call_sites: dict[Scope, dict[Hashable, _CallSite]] = {}
        self._pending: deque[tuple[TracedEffect, _CallSite]] = deque()
        self._with_rows: set[Scope] = set()
        self._open_reads: dict[Place, TracedEffect] = {}
        """The calls of a reading API that wait for a caller's key."""

    def add_effects(self, effects: Iterable[Effect]) -> None:
        """Records the effects of the current event."""
        cursor = self._cursor
        for effect in effects:
            is_wanted = self._follows_writes != (effect.kind in (EffectKind.READ, EffectKind.CONFIGURE))
            is_skipped = effect.kind is EffectKind.LAUNCH and self.skips_plain_launches and not _key_terms(effect)
            if is_wanted and not is_skipped:
                place = effect.place or cursor.frame.place
                self._add(TracedEffect(effect, place, (cursor.frame,), cursor.assumptions, self._taint.route))

    def add_call(self, callee: Code, given: Arguments) -> None:
        """Records that the current event calls a function. It is visited again if that gets a summary later."""
        if (summary := self._summaries.get(callee.scope)) is not None:
            frame, assumptions = self._cursor.frame, self._cursor.assumptions
            site = _CallSite(frame, callee, given, assumptions, self._taint.route)
            known = self._call_sites.setdefault(callee.scope, {})
            if known.setdefault((frame.place, callee, given, assumptions), site) is site:
                self._pending.extend((traced, site) for traced in summary.values())

    def mark_called(self, scope: Scope) -> None:
        """Records that a function is called, though a row takes the place of its summary."""
        self._call_sites.setdefault(scope, {})
        self._with_rows.add(scope)

    def apply_pending(self) -> None:
        while self._pending:
            traced, site = self._pending.popleft()
            with self._cursor.at(site.frame):
                self._apply(traced, site)

    def results(self, roles: tuple[Role, ...]) -> list[TracedEffect]:
        """Every result so far, and the summaries of the functions with no known caller, which may get any key.

        A read that no call site has taken up is still made at run time, so its outline is a result too.
        """
        found = list(self._results.values())
        for scope, summary in self._summaries.items():
            if scope not in self._call_sites:
                idle = self._is_unused(scope, roles) and not self._takes_any_argument(scope, roles)
                found += (traced._replace(idle=idle) for traced in summary.values())
            elif not self._follows_writes:
                found += self._for_hidden_callers(scope, summary.values(), roles)
        taken_up = {traced.frames[0].place for traced in found} | self._replaced_by_rows()
        return found + [self._outline(traced) for place, traced in self._open_reads.items() if place not in taken_up]

    def _replaced_by_rows(self) -> set[Place]:
        """The reads that lead to a function for which a row stands."""
        summaries = (self._summaries.get(scope, {}) for scope in self._with_rows)
        return {traced.frames[0].place for summary in summaries for traced in summary.values()}

    def _for_hidden_callers(
        self, scope: Scope, summary: Iterable[TracedEffect], roles: tuple[Role, ...]
    ) -> list[TracedEffect]:
        """The reads of a function that has known callers, as its other callers may make them."""
        reads = [traced for traced in summary if traced.effect.kind is EffectKind.READ]
        if not reads or scope in self._with_rows:
            return []
        if self._takes_any_argument(scope, roles):
            return [self._outline(traced) for traced in reads]
        by_field = [traced for traced in reads if not self._direct_parameters(traced.effect.terms[:1], scope)]
        return by_field if by_field and is_taken_as_value(self._solver.program, scope.definition, roles) else []

    def _takes_any_argument(self, scope: Scope, roles: tuple[Role, ...]) -> bool:
        return scope.at == scope.definition.at and takes_any_argument(self._solver.program, scope.definition, roles)

    def _outline(self, traced: TracedEffect) -> TracedEffect:
        self._solver.begin()
        key = skeleton(self._solver, traced.effect.terms[0])
        return traced._replace(effect=traced.effect._replace(terms=(key,)), assumptions=())

    def _is_unused(self, scope: Scope, roles: tuple[Role, ...]) -> bool:
        """Whether no other code names a function, and no framework is known to call it."""
        where = scope.definition
        is_plain = (
            scope.at == where.at and not where.name.startswith("__") and not decorators_of(where) - _PLAIN_DECORATORS
        )
        return is_plain and all(use.caller is where for use in references(self._solver.program, where, roles))

    def _add(self, traced: TracedEffect) -> None:
        """Puts an effect among the results, or in the summary of the function whose callers decide its key."""
        effect = traced.effect
        if effect.kind is EffectKind.READ and effect.terms[0].free:
            effect = effect._replace(terms=(self._conditions.guarded(*traced.frames[-1], effect.terms[0]),))
            traced = traced._replace(effect=effect)
        if NOTHING in effect.terms:
            return
        scope = self._deciding_function(traced)
        if scope is None:
            self._results.setdefault(traced.identity, traced)
            return
        if effect.kind is EffectKind.READ and len(traced.frames) == 1 and effect.style is not Style.SCAN:
            self._open_reads.setdefault(traced.frames[0].place, traced)
        is_new = scope not in self._summaries
        summary = self._summaries.setdefault(scope, {})
        if len(summary) >= limits.SUMMARY_SIZE:
            self._results.setdefault(traced.identity, traced)
        elif summary.setdefault(traced.identity, traced) is traced:
            self._pending.extend((traced, site) for site in self._call_sites.get(scope, {}).values())
        if is_new:
            self._taint.wrappers.add(scope)
            is_indirect = effect.kind is EffectKind.LAUNCH or not self._direct_parameters(effect.terms[:1], scope)
            where = scope.definition
            if where.owner and scope.at == where.at and effect.kind is EffectKind.READ and not is_indirect:
                self._taint.add_reading_method(where)
            self._propagation.to_callers(scope, returns_taint=False, production_only=is_indirect)

    def _deciding_function(self, traced: TracedEffect) -> Scope | None:
        """The innermost function on whose parameters an effect depends. None when there is none, or at a bound."""
        frames = traced.frames
        where, event = frames[-1]
        terms = _key_terms(traced.effect)
        scopes = {each.head.scope for term in terms for each in term.free if isinstance(each, Argument)}
        at: int | None = event.scope
        while at is not None and Scope(where, at) not in scopes:
            at = where.flow.parents.get(at)
        is_deep = sum(frame == frames[-1] for frame in frames) >= limits.SUMMARY_RECURSIONS
        if at is None or (is_deep and not _nested_element(traced.effect.kind, terms[0])):
            return None
        scope = Scope(where, at)
        if self._follows_writes and (
            len(frames) > limits.SUMMARY_WRITE_FRAMES or sum(term.size for term in terms) > limits.SUMMARY_WRITE_SIZE
        ):
            return None
        if self._direct_parameters(terms, scope):
            return scope
        # The key is in a field of a parameter. Almost any caller passes an object on, so the bounds are tighter.
        is_special = where.name.startswith("__") and where.name != self._solver.support.initializer
        is_far = traced.calls_by_field >= limits.SUMMARY_CALLS_BY_FIELD or len(frames) > limits.SUMMARY_FRAMES_BY_FIELD
        is_far = is_far or (self._follows_writes and len(frames) > 1)
        return None if is_far or is_special or where.name in COMMON_METHODS else scope

    def _direct_parameters(self, terms: Iterable[Term], scope: Scope) -> set[Argument]:
        """The parameters of `scope` that the terms use as they are, and not only as objects with fields."""
        objects = self._solver.objects
        found: set[Argument] = set()
        pending, seen = list(terms), set()
        while pending:
            term = pending.pop()
            if isinstance(term, Argument):
                kind = objects.type_of(term)
                is_object = isinstance(kind, Definition) and not objects.holds_value(kind)
                found |= {term} if term.head.scope == scope and not is_object else set()
            elif term.free and id(term) not in seen and not self._reads_a_field(term):
                seen.add(id(term))
                pending += term.args
        return found

    def _reads_a_field(self, term: Term) -> bool:
        """Whether a term is `owner.name`, where that is no method of a string or a container, nor an enum's value."""
        name = field_name(term)
        if not name or any(hasattr(kind, name) for kind in (str, dict, list)):
            return False
        return name != "value" and name not in self._solver.objects.reflective

    def _apply(self, traced: TracedEffect, site: _CallSite) -> None:
        """Substitutes a call's arguments into one effect of the callee's summary."""
        effect, scope = traced.effect, site.callee.scope
        binding = Binding(self._solver, site.callee, site.given)
        assumptions = self._assumptions_at(traced, site, binding)
        if assumptions is None:
            return
        depth = sum(each.definition is site.frame.definition for each in traced.frames)
        if depth and effect.kind is EffectKind.READ:
            effect = effect._replace(terms=(self._with_own_loops(effect.terms[0], len(traced.frames)),))
        terms = self._terms_at(effect, binding)
        if depth >= limits.LOADER_NESTING and (nested := _nested_element(effect.kind, terms[0])):
            if depth > limits.LOADER_NESTING:
                return
            terms = (_ANY_KEY(self._solver, nested),)
        # The effect is reported at the caller when that passes the key, and stays where it is for a default.
        positions = (each.head.position for each in self._direct_parameters(effect.terms[:1], scope))
        is_passed = any(site.given.has(position, binding.params[position].name) for position in positions)
        caller_chooses = effect.place is None and (is_passed or _is_spelled_at(terms[0], site.frame.place))
        frames = (*traced.frames, site.frame)
        if len(frames) > limits.FRAMES:
            frames = frames[: limits.FRAMES // 2] + frames[-limits.FRAMES // 2 :]
        self._add(
            TracedEffect(
                effect._replace(terms=terms),
                site.frame.place if caller_chooses else traced.place,
                frames,
                assumptions,
                traced.route or site.route,
                traced.calls_by_field + (not self._direct_parameters(_key_terms(effect), scope)),
            )
        )

    def _with_own_loops(self, key: Term, depth: int) -> Term:
        """Renames the elements of loops, since a recursive call visits other fields than its caller is at."""
        for head in sorted((each.head for each in key.free if isinstance(each.head, Place)), key=lambda head: head.at):
            for element in [each for each in key.free if each.head == head]:
                key = self._solver.substitute(key, {head: Element((head, depth), element.args)})
        return key

    def _assumptions_at(self, traced: TracedEffect, site: _CallSite, binding: Binding) -> tuple[Assumption, ...] | None:
        """The assumptions that are still open at a call site, or None when its arguments refute one."""
        still_open = list(site.assumptions)
        for assumed, identity in traced.assumptions:
            term = self._solver.substitute(assumed, binding)
            if not self._taint.may_be(term, identity) and not self._solver.widened:
                return None
            if term.free:
                still_open.append(Assumption(term, identity))
        # A write keeps them all: without one, it would count for a caller that sets nothing.
        return tuple(dict.fromkeys(still_open))[0 if self._follows_writes else -limits.READ_ASSUMPTIONS :]

    def _terms_at(self, effect: Effect, binding: Binding) -> tuple[Term, ...]:
        solver = self._solver
        terms = tuple(solver.substitute(term, binding) for term in effect.terms)
        key = terms[0]
        if effect.kind is EffectKind.READ and (solver.widened or (key.size > limits.KEY_SIZE and is_supplied(key))):
            # The template's hole shows what was lost, so the budget starts afresh and no gap is reported.
            solver.begin()
            exact = (each for each in alternatives(key) if isinstance(each, Text) and each.exact)
            return (either([skeleton(solver, effect.terms[0]), *exact]),)
        return terms


def _key_terms(effect: Effect) -> tuple[Term, ...]:
    """The terms that decide which keys an effect is about. A launch has some only with a shell or its own entries."""
    if effect.kind is EffectKind.LAUNCH:
        argv, env = effect.terms
        is_shell = isinstance(argv, Items) and Text("-c") in argv.args[:3]
        return effect.terms if is_shell or env not in (NIL, containers.ENVIRON_ITEMS) else ()
    return effect.terms[:1]


def _nested_element(kind: EffectKind, key: Term) -> Term | None:
    """The innermost element that a read's key depends on, when one loop goes through the element of another."""
    elements = [each for each in key.free if isinstance(each, Element)] if kind is EffectKind.READ else []
    nested = (each for each in elements if any(isinstance(outer, Element) for outer in each.args[0].free))
    return max(nested, key=lambda each: len(each.free), default=None)


def _is_spelled_at(key: Term, place: Place) -> bool:
    """Whether the last piece of a key is written inside the call at `place`."""
    file = place.definition.file
    return isinstance(key, Text) and any(each.file is file and encloses(place.at, each.at) for each in key.origins[-1:])
