"""Readers for the files around a program that set or describe its environment."""
