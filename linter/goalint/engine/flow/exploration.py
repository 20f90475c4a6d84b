"""Forward exploration of a control-flow graph, with the caller's own states.

The caller gives a transfer function, which says by which edges a state leaves a point, and as what. This one finds
whether `lock()` has been called, on each path:

    def transfer(point, locked):
        return [(label, locked or is_lock(point.node)) for label in point.edges]

    explore(graph.entry, False, transfer)[graph.returned]       # [False, True] if only some paths lock

By default the states at a point are kept apart, which is path exploration. With a `merge` that joins them into one, it
is dataflow analysis. A worklist takes the point with the lowest number first, so outside loops a point is visited once,
with all its states. It ends when no point has a new state, so the caller's states must be finite in number.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from heapq import heappop, heappush
from typing import TypeVar

from goalint.engine.flow.graph import Label, Point

State = TypeVar("State", bound=Hashable)


def explore(
    start: Point,
    state: State,
    transfer: Callable[[Point, State], Iterable[tuple[Label, State]]],
    merge: Callable[[list[State]], Iterable[State]] = dict.fromkeys,
) -> dict[Point, list[State]]:
    """The states in which control arrives at each point that it reaches, in the order of the first visits.

    `merge` is given all the states that have arrived at a point, and gives those to go on with. It may raise, to stop
    an exploration that grows too large.
    """
    visited: dict[Point, list[State]] = {}
    arrived = {start: [state]}
    worklist = [(start.number, start)]
    while worklist:
        _, point = heappop(worklist)
        known = visited.get(point, [])
        states = visited[point] = list(merge(known + arrived.pop(point)))
        done = set(known)
        for before in states:
            for label, after in () if before in done else transfer(point, before):
                target = point.edges[label]
                if target not in arrived:
                    heappush(worklist, (target.number, target))
                arrived.setdefault(target, []).append(after)
    return visited
