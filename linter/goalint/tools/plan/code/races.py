"""Finds where concurrent code reads an entry of a store and then writes it, with nothing to keep a second caller out.

async def handle(key):
    if await store.get(key): return     # both callers find nothing,
    await store.set(key, await pay())   # and both pay
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import combinations

from goalint.analyses.guards.naming import words_of
from goalint.engine.facts.nodes import Defer, Field, Function, walk
from goalint.engine.link.files import Definition
from goalint.tools.plan.code import libraries
from goalint.tools.plan.code.fault import Fault
from goalint.tools.plan.code.tree import PlanCode, PlannedCall, title
from goalint.tools.plan.model import Severity

_STORE = re.compile(r"(?i)(?:store|repo|repository|redis|db|kv|storage)$")
"""Matches the end of `self._store`."""
_ONLY_ONCE = re.compile(r"(?i)idempoten|dedup|duplicate|nonce|claim|reserv|quota|balance")
"""Matches the start of `idempotency_key`. Such code is there to keep a second caller out."""


def check_then_set(code: PlanCode) -> Iterator[Fault]:
    for where in code.functions:
        if not _is_concurrent(where) or any(libraries.EXCLUSIONS.intersection(words_of(each)) for each in where.words):
            continue
        for read, write in combinations((call for call in code.calls_in(where) if _store_of(call)), 2):
            if _store_of(read) == _store_of(write) and _depends(write, read):
                attack = (
                    f"{title(where)} reads with {read.spelling} and later writes with {write.spelling}, and nothing "
                    "reserves the entry in between. A second caller in that time, such as a retry, sees the old state "
                    "too, so the work is done twice or one write erases the other."
                )
                remedy = "Reserve the entry with one atomic operation before the work, or hold a lock across both."
                severity = Severity.MEDIUM if any(map(_ONLY_ONCE.search, where.words)) else Severity.LOW
                yield code.fault("race", where, read.node, attack, remedy, severity)


def _is_concurrent(where: Definition) -> bool:
    if not isinstance(where.node, Function):
        return False
    is_handler = any(each.type.endswith(libraries.REQUEST_TYPES) for each in where.node.params)
    starts_one = any(isinstance(node, Defer) and node.kind == "go" for node in walk(where.node))
    return where.node.is_async or is_handler or starts_one


def _store_of(call: PlannedCall) -> str:
    receiver = call.spelling.strip("`").rpartition(".")[0] if isinstance(call.node.callee, Field) else ""
    return receiver if _STORE.search(receiver) else ""


def _depends(write: PlannedCall, read: PlannedCall) -> bool:
    """Whether the first stores something, and runs or not by what the second found."""
    if libraries.STORE_READS.isdisjoint(words_of(read.method)[:1]):
        return False
    is_guarded = any(node is read.node for guard in write.event.guards for node in walk(guard.test))
    return is_guarded and not libraries.STORE_WRITES.isdisjoint(words_of(write.method)[:1])
