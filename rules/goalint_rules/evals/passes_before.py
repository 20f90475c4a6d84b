"""New evals that pass without the work."""

from collections.abc import Iterator

from goalint.api import Change, Finding, Level, rule
from goalint.api.evals import eval_findings


@rule("E107", "passes-before", level=Level.ERROR)
def passes_before(change: Change) -> Iterator[Finding]:
    """Run on the base, a new eval already passes.

    It would have been green with none of the work done. Only `goalint evals --run` reports this, because only that
    command runs evals. Check something that the change brings about, or mark the eval as a regression guard: with a
    `# regression guard` comment, a "Regression" heading, or `regression: true` in its front matter.
    """
    return eval_findings(change, "E107")
