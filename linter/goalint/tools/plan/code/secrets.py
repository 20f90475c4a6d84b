"""Finds a field that holds a secret and is serialised with its struct.

APIKey string `json:"api_key"`          // each `json.Marshal` of the struct writes the key
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from goalint.tools.plan.answers import pattern
from goalint.tools.plan.code.fault import Fault
from goalint.tools.plan.code.tree import PlanCode
from goalint.tools.plan.model import Severity

_TAGGED_SECRET = re.compile(
    r"\b(\w*(?:API[Kk]ey|ApiKey|Secret|Password(?:Hash)?|(?:Access|Refresh|Auth|API|Bot)Token|PrivateKey))\s+\S+\s+\\?"
    r'`?json:"(?!-")'
)
"""Matches `APIKey string json:"`, unless the tag is `"-"`."""
_STRUCT = re.compile(r"type (\w+) struct")
"""Matches `type Config struct`."""
_ON_THE_WIRE = re.compile(r"(?i)request|response|payload|body|input|params|credentials|token")
"""Matches a word of `LoginRequest`, a type that is there to carry the secret."""
_KEPT_OUT = (
    r"(?:key|secret|password|token).{0,80}\b(?:never|not) (?:be )?(?:seriali[sz]|stor|persist|sav|writ|expos|return)"
)
"""Matches `the key is never stored`."""


def serialised_secrets(code: PlanCode) -> Iterator[Fault]:
    lines = [(step, step.lead) for step in code.plan.steps]
    for block in (block for block in code.blocks if block.is_product):
        owner = ""
        for line in block.lines:
            owner = declared[1] if (declared := _STRUCT.search(line.text)) else owner
            lines.append((line, owner))
    for line, owner in lines:
        found = _TAGGED_SECRET.search(line.text)
        if found and not _ON_THE_WIRE.search(owner) and not re.search("MarshalJSON|(?i:redact|mask)", code.plan.text):
            is_promised = pattern(_KEPT_OUT).search(code.plan.text)
            attack = (
                f"`{found[1]}` has a JSON name, so each save or response that marshals its struct writes the secret "
                f"in clear text{', though the plan says that it is kept out' if is_promised else ''}."
            )
            severity = Severity.MEDIUM if is_promised else Severity.LOW
            yield Fault("exposed-secret", line, f"`{found[1]}`", attack, 'Tag it `json:"-"`.', severity)
