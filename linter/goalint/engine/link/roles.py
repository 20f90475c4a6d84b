"""What a path says about a file: its language, and whether a toolchain takes it for a test or an example."""

import re
from functools import cache

from goalint.base.places import Role
from goalint.engine.facts.outline import Language
from goalint.engine.language import BY_SUFFIX, FILE_SUPPORT, is_test_by_convention, support_by_name
from goalint.repo.snapshot.trees import EXECUTABLE

SHEBANG_BYTES = 200
_EXAMPLE_FOLDERS = frozenset({"examples", "example", "_examples", "docs", "doc"})
_OTHER_SUFFIXES = frozenset(
    """md mdx rst adoc txt html htm css scss json jsonl yml yaml toml xml csv tsv lock sum mod sql proto po mo map snap
    golden log patch diff png jpg jpeg gif svg ico webp pdf mp3 mp4 wav woff woff2 ttf otf eot zip gz tar jar whl so a
    wasm pyc pyi js mjs cjs jsx ts tsx vue c h cc cpp s rs java kt rb php cs swift""".split()  # noqa: SIM905
)
"""The suffixes of documents, data, media and other languages' code."""


@cache
def language_by_name(path: str) -> Language | None:
    """By the suffix, in any letter case."""
    _, dot, suffix = path.rpartition("/")[2].rpartition(".")
    support = BY_SUFFIX.get(suffix.lower()) if dot else None
    return support.language if support else None


def may_be_script(path: str, mode: str) -> bool:
    """Whether the first line is worth reading for the file's language: it is executable, or of no well-known kind."""
    _, dot, suffix = path.rpartition("/")[2].rpartition(".")
    return mode == EXECUTABLE or not dot or suffix.lower() not in _OTHER_SUFFIXES


def language_by_shebang(data: bytes) -> Language | None:
    """The language of the first interpreter that a line such as `#!/usr/bin/env python3` names."""
    scripted = [each for each in FILE_SUPPORT.values() if each.interpreters]
    groups = b"|".join(b"(?P<%b>%b)" % (each.language.encode(), each.interpreters) for each in scripted)
    # After any byte-order mark and `#!`, the name of the group that matches is the language.
    found = re.match(rb"(?:\xef\xbb\xbf)?#![^\n]*?[/ !](?:%b)" % groups, data[:SHEBANG_BYTES])
    return Language(found.lastgroup) if found and found.lastgroup else None


@cache
def role_by_name(path: str) -> Role:
    """The role that a file has unless production code imports, sources or launches it."""
    support = support_by_name(path)
    if support.has_test_role(path) if support else is_test_by_convention(path):
        return Role.TEST
    return Role.PRODUCTION if _EXAMPLE_FOLDERS.isdisjoint(path.split("/")[:-1]) else Role.EXAMPLE


def is_test_only(path: str) -> bool:
    """Whether a file's toolchain leaves it out of every program."""
    support = support_by_name(path)
    return support is not None and support.is_test_only(path)
