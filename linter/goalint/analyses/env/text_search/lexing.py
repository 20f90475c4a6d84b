"""Tells the comments, strings and code of another language apart, without parsing it.

    warn(`no ${process.env.A} here`) // B    # `no` is in a string, `process` is code again, and B is blanked out

A quote that does not close on its line opens no string, so that one mistake does not spread through the file.
"""

from __future__ import annotations

import re
from bisect import bisect_right

from goalint.analyses.env.text_search.languages import JAVASCRIPT, ForeignLanguage

# Matches `"text"` and `'text'`, but not the apostrophe of `don't`.
_STRING = r"""(?<!\\)"(?:[^"\\\n]|\\.)*+"|(?<![\w\\])'(?:[^'\\\n]|\\.)*+'"""
_INTERPOLATIONS = (("${", "}"), ("#{", "}"), ("<%", "%"), ("\\(", ")"))
"""What opens an interpolation, and what ends it."""
CONTEXT = 400
"""How many characters on each side of a place are looked at."""


class Source:
    def __init__(self, text: str, language: ForeignLanguage) -> None:
        self.language = language
        self._strings: list[tuple[int, int]] = []
        strings = "|".join(filter(None, (language.long_string, _STRING)))
        self.code = re.sub(f"({strings})|{language.comment}", self._blanked, text)
        """The text with spaces in place of its comments."""
        # Rust keeps a file's tests in a module at its end.
        tests = re.search(r"#\[cfg\(test\)\]\s*mod \w+ \{", self.code)
        self.tests_start = tests.start() if tests else len(text)
        self._line_ends = [found.start() for found in re.finditer("\n", text)]

    def _blanked(self, found: re.Match[str]) -> str:
        if found[1] is None:
            return re.sub(r"[^\n]", " ", found[0])
        self._strings.append(found.span())
        return found[0]

    def line(self, position: int) -> int:
        return bisect_right(self._line_ends, position - 1) + 1

    def before(self, position: int) -> str:
        return self.code[max(position - CONTEXT, 0) : position]

    def string_around(self, position: int) -> tuple[int, int] | None:
        """The start and end of the string whose text is at `position`. What a string interpolates is code."""
        place = bisect_right(self._strings, (position, 0)) - 1
        if place < 0 or position >= self._strings[place][1]:
            return None
        start, quote = self._strings[place][0], self.code[self._strings[place][0]]
        if quote == "`" or (quote == '"' and self.language is not JAVASCRIPT):
            is_variable = quote == '"' and self.code[position] == "$" and self.code[position - 1] != "\\"
            if is_variable or self._is_interpolated(start, position):
                return None
        return self._strings[place]

    def _is_interpolated(self, start: int, position: int) -> bool:
        """Whether an interpolation is open at `position`, however far back in its string it began."""
        for opener, closer in _INTERPOLATIONS:
            opened = self.code.rfind(opener, start, position)
            if opened >= 0 and self.code.find(closer, opened + len(opener), position) < 0:
                return True
        return self.code.endswith("{", start, position)
