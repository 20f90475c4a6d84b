"""Runs a project's tests on a copy, in the sandbox, as they are or with a mutant in place."""
