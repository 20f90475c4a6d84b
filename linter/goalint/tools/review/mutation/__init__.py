"""The mutation phase: breaks the changed functions, and sees whether the tests notice."""
