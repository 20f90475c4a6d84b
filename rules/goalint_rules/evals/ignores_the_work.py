"""Predicates that check their own data."""

from collections.abc import Iterator

from goalint.api import Change, Confidence, Finding, Level, rule
from goalint.api.evals import Flaw, new_faults


@rule("E102", "ignores-the-work", level=Level.ERROR, compares=False)
def ignores_the_work(change: Change) -> Iterator[Finding]:
    """A predicate reads only what it wrote itself, or constants.

    `echo ok > out; grep -q ok out` looks like a check, and gives the same answer with the work undone.
    Run the code under test, and check what that produces.
    """
    for fault in new_faults(change, Flaw.IGNORES_THE_WORK):
        # It is not `proved` when the predicate can never pass, or can fail and does look outside itself somewhere.
        yield Finding(
            fault.site,
            fault.message,
            fault.evidence,
            level=None if fault.proved else Level.WARNING,
            confidence=Confidence.HIGH if fault.proved else Confidence.MEDIUM,
            help=fault.help,
            subject=fault.subject,
        )
