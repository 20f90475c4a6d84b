"""Local value flow: a definition with each local replaced by the value that it holds. `functions` has an example."""
