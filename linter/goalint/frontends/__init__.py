"""Front ends: the only code that sees a syntax tree."""
