"""What a passage is about, for naming a step in a finding and for telling whether two passages are related."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache

from goalint.base.places import Site
from goalint.tools.plan.concerns.concern import ROUTE
from goalint.tools.plan.document import Passage

_PLACES_NAMED = 4
_NAMED = re.compile(rf"({ROUTE}[\w}}>])|`([^`\s]{{3,60}})`|\b([a-z]+_\w+|\w+\(\)|[\w/-]+\.(?:py|go|ts|js))")
"""Matches `GET /orders`, `net_price`, `cart.py` and a short code span."""
_FILLER = re.compile(
    "the|and|for|with|that|this|from|into|each|every|all|any|are|will|when|then|than|not|its|their|our|has|have|been"
    "|add|use|new|can|must|should|only|also|they|them|which|what|step|task|make|after|before"
)
"""Matches `every`."""


def subject_of(passage: Passage) -> str:
    """The route or identifier that a passage names, or else its place."""
    names = [next(filter(None, found.groups())) for found in _NAMED.finditer(passage.marked)]
    # A route is best, then a name with no dot.
    best = min(names, key=lambda name: (" /" not in name, "." in name), default=None)
    return f"`{best}`" if best else f"the step at line {passage.line}"


def names_something(passage: Passage) -> bool:
    return _NAMED.search(passage.marked) is not None


@lru_cache(maxsize=4096)
def stems(text: str) -> frozenset[str]:
    """The starts of the words that carry meaning, so that "retries" meets "retried"."""
    words = re.findall(r"[a-z]{3,}", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower())
    return frozenset(re.sub(r"(?:ing|ed|es|s|e)$", "", word)[:6] for word in words if not _FILLER.fullmatch(word))


def places(sites: Sequence[Site]) -> str:
    """The first few sites as `file:line`, and how many more there are."""
    spelled = [f"{site.path}:{site.line}" for site in sites]
    more = f" and {len(spelled) - _PLACES_NAMED} more" if len(spelled) > _PLACES_NAMED else ""
    return ", ".join(spelled[:_PLACES_NAMED]) + more
