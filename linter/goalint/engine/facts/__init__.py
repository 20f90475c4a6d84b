"""Facts: the language-neutral form to which source files are lowered."""
