"""Parses with the standard library's `ast`, for the tools that write Python or run it."""

from __future__ import annotations

import ast
import warnings


def parse_python(text: str | bytes) -> ast.Module:
    """Parses without printing the warnings that the text's own escapes would cause."""
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(text)
