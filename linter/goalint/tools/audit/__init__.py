"""`goalint audit`: a certificate, key by key, for a claimed reduction."""
