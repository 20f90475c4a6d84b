"""Questions about a whole program that are answered with the solver, such as which strings a function is given."""
