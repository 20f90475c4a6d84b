"""Tries to prove a change wrong by running it: mutants against its tests, and probes against its functions."""
