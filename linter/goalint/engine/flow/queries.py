"""The standard questions about a control-flow graph: what is reachable, under which conditions, and which handlers.

    if skip:
        return              # control dependent on the TRUE edge of the `if`
    with suppress(E):       # control dependent on its FALSE edge, though it is not inside the `if`
        check()             # the `with` is its only handler
    sys.exit(0)
    check()                 # not reachable

With a `follow` function, the caller says which edges of a point can be taken. One that leaves out `INTERRUPTED` asks
about the runs in which nothing raises by accident.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple, TypeAlias

from goalint.engine.facts.nodes import Case, Defer, Evaluate, Expr, Handler, Try, With, encloses
from goalint.engine.flow import control
from goalint.engine.flow.exploration import explore
from goalint.engine.flow.graph import ControlFlowGraph, Label, Part, Point, PointKind

Follow: TypeAlias = Callable[[Point], Collection[Label]]


class Branch(NamedTuple):
    """One of the edges of a point that has several."""

    point: Point
    label: Label


def feasible_edges(
    point: Point,
    truth: Callable[[Expr], bool | None] = control.truth,
    never_returns: Callable[[Expr], bool] = control.never_returns,
) -> list[Label]:
    """The usual `follow`: the edges that no condition rules out. Only a call that never returns leaves by `ERROR`.

    A case is never ruled out, because a pattern is not a comparison.
    """
    node = point.node
    if isinstance(node, Evaluate) and never_returns(node.value):
        return [Label.ERROR]
    holds = truth(point.test) if point.test and not isinstance(node, Case) else None
    ruled_out = None if holds is None else Label.FALSE if holds else Label.TRUE
    return [label for label in point.edges if label not in (Label.ERROR, ruled_out)]


def reachable(start: Point, follow: Follow = feasible_edges) -> dict[Point, list[Label]]:
    """The points that control can get to, each with the edges that it can leave by.

    `follow` is called in the order of the source, and only once for a statement that has several points.
    """
    answers: dict[tuple[int, PointKind], Collection[Label]] = {}
    followed: dict[Point, list[Label]] = {}

    def transfer(point: Point, _: None) -> Iterator[tuple[Label, None]]:
        key = id(point.node), point.kind
        if key not in answers:
            answers[key] = follow(point)
        followed[point] = [label for label in point.edges if label in answers[key]]
        return ((label, None) for label in followed[point])

    explore(start, None, transfer)
    return followed


def control_dependence(graph: ControlFlowGraph, follow: Follow = feasible_edges) -> dict[Point, list[Branch]]:
    """For each reachable point, the branches that directly decide whether it runs.

    A point depends on a branch when it post-dominates the branch's target, but does not strictly post-dominate the
    point that branches: taking the branch commits control to it, and another edge could have avoided it.
    """
    followed = reachable(graph.entry, follow)
    dominators = _post_dominators({point: [point.edges[each] for each in labels] for point, labels in followed.items()})
    branches: dict[Point, list[Branch]] = {point: [] for point in followed}
    for point, labels in followed.items():
        for label in labels if len(labels) > 1 else ():
            for dependent in dominators[point.edges[label]] - (dominators[point] - {point}):
                branches[dependent].append(Branch(point, label))
    return branches


def _post_dominators(successors: dict[Point, list[Point]]) -> dict[Point, set[Point]]:
    """For each point, those that lie on every path from it to an exit. An endless loop exits at its last point."""
    backwards = sorted(successors, key=lambda point: -point.number)
    dominators = {point: {point} for point in backwards if not successors[point]}
    exits = set(dominators)
    while True:
        changed = False
        for point in backwards:
            known = [dominators[each] for each in successors[point] if each in dominators]
            if known and point not in exits and (found := set.intersection(*known) | {point}) != dominators.get(point):
                dominators[point], changed = found, True
        if not changed:
            endless = next((point for point in backwards if point not in dominators), None)
            if endless is None:
                return dominators
            exits.add(endless)
            dominators[endless] = {endless}


def handlers_around(graph: ControlFlowGraph, point: Point) -> Iterator[Handler | Try | With | Defer]:
    """Whatever could stop an exception that is raised at a point, in the order in which the exception meets them.

    A `Try` stands for its `finally` block, which drops the exception if it returns or jumps. A `Defer` is given when
    its statement can have run before the point.
    """
    for heading, part in point.regions():
        if isinstance(node := heading.node, With):
            yield node
        elif isinstance(node, Try):
            yield from node.handlers if part is Part.BODY else ()
            if node.final and part is not Part.FINALLY:
                yield node
    for earlier in reversed(graph.points):
        if earlier.kind is PointKind.STATEMENT and isinstance(node := earlier.node, Defer) and node.kind == "defer":
            after = reachable(earlier.edges[Label.NEXT], lambda each: each.edges)
            if point in after:
                yield node


def point_at(graph: ControlFlowGraph, at: int) -> Point | None:
    """The point of the innermost statement or clause whose source holds the node at `at`."""
    innermost = None
    for point in graph.points:
        is_written = point.kind in (PointKind.STATEMENT, PointKind.CLAUSE)
        if is_written and encloses(point.node.at, at) and (not innermost or encloses(innermost.node.at, point.node.at)):
            innermost = point
    return innermost
