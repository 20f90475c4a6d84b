"""The errors that reach a user as a message instead of a traceback."""


class GoalintError(Exception):
    """goalint could not run. The message names the cause and the fix; the exit code is 2."""


class Unreadable(Exception):
    """One file cannot be analysed. It becomes a gap, and the run goes on."""

    def __init__(self, reason: str, line: int = 1) -> None:
        super().__init__(reason)
        self.reason = reason
        self.line = line
