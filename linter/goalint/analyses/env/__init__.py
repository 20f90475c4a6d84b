"""The read-set: which environment keys a tree reads and writes."""
