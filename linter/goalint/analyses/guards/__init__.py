"""Finds guards on access, paths and URLs that do not hold: denylists, and checks that allow when they fail."""
