"""Compiles the patterns of grep and `go test`, unless matching one could take long or mean something else here."""

import re
import warnings

from goalint.base import limits

_CLASSES = {"digit": "0-9", "alpha": "a-zA-Z", "alnum": "a-zA-Z0-9", "space": r"\s", "upper": "A-Z", "lower": "a-z"}


def from_basic(pattern: str) -> str:
    """A POSIX basic pattern as an extended one: `a\\|b+` becomes `a|b\\+`."""
    return re.sub(r"\\.|[|(){}+?]", lambda found: _swap_escape(found.group()), pattern)


def _swap_escape(token: str) -> str:
    if len(token) == 1:
        return "\\" + token
    return token[1] if token[1] in "|(){}+?" else token


def compile_if_safe(pattern: str, flags: int = 0) -> re.Pattern[str] | None:
    """An extended pattern, or None for one that goalint will not try.

    It refuses a pattern that could backtrack for long, such as `(a+)+`, and an escape that Python reads otherwise.
    """
    pattern = re.sub(r"\[:(\w+):\]", lambda found: _CLASSES.get(found.group(1), found.group()), pattern)
    # Each character class and each escape that is understood becomes `x`, which leaves only the pattern's structure.
    bare = re.sub(r"\\[^\w<>]|\\[swbdSW]|\[[^\]]+\]", "x", pattern).removeprefix("(?i)")
    pieces = [bare] if "(" in bare else bare.split("|")
    repeats = max(len(re.findall(r"[*+?{]", piece)) for piece in pieces)
    foreign = "\\" in bare or "[:" in pattern
    is_large = len(pattern) > limits.EVAL_PATTERN_LENGTH or repeats > 3 or bare.count("(") > 4
    if foreign or is_large or re.search(r"\)[*+{]|\{\d{3}", bare):  # Matches `(ab)+` and `a{100}`.
        return None
    try:
        with warnings.catch_warnings(action="error"):
            return re.compile(pattern, flags)
    except (re.error, Warning, OverflowError):
        return None
