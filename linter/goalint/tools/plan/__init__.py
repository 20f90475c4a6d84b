"""Challenges a plan before the work, with what the repository knows."""
