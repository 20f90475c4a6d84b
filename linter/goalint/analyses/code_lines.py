"""A file as its lines of code without their comments, and where a change took each of those lines.

    total = price + label  # nosec           the base
    total = (price + label)                  the head: the same code

The two sides are diffed without comments, spaces and brackets, so a formatter's work and a comment's going are no edit.
"""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from goalint.analyses.comments import comments_in
from goalint.analyses.comparison import Comparison, once
from goalint.base import limits
from goalint.engine.link.program import Program

_LAYOUT = str.maketrans("'", '"', " \t\r\f(),\\")
_CLOSE_SHARE, _LOOSE_SHARE = 0.7, 0.3
"""How many of a line's words the line that it became must have."""
_DISTINCTIVE_LENGTH = 12
"""A shorter line, such as `return None`, is followed into another file only beside a longer one."""


def _bare(text: str) -> str:
    # A formatter that wraps a line to fit the comment also adds brackets and commas.
    return text.translate(_LAYOUT)


class CodeLines:
    """One side of a file."""

    def __init__(self, path: str, program: Program) -> None:
        self.path = path
        self._words: dict[int, set[str]] = {}
        text = program.snapshot.text_or_none(path) or ""
        self.comments = comments_in(program, path, text, in_fences=False) if text else []
        self.written = text.split("\n")
        """Each line with its comment blanked out."""
        for site, comment in self.comments:
            for number, piece in enumerate(comment.split("\n"), site.line):
                line, start = self.written[number - 1], site.column - 1 if number == site.line else 0
                self.written[number - 1] = line[:start] + " " * len(piece) + line[start + len(piece) :]

    @cached_property
    def code(self) -> list[str]:
        return _bare("\n".join(self.written)).split("\n")

    @cached_property
    def code_lines(self) -> list[int]:
        return [number for number, code in enumerate(self.code, 1) if code]

    def first_written(self, line: int) -> int:
        """The first line from `line` on that has more than a comment; 0 when there is none."""
        return next((n for n in range(line, len(self.written) + 1) if self.written[n - 1].strip()), 0)

    def indent(self, line: int) -> float:
        """Infinite for a line with no code."""
        text = self.written[line - 1]
        return len(text) - len(text.lstrip()) if text.strip() else float("inf")

    def words(self, line: int) -> set[str]:
        if line not in self._words:
            self._words[line] = set(re.findall(r"\w+", self.written[line - 1]))
        return self._words[line]

    @cached_property
    def remarks(self) -> dict[int, str]:
        """The text of the comments, by line."""
        return {n: line for site, text in self.comments for n, line in enumerate(text.split("\n"), site.line)}


class Hunk(NamedTuple):
    """Lines of code of the base, and those that stand in their place. Either may be empty."""

    old: list[int]
    new: list[int]


class CodeDiff:
    def __init__(self, old: CodeLines, new: CodeLines) -> None:
        self.old, self.new = old, new
        self.kept: dict[int, int] = {}
        """For each line of the head whose code is as it was, its line in the base."""
        self.same: dict[int, tuple[int, ...]] = {}
        """For each such line of the base, the one or more that it is in the head."""
        self.hunks: list[Hunk] = []
        before, after = ([side.code[number - 1] for number in side.code_lines] for side in (old, new))
        matcher = SequenceMatcher(None, before, after, autojunk=len(before) * len(after) > limits.DIFF_LINE_PAIRS)
        for tag, old_start, old_end, new_start, new_end in matcher.get_opcodes():
            olds, news = old.code_lines[old_start:old_end], new.code_lines[new_start:new_end]
            if "".join(before[old_start:old_end]) != "".join(after[new_start:new_end]):
                self.hunks.append(Hunk(olds, news))
                continue
            self.kept |= {line: olds[min(step, len(olds) - 1)] for step, line in enumerate(news)}
            self.same |= {line: (news[step],) if tag == "equal" else tuple(news) for step, line in enumerate(olds)}

    @cached_property
    def written(self) -> list[int]:
        """The lines of code that the change writes."""
        return [line for hunk in self.hunks for line in hunk.new]

    @cached_property
    def new_lines(self) -> dict[str, list[int]]:
        """The same, by their code."""
        found: dict[str, list[int]] = {}
        for number in self.written:
            found.setdefault(self.new.code[number - 1], []).append(number)
        return found

    @cached_property
    def hunk_of(self) -> dict[int, Hunk]:
        """By each of its lines in the base."""
        return {line: hunk for hunk in self.hunks for line in hunk.old}


