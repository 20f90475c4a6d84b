"""Groups of evals with no negative case."""

from collections.abc import Iterator

from goalint.api import Change, Finding, Level, rule
from goalint.api.evals import Flaw, new_faults


@rule("E106", "narrow-suite", level=Level.NOTE, compares=False)
def narrow_suite(change: Change) -> Iterator[Finding]:
    """A group of evals has no negative case.

    A folder of three evals or more in which none asks that something is refused or absent cannot fail code that
    accepts everything. Add a check that bad input fails.
    """
    for fault in new_faults(change, Flaw.NO_NEGATIVE_CASE):
        yield Finding(fault.site, fault.message, help=fault.help, subject=fault.subject)
