"""Terminal colour, and when to use it."""

import os
import sys
from typing import NamedTuple


class Paint(NamedTuple):
    """Colours text, when it is enabled: `paint("failed", "red")`. `bold` and `dim` count as colours."""

    enabled: bool = False

    def __call__(self, text: str, colour: str) -> str:
        if not (self.enabled and text):
            return text
        import click  # The Python API and the Action have no other use for it.

        if colour == "dim":
            return click.style(text, dim=True)
        return click.style(text, fg=None if colour == "bold" else colour, bold=True)


def paint_for(output: str | None) -> Paint:
    """Colours a report only on its way to a terminal, unless `NO_COLOR` or `FORCE_COLOR` says otherwise."""
    if output not in (None, "-") or os.environ.get("NO_COLOR"):
        return Paint(False)
    forced = os.environ.get("FORCE_COLOR", "0") not in ("", "0")
    return Paint(forced or (sys.stdout.isatty() and os.environ.get("TERM") != "dumb"))
