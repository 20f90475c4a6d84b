"""Counts that a change claims to reduce, and what became of each item that left one. `model.py` is the way in."""
