"""Reads the comments that silence a tool, and works out which lines each one reaches.

    import os  # noqa: F401             its own line
    //nolint:errcheck                   the statement or block below
    # mypy: ignore-errors               the whole file

Supporting another tool's comment is a new row of `_SPELLINGS`.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from goalint.analyses.code_lines import CodeLines
from goalint.base.places import Site

# Matches `attr-defined, arg-type`.
_CODES = r"(?P<codes>[\w/@.-]+(?:\s*,\s*[\w/@.-]+)*)"
# Matches `: E501, F401`.
_RULES = r"(?::\s*(?P<codes>[A-Z]+\d+(?:[,\s]+[A-Z]+\d+)*))?"
TYPE_CHECKERS = frozenset({"mypy", "pyright", "basedpyright", "ty", "pyrefly", "pytype"})
_CHECKERS = " ".join(sorted(TYPE_CHECKERS))


class Extent(Enum):
    LINE = auto()
    BLOCK = auto()
    """On a block's first line, it covers the whole block."""
    ONWARDS = auto()
    """On a line of its own, it also covers the rest of the block that it is in."""
    FILE = auto()


class Spelling(NamedTuple):
    """How one tool's directive is written."""

    pattern: str
    kind: str
    """What people call it when they count it."""
    tools: str
    """The tools that heed it."""
    extent: Extent = Extent.LINE
    is_counted: bool = True
    """False for one that a search for the usual spellings misses."""

    @property
    def covers_blocks(self) -> bool:
        return self.extent in (Extent.BLOCK, Extent.ONWARDS)

    @property
    def whole_file(self) -> bool:
        return self.extent is Extent.FILE


_SPELLINGS = (
    Spelling(rf"(?i:(?:ruff|flake8)\s*:\s*noqa){_RULES}", "noqa", "ruff flake8", Extent.FILE),
    Spelling(rf"(?i:noqa)\b{_RULES}", "noqa", "ruff flake8"),
    Spelling(rf"ruff:\s*ignore\b(?:\[{_CODES}\])?", "ruff: ignore", "ruff"),
    Spelling(rf"ruff:\s*disable\b(?:\[{_CODES}\])?", "ruff: disable", "ruff", Extent.ONWARDS, is_counted=False),
    Spelling(rf"ruff:\s*file-ignore\b(?:\[{_CODES}\])?", "ruff: file-ignore", "ruff", Extent.FILE, is_counted=False),
    Spelling(rf"type:\s*ignore\b(?:\s?\[{_CODES}\])?", "type: ignore", _CHECKERS),
    Spelling(rf"pyright:\s*ignore\b(?:\s?\[{_CODES}\])?", "pyright: ignore", "pyright basedpyright"),
    Spelling(rf"ty:\s*ignore\b(?:\[{_CODES}\])?", "ty: ignore", "ty"),
    Spelling(rf"pyrefly:\s*ignore\b(?:\s?\[{_CODES}\])?", "pyrefly: ignore", "pyrefly"),
    Spelling(
        rf"mypy:\s*(?:[\w-]+,\s*)*(?:ignore[-_]errors(?!\s*=\s*False)|disable[-_]error[-_]code\s*=\s*\"?{_CODES}"
        r"|(?:allow|no)[-_][\w-]+|ignore[-_]missing[-_]imports|[\w-]+\s*=\s*False)",
        *("mypy:", "mypy", Extent.FILE, False),
    ),
    Spelling(
        r"pyright:\s*(?:(?:\w+,\s*)?(?P<codes>report\w+)\s*=\s*(?:false|none)|basic\b)",
        *("pyright:", "pyright basedpyright", Extent.FILE, False),
    ),
    Spelling(r"pylint:\s*skip-file", "pylint: skip-file", "pylint", Extent.FILE, is_counted=False),
    Spelling(rf"pylint:\s*disable-next\s*=\s*{_CODES}", "pylint: disable", "pylint", Extent.BLOCK),
    Spelling(rf"pylint:\s*disable\s*=\s*{_CODES}", "pylint: disable", "pylint", Extent.ONWARDS),
    Spelling(rf"pytype:\s*disable\s*=\s*{_CODES}", "pytype: disable", "pytype", Extent.ONWARDS),
    Spelling(r"(?i:pragma[:\s]?\s*(?:\w+ )?no\s*cover)", "no cover", "coverage", Extent.BLOCK),
    Spelling(r"(?i:pragma[:\s]?\s*no\s*branch)", "no branch", "coverage"),
    Spelling(r"\bcoverage[-:]ignore\b", "no cover", "go-test-coverage", Extent.BLOCK),
    Spelling(
        r"nosec\b(?:[:\s]+(?P<codes>[BG]\d+(?:[,\s]+[BG]\d+)*))?", "nosec", "bandit gosec golangci-lint", Extent.BLOCK
    ),
    Spelling(rf"nolint\b(?::\s*{_CODES})?", "nolint", "golangci-lint", Extent.BLOCK),
    Spelling(rf"lint:ignore\s+{_CODES}", "lint:ignore", "staticcheck golangci-lint"),
    Spelling(rf"lint:file-ignore\s+{_CODES}", "lint:file-ignore", "staticcheck golangci-lint", Extent.FILE, False),
    Spelling(rf"revive:disable(?:-next)?-line(?::{_CODES})?", "revive:disable", "revive golangci-lint"),
    Spelling(rf"revive:disable(?!-)(?::{_CODES})?", "revive:disable", "revive golangci-lint", Extent.ONWARDS),
    Spelling(rf"gosec:disable(?:[:\s]+{_CODES})?", "gosec:disable", "gosec golangci-lint", Extent.BLOCK),
    Spelling(rf"shellcheck\s+(?:\w+=\S+\s+)*disable={_CODES}", "shellcheck disable", "shellcheck", Extent.BLOCK),
)
HINT = r"(?i)noqa|nolint|nosec|ignore|disable|pragma|pyright|skip-file|mypy:"
"""Matches a word of any of the spellings, such as `noqa`, and so saves trying them all."""


