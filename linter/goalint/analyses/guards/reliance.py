"""A function that relies on a check: whether it goes on to the guarded work when that check fails to answer."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable

from goalint.analyses.guards.rehearsal import Ending, Known, Plot, Rehearsal
from goalint.analyses.guards.steps import Step, guard_called
from goalint.analyses.guards.values import last_name
from goalint.engine.facts.nodes import Assign, Call, Const, Function, Name, Raise, start_of, walk
from goalint.engine.link.effects import statements

Shape = tuple[object, ...]

_HANDS_OVER = r"(?i)^(ServeHTTP|next\w*|call_next|handler|get_response)$"


def guarded_work_done(function: Function, step: Step, *, refuses: bool) -> Call | None:
    """The first call that a refusal would prevent, and that is made all the same when `step` fails.

    `refuses` tells whether the function has a refusal of its own anywhere.
    """
    if step.is_absence or not (any(map(guard_called, step.calls)) or refuses):
        return None
    failure = Rehearsal(function, Plot(step, fails=True)).endings
    if any(ending.way.reconsidered or ending.way.refused or ending.way.passes_error for ending in failure):
        return None
    done = sorted(_calls(each for each in failure if not isinstance(each.last, Raise)), key=lambda call: call.at)
    if (guard := step.raising_guard) and _is_ignored(function, step, guard, failure):
        return next(iter(done), None)
    guarded = _guarded(function, step)
    return next((call for call in done if _shape(call) in guarded), None)


def _guarded(function: Function, step: Step) -> set[Shape]:
    """What is called only when the step succeeds and the request is not refused."""
    for call in step.calls:
        if role := guard_called(call):
            answers = (Known.TRUE, Known.FALSE) if role.allows_with else (Known.FALSE, Known.TRUE)
            granted, denied = (Rehearsal(function, Plot(step, answer=(call.at, each))).endings for each in answers)
            if only := _shapes(_main_line(granted)) - _shapes(denied):
                return only
    endings = Rehearsal(function, Plot(step)).endings
    refused = [ending for ending in endings if ending.way.refused]
    granted = [ending for ending in endings if not ending.way.refused]
    return _shapes(_main_line(granted)) - _shapes(refused) if refused else set()


def _main_line(endings: list[Ending]) -> list[Ending]:
    """The endings that come last in the function. Earlier ones mostly report other errors."""
    places = [start_of(ending.last.at) if ending.last else math.inf for ending in endings]
    return [ending for ending, place in zip(endings, places, strict=True) if place == max(places)]


def _is_ignored(function: Function, step: Step, guard: Call, failure: list[Ending]) -> bool:
    """Whether the function goes on after a check's error in just the way that it does without one."""
    success = Rehearsal(function, Plot(step)).endings
    own = {node.at for node in walk(guard)}

    def course(endings: list[Ending]) -> set[object]:
        ends = {ending.last and ending.last.at for ending in endings}
        flags = {held for ending in endings for held in ending.way.variables if held[1] in (Known.TRUE, Known.FALSE)}
        return {*ends, *flags, *(call.at for call in _calls(endings) if call.at not in own)}

    # Later code may act on what the handler stores.
    stores = step.handler and any(isinstance(each, Assign) for each in statements(step.handler.body))
    return course(failure) == course(success) and not stores


def _calls(endings: Iterable[Ending]) -> set[Call]:
    return {call for ending in endings for call in ending.way.calls}


def _shapes(endings: Iterable[Ending]) -> set[Shape]:
    return set(map(_shape, _calls(endings)))


def _shape(call: Call) -> Shape:
    """What two calls share when they do the same work. Handing over to the next handler is that, with any request."""
    if re.search(_HANDS_OVER, last_name(call)):
        return (last_name(call),)
    return tuple(node[0] if isinstance(node, Const | Name) else getattr(node, "name", "") for node in walk(call))
