"""Whether a change alters what the code does, or only what is said about it."""
