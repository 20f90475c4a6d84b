"""A gate for coding agents, in the protocol of Claude Code's SessionStart and Stop hooks."""
