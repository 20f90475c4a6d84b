"""`contain guard`: calls a project's URL or path guard in the sandbox, with inputs that it must refuse (`trial.py`)."""
