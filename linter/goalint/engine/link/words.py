"""The words of a source text, from which the files worth parsing are picked.

Besides plain words there are marked ones, which say how a name may be used. They err on the side of too many.
"""

import re
import unicodedata

from goalint.engine.facts.outline import Language

ASSIGNED = "="
"""A field of this name is assigned or filled."""
DECLARED = ":"
"""A Go package declares this name."""
DEFINED = "("
"""A method of this name is defined."""
EXTENDED = "<"
"""A Python class inherits from this name."""
IMPORTED = ">"
"""A package or module of this name is imported."""
MARKS = ASSIGNED + DECLARED + DEFINED + EXTENDED + IMPORTED

_WORD_BYTES = bytes(byte if chr(byte).isalnum() or byte == ord("_") or byte > 127 else 32 for byte in range(256))
_ASSIGNMENT = (
    rb"\.(\w++)(?: *[-+|]?=[^=]|\[[^]\n]*+\] ?=[^=]|\.(?:append|extend|add|update)\(|: [^=\n]++= |, [\w., ]++= )"
)
# Each pattern's group holds the names.
_MARKS = {
    Language.GO: (
        (ASSIGNED, _ASSIGNMENT),
        (DECLARED, rb"\n(?:func|type|var|const) (\w++(?:, \w++)*+|(?<!func )\([^\n]*+(?:\n(?!\))[^\n]*+)*+)"),
        (DEFINED, rb"func ?\([^()]*+\) *(\w++)\("),
        (IMPORTED, rb'/([\w.-]++)"(?=\n| //)'),
    ),
    Language.PYTHON: (
        (ASSIGNED, _ASSIGNMENT),
        (DEFINED, rb"def (\w+)"),
        (EXTENDED, rb"class \w+(?:\[[^]]*+\])?\(([^)]*+)"),
        (IMPORTED, rb"from ([\w.]++) import"),
        (IMPORTED, rb"import(?:_module)? ?(\([^)]*+|[\w., ]++)"),
    ),
    Language.SHELL: (),
}


def words_in(source: bytes, language: Language) -> set[str]:
    if not source.isascii() and language is Language.PYTHON:
        # Python compares identifiers in this form.
        source = unicodedata.normalize("NFKC", source.decode(errors="replace")).encode(errors="replace")
    words = _split(source)
    for mark, pattern in _MARKS[language]:
        words.update([mark + word for word in _split(b" ".join(re.findall(pattern, source)))])
    return words


def _split(source: bytes) -> set[str]:
    return set(source.translate(_WORD_BYTES).decode(errors="replace").split())
