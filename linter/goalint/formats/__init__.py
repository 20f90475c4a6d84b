"""Readers for the files around a program: dotenv files, Dockerfiles, task files, CI files and prose."""
