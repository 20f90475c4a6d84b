"""Tells what a scan of the environment is for, from the code that runs when its test matches an entry.

    for name, value in os.environ.items():
        if name == "PORT": port = int(value)               # READS
        if name.startswith("APP_"): child[name] = value    # COPIES
        if name == "TOKEN": continue                       # SKIPS

It finds the events that the test guards, and asks whether one of them stores the entry in a container.
`containers.NAME` and `containers.ENTRY` are the solver's terms for any variable's name and its `NAME=value` string.
"""

from __future__ import annotations

from collections.abc import Iterator
from enum import Enum

from goalint.analyses.env.tracking.taint import Taint
from goalint.engine.facts.nodes import Assign, Expr, Index, Jump, Node, Op
from goalint.engine.flow.values.results import Event
from goalint.engine.link.files import Definition
from goalint.engine.solve import containers
from goalint.engine.solve.evaluator import Solver


class ScanPurpose(Enum):
    READS = "reads"
    COPIES = "copies"
    """The entries that match are put unchanged into another list or map."""
    SKIPS = "skips"
    """Nothing is done with the entries that match."""


def purpose_of(solver: Solver, taint: Taint, where: Definition, test: Event) -> ScanPurpose:
    outcome_on_match = not (isinstance(test.node, Op) and test.node.op in ("!=", "not in"))
    is_condition, guarded = False, []
    for event in where.flow.events:
        outcomes = {each for guard in event.guards for each in _outcomes(*guard, test.node)}
        is_condition = is_condition or bool(outcomes)
        if outcome_on_match in outcomes and not isinstance(event.node, Jump):
            guarded.append(event.node)
    if is_condition and not guarded and (test.within or _filters_a_comprehension(where, test)):
        return ScanPurpose.SKIPS
    for node in guarded:
        if isinstance(node, Assign) and node.value:
            target, value = node.targets[0], solver.value(where, node.value)
            if isinstance(target, Index) and containers.NAME in taint.parts(solver.value(where, target.key)):
                return ScanPurpose.COPIES
            if containers.NAME in taint.names_in(value) or containers.ENTRY in taint.elements(value):
                return ScanPurpose.COPIES
    return ScanPurpose.READS


def _outcomes(condition: Expr, holds: bool, part: Node) -> Iterator[bool]:
    """The truth values that `part` may have had, given that of the whole condition."""
    if condition is part:
        yield holds
    elif isinstance(condition, Op) and condition.op in ("not", "and", "or", "item", "ok"):
        for side in condition.args:
            yield from _outcomes(side, holds != (condition.op == "not"), part)


def _filters_a_comprehension(where: Definition, test: Event) -> bool:
    """Whether the test guards an element of a comprehension, which the flow shows as an assignment to `_`."""
    return any(
        isinstance(event.node, Assign)
        and event.node.targets[0][0] == "_"
        and any(True for guard in event.guards for _ in _outcomes(*guard, test.node))
        for event in where.flow.events
    )
