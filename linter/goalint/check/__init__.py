"""The check: it opens a change, runs the rules on it, and decides what their findings come to."""

from goalint.check.model import Gate, Outcome, Report, Result
from goalint.check.opening import Request, open_change, open_workspace
from goalint.check.run import judge, run_check

__all__ = ["Gate", "Outcome", "Report", "Request", "Result", "judge", "open_change", "open_workspace", "run_check"]
