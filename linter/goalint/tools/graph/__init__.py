"""`goalint graph`: how one key travels from its writers to its readers."""
