"""What a comparison of two literals comes to."""

import operator
from collections.abc import Callable
from typing import Any

Operators = dict[str, Callable[[Any, Any], Any]]

COMPARISONS: Operators = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "in": lambda part, whole: part in whole,
}
