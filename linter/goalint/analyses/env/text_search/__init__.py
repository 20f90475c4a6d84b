"""Searches of the tree's text for a key, in files that no parser reads."""
