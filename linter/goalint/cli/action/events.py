"""What a GitHub event says about the change to judge."""

from __future__ import annotations

import json
import re
from typing import NamedTuple

from goalint.base.errors import GoalintError


class ActionEvent(NamedTuple):
    """The commits, the description and the approval that an event names."""

    head: str | None
    """None for a push that deletes its branch."""
    base: str | None = None
    """None when only the default branch can say."""
    default_branch: str = ""
    is_pull_request: bool = False
    description: str = ""
    """A pull request's title and body, which a squash turns into the commit's message."""
    approval: str = ""


def read_event(name: str, file: str, commit: str, approval_label: str) -> ActionEvent:
    """Reads the payload `file` of the event `name`. `commit` is the one that the workflow runs for."""
    try:
        with open(file, encoding="utf-8") as stream:
            payload = json.load(stream)
    except (OSError, ValueError) as error:
        raise GoalintError(f"cannot read the event in {file!r}: {error}") from None

    def text(*keys: str) -> str:
        value = payload
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return value if isinstance(value, str) else ""

    def commit_at(*keys: str) -> str | None:
        found = text(*keys)
        if found and not re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", found):
            raise GoalintError(f"the event's {'.'.join(keys)} is not a commit id")
        # GitHub writes all zeros for the side on which a branch does not exist.
        return found if found.strip("0") else None

    default = text("repository", "default_branch")
    if head := commit_at("pull_request", "head", "sha"):
        # The label stays on a pull request as it changes. Only the event that puts it there is about this head.
        is_approved = approval_label and text("action") == "labeled" and text("label", "name") == approval_label
        approval = f"{text('sender', 'login')} labelled {head[:12]} {approval_label}".strip() if is_approved else ""
        description = f"{text('pull_request', 'title')}\n\n{text('pull_request', 'body')}"
        base = commit_at("pull_request", "base", "sha")
        return ActionEvent(head, base, default, is_pull_request=True, description=description, approval=approval)
    if name == "merge_group":
        return ActionEvent(
            commit_at("merge_group", "head_sha") or commit, commit_at("merge_group", "base_sha"), default
        )
    if name == "push":
        return ActionEvent(commit_at("after") if text("after") else commit, commit_at("before"), default)
    return ActionEvent(commit, None, default)
