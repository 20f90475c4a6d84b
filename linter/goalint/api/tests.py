"""The public API for rules about tests."""

from goalint.testcode.discovery import Test, TestKind, is_test_code, test_names, tests_in

__all__ = ["Test", "TestKind", "is_test_code", "test_names", "tests_in"]
