"""The worklist loop: it follows the environment's APIs forward to each use, and each key back to where it is chosen.

    def setting(name): return os.getenv("APP_" + name)   # visited first, because it spells `getenv`
    def serve(): return setting("PORT")                  # visited once `setting` has a summary: reads APP_PORT

The loop takes a definition from the `Worklist`, and hands each event that passes the `RelevanceFilter` to `Calls`,
`Lookups` or `Assignments`. These report effects to `Summaries` and tainted values to `Propagation`, and both of those
put more definitions on the worklist. The loop ends when no summary and no set of tainted values grows.

An *effect* is a read, a write or a launch (`effects.py`). A value is *tainted* when code can reach the environment
through it (`taint.py`). A `Specification` holds the *rows*, each of which says what one library function does.
"""

from __future__ import annotations

from goalint.analyses.env.effects import Frame, TracedEffect, frame_at
from goalint.analyses.env.libraries.rows import Declares, Specification
from goalint.analyses.env.tracking.assignments import Assignments
from goalint.analyses.env.tracking.calls import Calls
from goalint.analyses.env.tracking.cursor import Cursor
from goalint.analyses.env.tracking.lookups import Lookups
from goalint.analyses.env.tracking.propagation import Propagation
from goalint.analyses.env.tracking.relevance import RelevanceFilter, RelevantNames
from goalint.analyses.env.tracking.summaries import Summaries
from goalint.analyses.env.tracking.taint import Taint
from goalint.analyses.env.tracking.worklist import Worklist
from goalint.base import limits
from goalint.base.places import Role
from goalint.engine.facts.nodes import Assign, Call, Const, Field, Index, Op, Record, Return, operands
from goalint.engine.flow.values.results import Event
from goalint.engine.link.callers import types_of
from goalint.engine.link.files import Definition
from goalint.engine.link.names import External
from goalint.engine.solve.arguments import Arguments
from goalint.engine.solve.evaluator import Solver
from goalint.engine.solve.terms import Made, Place, Position, Scope

_SCALAR_TYPES = frozenset({"bool", "int", "int64", "float64", "error"})


