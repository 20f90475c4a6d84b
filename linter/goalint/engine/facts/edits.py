"""The mutation operators: the small edits that make a mutant of a function, such as `<` to `<=`."""

from enum import StrEnum
from typing import NamedTuple


class Operator(StrEnum):
    """The kinds of edit, in the order in which a small budget is spent on them."""

    COMPARISON = "comparison"
    BOUNDARY = "boundary"
    SWALLOWED_ERROR = "swallowed-error"
    LOGIC = "logic"
    ARITHMETIC = "arithmetic"
    RETURN_VALUE = "return-value"
    DROPPED_CALL = "dropped-call"
    EMPTIED_BODY = "emptied-body"


class Edit(NamedTuple):
    """Replaces the bytes from `start` to `end`. `statement` is where the statement around them starts."""

    operator: Operator
    start: int
    end: int
    replacement: str
    statement: int


SHARED_SWAPS = {
    "==": ((Operator.COMPARISON, "!="),),
    "!=": ((Operator.COMPARISON, "=="),),
    "<": ((Operator.BOUNDARY, "<="), (Operator.COMPARISON, ">=")),
    "<=": ((Operator.BOUNDARY, "<"), (Operator.COMPARISON, ">")),
    ">": ((Operator.BOUNDARY, ">="), (Operator.COMPARISON, "<=")),
    ">=": ((Operator.BOUNDARY, ">"), (Operator.COMPARISON, "<")),
    **{
        old + suffix: ((Operator.ARITHMETIC, new + suffix),)
        for old, new in {"+": "-", "-": "+", "*": "/", "/": "*", "%": "*", "<<": ">>", ">>": "<<", "&": "|"}.items()
        for suffix in ("", "=")
    },
}
"""What each operator that Go and Python share is replaced with."""

LOGGERS = frozenset({"log", "logger", "logging", "slog", "klog", "glog", "logrus", "zap"})
"""Few tests should pin down a log line, so breaking one proves nothing."""


def is_logging(callee: str) -> bool:
    *owners, method = callee.split("(")[0].lower().split(".")
    stops = method.startswith(("fatal", "panic"))
    return not stops and any(owner.strip("_") in LOGGERS for owner in owners)
