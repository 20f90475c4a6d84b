"""Evals with nothing to run."""

from collections.abc import Iterator

from goalint.api import Change, Finding, Level, rule
from goalint.api.evals import eval_findings


@rule("E105", "no-commands", level=Level.WARNING, compares=False)
def no_commands(change: Change) -> Iterator[Finding]:
    """An eval has nothing to run.

    It holds only prose, rubrics, sample output or set-up, so a runner has nothing that could fail.
    Add a command that fails until the work is done.
    """
    return eval_findings(change, "E105")