class Tracker:
    """Finds the effects of one specification in one language. Seed `worklist` with words, then call `run`."""

    def __init__(self, solver: Solver, specification: Specification) -> None:
        self._solver, self._rows = solver, specification.rows
        self._follows_writes = follows_writes = specification.follows_writes
        self._relevant = RelevantNames([*solver.models, *specification.rows])
        self.taint = taint = Taint(solver, specification.rows)
        self.cursor = cursor = Cursor(solver, taint, limits.SUPPLY_STEPS if follows_writes else limits.EVENT_STEPS)
        self.worklist = worklist = Worklist(solver, self._relevant, cursor)
        self._propagation = propagation = Propagation(solver, taint, cursor, worklist, follows_writes)
        self._summaries = summaries = Summaries(solver, taint, cursor, propagation, follows_writes)
        self._calls = Calls(solver, specification, taint, cursor, worklist, propagation, summaries)
        self._lookups = Lookups(solver, taint, cursor, self._calls, summaries)
        self._assignments = Assignments(solver, specification, taint, cursor, propagation, summaries)
        self._visited: dict[Definition, None] = {}
        self.formats = self._lookups.formats

    def take_visited(self) -> list[Definition]:
        """The definitions that were visited since this was last asked."""
        visited, self._visited = list(self._visited), {}
        return visited

    def run(self, roles: tuple[Role, ...]) -> list[TracedEffect]:
        """Works through the files of these roles until nothing is new, and returns every effect found so far."""
        if roles != self.worklist.roles:
            self.worklist.extend_to(roles)
            self._summaries.skips_plain_launches = self.worklist.includes_tests
        while where := self.worklist.pop():
            self._visit(where)
            self._summaries.apply_pending()
        return self._summaries.results(roles)

    def _visit(self, where: Definition) -> None:
        """Visits a definition's events, its Go literals, its parameters' defaults and, for a class, its fields."""
        self._visited[where] = None
        cursor, flow, relevance = self.cursor, where.flow, RelevanceFilter(self._relevant, where)
        for event in flow.events:
            if not cursor.overruns or Place(where, event.node.at) not in cursor.overruns:
                with cursor.at(Frame(where, event)):
                    self._visit_event(where, event, relevance)
        for at, yielded in flow.yields.items():
            if first := next(filter(relevance.passes, yielded), None):
                with cursor.at(frame_at(where, first)):
                    self._propagation.into_result(Scope(where, at), self._solver.functions.result(Scope(where, at)))
        for record in flow.records:
            frame = frame_at(where, record)
            if frame.place not in cursor.overruns:
                with cursor.at(frame):
                    self._visit_literal(where, record, relevance)
        for at, function in flow.scopes.items():
            for index, param in enumerate(function.params):
                if param.default and relevance.passes(param.default):
                    with cursor.at(frame_at(where, param.default)):
                        default = self._solver.value(where, param.default)
                        self._propagation.into_parameter(Position(Scope(where, at), index), default)
        if where.is_class:
            with cursor.at(frame_at(where, Const(None, where.at))):
                self._visit_class(where)

    def _visit_event(self, where: Definition, event: Event, relevance: RelevanceFilter) -> None:
        node, solver, passes = event.node, self._solver, relevance.passes
        for value in () if self._follows_writes else operands(node):
            if type(value) is Op and value.op == "%" and passes(value.args[1]):
                self._lookups.percent_format(where, value)
        if isinstance(node, Call):
            if passes(node.callee) or relevance.passes_an_argument(node) or self._is_on_taint(where, node, relevance):
                self._visit_call(where, node, relevance)
        elif isinstance(node, Index):
            if not self._follows_writes and passes(node.owner):
                self._lookups.lookup(solver.value(where, node.owner), solver.lazy(where, node.key), "__getitem__")
            if not self._follows_writes and passes(node.key):
                self._lookups.scan_by_table(where, node.owner, node.key)
        elif isinstance(node, Op):
            is_nil_test = any(isinstance(side, Const) and side.value in (None, "") for side in node.args)
            if not is_nil_test and not self._follows_writes and (passes(node.args[0]) or passes(node.args[1])):
                self._lookups.comparison(where, node, relevance)
        elif isinstance(node, Assign):
            if node.value and (passes(node.value) or passes(node.targets[0])):
                self._assignments.follow(Scope(where, event.scope), node, node.value)
        elif isinstance(node, Return) and node.value and passes(node.value):
            results = where.flow.scopes[event.scope].results if solver.support.static_types else ()
            if not results or not _SCALAR_TYPES.issuperset(result.type for result in results):
                self._propagation.into_result(Scope(where, event.scope), solver.value(where, node.value))

    def _is_on_taint(self, where: Definition, call: Call, relevance: RelevanceFilter) -> bool:
        """Whether a call is of a method of a named type, such as `type source func(string) string`, on a taint."""
        solver, callee = self._solver, call.callee
        if not (solver.support.static_types and isinstance(callee, Field) and relevance.passes(callee.owner)):
            return False
        kinds = types_of(solver.program, where, callee.owner)
        return any(isinstance(kind, Definition) and solver.objects.holds_value(kind) for kind in kinds)

    def _visit_call(self, where: Definition, call: Call, relevance: RelevanceFilter) -> None:
        solver, callee = self._solver, call.callee
        given = solver.arguments(where, call)
        written = (*call.args, *(value for _, value in call.keywords))
        relevant = tuple(value for value, expr in zip(given.values, written, strict=True) if relevance.passes(expr))
        if isinstance(callee, Field) and relevance.passes(callee.owner):
            relevant += (solver.value(where, callee.owner),)
        self._calls.invoke(solver.value(where, callee), given, relevant)
        if relevant and call.args and not self._follows_writes and isinstance(callee, Field) and callee.name == "get":
            self._lookups.scan_by_table(where, callee.owner, call.args[0])

    def _visit_literal(self, where: Definition, record: Record, relevance: RelevanceFilter) -> None:
        """A literal of a library's struct, such as a flag, counts as a call. Any literal may store tainted values."""
        if record.type.rpartition(".")[2] in self._relevant.words:
            made = self._solver.value(where, record)
            if isinstance(made, Made) and (row := self._rows.get(made.head.name)):
                self._summaries.add_effects(row.effects(self._calls, Arguments.of(made)))
        is_relevant = [relevance.passes(value) for value in record.values]
        if True in is_relevant:
            self._propagation.into_new_object(self._solver.value(where, record), is_relevant)

    def _visit_class(self, kind: Definition) -> None:
        """A subclass of a library's settings class reads a key for each field, and so do its own subclasses."""
        for base in self._solver.program.names.lineage(kind):
            if isinstance(base, External) and isinstance(row := self._rows.get(base.name), Declares):
                self.worklist.add_name(kind.name, kind, returns_taint=False)
                self._summaries.add_effects(row.declared(self._solver, kind))
