"""The search: varies the calls that the tests make, and gives each to the base and the head."""
