"""What a passage is about, for naming a step in a finding."""

from __future__ import annotations

import re
from collections.abc import Sequence

from goalint.analyses.plans.document import Passage
from goalint.base.places import Site
from goalint.tools.plan.concerns.concern import ROUTE

_PLACES_NAMED = 4
_NAMED = re.compile(rf"({ROUTE}[\w}}>])|`([^`\s]{{3,60}})`|\b([a-z]+_\w+|\w+\(\)|[\w/-]+\.(?:py|go|ts|js))")
"""Matches `GET /orders`, `net_price`, `cart.py` and a short code span."""


def subject_of(passage: Passage) -> str:
    """The route or identifier that a passage names, or else its place."""
    names = [next(filter(None, found.groups())) for found in _NAMED.finditer(passage.marked)]
    # A route is best, then a name with no dot.
    best = min(names, key=lambda name: (" /" not in name, "." in name), default=None)
    return f"`{best}`" if best else f"the step at line {passage.line}"


def names_something(passage: Passage) -> bool:
    return _NAMED.search(passage.marked) is not None


def places(sites: Sequence[Site]) -> str:
    """The first few sites as `file:line`, and how many more there are."""
    spelled = [f"{site.path}:{site.line}" for site in sites]
    more = f" and {len(spelled) - _PLACES_NAMED} more" if len(spelled) > _PLACES_NAMED else ""
    return ", ".join(spelled[:_PLACES_NAMED]) + more
