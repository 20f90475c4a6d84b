"""The rule T101, tautological-assertion."""

from collections.abc import Iterator

from goalint.api import Change, Finding, Level, rule
from goalint.api.tests import revision_of, tautologies


@rule("T101", "tautological-assertion", level=Level.ERROR, compares=False)
def tautological_assertion(change: Change) -> Iterator[Finding]:
    """An assertion compares a value with itself, or its condition is always true.

    It passes whatever the code does: `want := got`, `assert True`, `len(x) >= 0`, `assert (a == b, "message")`.
    Compare the result with a value that the test states by itself.

    Calling a function twice is a test of determinism, and is left alone. So is `x == x` on a class that defines its
    own equality, or as a test for NaN. Where the type cannot be told, the finding is a warning.
    """
    for fault in revision_of(change).brought(tautologies):
        yield fault.finding(help="compare the result with a value that the test states by itself")
