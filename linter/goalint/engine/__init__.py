"""The analysis engine, which knows no language by name: facts, linking, control flow and the solver."""
