"""Finds the keys that code in another language surely reads, at that language's own environment API.

    process.env.APP_PORT                 // reads APP_PORT
    const {APP_HOST} = process.env       // reads APP_HOST
    ENV["APP_#{name}"]                   // reads APP_{?}
    process.env.APP_MODE = "fast"        // no read

Whatever is less sure is left to `foreign.py`, which makes a doubt of it.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from goalint.analyses.env.model import HOLE, Read
from goalint.analyses.env.text_search.languages import JAVASCRIPT, language_of
from goalint.analyses.env.text_search.lexing import Source
from goalint.base.places import Role, Site

_MINIFIED_LINE = 500
"""The mean length of a line from which a file is taken to be a bundle."""
# Matches `"APP_X")`, and the `"APP_" +` or `"APP_${` of a key that goes on.
_QUOTED = r"""\s*[@L]?(?P<quote>["'`])(?P<key>[A-Za-z_]\w*+)"""
_QUOTED += r"(?:(?P=quote)\s*(?:[)\]}]|(?=,))|(?P<more>[$#]\{|\$\w|(?P=quote)\s*(?:\+|\.|<>)))"
# Matches `APP_X` after `process.env.` or `$ENV{`, but not a method's name.
_BARE = r"(?<=[.:{])(?P<name>[A-Za-z_]\w*+)(?![($])\}?"
# Matches `{ A, B: b = 1 } = process.env` and `{ A } from "$env/static/private"`.
_UNPACKED = (
    r"\{([^{}]*+)\}\s*(?::\s*[\w.]+\s*)?"
    r"""(?:=\s*(process\.env|Bun\.env)(?![\w.?\[])|from\s*["'](\$env/static)/)"""
)


def reads_in(path: str, text: str) -> tuple[Read, ...]:
    language = language_of(path, text)
    if not language or not language.reads or not re.search(rf"{language.reads}|\}}\s*=\s*\w+\.env|\$env/", text):
        return ()
    lines = text.split("\n")
    if len(text) > _MINIFIED_LINE * (len(lines) + 1):
        return ()
    source = Source(text, language)
    reads = {}
    for key, position, via in (*_at_api(source), *(_unpacked(source) if language is JAVASCRIPT else ())):
        site = Site(path, source.line(position))
        feed = " ".join(lines[site.line - 1][:200].replace(key, "…").split())
        role = Role.PRODUCTION if position < source.tests_start else Role.TEST
        reads[site, key] = Read(key, site, via, role, feeds=frozenset([f"`{feed}`"]))
    return tuple(reads[place] for place in sorted(reads))


def _at_api(source: Source) -> Iterator[tuple[str, int, str]]:
    """Each key, with its position and its API."""
    # The API is no member of something else, though it may follow the dots of a spread.
    pattern = rf"(?<![\w$>])(?<![\w)\]]\.)(?<!\w::)(?P<api>{source.language.reads})(?:{_QUOTED}|{_BARE})"
    for found in re.finditer(pattern, source.code):
        is_set = re.match(r"\s*=(?![=~>])", source.code[found.end() : found.end() + 40])
        is_dropped = re.search(r"\b(?:delete|unset)[ (]*\Z", source.before(found.start())[-20:])
        if not is_set and not is_dropped and source.string_around(found.start()) is None:
            group = "key" if found["key"] else "name"
            yield found[group] + HOLE * bool(found["more"]), found.start(group), found["api"].rstrip("?!.:,([{")


def _unpacked(source: Source) -> Iterator[tuple[str, int, str]]:
    for found in re.finditer(_UNPACKED, source.code):
        if source.string_around(found.start()) is None:
            for name in re.finditer(r"(?:\A|,)\s*([A-Za-z_]\w*)\s*(?=[,:=]|as\b|\Z)", found[1]):
                position = found.start(1) + name.start(1)
                if source.string_around(position) is None:
                    yield name[1], position, found[2] or found[3]
