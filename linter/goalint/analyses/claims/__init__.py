"""Claims: what a change says it removed, and what became of each key."""
