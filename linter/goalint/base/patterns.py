"""Sets of gitignore patterns."""

from collections.abc import Callable
from functools import cache


@cache
def matcher(patterns: tuple[str, ...]) -> Callable[[str], bool]:
    """Tells whether a path matches `patterns`, as git would."""
    # Importing pathspec costs more than a small check, so it waits for a path that shares a pattern's fixed start.
    starts = tuple(_fixed_start(pattern) for pattern in patterns if not pattern.startswith("!"))
    return lambda path: any(start in path for start in starts) and _compiled(patterns)(path)


def _fixed_start(pattern: str) -> str:
    """The text before the first wildcard, which every matching path holds: `docs` for `/docs/*.md`."""
    pattern = pattern.strip().removeprefix("**").lstrip("/")
    end = next((place for place, letter in enumerate(pattern) if letter in "*?[\\"), len(pattern))
    return pattern[:end].rstrip("/")


@cache
def _compiled(patterns: tuple[str, ...]) -> Callable[[str], bool]:
    from pathspec import GitIgnoreSpec

    return GitIgnoreSpec.from_lines(patterns).match_file
