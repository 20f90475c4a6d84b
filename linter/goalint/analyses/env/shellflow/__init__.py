"""Follows values through a shell script, without running it, to find what it reads, writes and launches."""
