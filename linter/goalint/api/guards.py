"""Weak guards on access, paths and URLs, for rules."""

from goalint.guards.changes import new_denylists, new_fail_opens
from goalint.guards.denylists import Denylist
from goalint.guards.failures import FailOpen
from goalint.guards.libraries import Target

__all__ = ["Denylist", "FailOpen", "Target", "new_denylists", "new_fail_opens"]
