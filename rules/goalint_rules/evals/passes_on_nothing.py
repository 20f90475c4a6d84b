"""Predicates that pass with nothing to check."""

from collections.abc import Iterator

from goalint.api import Change, Finding, Level, rule
from goalint.api.evals import Flaw, new_faults


@rule("E103", "passes-on-nothing", level=Level.WARNING, compares=False)
def passes_on_nothing(change: Change) -> Iterator[Finding]:
    """A predicate passes when its subject is missing, or selects no test.

    `! grep x gone.txt` succeeds because the file is not there. So does a loop over a glob that matches nothing, a
    script that exits 0 when its file is absent, and `go test -run` with a pattern that names no test. A `pytest -k`
    that matches no test is reported too. Make the missing subject a failure, or correct its name.
    """
    for fault in new_faults(change, Flaw.PASSES_ON_NOTHING):
        yield Finding(fault.site, fault.message, help=fault.help, subject=fault.subject)
