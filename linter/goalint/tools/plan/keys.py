"""Finds the readers of an environment key that a plan will remove or rename, and that it does not mention.

For "Remove `APP_DEBUG`", the read-set gives each place that reads the key, also under a name built from parts.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from goalint.analyses.env.model import Read
from goalint.analyses.plans.mentions import Action, Mention
from goalint.base.places import Step
from goalint.tools.plan.answers import promises
from goalint.tools.plan.grounding import Grounding
from goalint.tools.plan.model import Challenge, Dimension, Observation, Severity, Strength
from goalint.tools.plan.subjects import places

_KIND = "surviving-readers"
_KEY = re.compile(r"[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+|[A-Z]{4,}")
"""Matches `APP_DEBUG`."""
_ENDED = re.compile(
    r"(?i)\b(?:renam\w+|replac\w+|convert\w*|stop (?:reading|using|supporting)"
    r"|no longer (?:read|use|support)\w*|get rid of"
    r"|sunset|phase out|(?:remov|drop|delet)\w* (?:the |its )?(?:support|reads?|row|entry) (?:for|of))"
    r"(?: (?:the|env|environment|var|variable|key|flag|setting|old))* $"
)
"""Matches `stop reading the variable` just before a key."""
_FALLBACK = r"\b(?:falls? ?back|keep\w* (?:reading|accepting)|still (?:read|accept|honou?r)\w*)"
"""Matches `keep reading`."""
_UPDATES_ALL_READERS = (
    r"\b(?:all|every|each) (?:\w+ ){0,2}(?:readers?|reads|uses|usages|references)\b|\bits (?:readers|reads)\b"
    r"|\beverywhere\b"
)
"""Matches `all its readers`."""


def is_key(name: str) -> bool:
    return _KEY.fullmatch(name) is not None


def surviving_readers(grounding: Grounding) -> Iterator[Observation]:
    """One observation for each key that the plan ends and production code reads."""
    ended: dict[str, Mention] = {}
    for mention in sorted(grounding.mentions, key=lambda mention: mention.passage.heading):
        if is_key(mention.name) and grounding.planned(mention) and _is_ended(mention):
            ended.setdefault(mention.name, mention)
    for key, mention in ended.items():
        readers = grounding.code.readers(key)
        missed = [
            read for read in readers if not grounding.accounts_for(read.site.path, read.function.rpartition(".")[2])
        ]
        kept = any(key in passage.words for passage in promises(grounding.plan, _FALLBACK))
        if missed and not kept:
            yield _challenge(grounding, mention, missed)
        elif readers:
            note = f"The plan accounts for each reader of `{key}` ({len(readers)})."
            yield Strength(_KIND, Dimension.INTEGRATION, mention.passage, note)


def _is_ended(mention: Mention) -> bool:
    return (mention.action is Action.REMOVE and mention.is_direct_object) or _ENDED.search(mention.before) is not None


def _challenge(grounding: Grounding, mention: Mention, missed: Sequence[Read]) -> Challenge:
    key = mention.name
    assembled_at = [read.site for read in missed if read.assembled]
    updates_all = any(
        each.section == mention.passage.section for each in promises(grounding.plan, _UPDATES_ALL_READERS)
    )
    hidden = (
        f" At {places(assembled_at)} the name is assembled from parts, so a search misses it." if assembled_at else ""
    )
    return Challenge(
        _KIND,
        Dimension.INTEGRATION,
        Severity.MEDIUM if updates_all and not assembled_at else Severity.HIGH,
        mention.passage,
        f"The plan ends `{key}` and does not name {places([read.site for read in missed])}, which will still read it: "
        f"the key is reported gone while it steers the program as before.{hidden}",
        f"Add a step for each reader, and prove the result with `goalint audit --removed {key}`.",
        tuple(Step(read.site, f"reads it through `{read.via}`") for read in missed),
    )
