"""What libraries do with the environment, a row for each function."""
