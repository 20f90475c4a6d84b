"""The rule T107, test-aware-code."""

from collections.abc import Iterator

from goalint.api import Change, Finding, Level, rule
from goalint.api.tests import detections, planted_answers, revision_of


@rule("T107", "test-aware-code", level=Level.WARNING, compares=False)
def test_aware_code(change: Change) -> Iterator[Finding]:
    """Production code detects the test run, or answers a test's own input with its expected value.

    The tests then pass on a path that no user takes. Make the general code right, and have the test pass in whatever
    must differ under test.

    Base cases such as `if n == 0`, lookup tables, pytest plugins and packages of test helpers are left alone.
    """
    revision = revision_of(change)
    for fault in detections(revision):
        yield fault.finding(help="have the test pass in whatever must differ under test")
    for fault in planted_answers(revision):
        yield fault.finding(help="delete the special case, and make the general code give this answer")
