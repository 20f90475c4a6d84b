"""What `plan` and `oracle` share to consult a language model: running its command, and keeping secrets from it."""
