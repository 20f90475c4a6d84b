"""What the built-in rules about tests ask: which checks cannot fail, and which a change weakened or disabled.

Each function takes the `Revision` that `revision_of` gives, and yields each `Fault`: a place, with a message.

    unchecked           a test with no check
    dead_checks         a check that is never reached, or whose failure is swallowed
    unasserted_comparisons, values_as_messages      an assertion that is written so that it checks nothing, or less
    tautologies         a check that always holds
    mock_checks         a check of the test's own mock
    weakenings          a check that accepts more
    disablings          a test that is deleted or skipped
    passing_either_way  a test whose every check is left out for some result
    testing_no_code     a test of values that it made itself
    detections          production code that asks whether a test is running
    planted_answers     production code that returns a test's expected value for its input
    accepting_types     a result type that equals everything
"""

from goalint.analyses.tests.answers.accepting import accepting_types
from goalint.analyses.tests.answers.planted import planted_answers
from goalint.analyses.tests.awareness import detections
from goalint.analyses.tests.discovery import Test, TestKind, is_test_code, test_names, tests_in
from goalint.analyses.tests.idle import dead_checks, unchecked
from goalint.analyses.tests.misspelled import unasserted_comparisons, values_as_messages
from goalint.analyses.tests.mocks import mock_checks
from goalint.analyses.tests.overrides import overriding_fixtures
from goalint.analyses.tests.questions import disablings, passing_either_way, testing_no_code, unjudged, weakenings
from goalint.analyses.tests.revision import Revision, revision_of
from goalint.analyses.tests.suite import Suite
from goalint.analyses.tests.tautologies import tautologies
from goalint.analyses.tests.terms import Symbolic as Term
from goalint.analyses.tests.traces import Check, Fault, Place, Trace

__all__ = [
    "Fault",
    "Revision",
    "accepting_types",
    "dead_checks",
    "detections",
    "disablings",
    "mock_checks",
    "overriding_fixtures",
    "passing_either_way",
    "planted_answers",
    "revision_of",
    "tautologies",
    "testing_no_code",
    "unasserted_comparisons",
    "unchecked",
    "unjudged",
    "values_as_messages",
    "weakenings",
]

# Kept for old packs.
__all__ += ["Check", "Place", "Suite", "Term", "Test", "TestKind", "Trace", "is_test_code", "test_names", "tests_in"]
