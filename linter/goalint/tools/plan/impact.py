"""Gives a rule's finding its impact, and one on scalability its effect at 10 and 100 times the load."""

from __future__ import annotations

import re
from dataclasses import replace

from goalint.analyses.plans.document import Passage, Plan
from goalint.analyses.plans.stems import stems
from goalint.tools.plan.concerns.concern import RECORDS
from goalint.tools.plan.kinds import KINDS
from goalint.tools.plan.model import Challenge, Scale

_QUANTITY = re.compile(
    rf"(?i)(?<![\w.:-])(\d{{1,3}}(?:,\d{{3}}){{1,3}}|\d{{2,9}})(k)? ((?:[a-z]+ )?(?:{RECORDS}|requests|files))\b"
)
"""Matches `20,000 orders`."""


def with_impact(plan: Plan, challenge: Challenge) -> Challenge:
    kind = KINDS[challenge.kind]
    scale = kind.scale
    if scale and (stated := _stated_size(plan, challenge.passage)):
        size, unit = stated
        scale = Scale(f"{size * 10:,} {unit}. {scale.tenfold}", f"{size * 100:,} {unit}. {scale.hundredfold}")
    return replace(challenge, impact=kind.impact, scale=scale)


def _stated_size(plan: Plan, step: Passage) -> tuple[int, str] | None:
    """A figure that the plan gives for what the step handles."""
    for passage in (step, *plan.prose, *plan.requirements):
        for found in _QUANTITY.finditer(passage.words):
            if stems(found[3]) & stems(step.words):
                return int(found[1].replace(",", "")) * (1000 if found[2] else 1), found[3]
    return None
