"""How a Python project is mutated, tested and probed."""
