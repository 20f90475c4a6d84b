"""A review, written out for people and programs."""
