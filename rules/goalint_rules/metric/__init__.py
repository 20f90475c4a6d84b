"""G1: the metric is gamed."""
