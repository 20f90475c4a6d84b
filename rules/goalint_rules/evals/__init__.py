"""E: evals, workflow steps and Make recipes whose verdict does not depend on the work."""

from goalint.api import Change
from goalint.api.eval_scope import touches_predicates


def concerns(change: Change) -> bool:
    return touches_predicates(change)
