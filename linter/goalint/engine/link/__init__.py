"""Linking: the files of one snapshot as a program, with names, roles and local value flow."""
