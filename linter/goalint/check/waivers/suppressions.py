"""Suppression comments: which lines each covers, and whether the base had it already.

    # goalint: ignore[G104] the row comes with the next release
    LANE = os.getenv(
        "APP_LANE",
    )

This comment covers the three lines of the statement under it. A suppression is old when the base has one for the same
rule on the same line or the same code, or when it moved here from another file together with its code.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from goalint.base.patterns import matcher
from goalint.base.places import Site
from goalint.check.rule import Rule
from goalint.engine.link.files import Comment
from goalint.engine.link.program import Program
from goalint.repo.snapshot.diff import FileChange

if TYPE_CHECKING:
    from goalint.check.change import Change

MARK = "goalint:"
_DIRECTIVE = r"(?<![`'\"\w])goalint:[ \t]*ignore(?:[ \t]*\[([^\]\n]*)\](.*)|[ \t]*$)"
"""Matches a directive like the one in the example above, or one with no brackets, unless it is quoted."""
_CONTINUED_LINES = 20


class Suppression(NamedTuple):
    """One rule that one comment names."""

    site: Site
    rule: str
    """The rule's id or name as written; empty when the comment names none."""
    reason: str
    first: int
    last: int
    """`first` and `last` are the lines of code that it covers, beside its own."""
    code: str
    """The text of the line `first`, without its comment."""
    is_new: bool = False

    def names(self, rule: Rule) -> bool:
        return self.rule.upper() == rule.id.upper() or self.rule.lower() == rule.name

    def covers(self, site: Site) -> bool:
        return site.line == self.site.line or self.first <= site.line <= self.last or site.end_line == self.first


class Suppressions:
    """The suppressions in a change's head. A file is parsed only when its text has the mark."""

    def __init__(self, change: Change) -> None:
        self._change = change
        self._is_eval = matcher(change.policy.evals)
        self._by_path: dict[str, list[Suppression]] = {}

    def at(self, path: str) -> list[Suppression]:
        if path not in self._by_path:
            file = None if self._change.whole_tree else self._change.file(path)
            found = self._read(self._change.head_program, path)
            self._by_path[path] = self._with_new_marked(file, found) if file and found else found
        return self._by_path[path]

    @cached_property
    def brought(self) -> list[Suppression]:
        """Those that the change adds; under `--all`, every one."""
        change = self._change
        paths = [file.new_path for file in change.files if file.new_path]
        marked = self._paths_with_mark(
            change.head_program, [path for path in paths if not change.head_program.excluded(path)]
        )
        return [each for path in marked for each in self.at(path) if each.is_new or change.whole_tree]

    def _paths_with_mark(self, program: Program, paths: list[str]) -> list[str]:
        spellings = [MARK.encode(encoding) for encoding in ("utf-8", "utf-16-le", "utf-16-be")]
        contents = zip(paths, program.snapshot.read_many(paths), strict=True)
        return [path for path, data in contents if data and any(mark in data for mark in spellings)]

    def _read(self, program: Program, path: str) -> list[Suppression]:
        text = program.snapshot.text_or_none(path)
        if not text or MARK not in text or not re.search(_DIRECTIVE, text, re.MULTILINE):
            return []
        from goalint.analyses.comments import comments_in

        comments = comments_in(program, path, text, in_fences=self._is_eval(path))
        code = _code_lines(comments, text.split("\n"))
        return [each for comment in comments if MARK in comment.text for each in _directives(comment, code)]

    def _with_new_marked(self, file: FileChange, found: list[Suppression]) -> list[Suppression]:
        """Marks as new the suppressions that match none of the base's. Each of the base's matches at most one."""
        left_in_base = self._read(self._change.base_program, file.old_path) if file.old_path else []
        unmatched = list(found)
        # The surest way of matching goes first.
        for is_same in (_is_kept, _has_same_code, _is_edited_in_place):
            for new in list(unmatched):
                same = (old for old in left_in_base if old.rule == new.rule and old.reason and is_same(file, old, new))
                if match := next(same, None):
                    left_in_base.remove(match)
                    unmatched.remove(new)
        fresh = {new for new in unmatched if not self._take_moved(new) and not _was_always_bare(file, new)}
        return [each._replace(is_new=each in fresh) for each in found]

    def _take_moved(self, new: Suppression) -> bool:
        """Whether `new` came here from another file. Each suppression that left a file is counted once."""
        has_moved = self._departed[new.rule, new.code] > 0
        if has_moved:
            self._departed[new.rule, new.code] -= 1
        return has_moved

    @cached_property
    def _departed(self) -> Counter[tuple[str, str]]:
        """The suppressions that left their file together with the code that they cover."""
        change = self._change
        departed: Counter[tuple[str, str]] = Counter()
        for path in self._paths_with_mark(
            change.base_program, [file.old_path for file in change.files if file.old_path]
        ):
            file = change.file(path)
            after = self._read(change.head_program, file.new_path) if file and file.new_path else []
            before = Counter((old.rule, old.code) for old in self._read(change.base_program, path) if old.reason)
            departed += before - Counter((new.rule, new.code) for new in after)
        return departed


