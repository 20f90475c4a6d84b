"""Tells which words two texts share, whatever their endings and letter case."""

from __future__ import annotations

import re
from functools import lru_cache

_FILLER = re.compile(
    "the|and|for|with|that|this|from|into|each|every|all|any|are|will|when|then|than|not|its|their|our|has|have|been"
    "|add|use|new|can|must|should|only|also|they|them|which|what|step|task|make|after|before"
)
"""Matches `every`."""


@lru_cache(maxsize=4096)
def stems(text: str) -> frozenset[str]:
    """The starts of the words that carry meaning, so that "retries" meets "retried"."""
    words = re.findall(r"[a-z]{3,}", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower())
    return frozenset(re.sub(r"(?:ing|ed|es|s|e)$", "", word)[:6] for word in words if not _FILLER.fullmatch(word))
