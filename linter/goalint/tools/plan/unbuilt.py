"""Finds an item that a plan's goal lists and no task builds.

Goal: `add`, `merge` and `split` take a currency.    # the tasks name `add` and `merge`, and nothing names `split`
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from goalint.analyses.plans.document import Plan
from goalint.analyses.plans.negation import denied
from goalint.analyses.plans.purposes import Purpose
from goalint.tools.plan.model import Challenge, Dimension, Severity

_LIST = re.compile(r"`[\w.()-]+`(?:(?:,? \(?(?:and|or) |, )`[\w.()-]+`){2,}")
"""Matches three or more code spans with only commas and "and" between them."""


def unbuilt_items(plan: Plan, dimension: Dimension) -> Iterator[Challenge]:
    for goal in (each for each in plan.prose if each.purpose is Purpose.GOAL):
        for listed in (each for each in _LIST.finditer(goal.marked) if not denied(goal.marked, *each.span())):
            rest = "\n".join(each.words for each in plan.passages if each.item != goal.item).lower()
            names = [name.removesuffix("()") for name in listed[0].split("`")[1::2]]
            unbuilt = [name for name in names if name.rpartition(".")[2].lower() not in rest]
            # When more are absent, the tasks speak of them as a group.
            if len(unbuilt) == 1:
                attack = (
                    f"The goal lists `{unbuilt[0]}`. The rest of the plan takes up the others and never names it, so "
                    "every task can be finished while it stays as it is."
                )
                remedy = "Add a task and a test for it, or list it as a non-goal."
                yield Challenge("unbuilt-item", dimension, Severity.LOW, goal, attack, remedy)
