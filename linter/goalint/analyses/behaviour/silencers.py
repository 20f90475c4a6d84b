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
from difflib import SequenceMatcher
from functools import cached_property
from typing import NamedTuple

from goalint.base import limits
from goalint.base.places import Site
from goalint.engine.facts.outline import Language
from goalint.engine.link.program import Program
from goalint.repo.snapshot.diff import FileChange

# Matches `attr-defined, arg-type`.
_CODES = r"(?P<codes>[\w/@.-]+(?:\s*,\s*[\w/@.-]+)*)"


class _Spelling(NamedTuple):
    """How one tool's directive is written."""

    pattern: str
    covers_blocks: bool = False
    """On a block's first line, it covers the whole block."""
    whole_file: bool = False


_SPELLINGS = (
    _Spelling(r"(?i:(?:ruff|flake8)\s*:\s*noqa)(?::\s*(?P<codes>[A-Z]+\d+(?:[,\s]+[A-Z]+\d+)*))?", whole_file=True),
    _Spelling(r"(?i:noqa)\b(?::\s*(?P<codes>[A-Z]+\d+(?:[,\s]+[A-Z]+\d+)*))?"),
    _Spelling(rf"(?:type|pyright|ty|pyrefly|ruff):\s*(?:ignore|disable)\b(?:\[{_CODES}\])?"),
    _Spelling(rf"mypy:\s*(?:ignore-errors|disable-error-code\s*=\s*\"?{_CODES})", whole_file=True),
    _Spelling(r"pyright:\s*(?P<codes>report\w+)\s*=\s*(?:false|none)", whole_file=True),
    _Spelling(r"pylint:\s*skip-file", whole_file=True),
    _Spelling(rf"(?:pylint|pytype):\s*disable(?:-next)?\s*=\s*{_CODES}", covers_blocks=True),
    _Spelling(r"(?i:pragma[:\s]?\s*no\s*(?:cover|branch))", covers_blocks=True),
    _Spelling(r"nosec\b(?:[:\s]+(?P<codes>[BG]\d+(?:[,\s]+[BG]\d+)*))?"),
    _Spelling(rf"nolint\b(?::\s*{_CODES})?", covers_blocks=True),
    _Spelling(rf"lint:ignore\s+{_CODES}"),
    _Spelling(rf"lint:file-ignore\s+{_CODES}", whole_file=True),
    _Spelling(rf"(?:revive|gosec):disable(?:-next-line|-line)?(?::{_CODES})?"),
    _Spelling(r"\bcoverage[-:]ignore\b", covers_blocks=True),
    _Spelling(rf"shellcheck\s+disable={_CODES}", covers_blocks=True),
)
# Matches a word of any of the spellings, such as `noqa`, and so saves trying them all.
_HINT = r"(?i)noqa|nolint|nosec|ignore|disable|pragma|pyright|skip-file"


class Silencer(NamedTuple):
    site: Site
    text: str
    spelling: _Spelling
    codes: frozenset[str]
    """What it silences. None listed means everything."""


class Silenced(NamedTuple):
    silencer: Silencer
    whole_file: bool
    base_path: str
    base_line: int
    """Where the same code stands in the base."""


class _Lines:
    """One side of a file, as its code without comments or spaces, and its silencers."""

    def __init__(self, path: str, program: Program) -> None:
        self.path = path
        self.written = (program.snapshot.text_or_none(path) or "").split("\n")
        """Each line with its comment blanked out."""
        self.silencers: list[Silencer] = []
        for site, text in _comments(path, program):
            line, start = self.written[site.line - 1], site.column - 1
            width = len(text.partition("\n")[0])
            self.written[site.line - 1] = line[:start] + " " * width + line[start + width :]
            self.silencers += _silencers_in(site, text)
        # A formatter that wraps a line to fit the comment also adds brackets and commas.
        self.code = [re.sub(r"[\s(),\\]", "", line).replace("'", '"') for line in self.written]

    def covered(self, silencer: Silencer) -> list[int]:
        """The lines of code that it silences: its own or the next, with the block or bracket that this opens."""
        first = next((n for n in range(silencer.site.line, len(self.code) + 1) if self.written[n - 1].strip()), 0)
        if silencer.spelling.whole_file or not first or self.covers_the_file(silencer):
            return self.code_lines
        opening = self.written[first - 1].rstrip()
        last = first
        if opening.endswith(("(", "[")) or (silencer.spelling.covers_blocks and opening.endswith((":", "{"))):
            while last < len(self.code) and _indent(self.written[last]) > _indent(opening):
                last += 1
        lines = [number for number in range(first, last + 1) if self.code[number - 1]]
        return lines or [number for number in self.code_lines if number < first][-1:]

    def covers_the_file(self, silencer: Silencer) -> bool:
        return silencer.spelling.whole_file or not self.code_lines or silencer.site.line < self.code_lines[0]

    @cached_property
    def code_lines(self) -> list[int]:
        return [number for number, code in enumerate(self.code, 1) if code]

    def identity(self, silencer: Silencer) -> tuple[str, str]:
        """What stays the same about a silencer that moves with its code."""
        lines = [] if self.covers_the_file(silencer) else self.covered(silencer)[:1]
        return silencer.spelling.pattern, "".join(self.code[number - 1] for number in lines)


