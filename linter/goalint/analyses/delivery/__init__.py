"""Tells whether the behaviour that a change claims is there: not a stub, and reached from an entry point."""
