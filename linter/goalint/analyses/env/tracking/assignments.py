"""Follows an assignment that either changes an environment or stores a tainted value.

    os.environ["PORT"] = "80"                  # a write
    env = os.environ.copy(); env["PORT"] = p   # an entry for a child
    cmd.Env = append(os.Environ(), "PORT=80")  # the entries for a child
    del os.environ["PORT"]                     # a read, since it fails when the key is not set
    self.env = os.environ                      # no effect, but the field is tainted

An assignment to a local variable needs no work here, because the flow gives each use of it the assigned value.
"""

from __future__ import annotations

from goalint.analyses.env.effects import Effect, EffectKind
from goalint.analyses.env.libraries.rows import Specification
from goalint.analyses.env.tracking.cursor import Cursor
from goalint.analyses.env.tracking.propagation import Propagation
from goalint.analyses.env.tracking.summaries import Summaries
from goalint.analyses.env.tracking.taint import Taint
from goalint.engine.facts.nodes import Assign, Expr, Field, Index, Name, Param, Update
from goalint.engine.link.files import Definition
from goalint.engine.link.names import External, Variable
from goalint.engine.solve import containers
from goalint.engine.solve.choices import entries
from goalint.engine.solve.evaluator import Solver
from goalint.engine.solve.terms import Ambient, Outside, Pair, Scope, Term, either

DELETION = "del os.environ"
"""The `via` of the read in a `del` statement."""


class Assignments:
    def __init__(
        self,
        solver: Solver,
        specification: Specification,
        taint: Taint,
        cursor: Cursor,
        propagation: Propagation,
        summaries: Summaries,
    ) -> None:
        self._solver, self._taint, self._cursor = solver, taint, cursor
        self._propagation, self._summaries = propagation, summaries
        self._follows_writes, self._environment_field = specification.follows_writes, specification.environment_field

    def follow(self, scope: Scope, assignment: Assign, value: Expr) -> None:
        solver, where, target = self._solver, scope.definition, assignment.targets[0]
        if isinstance(target, Index):
            self._to_entry(scope, target, value)
        elif isinstance(value, Update) and solver.value(where, value.base).head in containers.LIVE_ENVIRON:
            self._update_of_environment(where, value)
        elif isinstance(target, Field):
            self._to_field(where, target, value)
        elif isinstance(target, Name) and target.id != "_":
            is_top_level = scope.at == where.at and (where.is_module or where.is_class)
            if assignment.op != "=" or is_top_level:
                self._propagation.into_shared_variable(target.id, solver.value(where, value))

    def _to_entry(self, scope: Scope, target: Index, value: Expr) -> None:
        """`owner[key] = value`. `Taint.names_in` is not empty when `owner` is the environment or a copy of it."""
        solver, where = self._solver, scope.definition
        owner, key = solver.value(where, target.owner), solver.value(where, target.key)
        if self._follows_writes:
            if isinstance(owner, Outside) and owner.head in containers.LIVE_ENVIRON:
                self._add(EffectKind.WRITE, (key, solver.value(where, value)), "os.environ")
            elif not owner.waits and self._taint.names_in(owner):
                pair = Pair(self._cursor.frame.place, (key, solver.value(where, value)))
                self._add(EffectKind.CHILD_ENVIRONMENT, (containers.table([pair]),), "a copy of os.environ")
        is_parameter = isinstance(getattr(target.owner, "initial", target.owner), Param)
        if is_parameter and self._taint.parts(solver.value(where, target.key)):
            # The function copies the environment into a map that it was handed, which counts as returning it.
            self._propagation.into_result(scope, containers.ENVIRON_TABLE)

    def _update_of_environment(self, where: Definition, update: Update) -> None:
        """`del os.environ[key]`, `os.environ.update(…)` or `os.environ.setdefault(…)`."""
        solver = self._solver
        if update.how == "delete":
            self._add(EffectKind.READ, (solver.value(where, update.args[0]),), DELETION)
        if self._follows_writes and update.how in ("update", "setdefault"):
            for entry in entries(solver, solver.value(where, update), self._taint.supply):
                if isinstance(entry, Pair) and not isinstance(entry.args[0], Ambient):
                    key, value = entry.args
                    kept = [solver.setting(key)] if update.how == "setdefault" else []
                    self._add(EffectKind.WRITE, (key, either([value, *kept])), "os.environ")

    def _to_field(self, where: Definition, target: Field, stored: Expr) -> None:
        solver, environment = self._solver, self._environment_field
        symbols = solver.program.names.resolve(where.file, target)
        if solver.support.static_types and any(isinstance(each, External) for each in symbols):
            # It is a library's own variable. Without static types, code may add an attribute to a library's module.
            return
        value = solver.value(where, stored)
        if any(isinstance(each, Variable) for each in symbols):
            self._propagation.into_imported_variable(target.name, value)
            return
        kind = solver.objects.type_of(solver.value(where, target.owner))
        if environment is None or kind != External(environment.owner):
            self._propagation.into_field(kind, target.name, value)
        elif target.name == environment.name:
            self._add(EffectKind.CHILD_ENVIRONMENT, (value,), environment.via)

    def _add(self, kind: EffectKind, terms: tuple[Term, ...], via: str) -> None:
        self._summaries.add_effects([Effect(kind, terms, via)])
