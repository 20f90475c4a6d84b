"""What differs between languages. The front ends here are the only code that sees a syntax tree."""
