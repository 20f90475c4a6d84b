"""What a stretch of statements may change, and what can be told of a condition without running it."""

from __future__ import annotations

from collections.abc import Iterator

from goalint.engine.facts.nodes import (
    Assign,
    Block,
    Call,
    Const,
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
MUTATING_FUNCTIONS = {
    "delete": "delete",
    "clear": "clear",
    "maps.Copy": "update",
    "slices.Reverse": "reverse",
    "fmt.Fprintf": "Fprintf",
    "fmt.Fprint": "Fprint",
    "io.WriteString": "WriteString",
}
"""Go functions that change their first argument, with the `Update.how` of each."""
_CONSTRUCTORS = frozenset({"make", "new", "dict", "list", "copy", "deepcopy", "Clone", "Command", "CommandContext"})
_NO_RETURN = frozenset({"panic", "os.Exit", "log.Fatal", "log.Fatalf", "log.Fatalln", "sys.exit", "os._exit", "exit"})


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


def changed_names(body: tuple[Stmt, ...]) -> dict[str, int]:
    """The variables that `body` may assign or change in place, each with the `at` of the last such statement."""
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
            elif dotted(call.callee) in MUTATING_FUNCTIONS:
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


def never_returns(value: Expr) -> bool:
    return isinstance(value, Call) and dotted(value.callee) in _NO_RETURN


def truth(test: Expr, depth: int = 0) -> bool | None:
    """A condition's value, when literals alone decide it."""
    if isinstance(test, Const):
        return bool(test.value)
    if not isinstance(test, Op) or depth > 8:
        return None
    if test.op == "not":
        inner = truth(test.args[0], depth + 1)
        return None if inner is None else not inner
    if test.op in ("and", "or"):
        decisive = test.op == "or"
        sides = [truth(side, depth + 1) for side in test.args]
        return decisive if decisive in sides else None if None in sides else not decisive
    if test.op in ("==", "!=") and isinstance(left := test.args[0], Const) and isinstance(right := test.args[1], Const):
        return (left.value == right.value) == (test.op == "==")
    return None
