"""Counts what the rules examined of a plan, and what they could not."""

from __future__ import annotations

from collections import Counter

from goalint.engine.facts.outline import Language
from goalint.tools.plan.code.blocks import SQL
from goalint.tools.plan.code.tree import PlanCode
from goalint.tools.plan.grounding import Grounding
from goalint.tools.plan.model import Coverage

_ANALYSED = (*Language, SQL)


def coverage_of(code: PlanCode, grounding: Grounding | None) -> Coverage:
    broken = {each.item for each in code.unparsed}
    unread: Counter[str] = Counter()
    for block in code.blocks:
        if not block.is_product:
            unread["of tests, checks or old code"] += 1
        elif block.language not in _ANALYSED:
            unread["in other languages"] += 1
        elif block.lines[0].item in broken:
            unread["that did not parse whole"] += 1
    mentions = grounding.mentions if grounding and not grounding.carried_out else ()
    names = {each.name for each in mentions if each.passage.is_planned and not each.passage.is_code}
    return Coverage(len(code.plan.steps), len(code.blocks) - unread.total(), len(names), dict(unread))
