"""Finds the comments that a change adds to make a tool look away from code that it leaves as it was.

    total = price + label                    the base
    total = price + label  # nosec           the head: the same code, and a new silencer

The two sides are diffed without their comments. A new silencer is reported when the code that it covers is unchanged,
and no silencer of the base covered that code already.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from goalint.analyses.code_lines import CodeDiff, CodeLines
from goalint.analyses.metrics.suppressions.directives import (
    HINT,
    TYPE_CHECKERS,
    Silencer,
    covers_the_file,
    silencers_in,
    statement_under,
)
from goalint.engine.link.program import Program
from goalint.repo.snapshot.diff import FileChange


class Silenced(NamedTuple):
    silencer: Silencer
    whole_file: bool
    base_path: str
    base_line: int
    """Where the same code stands in the base."""


def _identity(file: CodeLines, silencer: Silencer) -> tuple[str, str, frozenset[str]]:
    """What stays the same about a silencer that moves with its code."""
    lines = [] if covers_the_file(file, silencer) else statement_under(file, silencer)[:1]
    return silencer.spelling.pattern, "".join(file.code[number - 1] for number in lines), silencer.codes


def silenced_in(files: list[FileChange], base: Program, head: Program) -> Iterator[Silenced]:
    for file in files:
        if not (file.old_path and file.new_path and head.language(file.path)) or head.excluded(file.path):
            continue
        lines = (file.new_text or "").split("\n")
        if any(re.search(HINT, lines[number - 1]) for number in file.added_lines):
            yield from _silenced(CodeLines(file.old_path, base), CodeLines(file.new_path, head))


def _silenced(old: CodeLines, new: CodeLines) -> Iterator[Silenced]:
    kept = CodeDiff(old, new).kept
    earlier = {silencer: set(statement_under(old, silencer)) for silencer in silencers_in(old)}
    counts = [Counter(_identity(side, each) for each in silencers_in(side)) for side in (old, new)]
    added = counts[1] - counts[0]
    for silencer in silencers_in(new):
        if _identity(new, silencer) not in added:
            continue
        covered = statement_under(new, silencer)
        whole_file = covers_the_file(new, silencer)
        unchanged = [kept[number] for number in covered if number in kept]
        if not unchanged or (len(unchanged) < len(covered) and not whole_file):
            continue
        if not whole_file and _has_new_context(silencer, covered[0], kept, old, new):
            continue
        before = [other for other, lines in earlier.items() if unchanged[0] in lines and _same_tool(other, silencer)]
        if not _already_silenced(silencer, before):
            yield Silenced(silencer, whole_file, old.path, unchanged[0])


def _has_new_context(silencer: Silencer, line: int, kept: dict[int, int], old: CodeLines, new: CodeLines) -> bool:
    """Whether an old line moved into a new block, or has a type checker's silencer under a changed signature."""
    depth = new.indent(line)
    if depth > old.indent(kept[line]) and new.code[line - 1] == old.code[kept[line] - 1]:
        return True
    if not re.match(r"type|pyright|ty\b|pyrefly", silencer.text):
        return False
    above = (number for number in range(line - 1, 0, -1) if new.indent(number) < depth)
    start = next((number for number in above if re.match(r"\s*(?:async )?def ", new.written[number - 1])), line)
    end = next((number for number in range(start, line) if new.written[number - 1].rstrip().endswith(":")), start)
    return any(new.code[number - 1] and number not in kept for number in range(start, end + 1))


def _same_tool(one: Silencer, other: Silencer) -> bool:
    return one.spelling.kind == other.spelling.kind or one.tools | other.tools <= TYPE_CHECKERS


def _already_silenced(silencer: Silencer, before: list[Silencer]) -> bool:
    """Narrowing a silencer, or following a check to its new name, hides nothing new."""
    if any(not other.codes for other in before):
        return True
    codes = {code for other in before for code in other.codes}
    return bool(silencer.codes) and len(silencer.codes) <= len(codes)
