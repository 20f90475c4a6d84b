"""Puts generated Go declarations into a file that imports exactly what they use."""

from __future__ import annotations

import re
from collections.abc import Iterable

_IMPORT = re.compile(r'import (\w+) "(.+)"')
"""Matches `import http "net/http"`."""
_NOT_CODE = re.compile(r'"(?:\\.|[^"\\\n])*"|//.*')
"""Matches a string, or `// a comment`."""


def go_file(preamble: Iterable[str], declarations: Iterable[str]) -> str:
    """`preamble` has the package clause, each import that might be needed with its name, and more declarations."""
    pieces = list(dict.fromkeys(preamble))
    clause = next(piece for piece in pieces if piece.startswith("package "))
    known = {found[1]: found[2] for piece in pieces if (found := _IMPORT.fullmatch(piece))}
    shared = [piece for piece in pieces if piece != clause and not _IMPORT.fullmatch(piece)]
    body = "\n\n".join([*declarations, *shared])
    used = set(re.findall(r"(?<![\w.])(\w+)\.[A-Z]", _NOT_CODE.sub("", body)))  # The `http` of `http.Get`.
    imports = [
        f'\t{"" if path.rpartition("/")[2] == name else f"{name} "}"{path}"\n'
        for name, path in sorted(known.items(), key=lambda pair: pair[1])
        if name in used
    ]
    return f"{clause}\n\nimport (\n{''.join(imports)})\n\n{body}\n"
