"""Finds the work in a plan's code that grows with the data: per item, per stored file, per line or per caller.

for order in orders: db.execute("SELECT … WHERE id = ?", order.id)   # a query for each item
def find(name): [load(path) for path in folder.glob("*")]            # every file, for each lookup
self.seen[request_id] = now                                          # nothing in the plan removes an entry
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from goalint.analyses.guards.expressions import last_name
from goalint.analyses.guards.naming import words_of
from goalint.engine.facts.nodes import (
    Assign,
    Call,
    Comprehension,
    Delete,
    Each,
    Field,
    Index,
    Loop,
    Name,
    Node,
    Param,
    Record,
    encloses,
    walk,
)
from goalint.engine.link.files import Definition
from goalint.tools.plan.code import libraries
from goalint.tools.plan.code.fault import Fault
from goalint.tools.plan.code.injections import is_request
from goalint.tools.plan.code.tree import PlanCode, PlannedCall, span, title
from goalint.tools.plan.model import Severity

_LOOKUPS = frozenset({"list", "find", "search", "query", "lookup", "get", "count", "recent", "latest", "handle"})
"""A function whose name starts with one of these runs for each request or command."""
_ONE_OFF = re.compile(r"(?i)migrat|backfill|seed|upgrade")
"""Matches the start of `migrateOrders`."""
_EVERY_ROW = re.compile(r"(?i)SELECT (?!.*\blimit\b)[^()]* FROM (\w+)(?: \w+)?(?: ORDER BY [\w., ]+)?;?")
"""Matches `SELECT id FROM orders ORDER BY id`."""
_GROWS = re.compile(r"(?i)\w*(?:events|messages|logs?|entries|history|orders|sessions|posts|records|runs|jobs|items)")
"""Matches the name of a table that grows with use, such as `audit_events`."""
_PER_CALLER = re.compile(r"(?i)(?:session|request|client|job|run|conversation|thread|message|event)_?id|ip")
"""Matches `session_id`."""
_REMOVERS = frozenset({"pop", "popitem", "delete", "Delete"})


def growing_work(code: PlanCode) -> Iterator[Fault]:
    for where in code.definitions:
        loops = [node for node in walk(where.node) if isinstance(node, Loop | Comprehension)]
        for call in code.calls_in(where):
            if not _ONE_OFF.search(where.name):
                yield from _per_item(code, call, loops)
                yield from _every_row(code, call)
            yield from _unbounded_input(code, call)
        yield from _growing_maps(code, where)


def _per_item(code: PlanCode, call: PlannedCall, loops: Sequence[Node]) -> Iterator[Fault]:
    # A value that an earlier loop built holds that loop's items too.
    around = [loop.at for loop in loops if encloses(loop.at, call.node.at)]
    items = (each for each in walk(call.node if around else ()) if isinstance(each, Each))
    visited = [each.source for each in items if any(encloses(at, each.at) for at in around)]
    written_out = any(isinstance(each, Record) for source in visited for each in (source, *getattr(source, "args", ())))
    reads_rows = any(loop.test and last_name(loop.test) == "Next" for loop in call.loops)
    if written_out or not (visited or reads_rows):
        return
    reached = code.reached(call)
    if any(text.upper().startswith("SELECT") for each in reached for text in code.statements(each)):
        attack = f"{title(call.where)} runs a query through {call.spelling} for each item, one after another."
        remedy = "Fetch the set in one query, with a join or an `IN` list."
        yield code.fault("query-per-item", call.where, call.node, attack, remedy, Severity.LOW)
    listers = {id(each.node) for each in code.calls_in(call.where) if each.is_in(libraries.FOLDER_LISTERS)}
    is_per_file = any(id(inner) in listers for source in visited for inner in walk(source))
    if is_per_file and _is_lookup(call.where) and any(each.is_in(libraries.FILE_READERS) for each in reached):
        callers = dict.fromkeys(title(each.where) for each in code.calls if call.where in code.callees(each))
        through = f" So does each call of {', '.join(list(callers)[:3])}." if callers else ""
        attack = f"{title(call.where)} reads every stored file in full, on each call.{through}"
        remedy = "Keep an index of what the listing needs, or limit how many files are kept."
        yield code.fault("full-scan", call.where, call.node, attack, remedy)


def _is_lookup(where: Definition) -> bool:
    return not _LOOKUPS.isdisjoint(words_of(where.name)[:1])


def _every_row(code: PlanCode, call: PlannedCall) -> Iterator[Fault]:
    texts = code.statements(call) if _is_lookup(call.where) and call.method.lower() != "queryrow" else []
    if len(texts) == 1 and (found := _EVERY_ROW.fullmatch(texts[0])) and _GROWS.fullmatch(found[1]):
        attack = f"{title(call.where)} reads every row of `{found[1]}`, with no condition and no limit."
        yield code.fault("no-paging", call.where, call.node, attack, "Return pages of a fixed size, with a cursor.")


def _unbounded_input(code: PlanCode, call: PlannedCall) -> Iterator[Fault]:
    where, source = call.where, call.argument(0)
    raiser = libraries.LINE_SCANNERS.get(call.name)
    if raiser and not any(each.method == raiser for each in code.calls_in(where)):
        # Lines of JSON, and a program's or a server's output, are those that grow long.
        is_stream = source and re.search(r"Body|Pipe|(?i:stdout)", where.file.source(call.node) + last_name(source))
        if is_stream or "Unmarshal" in where.words:
            attack = f"{title(where)} reads lines with {call.spelling}, which stops at the first one over 64 KB."
            remedy = f"Raise the limit with `{raiser}`, and check `Err` after the loop."
            yield code.fault("long-line", where, call.node, attack, remedy)
    is_body = isinstance(source, Field) and isinstance(source.owner, Param) and is_request(source)
    if call.name in libraries.WHOLE_READERS and is_body and libraries.SIZE_LIMITS.isdisjoint(code.words):
        attack = f"{title(where)} reads the whole body of a request into memory, whatever its size."
        yield code.fault("oversized-input", where, call.node, attack, "Wrap the body in `http.MaxBytesReader`.")


def _growing_maps(code: PlanCode, where: Definition) -> Iterator[Fault]:
    for node in walk(where.node):
        match node:
            case Assign((Index(Field() | Name() as table, Name(key)),)) if _PER_CALLER.fullmatch(key):
                name = last_name(table)
                is_local = isinstance(table, Name) and name not in code.program.names.variables(where.file)
                if not is_local and _is_made_empty(code, name) and not _is_shrunk(code, name):
                    attack = f"{title(where)} adds an entry to {span(name)} for each `{key}`, and nothing removes one."
                    remedy = "Remove an entry when it ends, or cap their number or age."
                    yield code.fault("unbounded-growth", where, node, attack, remedy)


def _is_made_empty(code: PlanCode, name: str) -> bool:
    """Whether the plan makes the table, so that all its uses are in the plan."""
    made = re.compile(rf"\b{name}\b[^\n]*[=:] *(?:\{{\}}|(?:default)?dict\(|make\(map|map\[)".encode())  # seen = {}
    return any(made.search(each.own_source) for each in code.definitions)


def _is_shrunk(code: PlanCode, name: str) -> bool:
    nodes = (node for each in code.definitions for node in walk(each.node))
    removals = (
        node for node in nodes if isinstance(node, Delete) or (isinstance(node, Call) and last_name(node) in _REMOVERS)
    )
    return any(isinstance(each, Name | Field) and last_name(each) == name for node in removals for each in walk(node))
