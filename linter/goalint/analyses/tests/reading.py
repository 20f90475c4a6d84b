"""Turns the values of one definition's flow into terms.

The engine's flow has already replaced each local by its value. `Reader.term` converts each node of it to a `Symbolic`
once, so that a value which is used twice is one term. It also resolves globals, and notes which variables hold a value.
"""

from __future__ import annotations

import re
from functools import cached_property
from typing import TYPE_CHECKING

from goalint.analyses.tests.terms import EXPECTED_NAME, Origin, Symbolic, SymbolicKind, const, op
from goalint.analyses.tests.variables import Variables
from goalint.base import limits
from goalint.base.places import Role
from goalint.engine.facts.nodes import (
    Call,
    Carried,
    Comprehension,
    Const,
    Each,
    Expr,
    Field,
    Fold,
    Function,
    Index,
    Name,
    Op,
    Param,
    Phi,
    Record,
    TypeName,
    Unknown,
    Update,
    without_offset,
)
from goalint.engine.facts.outline import Language
from goalint.engine.link.files import Definition
from goalint.engine.link.names import External, Package, Symbol, Variable
from goalint.engine.link.program import Program

if TYPE_CHECKING:
    from goalint.analyses.tests.suite import Suite

_SEEN_THROUGH = frozenset({"typed", "await", "decorated"})


