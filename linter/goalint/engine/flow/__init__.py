"""How control and values move inside one function."""
