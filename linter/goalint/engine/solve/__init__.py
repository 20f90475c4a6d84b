"""Solving: what a value can be, across functions, files and packages."""
