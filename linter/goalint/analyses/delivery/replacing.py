"""Finds a working call that a change replaced with a constant.

    -   ok = gateway.charge(card)           -   return store.Save(order)
    +   ok = True                           +   return nil

The two statements stand in the same place and have the same role, and the change makes the call nowhere else.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from goalint.analyses.comparison import Comparison
from goalint.analyses.delivery.edits import Edited, edited_definitions
from goalint.analyses.delivery.model import Stub, StubKind
from goalint.analyses.delivery.results import does_work, is_constant, is_success
from goalint.analyses.guards.expressions import last_name
from goalint.analyses.guards.signs import calls_in
from goalint.base.places import Role, Step
from goalint.engine.facts.nodes import Assign, Call, Expr, Function, If, Op, Return, Stmt, walk
from goalint.engine.flow.effects import statements
from goalint.engine.link.callers import callees
from goalint.engine.link.files import Definition


def replaced_calls(change: Comparison, edit: Edited) -> Iterator[Stub]:
    where, old = edit.head, edit.base
    file = change.file(where.file.path)
    if old is None or file is None or old.is_class or where.is_class or old.file.path != file.old_path:
        return
    written = [each for each in statements(where.node.body) if where.file.line(each) in edit.added]
    constants = [each for each in written if (value := _value_of(each)) and is_constant(value)]
    if not constants or any(
        does_work(where, call) for call in calls_in(where.node) if where.file.line(call) in edit.added
    ):
        return
    for before in statements(old.node.body):
        call, line = _value_of(before), old.file.line(before)
        call = call.args[0] if isinstance(call, Op) and call.op == "await" else call
        if not isinstance(call, Call) or line not in file.deleted_lines or not does_work(old, call):
            continue
        if not (call.args or call.keywords) and change.base_program.names.qualified(old.file, call.callee):
            continue  # A library's answer to no question, such as the page size, is much like a constant.
        if _is_still_called(change, where, call) or _is_deleted(change, old, call):
            continue
        start = file.line_in_head(line)
        for after in constants:
            is_in_place = set(range(start, where.file.line(after))) <= edit.added and start <= where.file.line(after)
            if is_in_place and _same_role(old, before, where, after):
                step = Step(old.file.site(call), "the base called this").in_base()
                yield Stub(StubKind.REPLACED, where, where.file.site(after), (step,), old.file.source(call.callee))
                return


def _value_of(statement: Stmt) -> Expr | None:
    if isinstance(statement, If):
        return statement.test
    return statement.value if isinstance(statement, Assign | Return) else None


def _same_role(old: Definition, before: Stmt, where: Definition, after: Stmt) -> bool:
    if isinstance(before, Assign) and isinstance(after, Assign):
        is_empty = isinstance(after.value, Op) or not any(getattr(each, "value", 0) for each in walk(after.value or ()))
        return not is_empty and _first_target(old, before) == _first_target(where, after)
    if isinstance(after, Return):
        assert isinstance(where.node, Function)
        is_empty = not is_success(where, where.node, after.value) and not getattr(after.value, "value", True)
        return isinstance(before, Return) and not is_empty
    return isinstance(before, If) and isinstance(after, If)


def _first_target(where: Definition, statement: Assign) -> str:
    return where.file.source(statement.targets[0]).partition(",")[0]


def _is_still_called(change: Comparison, where: Definition, call: Call) -> bool:
    """Whether the function still makes the call, or the change makes it somewhere else."""
    name = last_name(call)
    if not name or any(last_name(each) == name for each in calls_in(where.node)):
        return True
    texts = (
        (file, (file.new_text or "").split("\n")) for file in change.files if change.head_program.language(file.path)
    )
    called = rf"^[^#/]*\b{re.escape(name)}\("
    lines = (
        text[line - 1]
        for file, text in texts
        if change.head_program.role(file.path) is Role.PRODUCTION
        for line in file.added_lines
    )
    return any(re.search(called, line) for line in lines)


def _is_deleted(change: Comparison, old: Definition, call: Call) -> bool:
    """Whether the function that was called went too, in a redesign that brings new functions."""
    name = last_name(call)
    if not callees(change.base_program, old, call) or change.head_program.production_mentioning(name):
        return False
    return any(each.base is None and not each.head.is_module for each in edited_definitions(change))
