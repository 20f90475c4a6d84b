"""The rows of a table test or of `parametrize` that a change drops, or makes expect something else.

    [(1, 2), (2, 4)] -> [(1, 2)]             loses a case, unless that moved or the code that it needs is gone
    [(1, 2), (2, 4)] -> [(1, 2), (2, 5)]     expects something else, which is a fault if the code did not change

Rows are terms, and are matched by `shape`: see `terms.py`.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator

from goalint.analyses.tests.revision import Revision
from goalint.analyses.tests.successors import Successors
from goalint.analyses.tests.terms import Symbolic, SymbolicKind, literals_in
from goalint.analyses.tests.traces import Fault, Place, Trace
from goalint.base.places import Side
from goalint.engine.link.files import Definition


def case_faults(revision: Revision, successors: Successors, old: Definition, new: Definition) -> Iterator[Fault]:
    before, after = revision.base.trace(old), revision.head.trace(new)
    if not before.can_check or any(check.dead for check in after.checks):
        return
    had, has = _rows(before), _rows(after)
    lost, gained = _without(had, has), _without(has, had)
    if len(lost) > len(gained) and len(_tables(after)) >= len(_tables(before)):
        dropped = [row for row in lost if not _is_kept(revision, successors, new, row, has)]
        if len(dropped) > len(gained):
            count = len(dropped) - len(gained)
            what = "one of its cases" if count == 1 else f"{count} of its cases"
            evidence = (Place.of(new).step("what is left of it"),)
            message = f"`{new.name}` loses {what}, and the code under test stays"
            yield Fault(_place(old, dropped[0]), message, evidence, side=Side.BASE)
    elif lost and len(lost) == len(gained) and _runs_alike(before, after):
        for one, other in zip(lost, gained, strict=True):
            if _differs_in_outcome(new, one, other) and not revision.changes_behaviour and not revision.changes_support:
                was = _place(old, one)
                message = "this case now expects something else, though the code under test did not change"
                yield Fault(_place(new, other), message, (was.step(f"it was `{was.excerpt}`").in_base(),))


def _tables(trace: Trace) -> list[list[Symbolic]]:
    found = []
    for table in dict.fromkeys(trace.tables):
        table = table.args[0].held if table.is_op("range") else table.held
        cut = slice(None)
        if table.is_op("slice"):
            bounds = [bound.value if isinstance(bound.value, int) else None for bound in table.args[1:3]]
            table, cut = table.args[0].held, slice(*bounds)
        if table.kind is SymbolicKind.RECORD and table.name != "struct":
            found.append([_cells(row) for row in table.args[cut]])
    return found


def _cells(row: Symbolic) -> Symbolic:
    """A row, whether or not `pytest.param` wraps it."""
    if row.called != "pytest.param":
        return row
    cells = row.passed[0] if len(row.passed) == 1 else Symbolic(SymbolicKind.RECORD, "tuple", tuple(row.passed))
    cells.origin = cells.origin or row.origin
    return cells


def _rows(trace: Trace) -> list[Symbolic]:
    return [row for table in _tables(trace) for row in table]


def _without(these: list[Symbolic], those: list[Symbolic]) -> list[Symbolic]:
    kept = {row.shape for row in those}
    return list({row.shape: row for row in these if row.shape not in kept}.values())


def _is_kept(revision: Revision, successors: Successors, test: Definition, row: Symbolic, has: list[Symbolic]) -> bool:
    """Whether a lost row is excused: its literals are now in another test, or what it needs is gone."""
    literals = literals_in([row])
    others = (each for each in successors.arrivals if each.definition is not test)
    is_moved = bool(literals) and any(literals <= each.literals for each in others)
    return is_moved or revision.removed.takes([row])


def _runs_alike(before: Trace, after: Trace) -> bool:
    return Counter(call.word for call in before.calls) == Counter(call.word for call in after.calls) and [
        check.condition.shape for check in before.checks
    ] == [check.condition.shape for check in after.checks]


def _differs_in_outcome(test: Definition, old: Symbolic, new: Symbolic) -> bool:
    """Whether two rows differ only in the cell that holds the expected value."""
    if old.is_op("pair") and new.is_op("pair") and old.args[1].kind is SymbolicKind.RECORD:
        old, new = old.args[1], new.args[1]
    if len(old.args) != len(new.args) or len(new.args) < 2:
        return False
    places = [place for place, cell in enumerate(new.args) if cell.shape != old.args[place].shape]
    if len(places) != 1 or literals_in([old.args[places[0]]]) == literals_in([new.args[places[0]]]):
        return False
    cell = new.args[places[0]]
    if cell.kind is SymbolicKind.KEYWORD:
        return bool(re.match(r"(?i)want|exp|result|out", cell.name))
    return places[0] == len(new.args) - 1 and bool(re.search(rb"(?i)want|expect|result", test.own_source))


def _place(test: Definition, row: Symbolic) -> Place:
    origin = row.origin or (row.args[-1].origin if row.args else None)
    return Place(origin.definition, origin.node.at) if origin else Place.of(test)
