"""Tells which files are plans: those in the usual places, and those that the policy names."""

from __future__ import annotations

import re

from goalint.base.patterns import matcher
from goalint.repo.policy.model import Policy

USUAL_PLACES = (
    r"(?i)(?:(?:.*/)?(?:docs?|thoughts|\.claude|\.cursor)/(?:.*/)?(?:plans|stories)|plans)/(?:.*/)?"
    r"(?!(?:requirements|readme|index|_?template)\.)[^/]+\.(?:md|markdown|txt)"
    r"|(?:.*/)?(?:specs|\.topia/features|openspec/changes)/[^/]+/(?:plan|tasks)\.md"
)
"""Matches `docs/team/plans/billing.md`, but no README or requirements there, and `specs/001-billing/plan.md`."""
STORIES = ".shaktra/stories"
_PROSE = (".md", ".markdown", ".txt")


def is_plan(path: str, policy: Policy) -> bool:
    if not path.lower().endswith(_PROSE):
        return False
    return re.fullmatch(USUAL_PLACES, path) is not None or matcher(policy.plans)(path)


def is_story(path: str) -> bool:
    return re.fullmatch(rf"{re.escape(STORIES)}/\w[\w.-]*\.yml", path) is not None
