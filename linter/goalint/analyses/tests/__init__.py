"""Tests as values: which tests a tree has, what each one checks, and what a change did to them."""
