"""Finds the `file:line` citations in a language model's reply."""

from __future__ import annotations

import re
from typing import NamedTuple

FILE = r"(?:[\w.@+~/-]{0,300}[\w+-]\.[A-Za-z]\w{0,9}|(?:[\w./-]{1,300}/)?(?:Makefile|Dockerfile|\.[a-z]\w{1,20}))"
"""Matches `src/db.py`."""
_RANGE = r"L?\d{1,9}(?:[ ]?[-\u2013][ ]?L?\d{1,9})?"
"""Matches `L3-L5`."""
RANGES = rf"{_RANGE}(?:,{_RANGE})*"
"""Matches `3-5,9`."""
HOST = re.compile(r"(?i)[\w.-]+\.(?:com|org|net|io|dev|local|internal)|//.*")
"""A host, whose port is no line number: `example.com`."""


class Citation(NamedTuple):
    path: str
    first: int
    last: int

    def __str__(self) -> str:
        return f"{self.path}:{self.first}" + (f"-{self.last}" if self.last != self.first else "")


def citation_pattern() -> re.Pattern[str]:
    """Matches `a.py:3`, `a.py:3-5,9`, `a.py#L3`, `a.py line 3` and `line 3 of a.py`."""
    return re.compile(
        rf"(?<![\w./@+~-])(?P<path>{FILE})[`*]{{0,2}}(?::[ ]?|#|,? \(?(?:at |on )?[Ll]ines? )(?P<lines>{RANGES})"
        rf"|\b[Ll]ines? (?P<before>{RANGES}) (?:of|in) `?(?P<after>{FILE})"
    )


def citations_in(text: str, pattern: re.Pattern[str]) -> list[Citation]:
    found = []
    for match in pattern.finditer(text):
        path = match["path"] or match["after"]
        for stretch in () if HOST.fullmatch(path) else (match["lines"] or match["before"]).split(","):
            numbers = [int(number) for number in re.findall(r"\d+", stretch)]
            found.append(Citation(path.removeprefix("./"), min(numbers), max(numbers)))
    return found
