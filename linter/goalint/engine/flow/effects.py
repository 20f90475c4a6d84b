"""Which variables a stretch of statements may change, as far as its syntax shows."""

from __future__ import annotations

from collections.abc import Container, Iterator

from goalint.engine.facts.nodes import (
    Assign,
    Block,
    Call,
    Evaluate,
    Expr,
    Field,
    If,
    Index,
    Loop,
    Name,
    Op,
    Record,
    Stmt,
    Switch,
    Try,
    Update,
    With,
    dotted,
)

MUTATING_METHODS = frozenset(
    {
        *("append", "extend", "insert", "add", "update", "setdefault", "pop", "remove", "clear", "reverse", "write"),
        *("WriteString", "WriteByte", "WriteRune", "Write", "Reset", "Store"),
    }
)
_CONSTRUCTORS = frozenset({"make", "new", "dict", "list", "copy", "deepcopy", "Clone", "Command", "CommandContext"})


def statements(body: tuple[Stmt, ...]) -> Iterator[Stmt]:
    """Every statement in `body`, nested ones too, but not those of closures."""
    pending = list(reversed(body))
    while pending:
        stmt = pending.pop()
        yield stmt
        if isinstance(stmt, If):
            pending += reversed(stmt.then + stmt.orelse)
        elif isinstance(stmt, Loop):
            pending += reversed(stmt.body + stmt.orelse)
        elif isinstance(stmt, Block | With):
            pending += reversed(stmt.body)
        elif isinstance(stmt, Switch):
            pending += reversed([inner for case in stmt.cases for inner in case.body])
        elif isinstance(stmt, Try):
            handled = [inner for handler in stmt.handlers for inner in handler.body]
            pending += reversed([*stmt.body, *handled, *stmt.orelse, *stmt.final])


def root_name(target: Expr) -> Name | None:
    """The variable that `x.a[i]`, `&x` or `*x` belongs to."""
    while True:
        if isinstance(target, Field | Index):
            target = target.owner
        elif isinstance(target, Op) and target.op in ("addr", "deref", "spread"):
            target = target.args[0]
        else:
            return target if isinstance(target, Name) else None


def changed_names(body: tuple[Stmt, ...], mutating_functions: Container[str | None] = ()) -> dict[str, int]:
    """The variables that `body` may assign or change in place, each with the `at` of the last such statement.

    `mutating_functions` are the language's functions that change their first argument.
    """
    changed: dict[str, int] = {}
    for stmt in statements(body):
        targets: list[Expr] = []
        if isinstance(stmt, Assign):
            targets += stmt.targets
        elif isinstance(stmt, Loop | With) and stmt.target:
            targets.append(stmt.target)
        if isinstance(stmt, Assign | Evaluate) and isinstance(call := stmt.value, Call):
            if isinstance(call.callee, Field) and call.callee.name in MUTATING_METHODS:
                targets.append(call.callee.owner)
            elif dotted(call.callee) in mutating_functions:
                targets += call.args[:1]
            targets += (arg for arg in call.args if isinstance(arg, Op) and arg.op == "addr")
        while targets:
            target = targets.pop()
            if isinstance(target, Record):
                targets += target.values
            elif name := root_name(target):
                changed[name.id] = stmt.at
    return changed


def is_container(value: Expr) -> bool:
    """Whether a value was visibly made here as something that a callee could fill in."""
    if isinstance(value, Op) and value.op == "addr":
        return True
    if isinstance(value, Call):
        callee = value.callee
        return (callee.name if isinstance(callee, Field) else getattr(callee, "id", "")) in _CONSTRUCTORS
    return isinstance(value, Update) or (isinstance(value, Record) and value.kind != "tuple")
