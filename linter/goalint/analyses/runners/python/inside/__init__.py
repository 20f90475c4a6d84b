"""Programs for the interpreter of the project under review. They need Python 3.8 and import nothing of goalint."""
