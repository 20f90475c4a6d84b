"""Two coverage reports, and whether the gain between them is real."""
