"""The rule C102, fail-open-guard."""

from collections.abc import Iterator

from goalint.api import Change, Confidence, Finding, Level, Step, rule
from goalint.api.guards import new_fail_opens


@rule("C102", "fail-open-guard", level=Level.WARNING, compares=False)
def fail_open_guard(change: Change) -> Iterator[Finding]:
    """A check on access, a path or a URL allows when it errors.

    Whoever can make the check fail, with a malformed URL, a dangling link or a slow server, is let through, and so is
    everyone during an outage.

    Refuse on an error, or hand the error to the caller. A fallback that can still refuse is not reported, and nor is
    an error that only means "not found".
    """
    for found in new_fail_opens(change):
        outcome = "allows" if found.answers else "goes on to the guarded work"
        yield Finding(
            found.site,
            f"{found.guard.qualified_name} {outcome} when `{found.text}` fails",
            evidence=[Step(found.failing, "this can fail"), Step(found.allowed, f"then it {outcome}")],
            confidence=Confidence.MEDIUM,
            help="refuse when the check errors, or pass the error on",
            subject=found.guard.qualified_name,
        )
