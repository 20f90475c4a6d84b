"""Finds where a plan's code waits: with no time limit, or in a way that stops an event loop.

requests.get(url)                       # no `timeout`, and no caller in the plan sets a deadline
async def poll(): time.sleep(5)         # every other task waits too
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from goalint.engine.facts.nodes import Const
from goalint.engine.link.files import Definition
from goalint.tools.plan.code import libraries
from goalint.tools.plan.code.commands import CommandLine
from goalint.tools.plan.code.exposure import fields_of
from goalint.tools.plan.code.fault import Fault
from goalint.tools.plan.code.tree import PlanCode, PlannedCall, title

_REMEDY = "Set a timeout, and say what the caller gets when it expires."


def untimed_waits(code: PlanCode, commands: Sequence[CommandLine]) -> Iterator[Fault]:
    remote = [
        each.call
        for each in commands
        if each.call and libraries.LAUNCHERS[each.call.name].waits and each.row_in(libraries.REMOTE_PROGRAMS)
    ]
    bounded = _under_a_deadline(code)
    for call in (*(each for each in code.calls if _is_untimed(each)), *remote):
        if call.where not in bounded and not _has_timeout(call):
            attack = (
                f"{title(call.where)} waits for {call.spelling} with no timeout. When the other side hangs, no error "
                "is raised, and the caller blocks for ever."
            )
            yield code.fault("cascade", call.where, call.node, attack, _REMEDY)
    for where in code.definitions if libraries.DEADLINES.isdisjoint(code.words) else ():
        for record in where.flow.records:
            field = libraries.UNTIMED_CLIENTS.get(record.type)
            if field and field not in code.words and "Transport" not in dict(fields_of(record)):
                attack = f"{title(where)} makes an `{record.type}` with no `{field}`, so a server that hangs blocks it."
                yield code.fault("cascade", where, record, attack, _REMEDY)


def _is_untimed(call: PlannedCall) -> bool:
    on_session = call.method in libraries.UNTIMED_SESSION_METHODS and "session" in call.spelling.lower()
    return on_session or call.is_in(libraries.HTTP_REQUESTS)


def _has_timeout(call: PlannedCall) -> bool:
    given = (value for name, value in call.node.keywords if "timeout" in name or name == "**")
    return any(not (isinstance(value, Const) and value.value is None) for value in given)


def _under_a_deadline(code: PlanCode) -> set[Definition]:
    """The functions that set a deadline, and those that they call."""
    setting = {call.where for call in code.calls if call.method in libraries.DEADLINES or _has_timeout_object(call)}
    return {each.where for where in setting for call in code.calls_in(where) for each in code.reached(call)}


def _has_timeout_object(call: PlannedCall) -> bool:
    """Whether it makes a session or a client with a timeout of its own."""
    return call.method[:1].isupper() and _has_timeout(call)


def blocked_event_loops(code: PlanCode) -> Iterator[Fault]:
    for call in code.calls:
        if call.where.flow.scopes[call.event.scope].is_async:
            # What a nested function does is often handed to a thread.
            reached = (each for each in code.reached(call) if each is call or each.event.scope == each.where.at)
            if blocking := next((each for each in reached if each.is_in(libraries.BLOCKING)), None):
                attack = (
                    f"{title(call.where)} is asynchronous and waits for {blocking.spelling}, which blocks. Every other "
                    "task on the event loop stops until it returns."
                )
                remedy = "Use the asynchronous form, or run it with `asyncio.to_thread`."
                yield code.fault("blocking-call", call.where, call.node, attack, remedy)
