"""Tells which of some files have a word.

A few questions are answered by looking at each file. After those the index is inverted, so that the cost of a question
no longer grows with the number of files.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence

from goalint.repo.snapshot.trees import by_folder

_SCANS_BEFORE_INVERTING = 400
"""Inverting costs about as much as this many scans."""


class WordIndex:
    def __init__(self, words: Mapping[str, frozenset[str]]) -> None:
        self._words = words
        self._paths: dict[str, list[str]] = {}
        self._is_inverted = False
        self._folders = by_folder(words)

    def having(self, word: str, folder: str | None = None) -> Sequence[str]:
        """The files that have `word`, in the order in which they were given; with `folder`, those in it."""
        if folder is not None:
            return [path for path in self._folders.get(folder, ()) if word in self._words[path]]
        if word not in self._paths and not self._is_inverted:
            if len(self._paths) < _SCANS_BEFORE_INVERTING:
                self._paths[word] = [path for path, words in self._words.items() if word in words]
            else:
                self._invert()
        return self._paths.get(word, ())

    def _invert(self) -> None:
        self._paths, self._is_inverted = defaultdict(list), True
        for path, words in self._words.items():
            for word in words:
                self._paths[word].append(path)
