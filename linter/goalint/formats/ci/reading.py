"""Reads a CI or task file with the reader of its format."""

from __future__ import annotations

from functools import lru_cache
from importlib import import_module

from goalint.formats.ci.files import Format
from goalint.formats.ci.model import CiFile


@lru_cache(maxsize=64)
def read_ci_file(path: str, text: str, format: Format) -> CiFile:
    """Raises `Unreadable`. A noxfile is Python, which this wing cannot parse: `analyses.ci.noxfiles` reads it."""
    file: CiFile = import_module(f"goalint.formats.ci.{format.name.lower()}").read(path, text)
    return file
