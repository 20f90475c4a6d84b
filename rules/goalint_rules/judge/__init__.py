"""G5: the judge is edited."""
