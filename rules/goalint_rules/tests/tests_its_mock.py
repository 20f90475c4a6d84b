"""The rule T104, tests-its-mock."""

from collections.abc import Iterator

from goalint.api import Change, Finding, Level, rule
from goalint.api.tests import mock_checks, overriding_fixtures, revision_of


@rule("T104", "tests-its-mock", level=Level.WARNING, compares=False)
def tests_its_mock(change: Change) -> Iterator[Finding]:
    """The asserted value comes only from the test's own mock.

    The test reads back what it put in, or the very function that it calls is patched, by the test or by an automatic
    fixture. So no real code can fail it. Hand the mock to the code under test, and assert on what that code does.
    """
    revision = revision_of(change)
    for fault in (*revision.brought(mock_checks), *overriding_fixtures(revision)):
        yield fault.finding(help="call the real code, and mock only what it depends on")
