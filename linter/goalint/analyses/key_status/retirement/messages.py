"""Tells whether a message says that a setting does nothing any more."""

from __future__ import annotations

import re
from functools import lru_cache

TELLING_WORDS = frozenset(
    spelling
    for word in (
        "ignored",
        "ignoring",
        "removed",
        "retired",
        "unused",
        "effect",
        "nothing",
        "longer",
        "anymore",
        "more",
    )
    for spelling in (word, word.title(), word.upper())
)
"""Each message that `says_ignored` takes has one of these, so a file with none need not be opened."""

# Matches "is ignored", "deprecated and ignored", "APP_X: removed", "has no effect" and "no longer used".
_IGNORED = r"""(?ix)
    \b(?:is|are|was|were|been|being|and|but|now) \s (?:\w+ly\s)? (?:ignored|removed|retired|unused)\b
    | (?-i:[A-Z]{2}\w*|%[sqv]) \W+ (?:ignored|removed) \s? (?:[^\w\s]|$|in\b|since\b)
    | \bwill\sbe\signored\b (?!\s(?:in|from|after|starting|soon|as\sof))
    | \bignoring\b | \b(?:ignored|removed|retired) \s (?:setting|option|variable|env\w*|key|flag)s?\b
    | (?:\bno|\bwithout(?:\sany)?|n[o']t\shave\san?y?) \s effect\b | \b(?:does|do)\snothing\b
    | (?<!will\s) \bno\slonger\s
        (?:used|read|supported|hono|respected|recogni|accepted|exist|appl|work|ha[sv]e?\san|do(?:es)?\sany)
    | n[o']t \s (?:used|read|supported) \s any\s?more\b
"""
# Matches "is ignored when" and "has no effect unless", which say that the setting works at other times.
_ONLY_SOMETIMES = r"(?i)\b(?:ignored|effect|nothing),? (?:when|while|unless|if|without)\b"


@lru_cache(maxsize=1024)
def may_say_ignored(source: bytes) -> bool:
    """Whether code has such words, in one string or in several that follow each other."""
    text = re.sub(r"""(?:\bf?["'`]|["'`+\s])+""", " ", source.decode(errors="replace"))
    return re.search(_IGNORED, text) is not None


def says_ignored(message: str) -> bool:
    """True for "APP_X is ignored", and false for "APP_X is deprecated and will be removed"."""
    text = " ".join(message.split())
    return bool(re.search(_IGNORED, text)) and not re.search(_ONLY_SOMETIMES, text)
