"""Blanks out a file's comments, and leaves all other text at its line and column."""

from __future__ import annotations

from collections.abc import Iterable

from goalint.analyses.comments import comments_in
from goalint.engine.link.files import Comment
from goalint.engine.link.program import Program


def without_comments(program: Program, path: str, text: str) -> str:
    return "\n".join(blanked(text, comments_in(program, path, text, in_fences=False)))


def blanked(text: str, comments: Iterable[Comment]) -> list[str]:
    """The lines of `text`, with spaces where the comments were."""
    lines = text.split("\n")
    for site, _ in comments:
        last = min(site.end_line or site.line, len(lines))
        for number in range(site.line, last + 1):
            line = lines[number - 1]
            start = site.column - 1 if number == site.line else 0
            end = site.end_column - 1 if number == last and site.end_column > 1 else len(line)
            lines[number - 1] = line[:start] + " " * (end - start) + line[end:]
    return lines