class Reader:
    def __init__(self, suite: Suite, definition: Definition) -> None:
        self._suite, self._program = suite, suite.program
        self.definition = definition
        self._terms: dict[int, Symbolic] = {}
        self._params: dict[tuple[int, int], Symbolic] = {}
        self._depth = 0

    @cached_property
    def variables(self) -> Variables:
        return Variables(self.definition)

    @property
    def terms(self) -> list[Symbolic]:
        """All that has been read so far."""
        return list(self._terms.values())

    def term(self, node: Expr) -> Symbolic:
        if id(node) in self._terms:
            return self._terms[id(node)]
        if self._depth > limits.TEST_EXPRESSION_DEPTH:
            return Symbolic(SymbolicKind.OPAQUE)
        self._depth += 1
        term = self._terms[id(node)] = self._read(node)
        self._depth -= 1
        term.origin = term.origin or Origin(self.definition, node)
        if holders := self.variables.holders(node):
            term.holders += holders
            if term.kind in (SymbolicKind.CONST, SymbolicKind.RECORD):
                term.settled = term.settled and self.variables.is_settled(node)
        return term

    def param(self, function: Function, position: int) -> Symbolic:
        """The term of a parameter of the definition, or of a closure in it."""
        key = function.at, position
        if key not in self._params:
            declared = function.params[position]
            self._params[key] = Symbolic(SymbolicKind.PARAM, declared.name, value=declared.type)
            self._params[key].holders = (declared.name,)
        return self._params[key]

    def _all(self, nodes: tuple[Expr, ...]) -> tuple[Symbolic, ...]:
        return tuple([self.term(node) for node in nodes])

    def _read(self, node: Expr) -> Symbolic:
        match node:
            case Const(value):
                return const(value)
            case Name(name):
                return self._global(self._program.names.lookup(self.definition.file, name), name)
            case Field():
                return self._field(node)
            case Call():
                keywords = (Symbolic(SymbolicKind.KEYWORD, name, (self.term(value),)) for name, value in node.keywords)
                return Symbolic(SymbolicKind.CALL, "", (self.term(node.callee), *self._all(node.args), *keywords))
            case Index(owner, key):
                return op("index", self.term(owner), self.term(key))
            case Op():
                return self._op(node)
            case Record():
                return self._record(node)
            case Param(position=position, scope=scope):
                return self.param(self.definition.flow.scopes[scope], position)
            case Each(source):
                return Symbolic(SymbolicKind.ROW, "", (self.term(source),))
            case Function():
                return Symbolic(SymbolicKind.CLOSURE)
            case Update() | Carried() | Fold():
                return Symbolic(SymbolicKind.CHANGED, "", (self.term(_before_changes(node)),))
            case Phi(options):
                return Symbolic(SymbolicKind.OPAQUE, "one of", self._all(options[:4]))
            case Comprehension():
                sources = tuple(clause.source for clause in node.clauses)
                return Symbolic(SymbolicKind.OPAQUE, node.kind, self._all((node.value, *sources)))
            case TypeName(text):
                return Symbolic(SymbolicKind.GLOBAL, without_offset(text))
            case Unknown(_, inside):
                return Symbolic(SymbolicKind.OPAQUE, "", self._all(inside))

    def _op(self, node: Op) -> Symbolic:
        args = self._all(node.args)
        if node.op in _SEEN_THROUGH and args[0].kind is not SymbolicKind.CONST:
            return args[0].with_args(args[0].args)
        if node.op == "neg" and args[0].kind is SymbolicKind.CONST and isinstance(number := args[0].value, int | float):
            negative = const(-number)
            negative.settled = args[0].settled
            return negative
        if node.op == "zero" and str(args[0].value).startswith(("[]", "map[")):
            return Symbolic(SymbolicKind.RECORD, "list")
        if node.op in ("zero", "late"):
            return Symbolic(SymbolicKind.OPAQUE, node.op)
        return op(node.op, *args)

    def _record(self, node: Record) -> Symbolic:
        values = self._all(node.values)
        if node.keys:
            entries = zip(node.keys, values, strict=True)
            values = tuple(self._entry(node, key, value) for key, value in entries)
        return Symbolic(SymbolicKind.RECORD, node.kind, values, node.type)

    def _entry(self, record: Record, key: Expr | None, value: Symbolic) -> Symbolic:
        if record.kind == "struct" and isinstance(key, Const):
            return Symbolic(SymbolicKind.KEYWORD, str(key.value), (value,))
        return op("spread", value) if key is None else op("pair", self.term(key), value)

    def _field(self, node: Field) -> Symbolic:
        match node.owner:
            case Update(_, "field", (Const(name), value)) if name == node.name and re.match(EXPECTED_NAME, node.name):
                overwritten = self.term(value)
                overwritten.holders += (node.name,)
                return overwritten
        owner = self.term(node.owner)
        if owner.symbol and (found := self._program.names.member(owner.symbol, node.name)):
            return self._global(found, node.name)
        if isinstance(owner.symbol, Package):
            return Symbolic(SymbolicKind.GLOBAL, f"{owner.name}.{node.name}")
        return Symbolic(SymbolicKind.FIELD, node.name, (owner,))

    def _global(self, found: list[Symbol], name: str) -> Symbolic:
        if not found:
            return Symbolic(SymbolicKind.GLOBAL, name)
        symbol = found[-1]
        term = Symbolic(SymbolicKind.GLOBAL, qualified(self._program, symbol), self._value_of(symbol))
        term.symbol = symbol
        term.settled = not term.args or (isinstance(symbol, Variable) and _is_constant(symbol, term.args[0]))
        return term

    def _value_of(self, symbol: Symbol) -> tuple[Symbolic, ...]:
        """The value of a module's variable in test code, if it is assigned once."""
        if not isinstance(symbol, Variable) or self._program.role(symbol.file.path) is not Role.TEST:
            return ()
        module = symbol.file.module
        values = module.flow.assigned.get(symbol.name, ())
        return (self._suite.reader(module).term(values[0]),) if len(values) == 1 else ()


def qualified(program: Program, symbol: Symbol) -> str:
    """The name by which other code imports something. It is the same whether or not that is part of the tree."""
    names = program.names
    if isinstance(symbol, External):
        return symbol.name
    if isinstance(symbol, Package):
        return names.resolver(symbol.language).import_name(symbol)
    home = names.import_name(symbol.file)
    return f"{home}.{symbol.name if isinstance(symbol, Variable) else symbol.qualified_name}"


def _is_constant(variable: Variable, value: Symbolic) -> bool:
    """Whether no function and no other build of the package can give a variable another value."""
    if not isinstance(value.value, bool):
        return False
    name, source = re.escape(variable.name.encode()), variable.file.data
    if variable.file.language is Language.GO:
        return bool(re.search(rb"const\s+%b\b" % name, source)) and b"//go:build" not in source
    return not re.search(rb"(global .*|\.|['\"])%b\b" % name, source)


def _before_changes(node: Expr) -> Expr:
    while isinstance(node, Update | Carried | Fold):
        node = node.base if isinstance(node, Update) else node.initial if isinstance(node, Carried) else node.carried
    return node
