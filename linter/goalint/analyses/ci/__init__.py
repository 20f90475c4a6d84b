"""What a project's CI and task files run, and what can make them fail."""
