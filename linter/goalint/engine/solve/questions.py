"""Short questions to the solver about one expression: what it may be, and what it must be.

    BAD = ["..", "/etc"]
    def load(name, root):
        for bad in BAD: ...     # `bad` may be ".." or "/etc", which are the members of `BAD`
        root + "/"              # may be a string with a hole, and then "/"
        if name or 2 > 1: ...   # must be true
        if BAD: ...             # is not decided, because other code can empty the list

The solver lists the values that it sees. It can miss one that is stored through an alias or a pointer, so its list
shows what is possible and proves nothing. `PossibleValues` gives that list. `CertainValues` lets the solver see only
what no other code can change, so that its answers are proofs.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import NamedTuple

from goalint.base import limits
from goalint.engine.facts import nodes
from goalint.engine.facts.nodes import Call, Const, Expr, Field, Name, Op, Phi, Record
from goalint.engine.facts.operators import COMPARISONS
from goalint.engine.facts.outline import Language
from goalint.engine.link.files import Definition, SourceFile
from goalint.engine.link.program import Program
from goalint.engine.solve import containers
from goalint.engine.solve.choices import blank, choices
from goalint.engine.solve.evaluator import Solver
from goalint.engine.solve.library import Model
from goalint.engine.solve.strings import truth_of
from goalint.engine.solve.terms import (
    HOLE_MARK,
    SETTING,
    UNKNOWN,
    Argument,
    Items,
    Outside,
    Scalar,
    Slot,
    Table,
    Term,
    Text,
    alternatives,
    either,
    unwrapped,
)

_EXACT_OPERATORS = frozenset({"+", "-", "*", "neg", "not", "and", "or", "if", "concat", "format", "spread"})
"""The operators that the solver folds just as the languages do. It only approximates others, such as `/` and `%`."""


class PossibleValues(Solver):
    """What an expression may be, through globals, fields, loops and calls. A parameter may be anything.

    `models` says what a library's functions return, and `constants` what its named strings are, such as `os.sep`.
    Stores to a global or a field are looked for only beside its declaration, so no question reads the whole tree.
    """

    def __init__(
        self, program: Program, language: Language, models: Mapping[str, Model], constants: Mapping[str, str]
    ) -> None:
        super().__init__(program, language, models)
        self._constants = constants
        self._fields: dict[Slot, Term] = {}
        self.stores.roles = ()  # Leaves only the files beside a declaration to be searched.

    def strings(self, where: Definition, expr: Expr) -> list[str]:
        """The strings that `expr` may be. `HOLE_MARK` stands for each part that is not known, or for all of one."""
        return list(dict.fromkeys(map(template, choices(self, self._start(where, expr), self._supply))))

    def members(self, where: Definition, expr: Expr) -> list[Term]:
        """The elements of a list or set, or the keys of a map, at any depth. Any other value is its own only member."""
        found: list[Term] = []
        seen: set[Term] = set()
        pending = [self._start(where, expr)]
        while pending:
            term = unwrapped(pending.pop())
            if term in seen:
                continue
            seen.add(term)
            if term.waits or len(alternatives(term)) != 1:
                pending += reversed(choices(self, term, self._supply))
            elif isinstance(term, Items | Table):
                pending += reversed(containers.elements(term))
            else:
                found.append(term)
        return found

    def _start(self, where: Definition, expr: Expr) -> Term:
        """Evaluates `expr`, and leaves a small budget for listing its values, which can multiply without end."""
        self.begin(limits.SUPPLY_STEPS)
        term = self.value(where, expr)
        self.begin(limits.WORD_STEPS)
        return term

    def _supply(self, variable: Argument | Slot) -> Term:
        """A field holds what is assigned to it. Objects are not traced to where they are made, which costs far more."""
        if isinstance(variable, Argument) or variable.head.kind is None:
            return blank(variable)
        if variable not in self._fields:
            # A field that is assigned from itself, as by `append`, finds this placeholder, which ends the recursion.
            self._fields[variable] = blank(variable)
            assigned = [self.value(where, value) for where, value in self.stores.assignments(variable.head)]
            stored = either([*assigned, *self.objects.class_values(variable.head)])
            self._fields[variable] = either(choices(self, stored, self._supply) or [blank(variable)])
            if self.spent:
                return self._fields.pop(variable)
        return self._fields[variable]

    def _evaluate(self, where: Definition, expr: Expr) -> Term:
        term = super()._evaluate(where, expr)
        return Text(self._constants[term.head]) if isinstance(term, Outside) and term.head in self._constants else term


def template(term: Term) -> str:
    """A string's text, with `HOLE_MARK` for each part that is not known. A value that is no string is one hole."""
    text = unwrapped(term)
    return Text(text.head.replace(SETTING, HOLE_MARK)).head if isinstance(text, Text) else HOLE_MARK


