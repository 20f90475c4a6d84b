"""Normalised tokens: what is left of a file without its comments, layout, local names and dead statements.

Two files with the same substance do the same. The reverse need not hold, so a doubt always keeps a token.
"""

import importlib

from goalint.engine.facts.outline import Language
from goalint.engine.facts.units import Substance


def substance(language: Language, text: str) -> Substance:
    """Raises `Unreadable` for a syntax error, and for nesting past the limit."""
    found: Substance = importlib.import_module(f"goalint.languages.{language.value}.tokens").substance(text)
    return found
