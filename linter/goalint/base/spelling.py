"""Suggests what a misspelt name meant."""

from collections.abc import Iterable


def nearest(word: str, known: Iterable[str], cutoff: float = 0.0) -> str | None:
    """The known name that is most like `word`, letter case apart."""
    from difflib import get_close_matches

    names = {name.lower(): name for name in known}
    found = get_close_matches(word[:200].lower(), names, n=1, cutoff=cutoff)
    return names[found[0]] if found else None
