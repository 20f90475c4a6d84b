"""G3: a key is renamed to hide it."""
