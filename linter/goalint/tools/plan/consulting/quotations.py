"""Finds where a model's quotation stands in a plan.

    12| - [ ] Send the **whole** file to
    13|   the `support` mailbox.

"send the whole file to the support mailbox" and "12| Send the whole … support mailbox" are both found at line 12. White
space, letter case, emphasis, quotation marks and line numbers do not count. Every other character must match.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from dataclasses import replace
from itertools import accumulate

from goalint.analyses.plans.document import Passage, Plan
from goalint.tools.consult.redaction import redact

_SHORTEST = 9
"""In bytes, so that a few Chinese words are enough."""
_FURTHEST_PART = 600
"""How many characters an ellipsis may stand for."""
_LINES_SHOWN = 3
_IGNORED = re.compile(r"(?m)^\s*(?:\d+\| ?)?\s*(?:[-*>#]+ |\d+[.)] )?(?:\[[ xX]\] )?|[\s`*\\\"'“”\u2018\u2019]")
"""Matches the start of `12| - [ ] Send`, and the characters that do not count."""
_SAME = str.maketrans({"\u2013": "-", "\u2014": "-", "…": "..."})


class Quotations:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        # The model saw the plan with its secrets masked.
        self._lines = redact(plan.text).text.split("\n")
        bare = [_bare(line) for line in self._lines]
        self._text = "".join(bare)
        self._starts = list(accumulate(map(len, bare), initial=0))

    def find(self, quote: str, near: int) -> Passage | None:
        """The quoted lines as a passage. Of several places, it is the one nearest to the line `near`."""
        for words in (quote, *re.findall(r'["“](.+?)["”]', quote)):
            whole = _bare(words).strip(".")
            for parts in ([whole], [part for part in re.split(r"\[?\.{3,}\]?", whole) if part]):
                if places := self._places(parts):
                    return self._passage(*min(places, key=lambda place: abs(place[0] - near)), whole)
        return None

    def _places(self, parts: list[str]) -> list[tuple[int, int]]:
        """The first and last line of each place that has the parts in order."""
        if max((len(part.encode(errors="replace")) for part in parts), default=0) < _SHORTEST:
            return []
        places = []
        for found in re.finditer(re.escape(parts[0]), self._text):
            end = found.end()
            for part in parts[1:]:
                start = self._text.find(part, end, end + _FURTHEST_PART + len(part))
                if start < 0:
                    break
                end = start + len(part)
            else:
                places.append((bisect_right(self._starts, found.start()), bisect_right(self._starts, end - 1)))
        return places

    def _passage(self, first: int, last: int, quote: str) -> Passage:
        passages = self._plan.passages
        if sentence := next((each for each in passages if each.line == first and quote in _bare(each.text)), None):
            return sentence
        above = next((each for each in reversed(passages) if each.line <= first), passages[0])
        text = " ".join(" ".join(self._lines[first - 1 : min(last, first + _LINES_SHOWN - 1)]).split())
        return replace(above, line=first, text=text)


def _bare(text: str) -> str:
    return _IGNORED.sub("", text).translate(_SAME).lower()
