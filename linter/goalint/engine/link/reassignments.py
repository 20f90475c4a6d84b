"""Finds the definitions that may assign a variable, by their text.

A name such as `config` is spelled all over a package, and assigned in few places. Only those are parsed, and an answer
that rests on the search depends on no other.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cache

from goalint.engine.flow.effects import MUTATING_METHODS
from goalint.engine.link.files import Definition
from goalint.engine.link.program import Program

REASSIGNED = "~"
"""Marks a name in `Program.searched` for which only the definitions that `may_assign` it count."""


def assigning(program: Program, name: str, paths: Iterable[str]) -> list[Definition]:
    """The definitions in these files that `may_assign` the name."""
    words = program.words(paths)
    program.searched.update(f"{REASSIGNED}{name}@{folder}" for folder in {path.rpartition("/")[0] for path in words})
    files = program.files(program.matching(_change_of(name), [path for path in words if name in words[path]]))
    return [where for file in files for where in file.spelling(name) if may_assign(where, name)]


def may_assign(where: Definition, name: str) -> bool:
    return _change_of(name).search(where.own_source) is not None


@cache
def _change_of(name: str) -> re.Pattern[bytes]:
    """Matches `name = `, `name[key] += `, `name, other = `, `name++`, `name.append(` and `&name`."""
    methods = "|".join(sorted(MUTATING_METHODS))
    change = rf"\b(?:\[.*\]|, [\w, .]+)?(?: *[-+|]?=[^=]|\+\+|\.(?:{methods})\()"
    word = re.escape(name)
    # The pattern starts with the word, since such a one is found far sooner.
    return re.compile(rf"{word}(?:(?<=&{word})|(?<!\w{word}){change})".encode())
