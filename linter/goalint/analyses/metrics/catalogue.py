"""Finds a metric by its name: a built-in one, the policy's, or a pack's. Each is imported when it is asked for."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from importlib import import_module

from goalint.analyses.metrics.model import Metric
from goalint.base.errors import GoalintError
from goalint.base.spelling import nearest
from goalint.repo.policy.model import Policy

Packs = Callable[[], Iterable[Metric]]
"""Gives the metrics of the installed packs."""

_BUILT_IN = {
    "env": ("env", "Env"),
    "suppressions": ("suppressions.metric", "Suppressions"),
    "skips": ("skips.metric", "Skips"),
    "todos": ("todos", "Todos"),
    "dependencies": ("dependencies.metric", "Dependencies"),
    "symbols": ("symbols", "Symbols"),
    "coverage": ("coverage.metric", "CoverageMetric"),
}


def metric_named(name: str, policy: Policy, packs: Packs, where: str = "--metric") -> Metric:
    """Raises `GoalintError`, which starts with `where`, for a name that is not known."""
    name = name.strip().lower()
    if name in _BUILT_IN:
        module, kind = _BUILT_IN[name]
        metric: Metric = getattr(import_module(f"goalint.analyses.metrics.{module}"), kind)()
        return metric
    if (own := policy.metrics.get(name)) and own.calls:
        from goalint.analyses.metrics.calls import Calls

        return Calls(name, own.calls)
    if own and own.keys:
        from goalint.analyses.metrics.keys import Keys

        return Keys(name, own)
    added = {each.name.lower(): each for each in packs()}
    if name in added:
        return added[name]
    known = [*_BUILT_IN, *(each for each, its in policy.metrics.items() if its.calls or its.keys), *added]
    raise GoalintError(
        f"{where}: unknown metric {name!r}; did you mean {nearest(name, known)!r}? The metrics are {', '.join(known)}, "
        "and a policy defines others with `calls` or `keys`"
    )
