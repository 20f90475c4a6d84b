"""Finds the failures that a plan's code hides: errors that it swallows, and responses whose status it never reads.

    try: index.save(order)               if err := index.Save(order); err != nil {
    except Exception: pass                   return nil
                                         }
                                         _ = index.Save(order)

Nothing is logged, raised or returned there. A failure to clean up, to probe or to decorate, and one that a comment
calls harmless, is left out.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from goalint.analyses.guards.expressions import last_name
from goalint.analyses.guards.fallible import Fallible, fallibles_in
from goalint.analyses.guards.naming import words_of
from goalint.analyses.guards.signs import calls_in
from goalint.engine.facts.nodes import (
    Assign,
    Call,
    Const,
    Evaluate,
    Expr,
    Function,
    If,
    Jump,
    Name,
    Node,
    Op,
    Record,
    Return,
    Stmt,
    With,
    walk,
)
from goalint.engine.flow.effects import statements
from goalint.engine.link.files import Definition
from goalint.tools.plan.code import libraries
from goalint.tools.plan.code.fault import Fault
from goalint.tools.plan.code.tree import PlanCode, is_named, spelling, title
from goalint.tools.plan.model import Severity

_BROAD = frozenset({"Exception", "BaseException"})
_MAY_FAIL_UNSEEN = re.compile(
    r"(?i)_*(?:a?close|stop|cancel|kill|terminate|shutdown|clean|unlink|remove|rmtree|rollback|disconnect|release|l?stat"
    r"|lookpath|getwd|userhomedir|parse|atoi|rel$|abs$|int$|float$|str$|len$|isinstance|getattr|get$|strip|split|append)"
)
"""Matches the start of a call that cleans up, probes or converts: `close`."""
_CHANGES_STATE = frozenset(
    {"exec", "save", "store", "persist", "insert", "update", "upsert", "commit", "rename", "enqueue"}
)
"""A call whose name starts with one of these has an error that matters."""
_HAS_AN_EFFECT = frozenset({"init", "setup", "register", "migrate", "add", "create", "write", "send", "publish"})
"""So has one of these, though in Go it may have no result to discard."""
_EXPECTS_FAILURE = frozenset({"is", "has", "can", "try", "safe", "close", "cleanup", "stop", "shutdown"})
"""A function whose name starts with one of these probes or cleans up."""
_CALLED_HARMLESS = re.compile(
    r"(?i)best.effort|non.?(?:critical|fatal)|optional|harmless|intentional|never (?:fail|break)"
    r"|(?<![a-z])(?:sounds?|beep|bell|toast|spinner|progress|tooltip|clipboard|webbrowser|icon|colou?r)(?![a-z])"
)
"""Matches `best effort`, and a word for what only decorates the work, such as `spinner`."""
_REMEDY = "Handle only the expected error, and log or return any other."


def swallowed_errors(code: PlanCode) -> Iterator[Fault]:
    for where in code.definitions:
        for function in (each for each in walk(where.node) if isinstance(each, Function)):
            fallibles = list(fallibles_in(function, where.file.support))
            found = [*_empty_handlers(fallibles), *_empty_branches(function, fallibles), *_discarded(where, function)]
            for node, call, how in sorted(found, key=lambda each: each[0].at):
                if not _is_called_harmless(where, call, node) and not _expects_failure(function):
                    attack = (
                        f"When {spelling(where, call)} fails, {title(where)} {how}. It goes on as if that had worked, "
                        "and nothing records why it did not."
                    )
                    # Doing without what could not be read is often meant. Losing a write or a set-up step is not.
                    is_lost = _changes_state(call) or not _HAS_AN_EFFECT.isdisjoint(words_of(last_name(call))[:1])
                    severity = Severity.MEDIUM if is_lost else Severity.LOW
                    yield code.fault("silent-failure", where, node, attack, _REMEDY, severity)


def _empty_handlers(fallibles: Sequence[Fallible]) -> Iterator[tuple[Node, Call, str]]:
    for each in fallibles:
        is_broad = not each.caught or _BROAD.intersection(each.caught)
        is_empty = all(map(_says_nothing, each.handler.body)) if each.handler else isinstance(each.statement, With)
        if is_broad and is_empty and (call := _main_call(each.calls)):
            yield each.handler or each.statement, call, "catches every exception and drops it"


def _empty_branches(function: Function, fallibles: Sequence[Fallible]) -> Iterator[tuple[Node, Call, str]]:
    """Go's `if err != nil`, with a body that skips the item, or returns nothing but empty values."""
    # A function that is handed an error is a callback of a walk, whose `nil` means "go on".
    is_callback = any(each.type == "error" for each in function.params)
    returns_error = bool(function.results) and function.results[-1].type == "error" and not is_callback
    assigned = {id(each.statement): each for each in fallibles if isinstance(each.statement, Assign)}
    written = list(statements(function.body))
    for statement, following in pairwise(written):
        call = _main_call(assigned[id(statement)].calls) if id(statement) in assigned else None
        match following:
            case If(Op("!=", (Name(), Const(None))), (only,), ()) if call:
                # To skip what cannot be read is usual. To skip what cannot be stored loses it.
                if isinstance(only, Jump) and only.kind == "continue" and _changes_state(call):
                    yield following, call, "skips the item and drops the error"
                elif isinstance(only, Return) and only.value and returns_error and _is_blank(only.value):
                    yield following, call, "returns no error"


