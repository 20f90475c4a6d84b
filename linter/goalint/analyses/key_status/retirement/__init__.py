"""Retired keys: those that are looked up only to say that they do nothing any more."""
