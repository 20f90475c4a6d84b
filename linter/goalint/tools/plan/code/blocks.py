"""Gathers a plan's lines of code into blocks, and tells which blocks will become the product.

A block is left out when it is a test, an example of what to avoid, or the code that a step replaces. Of a diff, the
lines that remain are kept. A block with no label, or a diff, takes its language from its text.
"""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from goalint.analyses.plans.document import Passage, Plan
from goalint.analyses.plans.purposes import Purpose
from goalint.engine.facts.outline import Language

SQL = "sql"
SCRIPT = "javascript"
_LABELS = {
    **dict.fromkeys(("go", "golang"), Language.GO),
    **dict.fromkeys(("python", "python3", "py"), Language.PYTHON),
    **dict.fromkeys(("sh", "bash", "zsh", "shell", "console", "shell-session"), Language.SHELL),
    **dict.fromkeys(("sql", "sqlite", "mysql", "postgres", "postgresql", "psql"), SQL),
    **dict.fromkeys(("js", "javascript", "jsx", "ts", "typescript", "tsx", "html", "vue"), SCRIPT),
}
_SIGNS = {
    Language.GO: r"^(?:package \w+$|func [\w(].*\{$)|^\s*[\w, ]+ := ",
    Language.PYTHON: r"^\s*(?:(?:async )?def \w+\(|class \w+.*:$|except\b.*:|from [\w.]+ import |import \w+$)",
    SQL: r"^\s*(?:CREATE|ALTER|DROP|TRUNCATE) TABLE\b|^\s*DELETE FROM\b",
    Language.SHELL: r"\A(?:\$ |#!.*sh$|(?:sudo|rm|git|docker|curl|chmod|kubectl) )",
}
"""Each matches a line of its language: `rows, err := load()`, `def total(`, `DROP TABLE carts`, `$ make`."""
_TEST = re.compile(
    r"(?m)\bfunc (?:Test|Benchmark|Example|Fuzz)|\*testing\.|\bt\.(?:Run|Fatal|Error|Helper)|\bdef test_|\bclass Test"
    r"|\b(?:assert|require)\.[A-Z]|\b(?:pytest|monkeypatch|httptest)\.|\b(?:Magic|Async)Mock\b|^assert |\bexpect\("
    r"|\A\s*(?:#|//).*(?:_test\.|\btest_|\btests/)"
)
"""Matches `def test_total`, and a first line such as `# tests/fakes.py`."""
_TEST_FILE = re.compile(r"_test\.(?:go|py)|\btest_\w+\.py|\bconftest\.py")
"""Matches the end of `cart_test.go`."""
_REPLACED = re.compile(
    r"(?i)^\W*(?:before|old|current(?:ly)?|existing|bad|wrong|from|find|was)\b(?: \w+){0,2}(?: \(.*\))?\W*$"
    r"|^\W*(?:remove|delete|replace|change)(?: (?:this|these|the following|from))?(?: (?:code|lines?|block))?\W*$"
    r"|\b(?:instead of|(?:currently|today) (?:reads|looks like|is|has|does)|current code(?: is)?|avoid|never)\W*$"
    r"|^\W*(?:remove|delete) (?!.*\b(?:with|add|by|run\w*|using)\b).*\b(?:code|lines?|block|function|method)\b"
)
"""Matches the words that introduce code which will not stay: `Before:`, `Replace this:`, `It currently reads:`."""


class Block(NamedTuple):
    lines: tuple[Passage, ...]
    language: str
    """A `Language`, `SQL`, `SCRIPT`, or else the block's own label."""
    text: str
    """It has one line for each of the plan's, from the first of `lines`."""
    is_product: bool

    @property
    def first(self) -> int:
        return self.lines[0].line

    def passage_at(self, line: int) -> Passage:
        """The passage on a line of `text`, counted from 1, or the nearest one above."""
        return next((each for each in reversed(self.lines) if each.line < self.first + line), self.lines[0])

    def passage_of(self, offset: int) -> Passage:
        """The passage that holds a character of `text`."""
        return self.passage_at(self.text.count("\n", 0, offset) + 1)


def blocks_of(plan: Plan) -> Iterator[Block]:
    before: list[Passage] = []
    for _, item in groupby(plan.passages, lambda passage: passage.item):
        lines = list(item)
        if lines[0].is_code:
            text = _text(lines)
            label = lines[0].language or ""
            language = _LABELS.get(label, label) if label not in ("", "diff", "patch") else _guessed(text)
            introduction = before[-1].words if before and not before[-1].is_code else ""
            is_test = _TEST.search(text) or (_TEST_FILE.search(introduction) and language is not Language.SHELL)
            is_wanted = lines[0].purpose is Purpose.STEP and not lines[0].done and not _REPLACED.search(introduction)
            yield Block(tuple(lines), language, text, is_wanted and not is_test)
        before = lines


def _text(lines: Sequence[Passage]) -> str:
    written = {each.line: each.text for each in lines}
    rows = [written.get(number, "") for number in range(lines[0].line, lines[-1].line + 1)]
    if lines[0].language in ("diff", "patch"):
        rows = ["" if row.startswith(("-", "+++", "@@", "diff ", "index ")) else row[1:] for row in rows]
    elif any(row.startswith("$ ") for row in rows):  # The other lines of a session are output.
        continued = [False, *(row.endswith("\\") for row in rows)]
        rows = [row[2:] if row[:2] == "$ " else row * goes_on for row, goes_on in zip(rows, continued, strict=False)]
    return textwrap.dedent("\n".join(rows))


def _guessed(text: str) -> str:
    return next((language for language, sign in _SIGNS.items() if re.search(sign, text, re.MULTILINE)), "")
