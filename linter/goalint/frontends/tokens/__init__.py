"""Normalised tokens: what is left of a file without its comments, layout, local names and dead statements.

Two files with the same substance do the same. The reverse need not hold, so a doubt always keeps a token.
"""

import importlib

from goalint.facts.outline import Language
from goalint.facts.units import Substance


def substance(language: Language, text: str) -> Substance:
    """Raises `Unreadable` for a syntax error, and for nesting past the limit."""
    found: Substance = importlib.import_module(f"{__name__}.{language.value}").substance(text)
    return found
