"""The policy file: reading it, joining a change's two sides, and finding where the head's is laxer."""
