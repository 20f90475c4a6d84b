"""Snapshots: the paths and contents of a commit, the index, the working tree or a plain folder."""
