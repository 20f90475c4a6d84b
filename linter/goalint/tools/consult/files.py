"""Reads the files that a caller names, and says how a report names them."""

from __future__ import annotations

import os
from pathlib import Path

from goalint.base.errors import GoalintError
from goalint.repo.snapshot.named import read_named


def read_text(name: str, what: str) -> str:
    """The text of the file `name`, or of stdin for `-`. Raises `GoalintError` with the cause."""
    if name != "-" and not os.path.exists(name):
        raise GoalintError(f"{name}: cannot read the {what}: it does not exist (no such file)")
    if _leaves_repository(name):
        raise GoalintError(f"{name}: the {what} is a link that leads out of the repository; name its target instead")
    return read_named(name, what)


def work_root() -> Path:
    """The root of the repository around the current folder, or else that folder."""
    here = Path.cwd()
    return next((folder for folder in (here, *here.parents) if (folder / ".git").exists()), here)


def shown_path(name: str) -> str:
    """`name` relative to the repository's root, or as given when it lies outside."""
    full, root = Path(os.path.abspath(name)), work_root()
    for spelling in (full, full.resolve()):
        if spelling.is_relative_to(root):
            return spelling.relative_to(root).as_posix()
    return os.path.normpath(name)


def _leaves_repository(name: str) -> bool:
    """A repository could plant a link to a private file, to have it quoted or sent to a model."""
    full, root = Path(os.path.abspath(name)), work_root()
    inside = (root / ".git").exists() and full.is_relative_to(root)
    return inside and not Path(os.path.realpath(full)).is_relative_to(root)
