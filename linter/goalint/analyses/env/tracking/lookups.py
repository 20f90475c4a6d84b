"""Finds the reads that are written with an operator: lookups in the environment, and scans of its entries.

    env["PORT"],  "PORT" in env,  "%(PORT)s" % env    # lookups: each reads PORT
    for name in env:
        if name == "PORT": ...                        # a scan that reads PORT
        handler = {"HOST": set_host}[name]            # a scan that reads each key of the table

The same reads through a function, such as `env.get` or `strings.HasPrefix`, have rows in `libraries`.
`Taint.names_in` is not empty for the environment or a copy, `parts` for a name or an entry, and `elements` for a list
of those.
"""

from __future__ import annotations

from goalint.analyses.env.effects import Assumption, Effect
from goalint.analyses.env.libraries.key_terms import comparison_reads, lookup_reads, names_in_template
from goalint.analyses.env.tracking.calls import Calls
from goalint.analyses.env.tracking.cursor import Cursor
from goalint.analyses.env.tracking.relevance import RelevanceFilter
from goalint.analyses.env.tracking.summaries import Summaries
from goalint.analyses.env.tracking.taint import ENVIRONMENT, Taint
from goalint.engine.facts.nodes import Carried, Expr, Fold, Op
from goalint.engine.link.files import Definition
from goalint.engine.solve import containers
from goalint.engine.solve.arguments import Arguments
from goalint.engine.solve.evaluator import Solver
from goalint.engine.solve.terms import Term

# Matches `%(PORT)` in `"%(PORT)s"`.
_PERCENT_NAME = r"%\((\w+)\)"


class Lookups:
    def __init__(self, solver: Solver, taint: Taint, cursor: Cursor, calls: Calls, summaries: Summaries) -> None:
        self._solver, self._taint, self._cursor = solver, taint, cursor
        self._calls, self._summaries = calls, summaries
        self.formats: set[int] = set()
        """The `id` of each `template % mapping` that was followed."""

    def lookup(self, owner: Term, key: Term, special_method: str) -> None:
        """`owner[key]` or `key in owner`. For an object of a tainted class, that calls `special_method`."""
        solver, cursor = self._solver, self._cursor
        if self._taint.names_in(owner):
            cursor.assumptions = (Assumption(owner, ENVIRONMENT),) if owner.free else ()
            self._summaries.add_effects(lookup_reads(self._calls, owner, solver.force(key)))
        elif self._taint.classes and solver.support.special_methods:
            method = solver.objects.member(owner, special_method)
            self._calls.invoke(method, Arguments(cursor.frame.place, (key,)), ())

    def percent_format(self, where: Definition, operation: Op) -> None:
        """`template % mapping`"""
        solver, template, mapping = self._solver, operation.args[0], operation.args[1]
        source = solver.value(where, mapping)
        if self._taint.names_in(source):
            self.formats.add(id(operation))
            self.lookup(source, names_in_template(solver, solver.value(where, template), _PERCENT_NAME), "")

    def scan_by_table(self, where: Definition, table: Expr, key: Expr) -> None:
        """`table[key]`, where `key` may be each name in the environment."""
        names = [part for part in self._taint.parts(self._solver.value(where, key)) if part.head.part == "name"]
        # A table that the loop itself fills has no keys of its own.
        if names and not isinstance(table, Carried | Fold):
            owner = self._solver.value(where, table)
            if not self._taint.names_in(owner):
                self._summaries.add_effects(comparison_reads(self._calls, "equals", names, _members_of(owner)))

    def comparison(self, where: Definition, test: Op, relevance: RelevanceFilter) -> None:
        """`left == right`, `left in right` and their negations, with the environment or an entry on either side."""
        taint, calls, force = self._taint, self._calls, self._solver.force
        left, right = (self._solver.lazy(where, side) for side in test.args)
        is_membership = test.op.endswith("in")
        reads: list[Effect] = []
        if relevance.passes(test.args[0]) and (subjects := taint.parts(force(left))):
            operand = force(right) if test.op in ("==", "!=") else _members_of(force(right))
            reads += comparison_reads(calls, "equals", subjects, operand)
        if relevance.passes(test.args[1]):
            if is_membership:
                self.lookup(force(right), left, "__contains__")
                reads += comparison_reads(calls, "equals", taint.elements(force(right)), force(left))
            if subjects := taint.parts(force(right)):
                reads += comparison_reads(calls, "contains" if is_membership else "equals", subjects, force(left))
        self._summaries.add_effects(reads)


def _members_of(container: Term) -> Term:
    """A list's elements, or a map's keys."""
    return containers.items([containers.spread(container)])
