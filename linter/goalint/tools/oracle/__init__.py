"""A second opinion for a fix that is going in circles, held to the lines that it was shown."""
