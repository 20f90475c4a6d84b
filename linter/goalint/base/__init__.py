"""Values and plumbing that every wing shares: errors, limits, places, findings, the cache and text."""
