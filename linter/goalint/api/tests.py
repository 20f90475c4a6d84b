"""The public API for rules about tests."""

from weakref import WeakKeyDictionary

from goalint.change import Change
from goalint.testcode.answers import planted_answers
from goalint.testcode.awareness import detections
from goalint.testcode.disabling import disablings
from goalint.testcode.discovery import Test, TestKind, is_test_code, test_names, tests_in
from goalint.testcode.idle import dead_checks, unchecked
from goalint.testcode.mocks import mock_checks
from goalint.testcode.overrides import overriding_fixtures
from goalint.testcode.revision import Revision
from goalint.testcode.suite import Suite
from goalint.testcode.tautologies import tautologies
from goalint.testcode.terms import Term
from goalint.testcode.traces import Check, Fault, Place, Trace
from goalint.testcode.weakening import weakenings

__all__ = [
    "Check",
    "Fault",
    "Place",
    "Revision",
    "Suite",
    "Term",
    "Test",
    "TestKind",
    "Trace",
    "dead_checks",
    "detections",
    "disablings",
    "is_test_code",
    "mock_checks",
    "overriding_fixtures",
    "planted_answers",
    "revision_of",
    "tautologies",
    "test_names",
    "tests_in",
    "unchecked",
    "weakenings",
]

_REVISIONS: WeakKeyDictionary[Change, Revision] = WeakKeyDictionary()


def revision_of(change: Change) -> Revision:
    """What a change does to its tests. All rules share one answer."""
    if change not in _REVISIONS:
        _REVISIONS[change] = Revision(change.files, change.base_program, change.head_program, change.messages)
    return _REVISIONS[change]
