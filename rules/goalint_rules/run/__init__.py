"""X: the run itself."""
