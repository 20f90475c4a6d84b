"""Finds the writes in a plan's code that a crash leaves half done.

db.Exec("DELETE FROM tags …"); db.Exec("INSERT INTO tags …")    # two commits, and no transaction
def save(self): self.path.write_text(json.dumps(self.state))    # the only copy is emptied first
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import combinations

from goalint.analyses.guards.naming import words_of
from goalint.engine.facts.nodes import Case, encloses, walk
from goalint.engine.link.files import Definition
from goalint.tools.plan.code import libraries
from goalint.tools.plan.code.fault import Fault
from goalint.tools.plan.code.tree import PlanCode, PlannedCall, title
from goalint.tools.plan.model import Severity

_CHANGES_ROWS = re.compile(r"(?i)(?:INSERT|UPDATE|DELETE|REPLACE) ")
"""Matches the start of `UPDATE orders`."""
_TRANSACTION = frozenset({"tx", "Tx", "txn", "Begin", "BeginTx", "BEGIN", "Transaction"})
_WRITTEN_ONCE = frozenset({"report", "result", "results", "output", "artifact", "export"})
_SAVES = frozenset({"save", "persist", "flush", "checkpoint"})


def partial_writes(code: PlanCode) -> Iterator[Fault]:
    for where in code.functions:
        yield from _separate_commits(code, where)
        yield from _overwrite(code, where)
        yield from _moves(code, where)


def _separate_commits(code: PlanCode, where: Definition) -> Iterator[Fault]:
    writes = [
        call
        for call in code.calls_in(where)
        if call.method in libraries.AUTOCOMMITTING and any(map(_CHANGES_ROWS.match, code.statements(call)))
    ]
    for first, second in combinations(writes if _TRANSACTION.isdisjoint(where.words) else (), 2):
        # Both run when the conditions on the way to the first still hold at the second.
        if second.event.guards[: len(first.event.guards)] != first.event.guards or _are_cases(where, first, second):
            continue
        attack = (
            f"{title(where)} commits this write and the one on line {code.passage(where.file, second.node).line} "
            "separately. A failure between them keeps the first and loses the second."
        )
        yield code.fault("half-done", where, first.node, attack, "Make the writes one transaction.")
        return


def _are_cases(where: Definition, *calls: PlannedCall) -> bool:
    """Whether the calls stand in different cases of a switch."""
    cases = [node.at for node in walk(where.node) if isinstance(node, Case)]
    first, second = ({at for at in cases if encloses(at, call.node.at)} for call in calls)
    return bool(first - second and second - first)


def _overwrite(code: PlanCode, where: Definition) -> Iterator[Fault]:
    calls = code.calls_in(where)
    is_swapped = any(call.is_in(libraries.MOVERS) or call.method in ("replace", "rename") for call in calls)
    words = words_of(where.name)
    if (
        is_swapped
        or _SAVES.isdisjoint(words)
        or _WRITTEN_ONCE.intersection(words)
        or libraries.ENCODERS.isdisjoint(where.words)
    ):
        return
    for call in (each for each in calls if _empties_a_file(code, each)):
        attack = (
            f"{title(where)} overwrites its file in place with {call.spelling}. A crash, a full disk or a second "
            "process in that moment leaves it cut short, and the earlier state is gone."
        )
        remedy = "Write a temporary file, and rename it into place."
        yield code.fault("torn-write", where, call.node, attack, remedy, Severity.LOW)


def _empties_a_file(code: PlanCode, call: PlannedCall) -> bool:
    mode = call.argument(1 if call.name == "open" else 0, "mode") if call.method == "open" else None
    return call.is_in(libraries.FILE_WRITERS) or any(text in ("w", "wb") for text in code.strings(call.where, mode))


def _moves(code: PlanCode, where: Definition) -> Iterator[Fault]:
    for call in code.calls_in(where) if "migrat" in where.name.lower() else ():
        if call.is_in(libraries.MOVERS) and call.loops:
            attack = (
                f"{title(where)} moves the stored files one at a time. A failure part of the way leaves some in each "
                "place, and nothing moves them back."
            )
            remedy = "Build the new layout beside the old one and switch with one rename, or show that a rerun ends it."
            yield code.fault("partial-batch", where, call.node, attack, remedy)
