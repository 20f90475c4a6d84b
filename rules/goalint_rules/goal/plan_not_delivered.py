"""The rule G407, plan-not-delivered."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from goalint.api import Change, Confidence, Finding, Judges, Level, Side, Site, Step, rule

if TYPE_CHECKING:
    from goalint.api.plans import Row

_SHOWN = 10


@rule("G407", "plan-not-delivered", level=Level.WARNING, judges=Judges.PLANS)
def plan_not_delivered(change: Change) -> Iterator[Finding]:
    """A step of the plan names something that the change did not do.

    The plan is the one that `--plan` gives, or a plan or story that a message names or the change ticks off. What each
    step and acceptance criterion says will be created, changed, renamed, removed or tested is looked up in the change.
    A missing step is a warning when its box is ticked, or when the change stands for a whole plan that has no ticks. A
    missing step that the change takes out of the plan is a note, and so are source files changed outside the plan. Do
    the step, untick it, or make the plan say what was done instead.
    """
    for progress, claimed, dropped in change.deliveries:
        for row in claimed:
            yield _finding(row, "is ticked off" if row.is_ticked else "is not done")
        for row in dropped:
            yield _finding(row, "was taken out of the plan", Side.BASE)._replace(level=Level.NOTE)
        if progress.outside:
            first, *others = progress.outside
            more = f" and {len(others)} more" if others else ""
            yield Finding(
                _first_edit(change, first),
                f"{progress.path} does not name {first}{more}, which the change edits",
                evidence=[Step(_first_edit(change, path), "also outside the plan") for path in others[:_SHOWN]],
                level=Level.NOTE,
                subject=f"outside {progress.path}",
            )


def _finding(row: Row, state: str, side: Side = Side.HEAD) -> Finding:
    steps = [
        Step(outcome.site, outcome.note)
        if outcome.site
        else Step(row.site._replace(line=promise.passage.line), outcome.note, side)
        for promise, outcome in row.promises
        if outcome.status is row.outcome.status
    ]
    joint = ":" if state == "is not done" else ", but"
    return Finding(
        row.site,
        f'the step "{row.text[:100]}" {state}{joint} {row.outcome.note}',
        evidence=[each for each in steps if (each.site, each.note) != (row.site, row.outcome.note)][:_SHOWN],
        confidence=Confidence.MEDIUM,
        help="do the step, untick it, or make the plan say what was done instead",
        side=side,
        subject=row.text[:200],
    )


def _first_edit(change: Change, path: str) -> Site:
    file = change.file(path)
    return Site(path, min(file.added_lines, default=1) if file else 1)