class Destination(NamedTuple):
    """What a line of the base became."""

    file: CodeLines
    lines: tuple[int, ...]
    is_same: bool
    """Its code is as it was."""
    is_close: bool = True
    """False when it is only the likeliest of some new lines."""


class Movements:
    """Follows a line of the base into the head: kept, edited in place, or moved to any changed file."""

    def __init__(self, change: Comparison) -> None:
        self._change = change
        self._diffs: dict[str, CodeDiff] = {}

    def diff(self, path: str) -> CodeDiff:
        """That of the file with this path on either side. A side that lacks the file is empty."""
        file = self._change.file(path)
        old, new = (file.old_path or "", file.new_path or "") if file else (path, path)
        if (new or old) not in self._diffs:
            sides = CodeLines(old, self._change.base_program), CodeLines(new, self._change.head_program)
            self._diffs[new or old] = CodeDiff(*sides)
        return self._diffs[new or old]

    def of(self, path: str, line: int) -> Destination | None:
        """None when the code is deleted."""
        diff = self.diff(path)
        # A line that holds only a bracket belongs to the code above it.
        line = next((n for n in range(min(line, len(diff.old.code)), 0, -1) if diff.old.code[n - 1]), 0)
        if line in diff.same:
            return Destination(diff.new, diff.same[line], is_same=True)
        if (hunk := diff.hunk_of.get(line)) is None:
            return None
        return (
            _most_alike(diff, line, hunk.new, _CLOSE_SHARE)
            or self._moved(diff, line)
            or _most_alike(diff, line, hunk.new, _LOOSE_SHARE)
            or _most_alike(diff, line, diff.written, _CLOSE_SHARE)
            or (Destination(diff.new, tuple(hunk.new), False, False) if hunk.new and len(hunk.old) == 1 else None)
        )

    def _moved(self, diff: CodeDiff, line: int) -> Destination | None:
        code = diff.old.code[line - 1]
        near = diff.old.code[max(0, line - 4) : line + 3]
        around = {each for each in near if len(each) >= _DISTINCTIVE_LENGTH and each != code}

        def shared(place: tuple[CodeLines, int]) -> int:
            return len(around.intersection(place[0].code[max(0, place[1] - 4) : place[1] + 3]))

        places = list(islice(self._arrivals(code), limits.LINE_CANDIDATES))
        file, number = max(places, key=lambda each: (shared(each), each[0] is diff.new), default=(diff.new, 0))
        is_telling = number and (len(code) >= _DISTINCTIVE_LENGTH or shared((file, number)) > 0)
        is_close = shared((file, number)) > 0 or len(code) >= 2 * _DISTINCTIVE_LENGTH
        return Destination(file, (number,), True, is_close) if is_telling else None

    def _arrivals(self, code: str) -> Iterator[tuple[CodeLines, int]]:
        """The lines with this code that the change writes. Only a file that has the text is parsed."""
        for diff in (self.diff(path) for path, text in self._written.items() if code in text):
            yield from ((diff.new, number) for number in diff.new_lines.get(code, ()))

    @cached_property
    def _written(self) -> dict[str, str]:
        """The new lines of each changed source file."""
        program, found = self._change.head_program, {}
        for file in (each for each in self._change.files if each.new_path and program.language(each.new_path)):
            lines = _bare(file.new_text or "").split("\n")
            found[file.path] = "\n".join(Counter(lines) - Counter(_bare(file.old_text or "").split("\n")))
        return found


@once
def movements_of(change: Comparison) -> Movements:
    return Movements(change)


def _most_alike(diff: CodeDiff, line: int, candidates: list[int], share: float) -> Destination | None:
    """The candidate that has most of the line's words, if it has this `share` of them. Of equals, the nearest."""
    words = diff.old.words(line)
    hunk = diff.hunk_of[line]
    expected = hunk.new[0] + line - hunk.old[0] if hunk.new else line
    middle, reach = bisect_left(candidates, expected), limits.LINE_CANDIDATES // 2
    nearest = sorted(candidates[max(0, middle - reach) : middle + reach], key=lambda each: abs(each - expected))
    best = max(nearest, key=lambda each: len(words & diff.new.words(each)), default=0)
    if not best or not words or len(words & diff.new.words(best)) < share * len(words):
        return None
    rivals = (each for each in hunk.old[: limits.LINE_CANDIDATES] if each != line and share < _CLOSE_SHARE)
    theirs = diff.new.words(best)
    if any(len(diff.old.words(each) & theirs) > len(words & theirs) for each in rivals):
        return None
    is_close = share >= _CLOSE_SHARE or len(hunk.old) == 1
    return Destination(diff.new, (best,), diff.old.code[line - 1] == diff.new.code[best - 1], is_close)
