"""`goalint init`: a first policy, and the snippets that put goalint in a hook and a workflow."""
