"""What a repository holds: snapshots of its trees, the ranges between them, and its policy."""
