"""The part of the API on evals that is cheap enough to import in a family's `concerns`."""

from goalint.analyses.evals.scope import touches_evals, touches_predicates

__all__ = ["touches_predicates"]

# Kept for old packs.
__all__ += ["touches_evals"]
