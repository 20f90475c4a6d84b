"""Finds evals, and works out whether their verdicts depend on the *work*: the code that they grade."""
