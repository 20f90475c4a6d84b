"""Which of a file's definitions lie inside which, and whose own text each place belongs to.

    class Config:               # the class's own text
        def load(self):         # the method's
            class Local: ...    # that of `Local`, and still the method's, since a function keeps all that is in it

Definitions go by their numbers in the outline, where the module is 0.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence

from goalint.engine.facts.nodes import end_of, start_of
from goalint.engine.facts.outline import Packed


class Nesting:
    def __init__(self, definitions: Sequence[Packed]) -> None:
        self._definitions = definitions
        self.inner: dict[int, list[int]] = {}
        """The `at` of the definitions directly inside each, in order."""
        self._starts: list[int] = [0]
        self._owners: list[list[int]] = [[0]]
        """Those of the text from each of `_starts` to the next."""
        spans = ((start_of(each.at), -end_of(each.at), number) for number, each in enumerate(definitions) if number)
        around = [0]
        for start, _, number in sorted(spans):
            self._leave(around, start)
            self.inner.setdefault(around[-1], []).append(definitions[number].at)
            around.append(number)
            self._mark(around, start)
        self._leave(around, end_of(definitions[0].at) + 1)

    def owners_at(self, offset: int) -> list[int]:
        return self._owners[bisect_right(self._starts, offset) - 1]

    def _leave(self, around: list[int], offset: int) -> None:
        while len(around) > 1 and (end := end_of(self._definitions[around[-1]].at)) <= offset:
            around.pop()
            self._mark(around, end)

    def _mark(self, around: list[int], offset: int) -> None:
        self._starts.append(offset)
        self._owners.append([*(each for each in around[1:-1] if not self._definitions[each].is_class), around[-1]])
