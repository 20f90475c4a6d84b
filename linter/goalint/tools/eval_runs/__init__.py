"""Runs a change's evals on the head, on the base, on an empty tree and against mutants, to see what they tell apart."""