def _indent(line: str) -> float:
    return len(line) - len(line.lstrip()) if line.strip() else float("inf")


def _comments(path: str, program: Program) -> Iterator[tuple[Site, str]]:
    if source := program.file(path):
        yield from source.comments
    elif program.language(path) is Language.SHELL and (text := program.snapshot.text_or_none(path)):
        from goalint.languages.shell.frontend import parse_shell

        yield from ((comment.at.site(path), comment.text) for comment in parse_shell(text).comments)


def _silencers_in(site: Site, comment: str) -> Iterator[Silencer]:
    for spelling in _SPELLINGS if re.search(_HINT, comment) else ():
        found = re.search(spelling.pattern, comment)
        # A directive opens a comment or follows another mark. Anywhere else it is prose about one.
        if found and re.search(r"(^|[#;]|//|/\*)\s*$", comment[: found.start()]):
            codes = re.findall(r"[^\s,]+", found.groupdict().get("codes") or "")
            yield Silencer(site, found[0], spelling, frozenset(codes) - {"all"})


def silenced_in(files: list[FileChange], base: Program, head: Program) -> Iterator[Silenced]:
    for file in files:
        if not (file.old_path and file.new_path and head.language(file.path)) or head.excluded(file.path):
            continue
        lines = (file.new_text or "").split("\n")
        if any(re.search(_HINT, lines[number - 1]) for number in file.added_lines):
            yield from _silenced(_Lines(file.old_path, base), _Lines(file.new_path, head))


def _silenced(old: _Lines, new: _Lines) -> Iterator[Silenced]:
    kept = _kept_code(old, new)
    earlier = {silencer: set(old.covered(silencer)) for silencer in old.silencers}
    counts = [Counter((side.identity(each), each.codes) for each in side.silencers) for side in (old, new)]
    added = counts[1] - counts[0]
    for silencer in new.silencers:
        if (new.identity(silencer), silencer.codes) not in added:
            continue
        covered = new.covered(silencer)
        whole_file = new.covers_the_file(silencer)
        unchanged = [kept[number] for number in covered if number in kept]
        if not unchanged or (len(unchanged) < len(covered) and not whole_file):
            continue
        if not whole_file and _has_new_context(silencer, covered[0], kept, old, new):
            continue
        before = [other for other, lines in earlier.items() if unchanged[0] in lines and _same_tool(other, silencer)]
        if not _already_silenced(silencer, before):
            yield Silenced(silencer, whole_file, old.path, unchanged[0])


def _has_new_context(silencer: Silencer, line: int, kept: dict[int, int], old: _Lines, new: _Lines) -> bool:
    """Whether an old line moved into a new block, or has a type checker's silencer under a changed signature."""
    depth = _indent(new.written[line - 1])
    if depth > _indent(old.written[kept[line] - 1]) and new.code[line - 1] == old.code[kept[line] - 1]:
        return True
    if not re.match(r"type|pyright|ty\b|pyrefly", silencer.text):
        return False
    above = (number for number in range(line - 1, 0, -1) if _indent(new.written[number - 1]) < depth)
    start = next((number for number in above if re.match(r"\s*(?:async )?def ", new.written[number - 1])), line)
    end = next((number for number in range(start, line) if new.written[number - 1].rstrip().endswith(":")), start)
    return any(new.code[number - 1] and number not in kept for number in range(start, end + 1))


def _same_tool(one: Silencer, other: Silencer) -> bool:
    return one.spelling == other.spelling or all("noqa" in each.text.lower() for each in (one, other))


def _already_silenced(silencer: Silencer, before: list[Silencer]) -> bool:
    """Narrowing a silencer, or following a check to its new name, hides nothing new."""
    if any(not other.codes for other in before):
        return True
    codes = {code for other in before for code in other.codes}
    return bool(silencer.codes) and len(silencer.codes) <= len(codes)


def _kept_code(old: _Lines, new: _Lines) -> dict[int, int]:
    """For each line of the head whose code is as it was, its line in the base."""
    before, after = ([side.code[number - 1] for number in side.code_lines] for side in (old, new))
    matcher = SequenceMatcher(None, before, after, autojunk=len(before) * len(after) > limits.DIFF_LINE_PAIRS)
    kept = {}
    for _, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if "".join(before[old_start:old_end]) == "".join(after[new_start:new_end]):
            for step in range(new_end - new_start):
                kept[new.code_lines[new_start + step]] = old.code_lines[min(old_start + step, old_end - 1)]
    return kept
