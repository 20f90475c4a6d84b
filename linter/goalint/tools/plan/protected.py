"""Finds the steps that edit a path which the policy protects.

"Lower the limit in `ci/gates/size.sh`" is a challenge if `ci/gates/` is protected and the plan promises no approval.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from goalint.analyses.plans.mentions import Action, Mention
from goalint.analyses.plans.negation import proposes
from goalint.base.patterns import matcher
from goalint.base.places import Step
from goalint.tools.plan.answers import answer_to
from goalint.tools.plan.grounding import Grounding
from goalint.tools.plan.model import Challenge, Dimension, Observation, Severity, Strength

_KIND = "protected-path"
_APPROVAL = r"\b(?:approv(?:al|ed|es?)|sign[- ]?off|signs? off|code ?owners?)\b|--approved"
"""Matches `sign-off`."""
_ONLY_RUN = re.compile(r"(?i)\b(?:run|runs|running|execute|see|per|like|by|than|against|pass(?:es)?)(?: \w+){0,2}:? $")
"""Matches `run the script` just before a path."""
_WRITTEN_TO = re.compile(r"(?i)\b(?:in|to|from|of|under|inside|into) (?:the )?$")
"""Matches `into the` just before a path."""
_WRITES = re.compile(
    r"(?i)\b(?:set|bump|reduce|increase|disable|skip|comment out|append|register|lower|raise|relax|change|add"
    r"|remove|delete"
    r"|update|(?:goes|drops|rises) (?:from|to)|becomes|lowered|raised|relaxed)\b"
)
"""Matches `comment out`."""


def protected_edits(grounding: Grounding) -> Iterator[Observation]:
    policy = grounding.code.policy
    edits: dict[str, Mention] = {}
    for mention in grounding.mentions if policy.protected else ():
        if mention.is_path and grounding.planned(mention) and _is_written(mention):
            for path in grounding.code.paths_named(mention.name) or [mention.name]:
                if matcher(policy.protected or ())(f"{path}/any" if path in grounding.code.folders else path):
                    edits.setdefault(path, mention)
    if not edits:
        return
    first, *others = edits.values()
    names = ", ".join(f"`{path}`" for path in list(edits)[:4])
    if approval := answer_to(grounding.plan, first.passage, _APPROVAL, list(edits)):
        yield Strength(_KIND, Dimension.INTEGRATION, approval, f"The edit of the protected {names} is to be approved.")
        return
    rules = [rule for rule in policy.protected or () if any(map(matcher((rule,)), edits))]
    yield Challenge(
        _KIND,
        Dimension.INTEGRATION,
        Severity.HIGH,
        first.passage,
        f"The policy protects {names}. The work would edit its own judge, and `goalint check` will refuse it (G501).",
        "Leave the protected path alone, or make that edit a separate change that its owner approves.",
        (Step(policy.site("protected", *rules[:1]), "protects it"),),
    ).with_lines(other.passage for other in others)


def _is_written(mention: Mention) -> bool:
    if mention.passage.is_code or _ONLY_RUN.search(mention.before):
        return False
    if mention.action is None:
        words = mention.passage.marked
        if not mention.before and re.fullmatch(r"(?i)files?", mention.passage.lead):
            return True
        changes = any(proposes(words, *verb.span()) for verb in _WRITES.finditer(words))
        return changes and _WRITTEN_TO.search(mention.before) is not None
    return mention.action is not Action.USE and (
        mention.is_direct_object or _WRITTEN_TO.search(mention.before) is not None
    )
