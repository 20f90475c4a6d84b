"""Finds the rows of a registry, a project's list of its keys, that is a JSON or YAML document or a Markdown table.

    APP_PORT: 80              a mapping's key
    - APP_PORT=80             a list's item
    - {name: APP_PORT}        a record's name
    | `APP_PORT` | 80 |       a cell in the column of keys

No schema is given, so a key is known by being in capitals.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from goalint.base.yamlfile import Node, parse_documents

# Matches `APP_PORT`.
_KEY = r"[A-Z_][A-Z0-9_]*[A-Z0-9]"
# Matches the field that names a record: `name`, `env_var` or `key`.
_KEY_FIELDS = r"(?i)(?:env(?:ironment)?)?[-_ ]?(?:name|key|var|variable|flag|id)?"
# Matches the title of a column of keys, such as `Environment variable`.
_KEY_HEADER = r"(?i)\b(?:env\w*|var\w*|keys?|flags?|settings?)\b"
# Matches `Removed` and `retired settings`.
_REMOVED_HEADING = r"(?i)\W*(?:removed|retired|deleted)\b"


class RegistryRow(NamedTuple):
    key: str
    line: int


def json_rows(text: str) -> list[RegistryRow]:
    # JSON is YAML, but for tabs and the escapes of surrogate pairs. People also leave comments and fences in it.
    text = re.sub(r"(?m)^[ \t]*(?://|```).*", "", text)
    return yaml_rows(re.sub(r"\t|\\u[dD][89a-fA-F]", " ", text))


def yaml_rows(text: str) -> list[RegistryRow]:
    """The keys of a mapping, the items of a list, or the names of its records, at any depth."""
    documents = parse_documents(text)
    if rows := [row for document in documents for row in _rows_in(document)]:
        return rows
    values = (node for document in documents for node in document.walk())
    return [
        RegistryRow(node.text, node.line) for node in values if node.text and "_" in node.text and _is_key(node.text)
    ]


def _is_key(text: str) -> bool:
    return re.fullmatch(_KEY, text) is not None


def _rows_in(node: Node) -> Iterator[RegistryRow]:
    for element in node.elements():
        key = (element.text or "").partition("=")[0]
        yield from [RegistryRow(key, element.line)] if _is_key(key) else _rows_in(element)
    if own := _record_name(node):
        yield own
        return
    for name, value in node.items():
        is_heading = not _is_key(name) or ("_" not in name and any("_" in row.key for row in _members(value)))
        if not is_heading:
            yield RegistryRow(name, node.key_lines[name])
        # A list of what was removed, and a schema's list of what is required, declare nothing.
        elif not re.match(_REMOVED_HEADING, name) and not (name == "required" and value.elements()):
            yield from _rows_in(value)


def _record_name(node: Node) -> RegistryRow | None:
    fields = sorted(node.items(), key=lambda field: not field[0].lower().startswith("env"))
    names = (value for name, value in fields if re.fullmatch(_KEY_FIELDS, name) and _is_key(value.text or ""))
    return next((RegistryRow(value.text or "", value.line) for value in names), None)


def _members(group: Node) -> list[RegistryRow]:
    """What stands directly under a name in capitals that may be a heading, such as `DATABASE:`."""
    names = [name for name, _ in group.items()] + [element.text or "" for element in group.elements()]
    records = (_record_name(element) for element in group.elements())
    return [RegistryRow(name, group.line) for name in names if _is_key(name)] + [record for record in records if record]


def markdown_rows(text: str) -> list[RegistryRow]:
    """The keys in each table's column of keys. A row that is struck out, or under "Removed", is none."""
    rows: list[RegistryRow] = []
    for header, *body in _tables(text):
        columns = [
            [RegistryRow(key, line) for line, cells in body for key in _cell_keys(cells[place])]
            for place in range(len(header[1]))
        ]
        # The best column has a title such as `Variable`, or failing that, a key with an underscore.
        ranks = [
            (bool(re.search(_KEY_HEADER, title)) and bool(column), any("_" in row.key for row in column))
            for title, column in zip(header[1], columns, strict=True)
        ]
        if any(max(ranks)):
            rows += columns[ranks.index(max(ranks))]
    return rows


def _tables(text: str) -> Iterator[list[tuple[int, list[str]]]]:
    """Each table as rows of a line and its cells, the header first."""
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark").enable("table").disable("inline")
    table: list[tuple[int, list[str]]] = []
    removed_heading, opened = "", None
    for token in parser.parse(text):
        if token.type == "tr_open" and token.map:
            table.append((token.map[0] + 1, []))
        elif token.type == "inline" and table:
            table[-1][1].append(token.content)
        elif token.type == "table_close":
            if not removed_heading:
                yield table
            table = []
        elif opened and opened.type == "heading_open" and (not removed_heading or opened.tag <= removed_heading):
            removed_heading = opened.tag if re.match(_REMOVED_HEADING, token.content) else ""
        opened = token


def _cell_keys(cell: str) -> list[str]:
    """The keys that a cell opens with, as in "`APP_HOST` / `APP_PORT` (required)"."""
    # Drops what is struck out, the targets of links, HTML tags and `=value`.
    plain = re.sub(r"~~.*?~~|<(del|s)>.*?</\1>|\]\([^)]*\)|<[^<>]*>|=\S*", " ", cell[:1000])
    keys = []
    for word in re.split(r"[\s,/|:]+", re.sub(r"[`*\[\]\\${}\"']", "", plain).strip()):
        if _is_key(word):
            keys.append(word)
        elif word not in ("or", "and"):
            break
    return keys
