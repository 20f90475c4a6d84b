"""The ways in which an eval proves nothing."""

from enum import Enum, auto


class Flaw(Enum):
    CANNOT_FAIL = auto()
    """No outcome of the work reaches the exit status."""
    IGNORES_THE_WORK = auto()
    """It reads only constants, or what it wrote itself."""
    PASSES_ON_NOTHING = auto()
    """It passes when its subject is missing, or when it selects no test."""
    EXISTENCE_ONLY = auto()
    """Every check only asks whether a file or a string exists."""
    NO_COMMANDS = auto()
    NO_NEGATIVE_CASE = auto()
    """No eval of a folder asks that something is refused or absent."""
    PASSES_BEFORE = auto()
    """It was run on the base, and passed."""
    CHECKS_LESS = auto()
    """A check of the base is gone, or accepts more."""
