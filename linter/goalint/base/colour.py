"""Terminal colour, and when to use it."""

import os
import sys
from typing import NamedTuple

_CODES = {"bold": "1", "dim": "2", "red": "1;31", "green": "1;32", "yellow": "1;33", "blue": "1;34", "cyan": "1;36"}


class Paint(NamedTuple):
    """Called with text and a colour's name."""

    enabled: bool = False

    def __call__(self, text: str, colour: str) -> str:
        return f"\x1b[{_CODES[colour]}m{text}\x1b[0m" if self.enabled and text else text


def paint_for(output: str | None) -> Paint:
    """Colours a report only on its way to a terminal, unless `NO_COLOR` or `FORCE_COLOR` says otherwise."""
    if output not in (None, "-") or os.environ.get("NO_COLOR"):
        return Paint(False)
    forced = os.environ.get("FORCE_COLOR", "0") not in ("", "0")
    return Paint(forced or (sys.stdout.isatty() and os.environ.get("TERM") != "dumb"))
