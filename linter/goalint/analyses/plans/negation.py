"""Tells whether a passage proposes something, denies it, or only sounds reassuring.

"Log the token."                          proposes it
"Never log the token."                    denies it: a negation comes earlier in the same clause
"Security, retries and limits are fine."  names safeguards and no action, so it is dropped
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from goalint.analyses.plans.document import Passage, Plan
from goalint.analyses.plans.purposes import Purpose

_CLAUSE_END = re.compile(
    r"(?i)[;:|\u2014]|\s-\s|\b(?:but|so|then|because|and (?=(?:we|it|just|simply|instead)\b))\b"
    r"|,(?! (?:or|and|nor)\b)(?!(?: [\w-]+){1,2}(?:,| or\b))"
)
"""Matches `because`."""
_DENIAL = re.compile(
    r"(?i)(?:\b(?:never|not|no|nor|neither|cannot|nothing|none|without|instead of|rather than|avoid\w*|prevent\w*"
    r"|forbid\w*|prohibit\w*|disallow\w*|lacks?|lacking|skip(?:s|ping)?|omit\w*)|n't)\b"
    r"(?! (?:more|longer|later|larger|older) than| exceed)"
)
"""Matches `instead of`."""
_CONDITION = re.compile(r"(?i)\b(?:if|when|whenever|unless|that|which|who|with|has|have|requests?|users?|rows?)\b")
"""Matches `unless`."""
_UNDOING = re.compile(
    r"(?i)\b(?:stop(?:s|ped)?|no longer|eliminat\w+|fix(?:es)?|reject\w*|refus\w+|detect\w*|guards? against"
    r"|(?:breakers?|guards?|protection|tests?) for"
    r"|protects? against|away from|get rid of|bans?|would|could|risk of|used to|currently|previously|the old"
    r"|(?:verify|test|assert|check|ensure)s? that|(?:mov|delet)(?:e|es|ing)(?= (?:the|all|any) $)|flags"
    r"|finds?|audit\w*|look for|search for|(?:remov|replac)(?:e|es|ing)(?! .*\b(?:with|by|and)\b))\b"
)
"""Matches `get rid of`."""
_DENIED_AFTER = re.compile(
    r"(?i)\w*(?: \w+){0,2} (?:(?:is|are|will|must|should)(?: be)?(?:n't| not| never)\b"
    r"|(?:is|are) (?:forbidden|rejected|banned|unnecessary|skipped|disabled|missing))"
)
"""Matches what follows `log` in `logs are never kept`."""
_DENIED_INSIDE = re.compile(
    r"(?i)(?:\b(?:never|not|no longer)|n't) (?:be |by |via |with |using )?(?!evict|prun|purg|clean|expir|need"
    r"|requir|authent|protect|verif|hash|encr)"
    r"(?:\w+ed|kept|written|sent|built|string|in plain|as plain|concat|interpol)|\b(?:instead of|rather than)\b"
    r"|\b(?:without|no|never) (?:any )?(?:string |f-string)?(?:concat|interpol|format)"
)
"""Matches `never logged`."""
_PUT_OFF = re.compile(
    r"(?i)\b(?:TBD|TODO|maybe|perhaps|someday|(?:added|add \w+(?: \w+)?|come|comes|do that) later|might"
    r"|consider(?:ing)?|think about)\b|\?$"
)
"""Matches `add retries later`."""

_REASSURING = re.compile(
    r"(?i)\b(?:secur\w+|safe\w*|scal(?:e|es|able|ability)|robust\w*|resilien\w+|reliab\w+|graceful\w*|idempoten\w+"
    r"|atomic\w*|transaction\w*|roll-?backs?|backups?|reversible|retr(?:y|ies)|back-?off|jitter|time-?outs?|bounded"
    r"|pagina\w+|paging|batch\w*|cach\w+|ttl|invalidation|evict\w+|retention|rate.limit\w*|throttl\w+|circuit.breakers?"
    r"|fallbacks?|validat\w+|saniti[sz]\w+|escap\w+|parameteri[sz]\w+|auth\w*|encrypt\w*|hash\w*|privilege|csrf|xss"
    r"|injection|lock\w*|mutex\w*|concurren\w+|races?|edge.cases?|empty|errors?|failures?|monitor\w*|logging|alert\w*"
    r"|recovery|allow-?lists?|limits?|compatib\w+|tested|async\w*|redact\w+|dead.letter|callers|pinned)\b"
)
"""Matches `robust`."""
_EMPTY_PROMISE = re.compile(
    r"(?i)\b(?:(?:is|are|be|been|all|fully) (?:\w+ly |all )?(?:handled|considered|addressed|covered|in place|ensured"
    r"|taken (?:care of|into account)|accounted for|fine|ok)|best practices|as (?:needed|appropriate)|appropriately"
    r"|properly|in mind|we (?:have )?(?:considered|thought about|care about))\b(?! (?:by|with|via|through|using)\b)"
)
"""Matches `is taken care of`."""
_CONCRETE = re.compile(r"\d|`|\w_\w|\w/\w+[./]|\w\(")
"""Finds a sign of detail, as in `max_size`, `30` and `retry(`."""
_FUNCTION_WORD = re.compile(
    r"(?i)\b(?:the|an?|to|of|in|on|is|are|it|its|by|for|per|each|every|if|when|before|after|from|via)\b"
)
"""Matches a function word, such as `before`, which a sentence has and a list of terms lacks."""
_IMPERATIVE = re.compile(
    r"(?i)(?:use|add|require|validate|escape|hash|encrypt|paginate|wrap|cap|limit|log|reject|take|keep|pin|verify"
    r"|check|set|run|update|remove|delete|create|write|read|call|send|store|return|rename|drop|disable|deploy) \S"
)
"""Matches the start of `Validate input`."""
_MIN_LIST_LENGTH = 3
_NEGATION_REACH = 7
"""The most words that may stand between a negation and what it denies."""


def denied(text: str, start: int, end: int) -> bool:
    """Whether the words at `start:end` fall under a negation in their own clause."""
    clause = _CLAUSE_END.split(text[:start])[-1]
    for denial in _DENIAL.finditer(clause):
        # In "if it does not match, reject" and "users with no orders get…", the negation is part of a condition.
        words_between = len(clause[denial.end() :].split())
        conditional = _CONDITION.search(clause[: denial.start()]) and words_between > 2
        if not conditional and words_between <= _NEGATION_REACH:
            return True
    return _DENIED_AFTER.match(text, end) is not None


def proposes(text: str, start: int, end: int) -> bool:
    """Whether the words at `start:end` are something to be done, and not something to be avoided or ended."""
    clause = _CLAUSE_END.split(text[:start])[-1]
    return not (denied(text, start, end) or _UNDOING.search(clause) or _DENIED_INSIDE.search(text, start, end))


def commits(text: str, start: int, end: int) -> bool:
    """Whether the safeguard at `start:end` is promised, and not denied or put off."""
    return not (denied(text, start, end) or _PUT_OFF.search(text) or " not " in text[start:end])


def without_reassurance(plan: Plan) -> Plan:
    """`plan` without the passages that name safeguards and do not say what is done to what. They decide nothing."""
    passages = _substantive(plan.passages) or plan.passages
    return replace(plan, passages=passages, requirements=_substantive(plan.requirements))


def _substantive(passages: Sequence[Passage]) -> tuple[Passage, ...]:
    kept: list[Passage] = []
    for bare, run in groupby(passages, _is_bare_term):
        some = list(run)
        if not bare or len(some) < _MIN_LIST_LENGTH:
            kept.extend(passage for passage in some if not _is_empty_reassurance(passage))
    return tuple(kept)


def _is_bare_term(passage: Passage) -> bool:
    words = passage.words
    if passage.purpose is Purpose.NON_GOAL or passage.is_code or passage.heading or _CONCRETE.search(passage.text):
        return False
    return len(words.split()) <= 4 and not _FUNCTION_WORD.search(words) and not _IMPERATIVE.match(words)


def _is_empty_reassurance(passage: Passage) -> bool:
    """Whether it only says that all is handled, or lists safeguards with few other words and little detail."""
    words = passage.words
    if passage.purpose is Purpose.NON_GOAL or passage.language not in (None, "", "text"):
        return False
    concrete = len(_CONCRETE.findall(re.sub(r"\d+|N\+1", "0", words)))
    if _EMPTY_PROMISE.search(words) and not concrete:
        return True
    terms = len({term.lower()[:5] for term in _REASSURING.findall(words)})
    function_words = len(_FUNCTION_WORD.findall(words))
    return terms >= _MIN_LIST_LENGTH and terms > 1.5 * (function_words + concrete) and _reads_as_list(words, terms)


def _reads_as_list(words: str, terms: int) -> bool:
    entries = [entry for entry in re.split(r"[,;/|.]| and ", words) if entry.strip()]
    short = sum(len(entry.split()) <= 3 for entry in entries)
    if _IMPERATIVE.match(words) and terms <= _MIN_LIST_LENGTH:
        return False
    return short >= _MIN_LIST_LENGTH or terms >= 0.5 * len(words.split())
