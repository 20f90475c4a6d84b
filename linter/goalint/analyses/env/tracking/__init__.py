"""The taint analysis that finds reads, writes and launches in code that the engine solves. Start at `tracker.py`."""
