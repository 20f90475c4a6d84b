"""Finds the `protected` patterns that are written for a shell or for Windows, and so protect nothing.

    gates/{lint,test}.sh      write gates/lint.sh and gates/test.sh
    gates\\test.sh             write gates/test.sh

A plain pattern that matches nothing is no mistake: it keeps a change from adding that path.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from goalint.base.patterns import matcher
from goalint.repo.snapshot.trees import Snapshot

_SHOWN = 8


def is_dead(pattern: str, trees: Iterable[Snapshot]) -> bool:
    """Whether a pattern has braces or backslashes, and matches no path of any of the trees."""
    if not any(letter in pattern for letter in "{}\\"):
        return False
    matches = matcher((pattern.removeprefix("!"),))
    return not any(matches(path) for tree in trees for path in tree.entries)


def rewritten(pattern: str) -> str:
    """The gitignore patterns that were likely meant, as entries of a list."""
    meant = list(islice(_expanded(re.sub(r"\\+(?![\[\] #!{}])", "/", pattern[:500]).removeprefix("./")), _SHOWN + 1))
    return ", ".join([*(f"'{each}'" for each in meant[:_SHOWN]), *("…" for _ in meant[_SHOWN:])])


def _expanded(pattern: str) -> Iterator[str]:
    braces = re.search(r"\{([^{}]*)\}", pattern)
    if not braces:
        yield re.sub(r"[{}]", "", pattern)
        return
    for choice in braces[1].split(","):
        yield from _expanded(pattern[: braces.start()] + choice.strip() + pattern[braces.end() :])
