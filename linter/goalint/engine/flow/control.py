"""The rules of control that the graph and the value flow share: where a jump goes, and what ends a path."""

from __future__ import annotations

from goalint.base import limits
from goalint.engine.facts.nodes import Call, Const, Expr, Jump, Loop, Op, Switch, dotted, encloses

_NO_RETURN = frozenset({"panic", "os.Exit", "log.Fatal", "log.Fatalf", "log.Fatalln", "sys.exit", "os._exit", "exit"})


class JumpTargets:
    """Tells which loop or switch a jump belongs to, during a walk through one function in the order of its source."""

    def __init__(self, break_leaves_switch: bool) -> None:
        self._break_leaves_switch = break_leaves_switch
        self.around: list[Loop | Switch] = []
        """The loops and switches that the walk is inside, outermost first."""
        self.labels: dict[str, int] = {}
        """For each label that the walk has passed, the `at` of the statement that it names."""

    def of(self, jump: Jump) -> Loop | Switch | None:
        """The statement that a `break`, `continue` or `fallthrough` acts on. None in code that does not compile."""
        if jump.label:
            labelled = self.labels.get(jump.label, 0)
            return next((each for each in self.around if encloses(labelled, each.at)), None)
        kinds: tuple[type, ...] = (Switch,) if jump.kind == "fallthrough" else (Loop,)
        if jump.kind == "break" and self._break_leaves_switch:
            kinds = (Loop, Switch)
        return next((each for each in reversed(self.around) if isinstance(each, kinds)), None)


def never_returns(value: Expr) -> bool:
    """Whether a value is a call of the standard library that exits or panics."""
    return isinstance(value, Call) and dotted(value.callee) in _NO_RETURN


def truth(test: Expr, depth: int = 0) -> bool | None:
    """A condition's value, when literals alone decide it."""
    if isinstance(test, Const):
        return bool(test.value)
    if not isinstance(test, Op) or depth > limits.CONDITION_DEPTH:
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