class Constant(NamedTuple):
    """The one value that an expression has on every run."""

    value: str | int | float | bool | None


class CertainValues(Solver):
    """What an expression must be, by constant folding over literals, tuples and the locals that hold them.

    Calls, parameters, lists, maps and globals are unknown, except for the library's names that are in `constants`.
    """

    def __init__(self, program: Program, language: Language, constants: Mapping[str, str]) -> None:
        super().__init__(program, language, {})
        self._constants = constants
        self._overwritten: dict[SourceFile, set[int]] = {}

    def constant(self, where: Definition, expr: Expr) -> Constant | None:
        self.begin()
        return _constant(self.value(where, expr))

    def truth(
        self, where: Definition, test: Expr, assume: Callable[[Expr], bool | None] = lambda part: None
    ) -> bool | None:
        """How a condition comes out on every run, or None when that is not decided.

        `assume` is asked first about each operand of `not`, `and` and `or`, and returns None when it does not know.
        """
        known: dict[int, bool | None] = {}

        def decide(part: Expr) -> bool | None:
            if id(part) not in known:
                if isinstance(part, Op) and part.op in ("not", "and", "or"):
                    known[id(part)] = _combined(part.op, [decide(operand) for operand in part.args])
                else:
                    assumed = assume(part)
                    known[id(part)] = self._truth_of_value(where, part) if assumed is None else assumed
            return known[id(part)]

        return decide(test)

    def _truth_of_value(self, where: Definition, expr: Expr) -> bool | None:
        self.begin()
        outcomes = set(map(truth_of, alternatives(self.value(where, expr))))
        return outcomes.pop() if len(outcomes) == 1 else None

    def _evaluate(self, where: Definition, expr: Expr) -> Term:
        if where.is_module and id(expr) in self._overwritten_values(where.file):
            return UNKNOWN
        match expr:
            case Const() | Phi() | Record(kind="tuple"):
                return super()._evaluate(where, expr)
            case Op(op) if op in _EXACT_OPERATORS:
                return super()._evaluate(where, expr)
            case Op(op, (left, right)) if op in COMPARISONS:
                return self._compared(where, op, left, right)
            case Name() | Field():
                name = self.program.names.qualified(where.file, expr) or ""
                return Text(self._constants[name]) if name in self._constants else UNKNOWN
        return UNKNOWN

    def _compared(self, where: Definition, op: str, left: Expr, right: Expr) -> Term:
        """The solver's own comparisons approximate: to it, `1` differs from `1.0`, and `"a"` equals `97`."""
        if op in ("==", "!=") and left is right:
            return Scalar(op == "==")
        first, second = _constant(self.value(where, left)), _constant(self.value(where, right))
        is_length = isinstance(left, Call) and nodes.dotted(left.callee) == "len"
        if is_length and op in (">=", "<") and second == Constant(0):
            return Scalar(op == ">=")
        try:
            return Scalar(COMPARISONS[op](first.value, second.value)) if first and second else UNKNOWN
        except TypeError:
            return UNKNOWN

    def _overwritten_values(self, file: SourceFile) -> set[int]:
        """The ids of the values of the top-level variables that a function declares `global`.

        The flow of the top-level code does not see that function assign to them.
        """
        if file not in self._overwritten:
            suspects = (each.node for each in file.definitions if b"global" in each.own_source)
            declarations = (each for node in suspects for each in nodes.walk(node) if isinstance(each, nodes.Outer))
            names = {name for each in declarations if each.kind == "global" for name in each.names}
            self._overwritten[file] = {id(value) for name in names for value in file.module.flow.assigned.get(name, ())}
        return self._overwritten[file]


def _constant(term: Term) -> Constant | None:
    return Constant(term.head) if isinstance(term, Scalar) or (isinstance(term, Text) and term.exact) else None


def _combined(op: str, operands: list[bool | None]) -> bool | None:
    """`not`, `and` or `or` in three-valued logic, where None is unknown."""
    if op == "not":
        return None if operands[0] is None else not operands[0]
    decisive = op == "or"
    return decisive if decisive in operands else None if None in operands else not decisive
