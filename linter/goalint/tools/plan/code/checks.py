"""Runs every check of a plan's code, and makes one finding of the faults of each kind."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from goalint.analyses.plans.document import Passage
from goalint.tools.plan.answers import answer_to, non_goal
from goalint.tools.plan.code import (
    deletions,
    exposure,
    failures,
    growth,
    guards,
    injections,
    loads,
    races,
    routes,
    scripts,
    secrets,
    texts,
    waits,
    wiring,
    writes,
)
from goalint.tools.plan.code.commands import command_lines
from goalint.tools.plan.code.fault import Fault
from goalint.tools.plan.code.tree import PlanCode
from goalint.tools.plan.codebase import Codebase
from goalint.tools.plan.concerns.concern import Concern
from goalint.tools.plan.kinds import KINDS
from goalint.tools.plan.model import Challenge, Observation, Severity, Strength

_CONCERN_OF = {"data-loss": "irreversible-migration", "open-listener": "open-endpoint"}
"""The kind of concern whose answers and non-goals hold for a kind of fault, where the two differ."""
_SAFEGUARDS = {
    # "It refuses when the tree is dirty." To speak of such work is no answer, and to say what becomes of it is.
    "lost-work": r"\b(?:stash\w*|back(?:s|ed)?[- ]?up|(?:is|are) clean)\b|^(?=.*\b(?:uncommitted|unsaved|dirty)\b)"
    r".*\b(?:refus|abort|keep|kept|preserv|skip|stop|fail|error|warn|confirm|discard|lost)",
    # "Every route requires a token." That the plan calls it on localhost is no answer to code that binds all.
    "open-listener": r"\b(?:auth(?:entic|ori[sz])?(?:at\w+|ed)?|reverse proxy|firewall|vpn|mtls"
    r"|requir\w+ (?:\w+ ){0,2}(?:token|session|login|key))\b",
}
"""What answers a kind of fault, where the rows for prose do not say."""
_LISTENER_NAMES = ("server", "service", "listener", "routes", "route", "endpoints", "requests", "API", "middleware")
_OTHERS_NAMED = 4


def code_observations(
    code: PlanCode, repository: Codebase | None, concerns: Sequence[Concern]
) -> Iterator[Observation]:
    """`concerns` are the rows for prose, which say what answers or waives each kind."""
    by_kind: dict[str, list[Fault]] = {}
    for fault in dict.fromkeys(_faults(code, repository)):
        by_kind.setdefault(fault.kind, []).append(fault)
    for kind, faults in by_kind.items():
        rows = [row for row in concerns if row.kind == _CONCERN_OF.get(kind, kind)]
        answers = [_answer(code, fault, rows) for fault in faults]
        if unanswered := [fault for fault, answer in zip(faults, answers, strict=True) if answer is None]:
            yield _challenge(unanswered)
        elif answer := answers[0]:
            yield Strength.answering(kind, KINDS[kind].dimension, faults[0].passage, answer)


def _faults(code: PlanCode, repository: Codebase | None) -> Iterator[Fault]:
    commands = list(command_lines(code))
    yield from deletions.deletions(code, commands)
    yield from exposure.open_listeners(code, commands)
    yield from exposure.unsafe_settings(code, commands)
    yield from exposure.written_secrets(code)
    yield from injections.injections(code)
    yield from guards.weak_guards(code, commands)
    yield from failures.swallowed_errors(code)
    yield from failures.unread_statuses(code)
    yield from waits.untimed_waits(code, commands)
    yield from waits.blocked_event_loops(code)
    yield from growth.growing_work(code)
    yield from writes.partial_writes(code)
    yield from texts.mishandled_text(code)
    yield from loads.emptied_loads(code)
    yield from races.check_then_set(code)
    yield from secrets.serialised_secrets(code)
    yield from scripts.script_faults(code)
    if repository:
        yield from routes.open_routes(code, repository)
        yield from wiring.unknown_callees(code, repository)
        yield from wiring.unwired_code(code, repository)


def _answer(code: PlanCode, fault: Fault, rows: Sequence[Concern]) -> Passage | None:
    safeguards = [_SAFEGUARDS[fault.kind]] if fault.kind in _SAFEGUARDS else [row.answer for row in rows]
    names = _LISTENER_NAMES if fault.kind == "open-listener" else [*filter(None, [fault.subject.strip("`")])]
    found = (
        *(non_goal(code.plan, row.waived_by, fault.passage) for row in rows),
        *(answer_to(code.plan, fault.passage, each, names) for each in safeguards if fault.answerable),
    )
    return next(filter(None, found), None)


def _challenge(faults: Sequence[Fault]) -> Challenge:
    first = min(faults, key=lambda fault: (list(Severity).index(fault.severity), fault.passage.line))
    others = [name for name in dict.fromkeys(fault.subject for fault in faults) if name and name != first.subject]
    attack = first.attack + (f" The same goes for {', '.join(others[:_OTHERS_NAMED])}." if others else "")
    challenge = Challenge(first.kind, KINDS[first.kind].dimension, first.severity, first.passage, attack, first.remedy)
    return challenge.with_lines(fault.passage for fault in faults)
