"""Tells whether a table's rows are, for the whole run, what its literal says.

    ROWS = [{"env": "TOKEN", "secret": True}]
    for row in ROWS: print(row["env"])          # only looks at the rows
    for row in ROWS: row["secret"] = False      # changes one, and so may `adjust(row)`

The solver does not follow a change that is made through another name for a row. So a table is *fixed* only if its cells
are constants, and each definition that names it does no more than loop over it and look at its cells.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from goalint.engine.facts import nodes
from goalint.engine.facts.nodes import Assign, Call, Const, Each, Expr, Field, Index, Name, Op, Record, children, walk
from goalint.engine.link.files import Definition
from goalint.engine.link.names import Variable
from goalint.engine.solve.choices import blank, choices
from goalint.engine.solve.terms import Code, Instance, Items, Outside, Table, Text

if TYPE_CHECKING:
    from goalint.engine.solve.evaluator import Solver

_LOOKING_METHODS = frozenset({"get", "items", "keys", "values"})


def root_of(expr: nodes.Node) -> nodes.Node:
    """What a row or a cell is taken from: `ROWS` for `row["env"]`, in a loop over `ROWS`."""
    match expr:
        case Each(inner) | Field(inner) | Index(inner) | Op("item" | "range", (inner, *_)):
            return root_of(inner)
        case Call(Field(inner, name)) if name in _LOOKING_METHODS:
            return root_of(inner)
    return expr


def is_fixed_table(solver: Solver, where: Definition, table: nodes.Node) -> bool:
    """`table` is a literal in the flow of `where`, or the name of a global."""
    program, names = solver.program, set()
    if isinstance(table, Name):
        found = program.names.lookup(where.file, table.id)
        if len(found) != 1 or not isinstance(found[0], Variable):
            return False
        file, name = found[0]
        where, table = file.module, next(iter(file.module.flow.assigned.get(name, ())), table)
    if not isinstance(table, Record) or not _is_constant(solver, where, table):
        return False
    if where.is_module or where.is_class:
        names = {name for name, values in where.flow.assigned.items() if any(each is table for each in values)}
    users = [
        where,
        *(user for name in names for user in program.mentioning(name, solver.language, solver.stores.roles)),
    ]
    return all(_only_looks(solver, user, table, names) for user in dict.fromkeys(users))


def _is_constant(solver: Solver, where: Definition, cell: nodes.Node) -> bool:
    """Whether the solver's value for a cell is all that it can be. A pointer or a function decides no condition."""
    match cell:
        case Const() | nodes.Function() | Op("addr", (Field() | Name(),)):
            return True
        case Name() | Field():
            value = solver.value(where, cell)
            return isinstance(value, Code | Outside) or (isinstance(value, Text) and value.exact)
        case Call(callee):
            made = solver.value(where, callee)
            is_plain = made == Outside("dict") or (isinstance(made, Code) and made.head.definition.is_class)
            if not is_plain or (isinstance(made, Code) and solver.program.names.initializers(made.head.definition)):
                return False
    return isinstance(cell, Record | Op | Call) and all(_is_constant(solver, where, each) for each in children(cell))


def _only_looks(solver: Solver, where: Definition, table: Record, names: set[str]) -> bool:
    def is_part(node: nodes.Node) -> bool:
        root = root_of(node)
        return root is table or (isinstance(root, Name) and root.id in names)

    def has_rows(part: Expr) -> bool:
        return any(
            isinstance(each, Items | Table | Instance) for each in choices(solver, solver.value(where, part), blank)
        )

    if any(each.name in names and each.alias for each in where.file.imports):
        return False
    for node in walk(where.flow.node):
        match node:
            case Field(_, name) if name in names:
                return False
            case Assign(targets, value):
                is_definition = value is table and isinstance(targets[0], Name)
                if not is_definition and any(map(is_part, (*targets, *getattr(targets[0], "values", ())))):
                    return False
                is_local = not where.is_module and all(isinstance(each, Name | Record) for each in targets)
                used = [] if is_definition or is_local or value is None else [value]
            case nodes.Delete(places) | Op("addr", places) if any(map(is_part, places)):
                return False
            case nodes.Loop() | nodes.Clause() | Call(Name("len")):
                used = []
            case Call(Field(owner), args, keywords) if not is_part(node):
                used = [owner, *args, *(value for _, value in keywords)]
            case _:
                used = [] if is_part(node) else [each for each in children(node) if isinstance(each, Expr)]
        if any(is_part(each) and has_rows(each) for each in used):
            return False
    return True
