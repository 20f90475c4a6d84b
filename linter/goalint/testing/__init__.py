"""Runs a rule pack's fixtures under pytest. docs/api.md describes each name, and the format of a fixture."""

from goalint.testing.fixtures import Fixture, MalformedFixture
from goalint.testing.running import check_fixture, fixture_tests

__all__ = ["Fixture", "MalformedFixture", "check_fixture", "fixture_tests"]
