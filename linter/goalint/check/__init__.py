"""The check: it opens a change, runs the rules on it, and decides what their findings come to."""
