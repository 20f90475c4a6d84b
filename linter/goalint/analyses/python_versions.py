"""The oldest Python that a project says it runs on."""

from __future__ import annotations

import re

from goalint.engine.link.packages import joined
from goalint.engine.link.program import Program

# Matches `requires-python = "<4, >=3.9"`, `python_requires = >=3.9` and Poetry's `python = "^3.9"`.
_LOWER_BOUND = (
    r"""(?m)^(?:[^#\n]*(?:requires.python|python.requires)|python)["' ]*[=:]["' ]*"""
    r"(?:[<!]=? *[\d.*]+, *)*[>=~^ ]*3\.(\d{1,3})"
)


def oldest_python(program: Program, folder: str = "") -> int | None:
    """Its minor version, by the manifests in the project's folder. None when they state none."""
    paths = (joined(folder, name) for name in ("pyproject.toml", "setup.cfg", "setup.py"))
    texts = (program.snapshot.text_or_none(path) or "" for path in paths if path in program.snapshot)
    stated = re.search(_LOWER_BOUND, "\n".join(texts))
    return int(stated[1]) if stated else None
