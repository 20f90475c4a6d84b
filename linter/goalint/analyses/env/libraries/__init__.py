"""What libraries do with the environment, a row for each function. `rows.py` has the kinds of row."""
