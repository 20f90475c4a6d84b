"""How a Go module is mutated, tested and probed."""
