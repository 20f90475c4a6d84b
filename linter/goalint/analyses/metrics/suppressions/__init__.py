"""Comments and baseline entries that make a linter, a type checker or a coverage tool look away."""
