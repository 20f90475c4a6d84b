"""A function that relies on a check: whether it goes on to the guarded work when that check fails to answer.

    ok, err := acl.Allowed(user)
    if err == nil && !ok { return }     // a refusal prevents the call below
    next.ServeHTTP(w, r)                // and yet it is made when `Allowed` fails

The guarded work is what is called when the check grants the request, less what is called when it refuses.
`failure_paths` explores each case, with the outcome of one statement, the `Fallible`, forced.
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterable

from goalint.analyses.guards.abstract_values import Known
from goalint.analyses.guards.expressions import last_name
from goalint.analyses.guards.failure_paths import Path, PathExploration
from goalint.analyses.guards.fallible import Fallible, guard_called
from goalint.engine.facts.nodes import Assert, Assign, Call, Const, Name, Raise, start_of, walk
from goalint.engine.flow.effects import statements
from goalint.engine.flow.graph import ControlFlowGraph

Shape = tuple[object, ...]

_HANDS_OVER = r"(?i)^(ServeHTTP|next\w*|call_next|handler|get_response)$"  # next_handler


def guarded_work_done(graph: ControlFlowGraph, fallible: Fallible, *, refuses: bool) -> Call | None:
    """The first call that a refusal would prevent, and that is made all the same when `fallible` fails.

    `refuses` tells whether the function has a refusal of its own anywhere.
    """
    if fallible.is_absence or not (any(map(guard_called, fallible.calls)) or refuses):
        return None
    failure = PathExploration(graph, fallible, fails=True)
    if any(path.state.refused or path.state.passes_error for path in failure.paths) or failure.may_fall_back:
        return None
    completed = (path for path in failure.paths if not isinstance(path.last, Raise | Assert))
    done = sorted(_calls(completed), key=lambda call: call.at)
    if (guard := fallible.raising_guard) and _is_ignored(graph, fallible, guard, failure.paths):
        return next(iter(done), None)
    guarded = _guarded(graph, fallible)
    return next((call for call in done if _shape(call) in guarded), None)


def _guarded(graph: ControlFlowGraph, fallible: Fallible) -> set[Shape]:
    """What is called only when `fallible` succeeds and the request is not refused."""
    for call in fallible.calls:
        if naming := guard_called(call):
            answers = (Known.TRUE, Known.FALSE) if naming.allows_with else (Known.FALSE, Known.TRUE)
            granted, denied = (
                PathExploration(graph, fallible, fails=False, forced_result=(call.at, each)).paths for each in answers
            )
            if only := _shapes(_ending_last(granted)) - _shapes(denied):
                return only
    paths = PathExploration(graph, fallible, fails=False).paths
    refused = [path for path in paths if path.state.refused]
    granted = [path for path in paths if not path.state.refused]
    return _shapes(_ending_last(granted)) - _shapes(refused) if refused else set()


def _ending_last(paths: list[Path]) -> list[Path]:
    """The paths that end furthest down the function. Earlier ones mostly report other errors."""
    places = [start_of(path.last.at) if path.last else math.inf for path in paths]
    return [path for path, place in zip(paths, places, strict=True) if place == max(places)]


def _is_ignored(graph: ControlFlowGraph, fallible: Fallible, guard: Call, failure: list[Path]) -> bool:
    """Whether the function goes on after a check's error in just the way that it does without one."""
    success = PathExploration(graph, fallible, fails=False).paths
    own = {node.at for node in walk(guard)}

    def behaviour(paths: list[Path]) -> set[object]:
        ends = {path.last and path.last.at for path in paths}
        flags = {held for path in paths for held in path.state.variables if held[1] in (Known.TRUE, Known.FALSE)}
        return {*ends, *flags, *(call.at for call in _calls(paths) if call.at not in own)}

    # Later code may act on what the handler stores.
    stores = fallible.handler and any(isinstance(each, Assign) for each in statements(fallible.handler.body))
    return behaviour(failure) == behaviour(success) and not stores


def _calls(paths: Iterable[Path]) -> set[Call]:
    return {call for path in paths for call in path.state.calls}


def _shapes(paths: Iterable[Path]) -> set[Shape]:
    return set(map(_shape, _calls(paths)))


def _shape(call: Call) -> Shape:
    """What two calls share when they do the same work. For a call of the next handler, that is only its name."""
    if re.search(_HANDS_OVER, last_name(call)):
        return (last_name(call),)
    return tuple(node[0] if isinstance(node, Const | Name) else getattr(node, "name", "") for node in walk(call))
