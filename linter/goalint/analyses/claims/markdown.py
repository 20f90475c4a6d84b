"""Finds the rows of a registry, a project's list of its keys, that is a Markdown page.

    | `APP_PORT` | 80 |          a cell in a table's column of keys
    ### APP_PORT                 a heading
    - `APP_PORT`: the port       a list's item
    **APP_PORT** (default 80)    a definition: a line that starts a paragraph, or follows another definition
    Set APP_PORT to 80.          no row, since it is a sentence

The last three are *entries*. What stands under an entry describes it, and holds no row but a heading. Nothing is a row
when it is struck out, or under "Removed".
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from goalint.analyses.claims.tables import REMOVED_HEADING, RegistryRow, is_key

# Matches the title of a column of keys, such as `Environment variable`.
_KEY_HEADER = r"(?i)\b(?:env\w*|var\w*|keys?|flags?|settings?)\b"
# Matches what is struck out, the targets of links, HTML tags, and a number or a task's box at the start.
_DECORATION = r"~~.*?~~|<(del|s)>.*?</\1>|\]\([^)]*\)|<[^<>]*>|^\d[\d.]*\s|^\[[ xX]\]"
# Matches `APP_A` or `APP_A=1, APP_B`, with the rest of the text, but not `README.md` or `ADR-7`.
_OPENING = r"(?P<keys>{key}(?:(?:[\s,/|]|\band\b|\bor\b)+{key})*)\s*(?P<rest>.*)".format(
    key=r"[A-Z_][A-Z0-9_]*[A-Z0-9](?![.(-]?\w|\(\))(?:=\S*)?"
)
# Matches what parts a key from its description: nothing, `: `, ` - ` or ` (`.
_SEPARATOR = r"$|[:=(|#\u2013\u2014\u2192-]"
_LABELS = ("NOTE", "TODO", "TIP", "WARNING", "IMPORTANT", "CAUTION", "FAQ", "API", "CLI")
_FEW_ENTRIES = 5
"""Beside a table, entries are remarks unless they add more keys than this, and than twice the table's."""


class _Entry(NamedTuple):
    row: RegistryRow
    group: object
    """The same for the items of one list, for the headings of one level, and for all definitions."""
    is_plain: bool
    """The key is set apart from what follows it, so the text is no sentence about the key."""
    is_marked: bool
    """The key has an underscore or is in backticks, so it is no ordinary word in capitals."""


def rows(text: str) -> list[RegistryRow]:
    tables, entries = _parts(text)
    tabled = [row for table in tables for row in _column_of_keys(table)]
    # An entry is vouched for by a sure one of its group. With none on the page, a list of sentences will do.
    groups = {entry.group for entry in entries if entry.is_plain and entry.is_marked}
    groups = groups or {entry.group for entry in entries if "_" in entry.row.key and isinstance(entry.group, int)}
    listed = [entry.row for entry in entries if entry.group in groups and (entry.is_plain or entry.is_marked)]
    added = {row.key for row in listed} - {row.key for row in tabled}
    return tabled if tabled and len(added) <= max(_FEW_ENTRIES, 2 * len(tabled)) else tabled + listed


def _parts(text: str) -> tuple[list[list[tuple[int, list[str]]]], list[_Entry]]:
    """Each table, as rows of a line and its cells with the header first, and what may be entries."""
    from markdown_it import MarkdownIt

    tables: list[list[tuple[int, list[str]]]] = []
    entries: list[_Entry] = []
    removed = described = ""  # The level, such as `h2`, of the "Removed" heading and of the entry that we are under.
    lists: list[tuple[int, bool]] = []  # For each open list, its first line and whether it only describes.
    is_lead = False  # Whether a list that opens next belongs to an entry, or to "Removed:".
    tokens = MarkdownIt("commonmark").enable("table").disable("inline").parse(text)
    for place, (token, following) in enumerate(pairwise(tokens)):
        line, content = token.map[0] + 1 if token.map else 0, following.content
        if token.type == "heading_open":
            if not removed or token.tag <= removed:
                removed = token.tag if re.match(REMOVED_HEADING, content) else ""
            found = [] if removed else [each for each in _entries(content, line, token.tag) if each.is_plain]
            if not described or token.tag <= described:
                described = token.tag if any(each.is_marked for each in found) else ""
            entries, is_lead = entries + found, False
        elif token.type.endswith("_list_open"):
            lists.append((line, is_lead or any(describes for _, describes in lists)))
        elif token.type.endswith("_list_close"):
            lists.pop()
            is_lead = False
        elif removed:
            continue
        elif token.type == "table_open":
            tables.append([])
        elif token.type == "tr_open":
            tables[-1].append((line, []))
        elif token.type in ("th_open", "td_open"):
            tables[-1][-1][1].append(content)
        elif token.type == "paragraph_open" and not described and not (lists and lists[-1][1]):
            if lists and tokens[place - 1].type != "list_item_open":
                continue
            found = _entries(content, line, lists[-1][0]) if lists else list(_definitions(content, line))
            entries += found
            is_lead = any(each.is_marked for each in found) or bool(re.match(rf"{REMOVED_HEADING}.{{0,30}}:", content))
    return tables, entries


def _definitions(paragraph: str, first_line: int) -> Iterator[_Entry]:
    """A line that is only a key may be the middle of a wrapped sentence, unless the paragraph opens with one."""
    for line, text in enumerate(paragraph.split("\n"), first_line):
        found = [each for each in _entries(text, line, "definition") if each.is_plain and each.is_marked]
        if not found and line == first_line and not text.endswith(":"):
            return
        yield from found


def _entries(text: str, line: int, group: object) -> list[_Entry]:
    keys, rest = _opening_keys(text.partition("\n")[0])
    is_plain = bool(re.match(_SEPARATOR, rest))
    return [
        _Entry(RegistryRow(key, line), group, is_plain, "_" in key or f"`{key}" in text)
        for key in keys
        if key not in _LABELS
    ]


def _column_of_keys(table: list[tuple[int, list[str]]]) -> list[RegistryRow]:
    """The best column has a title such as `Variable`, or failing that, a key with an underscore."""
    (_, titles), *body = table
    columns = [
        [RegistryRow(key, line) for line, cells in body for key in _opening_keys(cells[place].replace(":", " "))[0]]
        for place in range(len(titles))
    ]
    ranks = [
        (bool(re.search(_KEY_HEADER, title)) and bool(column), any("_" in row.key for row in column))
        for title, column in zip(titles, columns, strict=True)
    ]
    return columns[ranks.index(max(ranks))] if any(max(ranks)) else []


def _opening_keys(text: str) -> tuple[list[str], str]:
    """The keys that a text opens with, as in "`APP_HOST` / `APP_PORT` (required)", and the rest of it."""
    plain = re.sub(r"[`*\[\]\\${}\"']", "", re.sub(_DECORATION, " ", text[:1000])).strip(" ,/")
    found = re.match(_OPENING, re.sub(r"(?<!\w)__(\w+?)__(?!\w)", r"\1", plain))
    if not found:
        return [], plain
    words = re.split(r"[\s,/|]+", re.sub(r"=\S*", "", found["keys"]))
    return list(filter(is_key, words)), found["rest"]
