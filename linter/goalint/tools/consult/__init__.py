"""What `plan` and `oracle` share to consult a model: running the caller's command, and keeping secrets from it."""
