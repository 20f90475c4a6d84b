"""G2: a hand-off is fabricated."""

from goalint.api import Change


def concerns(change: Change) -> bool:
    return change.has_claims
