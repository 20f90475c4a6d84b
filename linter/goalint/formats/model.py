"""The values that all the readers give: settings, and commands that are embedded in another format."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from goalint.base.yamlfile import Node

UNKNOWN = "${___}"
"""Stands in embedded shell for a value that the outer format fills in."""

OTHER_FORMATS = (
    *(".go", ".py", ".sh", ".js", ".mjs", ".cjs", ".ts", ".rb", ".rs", ".pl", ".md", ".txt"),
    *(".json", ".yml", ".yaml", ".toml", ".dockerignore"),
)
"""A file with one of these suffixes is no Makefile, Dockerfile or dotenv file, however its name starts."""


class Setting(NamedTuple):
    """A key that a file gives a value, or passes on when `value` is None."""

    key: str
    value: str | None
    line: int


class Snippet(NamedTuple):
    """Text that is embedded in a file."""

    text: str
    lines: tuple[int, ...]
    """The file's line for each line of the text."""

    def line_of(self, line: int) -> int:
        return self.lines[min(max(line, 1), len(self.lines)) - 1]


def file_name(path: str) -> str:
    return path.rpartition("/")[2].lower()


def name_words(path: str) -> list[str]:
    return re.split(r"[-_.]", file_name(path))


def snippet_at(text: str, line: int) -> Snippet:
    return Snippet(text, tuple(range(line, line + text.count("\n") + 1)))


def joined(parts: Sequence[Snippet]) -> Snippet:
    """One text with each part on a new line."""
    return Snippet("\n".join(part.text for part in parts), tuple(line for part in parts for line in part.lines))


def snippet_of(scalar: Node, source: list[str]) -> Snippet:
    """A YAML scalar's text. Folding joins lines, so each line's first word is looked for in the file's `source`."""
    text = scalar.text or ""
    if scalar.style == "|":
        return snippet_at(text, scalar.text_line)
    lines = []
    line = start = scalar.text_line
    for part in text.split("\n"):
        if words := part.split():
            line = next((n for n in range(start, scalar.end_line + 1) if words[0] in source[n - 1]), line)
            start = line + 1
        lines.append(line)
    return Snippet(text, tuple(lines))


def mask_expressions(text: str, pattern: str = r"\$\{\{(?:(?!\$\{\{).)*?\}\}") -> str:
    """Replaces each `${{ … }}` by a shell variable named with underscores, keeping lines and columns."""

    def masked(found: re.Match[str]) -> str:
        return "\\\n".join("${" + "_" * max(len(part) - 3, 2) + "}" for part in found.group().split("\n"))

    return re.sub(pattern, masked, text, flags=re.DOTALL)


def settings_in(node: Node | None) -> tuple[Setting, ...]:
    """The settings of a YAML `env`: a mapping, a list of `K=v`, or a list of `name:` and `value:`."""
    if node is None:
        return ()
    settings = [Setting(key, value.text, node.key_lines[key]) for key, value in node.items()]
    for element in node.elements():
        name, value = element.get("name") or element.get("key"), element.get("value")
        if name and name.text:
            settings.append(Setting(name.text, value.text if value else None, name.line))
        elif element.text:
            key, equals, rest = element.text.partition("=")
            settings.append(Setting(key.strip(), rest if equals else None, element.line))
    return tuple(settings)
