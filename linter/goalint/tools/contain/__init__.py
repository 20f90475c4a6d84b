"""`goalint contain`: whether a sandbox holds, judged from its spec (`audit.py`) or by escape probes (`run.py`)."""
