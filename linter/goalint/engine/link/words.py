"""The words of a source text, from which the files worth parsing are picked.

Besides plain words there are marked ones, which say how a name may be used: `a.port = 1` has `a`, `port`, `1` and
`=port`. They come from patterns and not from parsing, so they err on the side of too many.
"""

import re
from collections.abc import Iterator

from goalint.engine.facts.outline import Language
from goalint.engine.language import FILE_SUPPORT

ASSIGNED = "="
"""A field of this name is assigned or filled."""
DECLARED = ":"
"""The top level declares this name."""
DEFINED = "("
"""A method of this name is defined."""
EXTENDED = "<"
"""A class inherits from this name."""
IMPORTED = ">"
"""A package or module of this name is imported."""
MARKS = ASSIGNED + DECLARED + DEFINED + EXTENDED + IMPORTED

_SPACE = ord(" ")
# A table for `bytes.translate` that turns each byte that cannot be in a word into a space.
_WORD_BYTES = bytes(byte if chr(byte).isalnum() or byte == ord("_") or byte > 127 else _SPACE for byte in range(256))
ASSIGNMENT = (
    rb"\.(\w++)(?: *[-+|]?=[^=]|\[[^]\n]*+\] ?=[^=]|\+\+|: [^=\n]++= |, [\w., ]++= "
    rb"|\.(?:append(?:left)?|extend|add|update|insert|setdefault)\()"
)
"""The pattern of `ASSIGNED`, which matches `a.name = 1`, `a.name[key] = 1` and `a.name.append(1)`."""


def words_in(source: bytes, language: Language) -> set[str]:
    support = FILE_SUPPORT[language]
    source = support.normalised(source)
    words = _split(source)
    for mark, pattern in support.word_marks:
        words.update([mark + word for word in _split(b" ".join(re.findall(pattern, source)))])
    return words


def places_of(word: str, source: bytes) -> Iterator[int]:
    """The offsets at which a plain word stands."""
    text = word.encode(errors="replace")
    at = source.find(text) if text and _SPACE not in text.translate(_WORD_BYTES) else -1
    while at >= 0:
        end = at + len(text)
        if (not at or _WORD_BYTES[source[at - 1]] == _SPACE) and (
            end == len(source) or _WORD_BYTES[source[end]] == _SPACE
        ):
            yield at
        at = source.find(text, end)


def file_word(path: str) -> str:
    """The first word of a file's name, which code that imports or opens the file has to spell."""
    return re.split(r"\W", path.rpartition("/")[2].removeprefix("."))[0]


def _split(source: bytes) -> set[str]:
    return set(source.translate(_WORD_BYTES).decode(errors="replace").split())
