"""A function that relies on a check: whether it goes on to the guarded work when that check fails to answer."""

from __future__ import annotations

from collections.abc import Iterable

from goalint.facts.nodes import Assign, Call, Function, walk
from goalint.guards.rehearsal import Ending, Known, Plot, Rehearsal
from goalint.guards.signs import callee_text, is_refusal
from goalint.guards.steps import Step, guard_called
from goalint.link.effects import statements


def guarded_work_done(function: Function, step: Step) -> Call | None:
    """The first call that a refusal would prevent, and that is made all the same when `step` fails."""
    if step.is_absence or not (any(map(guard_called, step.calls)) or is_refusal(function)):
        return None
    failure = Rehearsal(function, Plot(step, fails=True)).endings
    if any(ending.way.reconsidered or ending.way.refused for ending in failure):
        return None
    done = sorted(_calls(failure), key=lambda call: call.at)
    if (guard := step.raising_guard) and _is_ignored(function, step, guard, failure):
        return next(iter(done), None)
    guarded = _guarded(function, step)
    return next((call for call in done if callee_text(call) in guarded), None)


def _guarded(function: Function, step: Step) -> set[str]:
    """What is called only when the step succeeds and the request is not refused."""
    for call in step.calls:
        if role := guard_called(call):
            answers = (Known.TRUE, Known.FALSE) if role.allows_with else (Known.FALSE, Known.TRUE)
            granted, denied = (Rehearsal(function, Plot(step, answer=(call.at, each))).endings for each in answers)
            if only := _callees(granted) - _callees(denied):
                return only
    endings = Rehearsal(function, Plot(step)).endings
    refused = [ending for ending in endings if ending.way.refused]
    return _callees(ending for ending in endings if not ending.way.refused) - _callees(refused) if refused else set()


def _is_ignored(function: Function, step: Step, guard: Call, failure: list[Ending]) -> bool:
    """Whether the function goes on after a check's error in just the way that it does without one."""
    success = Rehearsal(function, Plot(step)).endings
    own = {node.at for node in walk(guard)}

    def course(endings: list[Ending]) -> set[object]:
        ends = {ending.last and ending.last.at for ending in endings}
        flags = {held for ending in endings for held in ending.way.variables if held[1] in (Known.TRUE, Known.FALSE)}
        return {*ends, *flags, *(call.at for call in _calls(endings) if call.at not in own)}

    # Other code may act on an error that is stored, returned or handed on.
    stores = step.handler and any(isinstance(each, Assign) for each in statements(step.handler.body))
    return course(failure) == course(success) and not stores and not any(each.way.passes_error for each in failure)


def _calls(endings: Iterable[Ending]) -> set[Call]:
    return {call for ending in endings for call in ending.way.calls}


def _callees(endings: Iterable[Ending]) -> set[str]:
    return set(map(callee_text, _calls(endings)))
