"""The table of a plan's steps, which the reports of `check` and of `review` share.

line  status         step                     code
12    done           [x] Add net_price        cart.py:8: `net_price` is there
13    missing        [x] Add gross_price      there is no `gross_price`
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from goalint.base.escape import shorten

if TYPE_CHECKING:
    from goalint.analyses.plans.progress import Progress

COLUMNS = ("Line", "Status", "Step", "Code")
_STATUSES = ("done", "missing", "not checkable")
_STEP_CHARACTERS = 60


class StepRow(NamedTuple):
    """One step, as plain data."""

    line: int
    status: str
    step: str
    ticked: bool
    note: str
    code_path: str | None
    code_line: int | None


def rows_of(progress: Progress) -> tuple[StepRow, ...]:
    rows = []
    for row in progress.rows:
        status, note, site, _ = row.outcome
        path, line = site[:2] if site else (None, None)
        rows.append(StepRow(row.site.line, str(status), row.text, row.is_ticked, note, path, line))
    return tuple(rows)


def cells(rows: Sequence[StepRow]) -> list[tuple[str, str, str, str]]:
    return [
        (
            str(row.line),
            row.status,
            f"[x] {row.step}" if row.ticked else row.step,
            f"{row.code_path}:{row.code_line}: {row.note}" if row.code_path else row.note,
        )
        for row in rows
    ]


def lines(rows: Sequence[StepRow]) -> list[str]:
    """The table as aligned text; nothing when it has no row."""
    table = [tuple(each.lower() for each in COLUMNS), *cells(rows)]
    table = [(line, status, shorten(step, _STEP_CHARACTERS), code) for line, status, step, code in table]
    widths = [max(len(row[column]) for row in table) for column in range(3)]
    return ["  ".join([*map(str.ljust, row, widths), row[3]]) for row in table] if rows else []


def summary(path: str, rows: Sequence[StepRow]) -> str:
    counts = Counter(row.status for row in rows)
    return f"steps of {path}: {', '.join(f'{counts[status]} {status}' for status in _STATUSES)}"


def document(progress: Progress) -> dict[str, object]:
    steps = [
        {
            **shown._asdict(),
            "promises": [
                {
                    "line": promise.passage.line,
                    "verb": promise.verb,
                    "status": outcome.status,
                    "note": outcome.note,
                    "code_path": outcome.site.path if outcome.site else None,
                    "code_line": outcome.site.line if outcome.site else None,
                }
                for promise, outcome in row.promises
            ],
        }
        for shown, row in zip(rows_of(progress), progress.rows, strict=True)
    ]
    return {"path": progress.path, "steps": steps, "outside": progress.outside}