def _discarded(where: Definition, function: Function) -> Iterator[tuple[Node, Call, str]]:
    for statement in statements(function.body) if where.file.support.errors_are_values else ():
        match statement:
            case Assign((Name("_") | Record(values=(*_, Name("_"))),), Call() as call):
                matters = _changes_state(call) or last_name(call) == "Unmarshal"
            case Evaluate(Call() as call):  # It may have no result, so only a library's function is known to.
                matters = last_name(call) in (*libraries.AUTOCOMMITTING, "Unmarshal", "WriteFile")
            case _:
                continue
        if matters and "IF EXISTS" not in where.file.source(call):
            yield statement, call, "discards the error"


def _changes_state(call: Call) -> bool:
    return not _CHANGES_STATE.isdisjoint(words_of(last_name(call))[:1]) or last_name(call) == "WriteFile"


def _main_call(calls: Sequence[Call]) -> Call | None:
    return next((call for call in calls if last_name(call) and not _MAY_FAIL_UNSEEN.match(last_name(call))), None)


def _says_nothing(statement: Stmt) -> bool:
    match statement:
        case Return(value) | Evaluate(value):
            return _is_blank(value)
    return isinstance(statement, Jump)


def _is_blank(value: Expr | None) -> bool:
    """`False` and a message tell the caller that it failed. `None`, `[]` and `True` do not."""
    match value:
        case Const(written):
            return written is True or (not written and written is not False)
        case Record(kind, _, _, values):
            return all(map(_is_blank, values)) if kind == "tuple" else not values
    return value is None


def _expects_failure(function: Function) -> bool:
    return not _EXPECTS_FAILURE.isdisjoint(words_of(function.name)[:1])


def _is_called_harmless(where: Definition, call: Call, handler: Node) -> bool:
    first = min(where.file.line(call), where.file.line(handler))
    lines = where.file.data.decode().split("\n")[max(first - 4, 0) : where.file.last_line(handler) + 1]
    return _CALLED_HARMLESS.search("\n".join(lines)) is not None


def unread_statuses(code: PlanCode) -> Iterator[Fault]:
    for where in filter(is_named, code.definitions):
        requests = [call for call in code.calls_in(where) if call.is_in(libraries.IGNORES_STATUS)]
        decoded = [each for each in calls_in(where.flow.node) if last_name(each) in libraries.DECODERS]
        for request in requests if where.words.isdisjoint(libraries.STATUS_WORDS) else ():
            if any(inner is request.node for each in decoded for inner in walk(each)):
                attack = (
                    f"{title(where)} uses the body of {request.spelling} and never reads its status. A 401, 429 or "
                    "500 is taken for data."
                )
                remedy = "Check the status first, and return an error that names it."
                yield code.fault("unchecked-status", where, request.node, attack, remedy)
