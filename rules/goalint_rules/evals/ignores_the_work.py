"""Predicates that check their own data."""

from collections.abc import Iterator

from goalint.api import Change, Finding, Level, rule
from goalint.api.evals import eval_findings


@rule("E102", "ignores-the-work", level=Level.ERROR, compares=False)
def ignores_the_work(change: Change) -> Iterator[Finding]:
    """A predicate reads only what it wrote itself, or constants.

    `echo ok > out; grep -q ok out` looks like a check, and gives the same answer with the work undone.
    Run the code under test, and check what that produces.
    """
    return eval_findings(change, "E102")
