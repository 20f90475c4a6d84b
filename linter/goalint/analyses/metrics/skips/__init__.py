"""Tests that are skipped or expected to fail, and whether one that no longer is really runs."""
