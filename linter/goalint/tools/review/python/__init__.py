"""How a Python function is mutated and probed."""
