"""The public API for the gates that a change loosens."""

from goalint.gates.loosening import loosenings
from goalint.gates.model import Loosening

__all__ = ["Loosening", "loosenings"]
