"""Gates: the steps, settings, bounds and hooks that decide whether a build is green, and how a change loosens them."""
