"""New evals that pass without the work."""

from collections.abc import Iterator

from goalint.api import Change, Confidence, Finding, Level, rule
from goalint.api.evals import Flaw, new_faults


@rule("E107", "passes-before", level=Level.ERROR)
def passes_before(change: Change) -> Iterator[Finding]:
    """Run on the base, a new eval already passes.

    It would have been green with none of the work done. Only `goalint evals --run` reports this, because only that
    command runs evals. Check something that the change brings about, or mark the eval as a regression guard: with a
    `# regression guard` comment, a "Regression" heading, or `regression: true` in its front matter.
    """
    for fault in new_faults(change, Flaw.PASSES_BEFORE):
        # It is not `proved` when goalint cannot grade the output, and knows only that the base gives the same.
        yield Finding(
            fault.site,
            fault.message,
            fault.evidence,
            level=None if fault.proved else Level.WARNING,
            confidence=Confidence.HIGH if fault.proved else Confidence.MEDIUM,
            help=fault.help,
            subject=fault.subject,
        )
