"""Finds the policy of a tree, or of both sides of a change."""

from __future__ import annotations

from typing import NamedTuple

from goalint.base.errors import GoalintError, Unreadable
from goalint.repo.policy.join import join
from goalint.repo.policy.model import FILE_NAMES, Policy
from goalint.repo.policy.parse import parse_policy
from goalint.repo.snapshot.named import read_named, tracked_path
from goalint.repo.snapshot.trees import Snapshot


class Policies(NamedTuple):
    """The policy of each side of a change, and their join."""

    joined: Policy
    """The one that judges the change."""
    base: Policy
    head: Policy


def policy_of(tree: Snapshot, config: str | None = None) -> Policy:
    """The policy in `tree`, or the file `config` in its place. The defaults when there is neither."""
    if config is not None:
        return parse_policy(read_named(config, "policy"), config)
    return _read(tree, _find(tree, FILE_NAMES))


def load_policies(base: Snapshot, head: Snapshot, config: str | None = None) -> Policies:
    """Both sides' policies and their join. A `config` that the repository tracks is read from both sides too."""
    names: tuple[str, ...] = FILE_NAMES
    if config is not None:
        tracked = tracked_path(config, base, head)
        if tracked is None:
            given = policy_of(head, config)
            return Policies(given, given, given)
        names = (tracked,)
    base_path, head_path = _find(base, names), _find(head, names)
    head_policy = _read(head, head_path)
    if base_path == head_path and base.entry(base_path or "") == head.entry(head_path or ""):
        return Policies(head_policy, head_policy, head_policy)
    try:
        base_policy = _read(base, base_path)
    except GoalintError as error:
        if head_path is None:
            raise GoalintError(f"in the base, {error}; repair the policy instead of deleting it") from None
        # A broken policy judges nothing, and refusing here would lock out the change that repairs it.
        base_policy = Policy()
    return Policies(join(base_policy, head_policy), base_policy, head_policy)


def _find(tree: Snapshot, names: tuple[str, ...]) -> str | None:
    return next((name for name in names if name in tree), None)


def _read(tree: Snapshot, path: str | None) -> Policy:
    if path is None:
        return Policy()
    try:
        return parse_policy(tree.text(path), path)
    except Unreadable as error:
        raise GoalintError(f"{path}: cannot read the policy: {error.reason}") from None
