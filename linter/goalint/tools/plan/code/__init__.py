"""Reads a plan's code blocks and commands with the engine, and finds what goes wrong in them."""
