"""The policy file: reading it, and joining the two sides so that a change cannot loosen its own judge."""
