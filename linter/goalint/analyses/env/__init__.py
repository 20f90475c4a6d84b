"""Finds the environment keys that a tree reads and sets. Start at `readset.py`."""
