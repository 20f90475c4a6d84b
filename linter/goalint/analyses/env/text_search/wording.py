"""Tells from the text around a key whether it is only spoken of, or set, or may be asked for.

APP_PORT was removed in 2.0       prose
APP_PORT=80                       an entry
{{ env "APP_PORT" }}              neither
"""

from __future__ import annotations

import re
from collections.abc import Iterator

# Matches what asks for the key that follows it: `${`, `%(`, `{{ .Env.`, `env:`, `!env `, `--from ` and `getenv("`.
_ASKS = (
    r"""(?i)(?:[$%{]|[$%][{(]|\{\{[^{}]*|\w\.|\[["']?|!\w+ +|(?<!\S)--?[a-z][\w-]* |printenv """
    r"""|env\w*(?::|=|\(["']?|\W+["']))\Z"""
)
# Matches two words in a row, as in `is gone`.
_WORDS = r"(?<![\w./$-])[A-Za-z][a-z']*[,:;)]? +\(?[a-z']+(?![\w(/=-])"
# Matches a word that sentences have and commands seldom do, such as `the` or `removed`, or three in a row.
_OF_A_SENTENCE = (
    r"(?i)(?<![\w./$-])(?:an?|the|is|are|was|were|be|been|has|have|must|should|no|not|to|of|for|by|with|via|when|instead"
    r"|than|it|this|that|now|as|on|at|or|and|[a-z]{3,}(?:ed|ing|ly)|[a-z]+ [a-z]+ [a-z]+)(?![\w(/=-])"
)
_REACH = 200
"""How many characters before and after the key are looked at."""


def occurrences(text: str, word: str) -> Iterator[re.Match[str]]:
    """Each place where `text` has the whole word."""
    return re.finditer(rf"(?<!\w){re.escape(word)}(?!\w)", text)


def is_prose(text: str, key: str) -> bool:
    """Whether each mention of the key in a string of code stands among words, and is no option's value."""
    return all(in_sentence(text, *found.span(), patterns=(_WORDS,)) for found in occurrences(text, key))


def in_sentence(text: str, start: int, end: int, patterns: tuple[str, ...] = (_WORDS, _OF_A_SENTENCE)) -> bool:
    before = text[max(start - _REACH, 0) : start].rpartition("\n")[2]
    after = text[end : end + _REACH].partition("\n")[0]
    if before.endswith('"') and after.startswith('"') and re.match(r'"\s*(?:[,\])}:]|$)', after):
        return False  # It is a whole string, whatever stands beside it.
    line = f"{before}key{after}"
    return not re.search(_ASKS, before) and all(re.search(pattern, line) for pattern in patterns)


def is_entry(text: str, key: str) -> bool:
    """Whether each mention of the key gives it a plain value, as `KEY=1` and `KEY=%d` do, and `KEY=(.*)` does not."""
    return all(
        re.match(r"""=[\w%{"'/:-]""", text[found.end() :]) and not re.search(_ASKS, text[: found.start()][-_REACH:])
        for found in occurrences(text, key)
    )
