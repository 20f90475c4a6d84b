"""Follows a shell predicate down every path that the work could send it, without running anything."""
