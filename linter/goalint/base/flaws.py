"""The ways in which an eval proves nothing."""

from enum import StrEnum


class Flaw(StrEnum):
    """What is wrong with an eval. Analyses and rules use the names.

    Each value is the id of the rule that reports it, because `Fault.rule` and `eval_findings` give and take that id.
    """

    CANNOT_FAIL = "E101"
    """No outcome of the work reaches the exit status."""
    IGNORES_THE_WORK = "E102"
    """It reads only constants, or what it wrote itself."""
    PASSES_ON_NOTHING = "E103"
    """It passes when its subject is missing, or when it selects no test."""
    EXISTENCE_ONLY = "E104"
    """Every check only asks whether a file or a string exists."""
    NO_COMMANDS = "E105"
    NO_NEGATIVE_CASE = "E106"
    """No eval of a folder asks that something is refused or absent."""
    PASSES_BEFORE = "E107"
    """It was run on the base, and passed."""
    CHECKS_LESS = "E108"
    """A check of the base is gone, or accepts more."""
