"""What became of each claimed key. `check` and `audit` share this one judgement. Start at `judge.py`."""
