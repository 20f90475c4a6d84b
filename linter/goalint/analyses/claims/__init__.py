"""Claims: what a change says that it removed or is for. Start at `gather.py`."""
