"""The commands other than `check`, each as a function that returns its result."""
