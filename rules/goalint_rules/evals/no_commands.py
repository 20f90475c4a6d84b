"""Evals with nothing to run."""

from collections.abc import Iterator

from goalint.api import Change, Finding, Level, rule
from goalint.api.evals import Flaw, new_faults


@rule("E105", "no-commands", level=Level.WARNING, compares=False)
def no_commands(change: Change) -> Iterator[Finding]:
    """An eval has nothing to run.

    It holds only prose, rubrics, sample output or set-up, so a runner has nothing that could fail.
    Add a command that fails until the work is done.
    """
    for fault in new_faults(change, Flaw.NO_COMMANDS):
        yield Finding(fault.site, fault.message, help=fault.help)
