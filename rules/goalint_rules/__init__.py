"""The built-in rules: a file each, a folder for each family."""
