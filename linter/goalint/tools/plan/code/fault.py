"""What a check of a plan's code finds at one place."""

from __future__ import annotations

from typing import NamedTuple

from goalint.analyses.plans.document import Passage
from goalint.tools.plan.model import Severity


class Fault(NamedTuple):
    kind: str
    passage: Passage
    subject: str
    """The function that has it, or the thing that it harms, as a code span. It may be empty."""
    attack: str
    remedy: str
    severity: Severity = Severity.MEDIUM
    answerable: bool = False
    """The plan's words can answer it, as a backup answers a deletion. Otherwise only other code would."""
