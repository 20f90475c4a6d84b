"""Runs the tests of a Go module."""
