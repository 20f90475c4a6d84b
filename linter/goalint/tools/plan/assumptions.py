"""Finds what a plan takes for granted, and the lines of `requirements.md` that no step speaks of."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator

from goalint.analyses.plans.document import Passage, Plan
from goalint.analyses.plans.purposes import Purpose
from goalint.analyses.plans.stems import stems
from goalint.tools.plan.model import Assumption, Challenge, Dimension, Severity

_STATED = re.compile(r"(?i)\b(?:assum(?:e|es|ed|ing|ption)|presum\w+|we (?:expect|believe|trust)|tak\w+ for granted)\b")
"""Matches `we expect`."""
_IMPLIED = re.compile(
    r"(?i)\b(?:should (?:be (?:fine|enough|safe|small|fast)|just work|already)|(?:is|are|will) (?:always"
    r"|never) (?:be )?\w+"
    r"|already (?:exists?|handles?|supports?|has|validates?|installed)|(?:nobody|no one|nothing) (?:else )?"
    r"(?:uses|calls|reads|depends)"
    r"|(?:relies|rely|depends?) on|as long as|provided that|probably|unlikely|only (?:caller|user|reader|consumer)s?"
    r"|(?:re)?use the existing)\b"
)
"""Matches `should be fine`."""
_DEMAND = re.compile(r"(?i)\b(?:must|shall)\b(?! not)|^(?:FR|REQ|R)-?\d+")
"""Matches `FR-3` and `must`."""
_MIN_STEMS = 2
_DEMAND_WORDS = stems("must shall system user users able support provide allow")


def assumptions_of(plan: Plan) -> Iterator[Assumption]:
    for passage in (*plan.prose, *plan.requirements):
        if passage.heading or passage.is_code or passage.purpose in (Purpose.REJECTED, Purpose.NON_GOAL):
            continue
        if passage.purpose is Purpose.ASSUMPTION or _STATED.search(passage.words):
            yield Assumption(passage, stated=True)
        elif passage.is_planned and passage.path == plan.path and _IMPLIED.search(passage.words):
            yield Assumption(passage, stated=False)


def unmet_requirements(plan: Plan, dimension: Dimension, answers: Collection[Passage]) -> Iterator[Challenge]:
    """One challenge for all the demands of `requirements.md` of whose words the plan has under a third."""
    planned = stems(plan.text)
    unmet = []
    for passage in plan.requirements:
        demanded = passage.is_planned and not passage.is_code and _DEMAND.search(passage.words)
        own = stems(passage.words) - _DEMAND_WORDS
        if demanded and passage not in answers and len(own) >= _MIN_STEMS and len(own & planned) < len(own) / 3:
            unmet.append(passage)
    if unmet:
        attack = "No step speaks of this requirement, so the plan can be finished in full while it stays unmet."
        remedy = "Add a step for it, or list it as a non-goal."
        yield Challenge("unmet-requirement", dimension, Severity.LOW, unmet[0], attack, remedy).with_lines(unmet)
