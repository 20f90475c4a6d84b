"""Saves analysing a tree afresh, by reusing the answer for the same tree or for one that differs only irrelevantly."""
