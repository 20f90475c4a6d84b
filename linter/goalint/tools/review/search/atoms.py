"""Varies texts and numbers, with the literals of the changed code and the values that the tests pass.

"A=b c"     cut short: "A=", a part deleted: "A=c", a part doubled: "A==b c", a literal put in: 'A="b c'
3           its neighbours, 0, -3, a literal and its neighbours, or just below a power of a literal
"""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Sequence
from random import Random

_TOKEN = re.compile(r"\d+|[^\W\d_]+|.", re.DOTALL)
"""Splits `v12-rc` into `v`, `12`, `-` and `rc`."""
_PIECE = re.compile(r"""<[^<>]*>|"[^"]*"|'[^']*'|\([^()]*\)|\[[^][]*\]|\{[^{}]*\}|\w+|\s+|.""", re.DOTALL)
"""Splits `f(a, b) <td>` into `f`, `(a, b)`, a space and `<td>`."""
_SIGNS = (*" \n\t\"'\\-+.,:;=/#_%*()[]{}<>|&$@?!~^`0aZ", "\r\n", "  ", "é", "☃", "İ", "\0", "\U0001d4b3")
_SMALL = (0, 0, 1, -1, 2, 3, 9, 10, 11, 12, 13, 20, 24, 31, 59, 60, 99, 100, 101, 111, 255, 256, 365, 999, 1000, 1024)
_LARGE = tuple(base + step for base in (2**15, 2**16, 2**31, 2**32, 2**53, 2**63, 2**64) for step in (-1, 0))
_SPECIAL_FLOATS = (math.nan, math.inf, -math.inf, -0.0, 1e308, 5e-324)
_LONGEST_LITERAL = 40


class Atoms:
    def __init__(self, random: Random, literals: Sequence[str | int | float], texts: Sequence[str]) -> None:
        self._random, self._texts = random, texts or ["a"]
        self._numbers = [each for each in literals if not isinstance(each, str) and abs(each) < 1e30] or [1]
        self._words = [word for each in literals if isinstance(each, str) for word in _words(each)] or ["a"]
        self.large_numbers = True
        """Turned off once they have made calls too slow."""

    def text(self, text: str) -> str:
        choose, pick = self._random.choice, self._random.randint
        tokens = choose((_TOKEN.findall, _TOKEN.findall, _PIECE.findall, list))(text)
        if text.count("\n") > 1 and not pick(0, 2):
            tokens = text.splitlines(keepends=True)
        start = choose((0, len(tokens), *[pick(0, len(tokens))] * 4))
        end = min(len(tokens), start + choose((1, 1, 1, 2, 3, pick(0, len(tokens)))))
        before, middle, after = ("".join(each) for each in (tokens[:start], tokens[start:end], tokens[end:]))
        word, numerals = self._word(), list(re.finditer(r"\d{1,18}", text))
        if numerals and not pick(0, 4):
            numeral = choose(numerals)
            return f"{text[: numeral.start()]}{self.integer(int(numeral[0]))}{text[numeral.end() :]}"
        if middle and not pick(0, 7):
            # One piece is changed wherever it stands, or the text goes on as another does after that piece.
            other = choose(self._texts).partition(middle)[2]
            return choose((text.replace(middle, choose(("", word, choose(tokens)))), before + middle + other))
        return choose(
            (
                *(before + after + middle, middle + before + after),
                *(before, before + word, middle + after, before + after, before + after),
                *(before + middle * 2 + after, before + choose((middle.upper(), middle.lower())) + after),
                *(before + word + middle + after, before + word + middle + after, before + word + after),
                *(before + word + middle + word + after, word, choose(("", word * 2, text * 2, choose(self._texts)))),
            )
        )

    def _word(self) -> str:
        choose = self._random.choice
        other = choose((_TOKEN, _PIECE)).findall(choose(self._texts)[:300]) or [""]
        start = self._random.randrange(len(other))
        borrowed = "".join(other[start : start + choose((1, 1, 2, 4))])
        return choose((choose(self._words), choose(self._words), choose(_SIGNS), choose(_SIGNS), borrowed))

    def integer(self, number: int) -> int:
        choose, literal = self._random.choice, int(self._random.choice(self._numbers))
        power = choose((10, 10, 2, literal if 1 < literal <= 1024 else 1000)) ** choose((1, 2, 2, 3, 4, 6, 9))
        anchor = choose((number, number, literal, literal, choose(_SMALL), choose(_SMALL), power))
        found = choose(
            (
                *(anchor, anchor, anchor + 1, anchor - 1, -anchor, anchor * choose((2, 10, literal))),
                *(anchor // 2, anchor + choose(_SMALL), self._random.randint(0, 2 * abs(anchor) + 10)),
                choose(_LARGE) * choose((1, 1, -1)) if self._random.random() < 0.4 else choose((0, 1, -1)),
            )
        )
        return found if self.large_numbers or abs(found) <= 1024 else found % 100

    def real(self, number: float) -> float:
        choose = self._random.choice
        whole = float(self.integer(int(number) if abs(number) < 1e30 else 1))
        anchor = choose((number, whole, whole, float(choose(self._numbers))))
        near = anchor + choose((0.5, -0.5, 0.1, 0.05, -0.05, -0.01, 0.004, -0.0004, 1e-9))
        special = choose(_SPECIAL_FLOATS) if self.large_numbers and self._random.random() < 0.4 else 0.0
        return float(f"{choose((anchor, anchor, near, near, -anchor, anchor / choose((3, 10, 1e6)), special)):.15g}")


def boundary_numbers(literals: Sequence[str | int | float]) -> list[int | float]:
    """Zero and its neighbours, and the commonest literals with theirs."""
    numbers = Counter(each for each in literals if not isinstance(each, str) and abs(each) < 1e30)
    return list(dict.fromkeys(n + step for n in (0, *dict(numbers.most_common(4))) for step in (0, -1, 1)))


def boundary_texts(text: str, literals: Sequence[str | int | float]) -> list[str]:
    """The text cut short, with other ends, with a boundary for a number in it, and the commonest literals."""
    tokens = _TOKEN.findall(text)
    found = ["", *("".join(tokens[:end]) for end in range(len(tokens))[-8:])]
    found += [text[1:], text[:-1], text + text[-1:], text.swapcase(), f" {text} ", f"{text}\n", f"é{text}"]
    for numeral in list(re.finditer(r"\d+", text))[:3]:
        found += [f"{text[: numeral.start()]}{n}{text[numeral.end() :]}" for n in boundary_numbers(literals)[:6]]
    words = Counter(word for each in literals if isinstance(each, str) for word in _words(each)[:1])
    joined = (each for word in dict(words.most_common(4)) for each in (word + text, text + word))
    return [*found, *dict(words.most_common(12)), *joined]


def _words(literal: str) -> list[str]:
    """A literal whole if it is short, and its pieces, since it may be a pattern or a set of characters."""
    pieces = list(dict.fromkeys(_TOKEN.findall(re.sub(r"\\[sdwbSDWB]|%[sdvqw]", "", literal))))
    is_message = literal.count(" ") > 2 and not re.search(r"[\\^$|]", literal)
    return [] if is_message else [literal] * (len(literal) <= _LONGEST_LITERAL) + pieces[:_LONGEST_LITERAL]
