"""Accounts for each use of a value that holds the environment or a key. Start at `marks.py`."""
