"""`goalint review`: tries to prove a change wrong, with mutants against its tests and probes against its functions."""
