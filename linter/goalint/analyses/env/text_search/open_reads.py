"""Finds the reads of unknown keys that files other than Go, Python and shell may make, each as an escape.

ENV.fetch("DB_#{option.upcase}")      # builds a key from a prefix: DB_{?}
$($(1)_TAG)                           # builds one with a fixed end: {?}_TAG
application.yml                       # its framework lets the environment override each setting: {?}
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from goalint.analyses.env.model import HOLE, Read, Style
from goalint.analyses.env.text_search.data_files import is_comment, is_data
from goalint.analyses.env.text_search.files import files_spelling
from goalint.base.places import Role, Site
from goalint.engine.link.program import Program
from goalint.formats.ci.files import is_makefile
from goalint.formats.prose import is_record

_OVERRIDABLE = (
    # Spring, Quarkus and Micronaut, then .NET.
    (r"application(?:-[\w-]+)?\.(?:ya?ml|properties)|appsettings(?:\.\w+)?\.json", HOLE),
    (r".*\.tf", f"TF_VAR_{HOLE}"),
    (r"gradle\.properties", f"ORG_GRADLE_PROJECT_{HOLE}"),
)
"""The names of files whose settings a key overrides, each with the template of those keys."""

OVERRIDES = "the environment can override each setting in this file"
# Matches what follows a prefix that a name is put after: `#{`, `${`, `$(`, `{{`, `%s`, `" +`, `" .` and `" #name`.
_THEN_A_NAME = r"""[#$]?\{|\$[\w(]|%[sv(]|<%|\\\(|["'`]\s*(?:[+.#&~]|<[<>]|,\s*[a-z$&])"""
# Matches what comes before a prefix that names are picked by: `startsWith("`, `start_with?('` and `/^`.
_PICKS_BY = r"""(?:(?i:starts?_?with\??|(?:has|strip)_?prefix)\((?:[$\w]+, *)?["']|[/"']\^)"""
# Matches `n = $($(call upper,$(1)))`, `$($(1))` and `$(value $(name))`, but not `$($(1)_TAG)`.
_COMPUTES_A_NAME = r"[^#]*(?<!\$)\$[({](?:value )?\$(?:[({](?:\w+ |\w+[)}]{2})|[*@\d][)}])"


def overridable_files(program: Program) -> Iterator[Read]:
    for path in program.snapshot.entries:
        for name, template in _OVERRIDABLE:
            if re.fullmatch(name, path.rpartition("/")[2]) and _is_live(program, path):
                yield Read(template, Site(path), OVERRIDES, Role.PRODUCTION, style=Style.ESCAPE)


def computed_variables(program: Program) -> Iterator[Read]:
    """The first line of each Makefile that reads a variable whose name has no fixed start or end."""
    for path in (path for path in program.snapshot.entries if is_makefile(path) and _is_live(program, path)):
        lines = enumerate((program.snapshot.text_or_none(path) or "").split("\n"), 1)
        if number := next((number for number, line in lines if re.match(_COMPUTES_A_NAME, line)), 0):
            yield Read(HOLE, Site(path, number), "this computes a variable's name", Role.PRODUCTION, style=Style.ESCAPE)


def builders_of(program: Program, key: str) -> Iterator[Read]:
    """The first line of each file that joins a start or an end of the key to something that varies, or picks by it."""
    for cut in (found.start() for found in re.finditer(r"(?<=.)_(?=.)", key)):
        start, end = key[: cut + 1], key[cut:]
        for word, template, pattern in (
            (start, start + HOLE, rf"(?<!\w){re.escape(start)}(?:{_THEN_A_NAME})|{_PICKS_BY}{re.escape(start)}(?!\w)"),
            (end, HOLE + end, rf"""(?:[)}}]|[+.]\s*["']){re.escape(end)}(?!\w)"""),
        ):
            for path, text in files_spelling(program, word, is_data):
                found = (
                    number
                    for number, line in enumerate(text.split("\n") if _is_live(program, path) else (), 1)
                    if (each := re.search(pattern, line)) and not is_comment(line[: each.start()])
                )
                if number := next(found, 0):
                    reason = f"this builds or picks a name of the form {template.replace(HOLE, '…')}"
                    yield Read(template, Site(path, number), reason, Role.PRODUCTION, style=Style.ESCAPE)


def _is_live(program: Program, path: str) -> bool:
    is_own = program.role(path) is Role.PRODUCTION and not program.excluded(path) and not program.language(path)
    return is_own and not is_record(path, "", is_prose=False)