class Silencer(NamedTuple):
    site: Site
    text: str
    spelling: Spelling
    codes: frozenset[str]
    """What it silences. None listed means everything."""

    @property
    def tools(self) -> frozenset[str]:
        return frozenset(self.spelling.tools.split())


def silencers_in(file: CodeLines) -> list[Silencer]:
    return [found for site, text in file.comments if re.search(HINT, text) for found in _in_comment(site, text)]


def _in_comment(site: Site, comment: str) -> Iterator[Silencer]:
    for spelling in _SPELLINGS:
        found = re.search(spelling.pattern, comment)
        # A directive opens a comment or follows another mark. Anywhere else it is prose about one.
        if found and re.search(r"(^|[#;]|//|/\*)\s*$", comment[: found.start()]):
            codes = re.findall(r"[^\s,]+", found.groupdict().get("codes") or "")
            yield Silencer(site, found[0], spelling, frozenset(codes) - {"all"})


def covers_the_file(file: CodeLines, silencer: Silencer) -> bool:
    return silencer.spelling.whole_file or not file.code_lines or silencer.site.line < file.code_lines[0]


def statement_under(file: CodeLines, silencer: Silencer) -> list[int]:
    """The lines of code that it stands at: its own or the next, with the block or bracket that this opens."""
    first = file.first_written(silencer.site.line)
    if not first or covers_the_file(file, silencer):
        return file.code_lines
    if file.written[first - 1].lstrip()[0] in ")]" and silencer.spelling.covers_blocks:
        # It stands at the end of a statement of several lines.
        first = next((n for n in range(first - 1, 0, -1) if file.indent(n) <= file.indent(first)), first)
    last = first
    while last < len(file.code) and _opens(file.written[last - 1], silencer.spelling):
        start, last = last, last + 1
        while last < len(file.code) and file.indent(last) > file.indent(first):
            last += 1
        # What closes one bracket may open a block, as `) -> int:` and `} else {` do. A decorator opens its function.
        is_decorator = file.written[start - 1].lstrip().startswith("@")
        if file.indent(last) <= file.indent(first) and not (
            is_decorator or file.written[last - 1].lstrip()[0] in ")]}"
        ):
            last -= 1
            break
    lines = [number for number in range(first, last + 1) if file.code[number - 1]]
    return lines or [number for number in file.code_lines if number < first][-1:]


def _opens(line: str, spelling: Spelling) -> bool:
    # Matches the end of `if x:`, `func f() {` and `for a in b; do`, and a decorator.
    return bool(re.search(r"[:{]$|\b(?:do|then|in)$|^@" if spelling.covers_blocks else "$^", line.strip())) or (
        line.rstrip().endswith(("(", "["))
    )


def reach_of(file: CodeLines, silencer: Silencer) -> list[int]:
    """All the lines of code that it silences."""
    first = file.first_written(silencer.site.line)
    if silencer.spelling.extent is not Extent.ONWARDS or first <= silencer.site.line or covers_the_file(file, silencer):
        return statement_under(file, silencer)
    ends = (site.line for site, text in file.comments if site.line > first and re.search(r": ?enable\b", text))
    outdents = (number for number in file.code_lines if number > first and file.indent(number) < file.indent(first))
    end = min(next(ends, len(file.code) + 1), next(outdents, len(file.code) + 1))
    return [number for number in file.code_lines if first <= number < end]
