"""`goalint oracle`: a model's second opinion on a fix that keeps failing, with each claim checked for a citation."""
