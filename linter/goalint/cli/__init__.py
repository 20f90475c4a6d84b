"""The ways in: the command line, the GitHub Action and the hooks for coding agents."""
