"""Follows one call to each function that it may run.

    os.getenv("PORT")           # a library's function: its row gives the effects
    setting("PORT")             # a function of this tree: the call site is recorded for its summary
    Client(os.environ)          # a class: its initializer is called, and the argument taints the parameter
    get("PORT")                 # a parameter: each tainted value that it may be is called, under that assumption

A *row* says what a library's function does, and an *effect* is a read, a write or a launch (`effects.py`). A function
with no row and no source has no effect, unless it is handed a reader such as `os.getenv`.
A callee is `Code` if this tree defines it, `Outside` if a library does, and `Bound` if it already has some arguments.
"""

from __future__ import annotations

from collections.abc import Iterator

from goalint.analyses.env.effects import Assumption, Effect, EffectKind, Frame
from goalint.analyses.env.libraries.rows import Reads, Specification
from goalint.analyses.env.model import Style
from goalint.analyses.env.tracking.cursor import Cursor
from goalint.analyses.env.tracking.propagation import Propagation
from goalint.analyses.env.tracking.scan_purpose import ScanPurpose, purpose_of
from goalint.analyses.env.tracking.summaries import Summaries
from goalint.analyses.env.tracking.taint import Taint
from goalint.analyses.env.tracking.worklist import Worklist
from goalint.engine.link.files import Definition
from goalint.engine.solve.arguments import Arguments
from goalint.engine.solve.evaluator import Solver
from goalint.engine.solve.functions import Binding
from goalint.engine.solve.terms import UNKNOWN, Bound, Code, Instance, Opaque, Outside, Position, Shape, Term, unwrapped
from goalint.engine.solve.types import code_of, field_name


class Calls:
    """Implements `CallContext` for the rows. In each method, `relevant` holds the arguments that may be tainted."""

    def __init__(
        self,
        solver: Solver,
        specification: Specification,
        taint: Taint,
        cursor: Cursor,
        worklist: Worklist,
        propagation: Propagation,
        summaries: Summaries,
    ) -> None:
        self.solver, self._specification, self._rows = solver, specification, specification.rows
        self._taint, self._cursor, self._worklist = taint, cursor, worklist
        self._propagation, self._summaries = propagation, summaries
        self.names_in, self.parts, self.elements = taint.names_in, taint.parts, taint.elements

    @property
    def frame(self) -> Frame:
        return self._cursor.frame

    def scan_reads(self, key: Term) -> Iterator[Effect]:
        purpose = purpose_of(self.solver, self._taint, *self.frame)
        if purpose is not ScanPurpose.SKIPS:
            copies = purpose is ScanPurpose.COPIES
            yield Effect(EffectKind.READ, (key,), "a scan of the environment", Style.SCAN, copies=copies)

    def invoke(self, callee: Term, given: Arguments, relevant: tuple[Term, ...] | None = None) -> None:
        """Follows a call of whatever `callee` may be. Without `relevant`, any argument may be tainted."""
        cursor = self._cursor
        outer = cursor.assumptions
        for value in self._taint.values(callee):
            target = unwrapped(value)
            if isinstance(target, Opaque) and not target.head:
                continue
            cursor.assumptions = (*outer, Assumption(callee, self._taint.identity(target))) if callee.free else outer
            if field_name(callee) and _is_method_of_any_object(target):
                # The receiver stays a variable, so that each caller's own object is used.
                target = Bound((), (target.args[0], callee.args[0]))
            self._call(target, given, given.values if relevant is None else relevant)
        cursor.assumptions = outer

    def _call(self, callee: Term, given: Arguments, relevant: tuple[Term, ...]) -> None:
        if isinstance(callee, Bound):
            inner = callee.args[0]
            if isinstance(inner, Code | Outside | Bound):
                self._call(inner, given.after(callee), relevant)
            else:
                self.invoke(inner, given.after(callee), relevant)
        elif isinstance(callee, Outside):
            self._call_library(callee, given, relevant)
        elif isinstance(callee, Code) and not _is_class(callee):
            self._call_function(callee, given, relevant)
        elif self.solver.support.special_methods:
            self._call_class_or_object(callee, given, relevant)

    def _call_class_or_object(self, callee: Term, given: Arguments, relevant: tuple[Term, ...]) -> None:
        objects = self.solver.objects
        kind = callee.head.definition if isinstance(callee, Code) else objects.type_of(callee)
        method = None if isinstance(callee, Code) else objects.member(callee, "__call__")
        if isinstance(method, Bound):
            self._call(method, given, relevant)
        elif isinstance(kind, Definition) and not isinstance(callee, Instance):
            self._construct(kind, given, relevant)

    def _construct(self, kind: Definition, given: Arguments, relevant: tuple[Term, ...]) -> None:
        initializers = self.solver.program.names.initializers(kind)
        for initializer in initializers:
            self._call(Bound((), (code_of(initializer), Instance(Shape(kind, ())))), given, relevant)
        if not initializers and relevant:
            made = self.solver.objects.construct(kind, given)
            self._propagation.into_new_object(made, [value in relevant for value in made.args])

    def _call_library(self, callee: Outside, given: Arguments, relevant: tuple[Term, ...]) -> None:
        solver, name, specification = self.solver, callee.head, self._specification
        if row := self._rows.get(name):
            effects = row.effects(self, given)
            if callee.reflected:
                effects = (effect._replace(style=Style.REFLECTION) for effect in effects)
            self._summaries.add_effects(effects)
        elif name in specification.evaluators:
            for code in self._taint.values(given.get(solver, 0, "", UNKNOWN)):
                snippet = solver.snippets.of(given.place, code, returning=specification.evaluators[name])
                self._worklist.push([snippet] if snippet else ())
        elif "." in name and not specification.follows_writes and not solver.has_model(name):
            # An unknown function that is given a reader may call it with any key.
            for value in relevant:
                for tainted in self._taint.tainted_values(solver.force(value)):
                    if isinstance(tainted, Outside) and isinstance(self._rows.get(tainted.head), Reads):
                        self._call(tainted, Arguments(given.place, (UNKNOWN,)), ())

    def _call_function(self, callee: Code, given: Arguments, relevant: tuple[Term, ...]) -> None:
        solver, scope = self.solver, callee.scope
        definition = scope.definition
        # A policy may name a function of this tree as a loader. Its row then stands for its body.
        row = self._rows.get(solver.program.names.full_name(definition)) if scope.at == definition.at else None
        if row:
            without_receiver = given._replace(values=given.values[bool(definition.owner) :])
            self._summaries.add_effects(row.effects(self, without_receiver))
            self._summaries.mark_called(scope)
            return
        if any(self._taint.tainted_values(solver.force(value)) for value in relevant):
            self._pass_arguments(callee, given, relevant)
        self._summaries.add_call(callee, given)

    def _pass_arguments(self, callee: Code, given: Arguments, relevant: tuple[Term, ...]) -> None:
        """Taints each parameter of the callee that is given a tainted value."""
        binding = Binding(self.solver, callee, given)
        for index, param in enumerate(binding.params):
            if param.kind != "plain" or given.has(index, param.name):
                # Only a positional argument can be matched with the filter's answer. The first may be a receiver.
                written = given.positional[index] if index < len(given.positional) else None
                if written is None or written in relevant or param.kind != "plain" or index == 0:
                    position = Position(callee.scope, index)
                    self._propagation.into_parameter(position, binding[position])


def _is_class(code: Code) -> bool:
    return code.head.definition.is_class and code.head.at == code.head.definition.at


def _is_method_of_any_object(term: Term) -> bool:
    return isinstance(term, Bound) and len(term.args) == 2 and isinstance(term.args[1], Opaque)
