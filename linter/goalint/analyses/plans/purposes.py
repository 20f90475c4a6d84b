"""Tells what a part of a plan is for, from its heading, its label or its own words.

The title "Out of scope" gives `NON_GOAL`, and the sentence "Currently it times out" gives `BACKGROUND`. In each table
of regular expressions, the first that matches wins.
"""

from __future__ import annotations

import re
from enum import Enum, auto


class Purpose(Enum):
    STEP = auto()
    GOAL = auto()
    BACKGROUND = auto()
    """How things are today."""
    RISK = auto()
    REJECTED = auto()
    """An alternative that will not be built."""
    NON_GOAL = auto()
    ASSUMPTION = auto()
    ACCEPTANCE = auto()
    TESTING = auto()


_TITLES = {
    Purpose.NON_GOAL: r"(?:explicit(?:ly)? )?(?:non[- ]?(?:goals?|objectives?|requirements)|out[- ]of[- ]scope"
    r"|not (?:in scope|doing|included|planned|covered|goals?)|what (?:we.{0,4}|this .{0,12}|is |.s )not\b"
    r"|won.t (?:do|fix|have)|exclusions|excluded|deferred|future|follow[- ]?ups?|later$|accepted risks?"
    r"|known limitations)",
    Purpose.REJECTED: r"(?:\w+ )?alternatives?\b|rejected|(?:other )?(?:options|approaches) considered|why not\b"
    r"|anti-?patterns?|prior art|bad$|wrong$",
    Purpose.ASSUMPTION: r"(?:key |our )?assum(?:ptions?|es)\b|pre-?(?:conditions|requisites)",
    Purpose.ACCEPTANCE: r"acceptance|success\b|(?:definition of )?done(?: when| means| criteria|$)|verif(?:y|ication)$"
    r"|(?:final|automated|manual) verification|verif(?:y|ication) (?:acceptance|steps|plan|commands)|exit criteria"
    r"|validation(?: commands)?$|how (?:to|we|we.ll|we will) (?:verify|evaluate|know|measure)|measur\w+(?: of)? success"
    r"|(?:metrics?|measures?|kpis?|evals?|checks?)$",
    Purpose.TESTING: r"(?:unit |integration |e2e |manual )?test(?:s|ing)?(?: strategy| plan| cases| approach)?$|red$",
    Purpose.RISK: r"(?:\w+ )?risks?\b|threats?\b|open questions|concerns|pitfalls|failure modes",
    Purpose.BACKGROUND: r"(?:context|background|motivation|problems?|why|history|root cause|bug|issues?|findings"
    r"|references|related(?: \w+)?|relations|observations|before|old|today|status quo|symptoms?)(?: statement"
    r"| code| \(.*| and .*| & .*)?$"
    r"|(?:key )?(?:\w+ )?findings\b|(?:the )?current\b|existing\b|the problem|verified facts",
    Purpose.GOAL: r"(?:goals?|objectives?|purpose|aims?|overview|summary|intent|tl;?dr)$",
    Purpose.STEP: r"(?:implementation|steps?|tasks?|phase|plan|design|approach|solution|propos\w+|changes|after"
    r"|mitigations?|fix|decision)\b",
}
_TITLE_PATTERNS = {purpose: re.compile(pattern, re.IGNORECASE) for purpose, pattern in _TITLES.items()}
_NUMBERING = re.compile(r"(?i)^\W*(?:(?:task|step|phase) ?[\w.]{1,4}\s*[:.\u2014-]\s*(?=verif|accept)|[\d.]+\)?\s+)?")
"""Matches the number of `2.1 Risks`."""

_SENTENCES = {
    Purpose.NON_GOAL: r"\b(?:out[- ]of[- ]scope|not in scope|(?:outside|beyond) (?:the|this|our) (?:\w+.s )?scope"
    r"|non-?goals?|not an? (?:goal|concern|requirement)|not (?:part of|covered by|addressed (?:in|by)) this"
    r"|(?:we|this plan) (?:will not|won.t|do(?:es)? not|don.t) (?:address|cover|attempt|tackle))\b",
    Purpose.ACCEPTANCE: r"^(?:(?:we are|we.re|this is|it is|the \w+ is) )?(?:done|finished|complete) when\b"
    r"|^success (?:is|means|will be|=)|\b(?:measure|metric) of success\b|^we (?:will )?measure\b",
    Purpose.BACKGROUND: r"^(?:currently|today|right now|at present|previously|until now|historically|at the moment"
    r"|the (?:current|old) )|^(?:\S+ ){1,5}(?:currently|used to|today)\b",
}
_SENTENCE_PATTERNS = {purpose: re.compile(pattern, re.IGNORECASE) for purpose, pattern in _SENTENCES.items()}


def purpose_of_title(title: str) -> Purpose | None:
    words = _NUMBERING.sub("", title).strip(" :*_.")
    return next((purpose for purpose, pattern in _TITLE_PATTERNS.items() if pattern.match(words)), None)


def purpose_of_sentence(sentence: str) -> Purpose | None:
    return next((purpose for purpose, pattern in _SENTENCE_PATTERNS.items() if pattern.search(sentence)), None)


def within(outer: Purpose, inner: Purpose | None) -> Purpose:
    """What a part is for, given what the part around it is for. Nothing inside a discarded part is planned."""
    return outer if inner is None or outer in (Purpose.NON_GOAL, Purpose.REJECTED) else inner
