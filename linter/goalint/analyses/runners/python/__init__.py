"""Runs the tests of a Python project."""
