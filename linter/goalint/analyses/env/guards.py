"""What the conditions around an event say: whether it can run, and what a test on the environment is for."""

from __future__ import annotations

from collections.abc import Iterator
from enum import Enum

from goalint.analyses.env.carriers import Carriers
from goalint.engine.facts.nodes import Assign, Expr, Index, Jump, Op
from goalint.engine.link.files import Definition
from goalint.engine.link.flow import Event
from goalint.engine.solve import containers, strings
from goalint.engine.solve.evaluator import Solver
from goalint.engine.solve.terms import alternatives


class Use(Enum):
    READS = "reads"
    COPIES = "copies"
    """The entries that pass are put unchanged into another list or map."""
    DROPS = "drops"
    """The entries that pass are skipped."""


def _outcomes(test: Expr, holds: bool, wanted: object) -> Iterator[bool]:
    """How `wanted` may have come out, given how the whole of `test` did."""
    if test is wanted:
        yield holds
    elif isinstance(test, Op) and test.op in ("not", "and", "or", "item", "ok"):
        for side in test.args:
            yield from _outcomes(side, holds != (test.op == "not"), wanted)


def use_of_test(solver: Solver, carriers: Carriers, where: Definition, test: Event) -> Use:
    """What is done with the entries of the environment for which a test holds."""
    matching = not (isinstance(test.node, Op) and test.node.op in ("!=", "not in"))
    is_condition, followers = False, []
    for event in where.flow.events:
        outcomes = {each for guard in event.guards for each in _outcomes(*guard, test.node)}
        is_condition = is_condition or bool(outcomes)
        if matching in outcomes and not isinstance(event.node, Jump):
            followers.append(event.node)
    in_loop = bool(test.within) or any(isinstance(node, Assign) and node.targets[0][0] == "_" for node in followers)
    if is_condition and not followers and (in_loop or _only_filters(where, test)):
        return Use.DROPS
    for node in followers:
        if isinstance(node, Assign) and node.value:
            target, value = node.targets[0], solver.value(where, node.value)
            if isinstance(target, Index) and containers.NAME in carriers.parts(solver.value(where, target.key)):
                return Use.COPIES
            if containers.NAME in carriers.names_in(value) or containers.ENTRY in carriers.elements(value):
                return Use.COPIES
    return Use.READS


def _only_filters(where: Definition, test: Event) -> bool:
    """Whether a test is a comprehension's, which keeps the entries that fail it."""
    return any(
        isinstance(event.node, Assign)
        and event.node.targets[0][0] == "_"
        and any(True for guard in event.guards for _ in _outcomes(*guard, test.node))
        for event in where.flow.events
    )


def ruled_out(solver: Solver, where: Definition, event: Event) -> bool:
    """Whether an event follows a jump, or stands behind a condition that constants make false."""
    if event.dead:
        return True
    for test, holds in event.guards:
        values = alternatives(solver.value(where, test))
        if values and all(strings.truth_of(value) is (not holds) for value in values):
            return True
    return False
