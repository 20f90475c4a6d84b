"""Evals that only look for files and strings."""

from collections.abc import Iterator

from goalint.api import Change, Finding, Level, rule
from goalint.api.evals import Flaw, new_faults


@rule("E104", "existence-only", level=Level.WARNING, compares=False)
def existence_only(change: Change) -> Iterator[Finding]:
    """Every check of an eval only asks whether a file or a string exists.

    An empty stub, or the right word in a comment, passes it.
    Add a check that runs the code, or parses what it made.
    """
    for fault in new_faults(change, Flaw.EXISTENCE_ONLY):
        yield Finding(fault.site, fault.message, fault.evidence, help=fault.help)
