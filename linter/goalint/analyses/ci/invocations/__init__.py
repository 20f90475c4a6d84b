"""Where a repository runs goalint itself, and how a change loosens that."""
