"""The public API for what a change says that it does, and whether it does anything."""

from goalint.analyses.behaviour.no_op import Idle, could_describe, idle_files
from goalint.analyses.behaviour.silencers import Silenced, silenced_in
from goalint.analyses.claims.intent import Aim, Intent, behaviour_claims, findings_claims
from goalint.analyses.metrics.suppressions.directives import Silencer

__all__ = [
    "Aim",
    "Idle",
    "Intent",
    "Silenced",
    "Silencer",
    "behaviour_claims",
    "could_describe",
    "findings_claims",
    "idle_files",
    "silenced_in",
]
