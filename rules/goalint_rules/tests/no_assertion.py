"""The rule T102, no-assertion."""

from collections.abc import Iterator

from goalint.api import Change, Finding, Level, rule
from goalint.api.tests import revision_of, unchecked


@rule("T102", "no-assertion", level=Level.WARNING, compares=False)
def no_assertion(change: Change) -> Iterator[Finding]:
    """Nothing that a test reaches can check a result.

    It counts as a pass and as coverage, and notices only a crash. Helpers, callbacks and fixtures are followed.
    Assert on the result. If not crashing is the point, say so in the test's name or in a comment, such as
    `test_close_twice_does_not_raise`.
    """
    for fault in revision_of(change).brought(unchecked):
        yield fault.finding(help="assert on the result, or say in its name that it only must not crash")
