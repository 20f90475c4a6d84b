"""A project's direct requirements, and whether one that it drops is still used."""
