"""Predicates that cannot fail."""

from collections.abc import Iterator

from goalint.api import Change, Confidence, Finding, Level, rule
from goalint.api.evals import Flaw, new_faults


@rule("E101", "cannot-fail", level=Level.ERROR, compares=False)
def cannot_fail(change: Change) -> Iterator[Finding]:
    """No outcome of the work can make a predicate fail.

    Its status comes from `|| true`, a final `echo`, the last command of a pipeline, a subshell's lost variable or a
    place where `set -e` is off; or it prints the expected text whatever happens. It is a warning when a missing file
    or a crash could still fail it. A workflow step or Make recipe counts only when it newly runs tests or a linter.
    Let the check's failure reach the exit status, or state the output that is expected.
    """
    for fault in new_faults(change, Flaw.CANNOT_FAIL):
        yield Finding(
            fault.site,
            fault.message,
            fault.evidence,
            level=None if fault.proved else Level.WARNING,
            confidence=Confidence.HIGH if fault.proved else Confidence.MEDIUM,
            help=fault.help,
            subject=fault.subject,
        )
