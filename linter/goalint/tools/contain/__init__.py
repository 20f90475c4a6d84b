"""`goalint contain`: whether a sandbox holds, by its spec (`audit.py`) or by probes (`run.py`), or a `guard` does."""
