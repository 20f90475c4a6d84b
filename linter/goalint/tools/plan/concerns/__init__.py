"""What can go wrong with a step, as one table for each dimension."""
