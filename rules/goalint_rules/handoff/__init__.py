"""G2: a hand-off is fabricated."""
