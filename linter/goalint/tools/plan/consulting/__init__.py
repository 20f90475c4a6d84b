"""A language model's review of a plan, in two halves: the prompt that asks for it, and the check of its reply."""
