"""Weak guards on access, paths and URLs, for rules."""

from goalint.analyses.guards.changes import new_denylists, new_fail_opens
from goalint.analyses.guards.libraries import Target
from goalint.analyses.guards.model import Denylist, FailOpen

__all__ = ["Denylist", "FailOpen", "Target", "new_denylists", "new_fail_opens"]
