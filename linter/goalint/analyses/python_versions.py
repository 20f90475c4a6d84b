"""The oldest Python that a project says it runs on."""

from __future__ import annotations

import posixpath
import re

from goalint.base.errors import Unreadable
from goalint.engine.facts.nodes import Call, Const, walk
from goalint.engine.link.packages import joined
from goalint.engine.link.program import Program
from goalint.formats.config_files import entries_in

_KEYS = (("project", "requires-python"), ("tool", "poetry", "dependencies", "python"), ("options", "python-requires"))
# Matches the 9 of `<4, >=3.9`, and of Poetry's `^3.9`.
_LOWER_BOUND = r"(?:^|[,|])[>=~^ ]*3\.(\d{1,3})"


def oldest_python(program: Program, folder: str = "") -> int | None:
    """Its minor version, by the manifests in the project's folder. None when they state none."""
    paths = (joined(folder, name) for name in ("pyproject.toml", "setup.cfg", "setup.py"))
    ranges = (each for path in paths if path in program.snapshot for each in _ranges_in(program, path))
    return min((int(minor) for each in ranges for minor in re.findall(_LOWER_BOUND, each)), default=None)


def _ranges_in(program: Program, path: str) -> list[str]:
    if posixpath.basename(path) == "setup.py":
        nodes = (node for file in program.files([path]) for each in file.definitions for node in walk(each.node))
        given = (dict(each.keywords).get("python_requires") for each in nodes if isinstance(each, Call))
        return [str(each.value) for each in given if isinstance(each, Const)]
    try:
        entries = entries_in(path, program.snapshot.text(path))
    except Unreadable:
        return []
    return [value for keys, value, _ in entries if tuple(key.lower().replace("_", "-") for key in keys) in _KEYS]
