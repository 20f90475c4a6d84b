"""Tells whether a change's messages claim working behaviour, and which shortfalls they own up to.

    feat: reload the rules                  a claim
    Phase 4: daemon                         a claim, if a line of the body says "Completes the daemon"
    The import is still a stub.             admits a stub
    Replace the stub with a real import     admits nothing

An admission covers the code that its sentence names. One that names none of the change's code covers all of it, unless
it is a passing word in a long message, such as "no-op". That covers only code whose name shares a word with it.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cached_property

from goalint.analyses.claims.gather import claims_of
from goalint.analyses.claims.intent import behaviour_claims, is_upkeep, type_of, unreverted
from goalint.analyses.comparison import Comparison, once
from goalint.analyses.plans.stems import stems
from goalint.base import limits

# Matches the start of `- Implemented retries` and of `This completes the import`.
_DELIVERS = (
    r"(?i)\W*(?:(?:this|it)(?: \w+)? )?(?:implement|complete?|finishe?|add|introduce?|support|enable?|fixe?|wire?)"
    r"(?:s|e?d)?\b(?!:)"
)
# Matches `replace the` before `stub`, and `no longer a`.
_ENDED = (
    r"(?i)\b(?:replac\w+|remov\w+|instead of|rather than|no longer|not an?|no|without|was|were|previously|used to"
    r"|fill\w* in|finish\w*|complet\w+|resolv\w+|address\w*|never|stop\w*|test|mock)\b(?:\W+\w+){0,3}\W*$"
)
# Matches `groundwork` and `not wired`, which mean nothing else.
_PLAINLY = (
    r"(?i)ground ?work|foundation|scaffold|skeleton|stub|placeholder|(?:un|not (?:yet )?)(?:implemented|wired)| yet\b"
)
_IN_A_CLAIM_FILE = "behavior_change: true"
_SHORT_MESSAGE = 12
"""In sentences."""


class Shortfall(Enum):
    """What a message can own up to, with the words for it."""

    STUB = (
        r"stub(?:s|bed)?|placeholders?|no-?ops?|todos?|skeletons?|scaffold\w*|dummy|mocked|simulated|hard-?coded|wip"
        r"|unimplemented|not (?:yet )?implemented|for now|does nothing|always (?:returns?|succeeds|passes)"
        r"|(?:will|to) (?:be )?(?:implement\w*|follow|come)|coming soon|follow-?up|deferred to|ground ?work|foundation"
    )
    GROUNDWORK = (
        r"ground ?work|foundations?|foundational|scaffold\w*|skeletons?|plumbing|infrastructure|prep|preparat\w+"
        r"|prepar(?:es?|ing) for|building blocks?|stub(?:s|bed)?|placeholders?|wip|first (?:step|part|piece)"
        r"|(?:part|step) \d+ ?(?:of|/) ?\d+|\d/\d(?=[])])|unwired|(?:yet|currently) unused|unused (?:for now|so far)"
        r"|(?:not|n't|nothing|no \w+)(?: \w+){0,4} yet|not yet|follow-?ups?|will be (?:used|wired|called|integrated)"
        r"|(?:in|by|for|the) (?:an? )?(?:later|next|future|subsequent|upcoming|following|separate) (?:\w+ )?"
        r"(?:commit|pr|change|patch|task|phase|step|use|work)s?|ready for (?:\w+ )?(?:use|integration|wiring)"
        r"|for future|not (?:wired|called)|(?:wiring|callers?|integration) (?:comes?|follows?|lands?)"
    )
    TOLERANCE = (
        r"ignor\w+|non-?\s?(?:fatal|blocking|critical)|best.effort|graceful\w*|tolera\w+|swallow\w*|suppress\w*"
        r"|silenc\w+|skip\w*|continu\w+|fall(?:s|ing)? ?back|warn\w*|optional|idempotent|degrad\w+|fail.open"
        r"|(?:not|n't|never|no longer|instead of|rather than|without) (?:\w+ )?(?:fail|error|abort|block|rais)\w*"
    )
    REMOVAL = (
        r"remov\w+|drop\w*|disabl\w+|delet\w+|stop\w*|skip\w*|avoid\w*|bypass\w*|always|unconditional\w*|hard-?cod\w+"
        r"|no longer (?:call|check|us|send|run|ask|need|requir)\w*"
        r"|do(?:es)?(?: not|n'?t)|never|no-?op|unnecessary|redundant|twice|double|duplicate|deprecat\w+"
    )


@dataclass(frozen=True)
class Claim:
    """What the messages that claim a feature or a fix say."""

    subjects: tuple[str, ...]
    text: str
    sentences: tuple[str, ...]
    """Those of all the change's messages."""

    def admits(self, shortfall: Shortfall, names: Sequence[str], others: Collection[str]) -> bool:
        """Whether it owns up to this for the code called `names`, its own first. `others` name the other code."""
        for sentence in self._admissions[shortfall]:
            words = set(re.findall(r"\w+", sentence))
            names_others = any(re.search(r".[A-Z_]", word) for word in words.intersection(others))
            is_general = len(self.sentences) <= _SHORT_MESSAGE or re.search(_PLAINLY, sentence)
            is_related = sentence in self.subjects or not stems(sentence).isdisjoint(stems(names[0]))
            if not words.isdisjoint(names) or (not names_others and (is_general or is_related)):
                return True
        return False

    @cached_property
    def _admissions(self) -> dict[Shortfall, list[str]]:
        return {each: list(dict.fromkeys(self._admitting(each))) for each in Shortfall}

    def _admitting(self, shortfall: Shortfall) -> Iterator[str]:
        can_end = shortfall in (Shortfall.STUB, Shortfall.GROUNDWORK)
        for sentence in self.sentences:
            found = re.finditer(rf"(?i)\b(?:{shortfall.value})(?!\w)", sentence)
            if any(not (can_end and re.search(_ENDED, sentence[: each.start()])) for each in found):
                yield sentence


@once
def delivery_claim(change: Comparison) -> Claim | None:
    """None when neither a message nor the claim file claims a feature or a fix."""
    messages = list(unreverted(change.messages))
    claiming = [
        (subject, message.text[: limits.DECLARING_MESSAGE_CHARACTERS])
        for message, subject in messages
        if behaviour_claims([message]) or _claims_in_other_words(subject, message.text)
    ]
    if not claiming and change.statement.claim_file and claims_of(change).behaviour_change:
        claiming = [(_IN_A_CLAIM_FILE, "")]
    if not claiming:
        return None
    texts = (message.text[: limits.DECLARING_MESSAGE_CHARACTERS] for message, _ in messages)
    # A line that starts in lower case goes on with the one before it.
    sentences = (each for text in texts for each in re.split(r"(?<=[.!?])\s+|\n(?![ ]*[a-z])", text))
    return Claim(
        tuple(subject for subject, _ in claiming),
        "\n".join(text for _, text in claiming),
        tuple(" ".join(each[: limits.DECLARING_SENTENCE_CHARACTERS].split()) for each in sentences if each.strip()),
    )


def _claims_in_other_words(subject: str, text: str) -> bool:
    if type_of(subject) in ("feat", "feature"):
        return True
    lines = text.split("\n")[: limits.INTENT_LINES]
    return not is_upkeep(subject) and any(re.match(_DELIVERS, line[:300]) for line in lines)
