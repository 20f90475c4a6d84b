"""Reads shell words: quotes, escapes and expansions.

    a"$b c"${d:-e}    # Text("a"), Parameter("b", quoted), Text(" c", quoted), Parameter("d", ":-", e)

Nothing is expanded here. A word is kept as its parts, each marked as quoted or not.
"""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache

from goalint.base import limits
from goalint.engine.facts import shell as sh
from goalint.engine.shell.escapes import unescape

METACHARACTERS = " \t\n;&|()<>"
# Matches what follows the `$` in `$name`, `$1` and `$?`.
_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*|[0-9@*#?$!-]")
# Matches what follows the `${` in `${name}`, `${!name}` and `${#10}`.
_BRACED_NAME = re.compile(r"([!#](?=[\w@*#?$!]))?([A-Za-z_][A-Za-z0-9_]*|[0-9]+|[@*#?!-]|\$(?![{(]))")
# Matches `:-`, `##`, `//` and `^^`, or nothing.
_OPERATOR = re.compile(r":?[-=?+]|##?|%%?|/[/#%]?|\^\^?|,,?|~~?|[@:]|")
# Matches `$'a\n'`.
_ANSI_STRING = re.compile(r"\$'((?:[^'\\]|\\.)*+)'", re.DOTALL)
# Matches a command in backquotes.
_BACKQUOTED = re.compile(r"`((?:[^`\\]|\\.)*+)`", re.DOTALL)
# Matches `list=` and `list[i]+=`.
_ASSIGNS = re.compile(r"[A-Za-z_][A-Za-z0-9_]*(?:\[.*\])?\+?=")


class Malformed(Exception):
    """The text is not valid shell."""


class TooDeep(Exception):
    """The text nests past the limit."""


@cache
def _ordinary(stops: str) -> re.Pattern[str]:
    """Matches a run of characters that stand for themselves and are none of `stops`."""
    return re.compile(f"[^{re.escape(stops)}\\\\'\"$`]+")


class WordReader(ABC):
    """A position in a script's text, and the means to read a word from there."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.position = 0
        self.depth = 0
        self._line_starts = [0, *(found.end() for found in re.finditer("\n", text))]
        self._origin: Callable[[int], tuple[int, int]] = self._place
        self._not_arithmetic: set[tuple[int, int]] = set()

    @abstractmethod
    def block(self, closed: bool) -> sh.Block:
        """The commands up to the end of the text or, if `closed`, up to and past the matching `)`."""

    @abstractmethod
    def skip_space(self, lines: bool = False) -> None:
        """Moves past blanks and comments, and past line ends if `lines`."""

    def extent(self, start: int, end: int | None = None) -> sh.Extent:
        return sh.Extent(*self._origin(start), *self._origin(self.position if end is None else end))

    def _place(self, offset: int) -> tuple[int, int]:
        line = bisect_right(self._line_starts, offset)
        return line, offset - self._line_starts[line - 1] + 1

    def peek(self, ahead: int = 0) -> str:
        return self.text[self.position + ahead : self.position + ahead + 1]

    def sees(self, text: str | tuple[str, ...]) -> bool:
        return self.text.startswith(text, self.position)

    def take(self, text: str) -> bool:
        found = self.sees(text)
        self.position += len(text) if found else 0
        return found

    def expect(self, text: str) -> None:
        if not self.take(text):
            raise Malformed(f"a closing {text} is missing")

    def match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self.text, self.position):
            self.position = found.end()
        return found

    @contextmanager
    def nested(self) -> Iterator[None]:
        if self.depth >= limits.NESTING:
            raise TooDeep
        self.depth += 1
        try:
            yield
        finally:
            self.depth -= 1

    @contextmanager
    def reading(self, text: str, offset_of: Callable[[int], int]) -> Iterator[None]:
        """Reads `text` for a while. `offset_of` maps its offsets to those of the present text."""
        saved = self.text, self.position, self._origin
        self.text, self.position = text, 0
        self._origin = lambda offset: saved[2](offset_of(offset))
        try:
            yield
        finally:
            self.text, self.position, self._origin = saved

    def at_word(self) -> bool:
        return self.peek() not in METACHARACTERS or self.sees(("<(", ">("))

    def word(self) -> sh.Word:
        """The command word that starts here."""
        start = self.position
        if not self.at_word():
            raise Malformed("a word is missing")
        parts: list[sh.Part] = []
        while True:
            parts += self.parts(METACHARACTERS)
            here = self.position
            if self.take("<(") or self.take(">("):
                parts.append(sh.ProcessSubstitution(self.text[here], self.block(closed=True), self.extent(here)))
            elif self.peek() != "(":
                break
            elif _ASSIGNS.fullmatch(self.text, start, here):
                parts.append(self._array())
            elif self.text[here - 1] in "?*+@!":  # An extended pattern, such as `@(a|b)`.
                self.position += 1
                parts += [sh.Text("("), *self.balanced("(", ")"), sh.Text(")")]
            else:
                break
        return self.finish(parts, start)

    def finish(self, parts: list[sh.Part], start: int) -> sh.Word:
        """A word of `parts`, with neighbouring texts joined."""
        joined: list[sh.Part] = []
        run: list[str] = []
        for place, part in enumerate(parts):
            if not isinstance(part, sh.Text):
                joined.append(part)
                continue
            run.append(part.value)
            following = parts[place + 1] if place + 1 < len(parts) else None
            if not isinstance(following, sh.Text) or following.quoted != part.quoted:
                joined.append(sh.Text("".join(run), part.quoted))
                run = []
        return sh.Word(tuple(joined), self.extent(start))

    def parts(self, stops: str, in_string: bool = False) -> list[sh.Part]:
        """Reads up to one of `stops` that no quote protects. `in_string` says that double quotes are around it."""
        parts: list[sh.Part] = []
        ordinary = _ordinary(stops)
        while (character := self.peek()) and character not in stops:
            if found := self.match(ordinary):
                parts.append(sh.Text(found.group()))
            elif character == "\\":
                if self.peek(1) != "\n":
                    parts.append(sh.Text(self.peek(1) or "\\", quoted=True))
                self.position = min(self.position + 2, len(self.text))
            elif character == "'":
                parts.append(self._single_quoted())
            elif self.take('"') or self.take('$"'):
                parts += self.string('"') or [sh.Text("", quoted=True)]
                self.expect('"')
            elif found := self.match(_ANSI_STRING):
                parts.append(sh.Text(unescape(found.group(1)), quoted=True))
            else:
                parts.append(self._expansion(in_string))
        return parts

    def string(self, closer: str) -> list[sh.Part]:
        """The inside of double quotes or, with no closer, a here-document's body."""
        parts: list[sh.Part] = []
        ordinary = _ordinary("")
        while (character := self.peek()) != closer and character:
            if found := self.match(ordinary):
                parts.append(sh.Text(found.group(), quoted=True))
            elif character in "$`":
                parts.append(self._expansion(quoted=True))
            elif character == "\\" and self.peek(1) and self.peek(1) in "$`\\\n" + closer:
                parts.append(sh.Text(self.peek(1).strip("\n"), quoted=True))
                self.position += 2
            else:
                parts.append(sh.Text(character, quoted=True))
                self.position += 1
        return parts

    def balanced(self, opener: str, closer: str) -> list[sh.Part]:
        """Reads past the `closer` that matches an `opener` just passed, and gives what was between."""
        parts: list[sh.Part] = []
        level = 1
        with self.nested():
            while True:
                parts += self.parts(opener + closer)
                if self.take(opener):
                    level += 1
                else:
                    self.expect(closer)
                    level -= 1
                if not level:
                    return parts
                if level > limits.NESTING:
                    raise TooDeep
                parts.append(sh.Text(self.text[self.position - 1]))

    def arithmetic(self, opener: str) -> sh.Arithmetic | None:
        """Reads `((…))`, unless it turns out to be a subshell in a subshell."""
        start = self.position
        attempt = (len(self.text), start)
        if attempt in self._not_arithmetic or not self.take(opener):
            return None
        try:
            parts = self.balanced("(", ")")
            if self.take(")"):
                return sh.Arithmetic(self.finish(parts, start), self.extent(start))
        except Malformed:
            pass
        # Remembered, since nested second attempts would take exponential time.
        self._not_arithmetic.add(attempt)
        self.position = start
        return None

    def _single_quoted(self) -> sh.Text:
        start = self.position + 1
        end = self.text.find("'", start)
        if end < 0:
            raise Malformed("a closing ' is missing")
        self.position = end + 1
        return sh.Text(self.text[start:end], quoted=True)

    def _array(self) -> sh.Array:
        start = self.position
        self.position += 1
        items = []
        with self.nested():
            self.skip_space(lines=True)
            while self.at_word():
                items.append(self.word())
                self.skip_space(lines=True)
        self.expect(")")
        return sh.Array(tuple(items), self.extent(start))

    def _expansion(self, quoted: bool) -> sh.Part:
        start = self.position
        if self.peek() == "`":
            return self._backquoted(quoted)
        if arithmetic := self.arithmetic("$(("):
            return arithmetic
        if self.take("$("):
            return sh.Substitution(self.block(closed=True), self.extent(start), quoted)
        if self.take("$["):
            return sh.Arithmetic(self.finish(self.balanced("[", "]"), start), self.extent(start))
        if self.take("${"):
            with self.nested():
                return self._braced(start, quoted)
        self.position += 1
        if name := self.match(_NAME):
            return sh.Parameter(name.group(), self.extent(start), quoted)
        return sh.Text("$", quoted)

    def _backquoted(self, quoted: bool) -> sh.Substitution:
        """Reads the inside as a script of its own. `dropped` holds where backslashes went, to map places back."""
        start = self.position
        found = self.match(_BACKQUOTED)
        if not found:
            raise Malformed("a closing ` is missing")
        escape = r'\\([$`\\"])' if quoted else r"\\([$`\\])"
        dropped = [hit.start() - count for count, hit in enumerate(re.finditer(escape, found.group(1)))]
        inside = re.sub(escape, r"\1", found.group(1))
        with self.reading(inside, lambda offset: start + 1 + offset + bisect_left(dropped, offset)):
            body = self.block(closed=False)
        return sh.Substitution(body, self.extent(start), quoted)

    def _braced(self, start: int, quoted: bool) -> sh.Parameter:
        """A form that bash does not know, such as one of zsh's, has an empty name."""
        found = self.match(_BRACED_NAME)
        mark, name = found.groups("") if found else ("", "")
        index = None
        if self.take("["):
            index = self.finish(self.balanced("[", "]"), start)
        if mark == "!" and (self.take("@}") or self.take("*}")):
            return sh.Parameter(name, self.extent(start), quoted, "names")
        if mark == "!" and index and index.bare in ("@", "*") and self.take("}"):
            return sh.Parameter(name, self.extent(start), quoted, "keys", index=index)
        operator = written.group() if (written := self.match(_OPERATOR)) else ""
        separator = operator[:1] if operator == ":" or operator.startswith("/") else ""
        operands = []
        if self.peek() != "}":
            operands.append(self._operand("}" + separator, quoted and operator.endswith(("-", "=", "+"))))
        if separator and self.take(separator):
            operands.append(self._operand("}", in_string=False))
        self.expect("}")
        at = self.extent(start)
        return sh.Parameter(
            name, at, quoted, operator, tuple(operands), index, indirect=mark == "!", length=mark == "#"
        )

    def _operand(self, stops: str, in_string: bool) -> sh.Word:
        start = self.position
        parts = self.parts(stops + "'" * in_string, in_string)
        while in_string and self.take("'"):
            # In double quotes these stay in the value, and still hide a closing brace.
            parts += [sh.Text("'", quoted=True), *self.parts("'", True), sh.Text("'", quoted=True)]
            self.expect("'")
            parts += self.parts(stops + "'", True)
        return self.finish(parts, start)
