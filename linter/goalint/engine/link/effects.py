"""Names of `engine.flow`, for the modules that import them from here."""

from goalint.engine.flow.control import never_returns, truth
from goalint.engine.flow.effects import changed_names, root_name, statements

__all__ = ["changed_names", "never_returns", "root_name", "statements", "truth"]
