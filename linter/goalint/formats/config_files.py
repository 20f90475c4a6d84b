"""Reads TOML, INI, YAML and JSON settings alike, as values with their keys and lines.

[tool.ruff]
select = ["E", "F"]     # Entry(("tool", "ruff", "select"), "E", 2), and another for "F"
"""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator
from typing import NamedTuple

from goalint.base.errors import Unreadable
from goalint.base.yamlfile import Node, parse_yaml

ITEM = "#"
"""Starts the key of a mapping in a list: `rules: [{path: a}]` has the keys `rules`, `#0` and `path`."""

_TOML = (".toml", "staticcheck.conf")
_LIST_LINES = 50
"""How far below the item before it an item of a TOML list is looked for."""


class Entry(NamedTuple):
    """One value. A list, and a value of several lines in an INI file, give one for each item."""

    keys: tuple[str, ...]
    value: str
    line: int


def entries_in(path: str, text: str, whole_lists: tuple[str, ...] = ()) -> list[Entry]:
    """Raises `Unreadable`. Under the TOML keys in `whole_lists`, a list of words is one command."""
    try:
        if path.endswith((".yml", ".yaml", ".json")):
            return list(_yaml_entries(parse_yaml(text.replace("\t", " ") if path.endswith("json") else text), ()))
        return list(_toml_entries(text, whole_lists) if path.endswith(_TOML) else _ini_entries(text))
    except RecursionError:
        raise Unreadable("it nests deeper than goalint follows") from None


def _yaml_entries(node: Node, keys: tuple[str, ...]) -> Iterator[Entry]:
    if node.text is not None and keys:
        yield Entry(keys, node.text, node.line)
    for key, child in node.items():
        yield from _yaml_entries(child, (*keys, key))
    for place, child in enumerate(node.elements()):
        yield from _yaml_entries(child, (*keys, f"{ITEM}{place}") if child.items() else keys)


def _toml_entries(text: str, whole_lists: tuple[str, ...]) -> Iterator[Entry]:
    import tomllib

    try:
        document = tomllib.loads(text)
    except ValueError as error:
        line = re.search(r"at line (\d+)", str(error))
        raise Unreadable(f"it is not valid TOML: {error}", int(line[1]) if line else 1) from None
    lines, starts = text.split("\n"), _toml_lines(text)

    def entries(value: object, keys: tuple[str, ...], line: int) -> Iterator[Entry]:
        line = starts.get(keys, line)
        if isinstance(value, dict):
            for key, child in value.items():
                yield from entries(child, (*keys, key), line)
        elif isinstance(value, list):
            for place, child in enumerate(value):
                if isinstance(child, list) and keys[-1] in whole_lists:
                    child = shlex.join(word for word in child if isinstance(word, str))
                # tomllib keeps no lines, so an item is placed where its first word next stands in quotes.
                first = str(child).partition(" ")[0]
                nearby = range(line, min(line + _LIST_LINES, len(lines) + 1))
                line = next((n for n in nearby if re.search(f"[\"']{re.escape(first)}[\"' ]", lines[n - 1])), line)
                yield from (
                    entries(child, (*keys, f"{ITEM}{place}"), line)
                    if isinstance(child, dict)
                    else [_entry(keys, child, line)]
                )
        else:
            yield _entry(keys, value, line)

    return entries(document, (), 1)


def _entry(keys: tuple[str, ...], value: object, line: int) -> Entry:
    return Entry(keys, str(value).lower() if isinstance(value, bool) else str(value), line)


def _toml_lines(text: str) -> dict[tuple[str, ...], int]:
    """The line of each table and key, which tomllib does not tell."""
    found: dict[tuple[str, ...], int] = {}
    counts: dict[tuple[str, ...], int] = {}
    table: tuple[str, ...] = ()
    for number, line in enumerate(text.split("\n"), 1):
        # Matches `[table]`, `[[table]]` or `key =`.
        start = re.match(r"""\s*(\[{0,2})\s*((?:[\w. -]|"[^"]*"|'[^']*')+)(\]{1,2}\s*(?:#|$)|=)""", line[:500])
        if not start:
            continue
        opening, dotted, ending = start.groups()
        if bool(opening) == (ending != "="):
            keys = tuple(part.strip("\"'") for part in re.findall(r"""[\w-]+|"[^"]*"|'[^']*'""", dotted))
            if opening == "[[":
                counts[keys] = counts.get(keys, -1) + 1
                keys = (*keys, f"{ITEM}{counts[keys]}")
            table = keys if opening else table
            found.setdefault(keys if opening else (*table, *keys), number)
    return found


def _ini_entries(text: str) -> Iterator[Entry]:
    """configparser reads the same, but keeps no lines."""
    section, key, pending, first = "", "", "", 0
    for number, line in enumerate(text.split("\n"), 1):
        value = re.sub(r"(?:^|\s)[#;].*", "", line).strip()
        if header := re.match(r"\[(.+)\]", line):
            section, key = header[1].strip(), ""
            continue
        if not (key and line[:1].isspace()) and (row := re.match(r"([^=:]+)[=:](.*)", value)):
            key, value = row[1].strip(), row[2].strip()
        first = first if pending else number
        pending += value.removesuffix("\\")
        if key and pending and not value.endswith("\\"):
            yield Entry((section, key), pending, first)
            pending = ""
