"""G4: the goal is not delivered."""
