"""Finds a load that turns a failure into empty data, which a later save writes over what was stored.

def load_carts():                       def save_carts(carts):
    try: return json.load(…)                json.dump(carts, …)
    except ValueError: return {}        # one unreadable byte, and the next save keeps only the newest cart
"""

from __future__ import annotations

from collections.abc import Iterator

from goalint.analyses.guards.fallible import fallibles_in
from goalint.analyses.guards.naming import words_of
from goalint.analyses.plans.document import Passage
from goalint.engine.facts.nodes import Assign, Call, Const, Expr, Function, If, Name, Node, Op, Record, Return, walk
from goalint.engine.link.files import Definition
from goalint.tools.plan.code import libraries
from goalint.tools.plan.code.fault import Fault
from goalint.tools.plan.code.tree import PlanCode, title

_LOADS = frozenset({"load", "read"})
_SAVES = frozenset({"save", "write", "persist", "store", "flush"})
_KEEPS_A_COPY = frozenset({"rename", "replace", "Rename", "move", "copy", "copy2", "IsNotExist", "ErrNotExist"})
"""A loader with one of these sets the bad file aside, or tells an absent file from a bad one."""


def emptied_loads(code: PlanCode) -> Iterator[Fault]:
    for loader in code.functions:
        verb, *thing = words_of(loader.name) or [""]
        is_cache = "cache" in loader.qualified_name.lower()
        if verb not in _LOADS or is_cache or not _KEEPS_A_COPY.isdisjoint(loader.words):
            continue
        savers = [each for each in code.functions if each.owner == loader.owner and _saves(each, thing)]
        for branch in _empty_on_failure(loader) if savers else ():
            yield emptied_load(code.passage(loader.file, branch), title(loader), title(savers[0]))


def emptied_load(passage: Passage, loader: str, saver: str) -> Fault:
    attack = (
        f"When {loader} fails, it goes on with empty data, as if nothing were stored. The next {saver} writes that "
        "over all that was there."
    )
    return Fault("emptied-load", passage, loader, attack, "Report the failure, and do not save until a load succeeds.")


def _saves(where: Definition, thing: list[str]) -> bool:
    verb, *rest = words_of(where.name) or [""]
    return verb in _SAVES and rest == thing and not libraries.ENCODERS.isdisjoint(where.words)


def _empty_on_failure(loader: Definition) -> Iterator[Node]:
    if not isinstance(loader.node, Function):
        return
    fallibles = fallibles_in(loader.node, loader.file.support)
    branches = [each.handler.body for each in fallibles if each.handler and not each.is_absence]
    for node in walk(loader.node):
        match node:
            case If(Op("!=", (Name("err"), Const(None))), then):
                branches.append(then)
    lasts = (branch[-1] for branch in branches if branch)
    yield from (last for last in lasts if isinstance(last, Return | Assign) and _is_empty(last.value))


def _is_empty(value: Expr | None) -> bool:
    match value:
        case Record("tuple", values=(first, Const(None))):  # Go's `return Carts{}, nil`.
            return _is_empty(first)
        case Op("addr", (inner,)):
            return _is_empty(inner)
        case Record(values=()) | Call(Name("dict" | "list" | "set"), (), ()) | Call(Name("make")):
            return True
    return False
