"""The public API for the gates that a change loosens."""

from goalint.analyses.ci.gates.loosening import loosenings
from goalint.analyses.ci.gates.weakening import WeakenedGate as Loosening

__all__ = ["Loosening", "loosenings"]
