"""Reads a written plan, and holds a change against its steps."""
