"""Finds evals, and works out whether their verdicts depend on the work."""
