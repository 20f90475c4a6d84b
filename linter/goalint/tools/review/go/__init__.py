"""How a Go function is probed."""