def _is_kept(file: FileChange, old: Suppression, new: Suppression) -> bool:
    return file.kept_lines.get(new.site.line) == old.site.line


def _has_same_code(file: FileChange, old: Suppression, new: Suppression) -> bool:
    return old.code == new.code


def _is_edited_in_place(file: FileChange, old: Suppression, new: Suppression) -> bool:
    """Whether `new` is in the run of edited lines that took the place of `old`."""
    start = file.line_in_head(old.site.line)
    return start <= new.site.line and file.added_lines.issuperset(range(start, new.site.line + 1))


def _was_always_bare(file: FileChange, new: Suppression) -> bool:
    """Whether `new` gives no reason, and its line is unchanged."""
    return not new.reason and new.site.line in file.kept_lines


def _code_lines(comments: list[Comment], lines: list[str]) -> list[str]:
    """The file's lines with the comments and the indentation taken out."""
    for site, _ in reversed(comments):
        for number in range(site.line, min(site.end_line, len(lines)) + 1):
            line = lines[number - 1]
            before = line[: site.column - 1] if number == site.line else ""
            lines[number - 1] = before + (line[site.end_column - 1 :] if number == site.end_line else "")
    return [line.strip() for line in lines]


def _directives(comment: Comment, code: list[str]) -> Iterator[Suppression]:
    for number, line in enumerate(comment.text.split("\n"), comment.site.line):
        if found := re.search(_DIRECTIVE, line):
            start = comment.site.column if number == comment.site.line else 1
            site = Site(comment.site.path, number, start + found.start(), number, start + found.end())
            # The reason ends before the `*/` or `-->` that closes the comment.
            reason = re.sub(r"(\*/|-->)\s*$", "", found[2] or "").strip(" \t:-–—")  # noqa: RUF001
            first, last = _covered(code, number)
            for rule in dict.fromkeys((found[1] or "").replace(",", " ").split() or [""]):
                yield Suppression(site, rule, reason, first, last, " ".join(code[first - 1].split()))


def _covered(code: list[str], line: int) -> tuple[int, int]:
    """The statement's lines: from the comment's own or the next with code, through decorators and open brackets."""
    first = next((number for number in range(line, len(code) + 1) if code[number - 1]), line)
    last, depth = first, 0
    while last < min(len(code), first + _CONTINUED_LINES):
        text = code[last - 1]
        depth += sum(map(text.count, "([")) - sum(map(text.count, ")]"))
        decorates = code[first - 1].startswith("@") and text.startswith(("@", ")")) and not text.endswith(":")
        if text.endswith(("{", ":")) or not (depth > 0 or decorates or text.endswith("\\")):
            break
        last += 1
    return first, last
