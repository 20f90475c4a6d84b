"""Reads the YAML files that sit beside the code: stories, settings and memory."""

from __future__ import annotations

import os
from typing import NoReturn

from goalint.base import limits
from goalint.base.errors import GoalintError, Unreadable
from goalint.base.yamlfile import Node, parse_yaml
from goalint.repo.snapshot.trees import Snapshot, bounded_text


def user_root(head: Snapshot) -> str | None:
    """The working tree's folder, if there is one."""
    return head.repository.root if head.repository and not head.repository.bare else None


def own_path(root: str, path: str) -> str:
    """Where `path` is in the user's tree. Raises `Unreadable` if a link leads elsewhere."""
    full = os.path.join(root, path)
    if os.path.realpath(full) != os.path.normpath(full):
        raise Unreadable("it lies behind a link, which goalint does not follow")
    return full


def text_on_disk(root: str | None, path: str) -> str | None:
    """None when there is no such file. Raises `Unreadable`."""
    if root is None or not os.path.lexists(os.path.join(root, path)):
        return None
    try:
        with open(own_path(root, path), "rb") as file:
            return bounded_text(file.read(limits.FILE_BYTES + 1))
    except OSError as error:
        raise Unreadable(f"it cannot be opened: {error.strerror}") from None


def read_mapping(tree: Snapshot, path: str, *, disk_first: bool) -> Node | None:
    """A YAML mapping from the working tree or from `tree`; None when neither has it."""
    try:
        text = text_on_disk(user_root(tree), path) if disk_first else None
        if text is None and path in tree:
            text = tree.text(path)
        node = None if text is None else parse_yaml(text, unique_keys=True)
    except Unreadable as error:
        raise GoalintError(f"{path}:{error.line}: {error.reason}") from None
    if node is not None and not node.is_null and not isinstance(node.value, dict):
        refuse(path, node, "it must be a mapping of keys to values")
    return node


def refuse(path: str, node: Node, cause: str) -> NoReturn:
    raise GoalintError(f"{path}:{node.line}: {cause}")
