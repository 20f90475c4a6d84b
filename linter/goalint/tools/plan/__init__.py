"""`goalint plan`: finds what will go wrong if a written plan is built, from its words and from the repository."""
