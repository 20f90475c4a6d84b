"""Parses the words of `[[ … ]]`, `[ … ]` or `test` into the condition that they ask.

    ! -f a -o b = c    # Logic("||", (Logic("!", (Test("-f", a),)), Test("=", b, c)))

The parser is recursive descent. Each analysis evaluates the result on its own kind of state.
"""

from __future__ import annotations

from collections.abc import Sequence

from goalint.base import limits
from goalint.engine.facts.shell import Logic, Test, Word

NUMERIC_TESTS = {"-eq": "==", "-ne": "!=", "-lt": "<", "-le": "<=", "-gt": ">", "-ge": ">="}
"""The arithmetic operator that each stands for."""

_BINARY = frozenset(("=", "==", "!=", "=~", "<", ">", *NUMERIC_TESTS, "-nt", "-ot", "-ef"))
_UNARY = frozenset(f"-{letter}" for letter in "abcdefghknoprstuvwxzGLNORS")


def condition_in(words: Sequence[Word], keyword: bool = False) -> Test | Logic | None:
    """The question in `words`, without their brackets, or None if they ask none. `keyword` is for `[[`."""
    parser = _ConditionParser(words, keyword)
    condition = parser.chain("||", 0)
    return condition if parser.position == len(words) else None


class _ConditionParser:
    def __init__(self, words: Sequence[Word], keyword: bool) -> None:
        self._words = words
        self._texts = [word.bare if keyword else word.literal for word in words]
        self._spellings = {"||": "||", "&&": "&&"} if keyword else {"||": "-o", "&&": "-a"}
        self.position = 0

    def _take(self, text: str) -> bool:
        found = self._texts[self.position : self.position + 1] == [text]
        self.position += found
        return found

    def chain(self, operator: str, depth: int) -> Test | Logic | None:
        """Operands that `operator` joins. `&&` binds more tightly than `||`."""
        operands = []
        while operand := self.chain("&&", depth) if operator == "||" else self._term(depth):
            operands.append(operand)
            if not self._take(self._spellings[operator]):
                return Logic(operator, tuple(operands)) if len(operands) > 1 else operand
        return None

    def _term(self, depth: int) -> Test | Logic | None:
        words = self._words[self.position : self.position + 3]
        texts = self._texts[self.position : self.position + 3]
        if not words or depth > limits.NESTING:
            return None
        if len(words) == 3 and texts[1] in _BINARY:
            self.position += 3
            return Test(texts[1], (words[0], words[2]))
        if len(words) > 1 and self._take("!"):
            operand = self._term(depth + 1)
            return operand and Logic("!", (operand,))
        if len(words) > 1 and self._take("("):
            inner = self.chain("||", depth + 1)
            return inner if self._take(")") else None
        if len(words) > 1 and texts[0] in _UNARY:
            self.position += 2
            return Test(texts[0], (words[1],))
        self.position += 1
        return Test("-n", (words[0],))
