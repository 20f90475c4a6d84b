"""Reads dotenv files, in the dialects that their loaders share."""

from __future__ import annotations

import re
from typing import NamedTuple

_ROW = r"""[ \t]*(\#[\# \t]*)?(?:(?:export|set)[ \t]+)?(["']?)([A-Za-z_][\w.-]*)\2[ \t]*(=|:(?=\s)|(?=\#)|$)[ \t]*"""
_QUOTED = r""""((?:[^"\\]|\\.)*+)"(?=[ \t]*(?:\#|\n|\Z))|'([^']*+)'(?=[ \t]*(?:\#|\n|\Z))"""


class Row(NamedTuple):
    key: str
    line: int
    commented: bool
    """It is written `# KEY=`, as an optional setting is shown."""
    value: str = ""


def is_dotenv(path: str) -> bool:
    """`.env`, `.env.example`, `prod.env`, `env.sample` and the like."""
    parts = re.split(r"[.]", path.rpartition("/")[2].lower())
    if parts[-1] in ("go", "py", "sh", "js", "mjs", "cjs", "ts", "rb", "md", "json", "yml", "yaml", "toml"):
        return False
    samples = ("example", "sample", "template", "dist", "defaults")
    words = re.split(r"[-_.]", ".".join(parts))
    return (
        words[:2] in (["", "env"], ["", "flaskenv"])
        or (len(parts) > 1 and parts[-1] == "env")
        or (words[-1] in samples and words[-2:-1] in (["env"], ["dotenv"]))
    )


def rows(text: str) -> list[Row]:
    """Every row. A quoted value may go over several lines, and a comment that is prose is no row."""
    row, quoted = re.compile(_ROW, re.MULTILINE), re.compile(_QUOTED, re.DOTALL)
    found = []
    position, line = 0, 1
    while position < len(text):
        end = _line_end(text, position)
        if start := row.match(text, position, end):
            comment, _, key, sign = start.groups()
            string = quoted.match(text, start.end(), end if comment else len(text))
            value = re.split(r"(?:^|\s)#", text[start.end() : end], maxsplit=1)[0].strip()
            if string:
                value, end = string.group(1) or string.group(2) or "", _line_end(text, string.end())
            if _is_row(key, sign, bool(comment), "" if string else value):
                found.append(Row(key, line, bool(comment), value))
        line += text.count("\n", position, end + 1)
        position = end + 1
    return found


def _line_end(text: str, position: int) -> int:
    end = text.find("\n", position)
    return len(text) if end < 0 else end


def _is_row(key: str, sign: str, commented: bool, bare_value: str) -> bool:
    if not commented:
        return bool(sign) or key.isupper()
    return sign == "=" and (key.isupper() or " " not in bare_value)
