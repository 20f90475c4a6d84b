"""Reads dotenv files, in the dialects that their loaders share."""

from __future__ import annotations

import re
from typing import NamedTuple

from goalint.formats.model import OTHER_FORMATS, file_name, name_words

_SAMPLES = ("example", "sample", "template", "dist", "defaults", "tpl", "tmpl")
# Matches the start of a row, up to its value: `export KEY=`, `# KEY=` or `KEY: `.
_ROW = r"""[ \t]*(\#[\# \t]*)?(?:(?:export|set)[ \t]+)?(["']?)([A-Za-z_][\w.-]*)\2[ \t]*(=|:(?=\s)|(?=\#)|$)[ \t]*"""
# Matches `"two words"` or `'two words'`, when only a comment follows on the line.
_QUOTED = r""""((?:[^"\\]|\\.)*+)"(?=[ \t]*(?:\#|\n|\Z))|'([^']*+)'(?=[ \t]*(?:\#|\n|\Z))"""


class Row(NamedTuple):
    key: str
    line: int
    commented: bool
    """It is written `# KEY=`, as an optional setting is shown."""
    value: str = ""


def is_dotenv(path: str) -> bool:
    """`.env`, `.env.example`, `prod.env`, `env.sample` and the like."""
    name = file_name(path)
    if "env" not in name or name.endswith(OTHER_FORMATS):
        return False
    words = name_words(path)
    is_named_sample = words[-1] in _SAMPLES and words[-2] in ("env", "dotenv")
    return words[:2] in (["", "env"], ["", "flaskenv"]) or name.endswith(".env") or is_named_sample


def is_sample(path: str) -> bool:
    """Whether a dotenv file only shows what can be set."""
    return any(word in _SAMPLES for word in name_words(path))


def sampled(path: str) -> str:
    """The file that a sample stands for: `app.conf` for `app.conf.example`. Any other path is given back."""
    stem, _, suffix = path.rpartition(".")
    return stem if suffix.lower() in _SAMPLES else path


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
    """A key with no sign must be in upper case. A comment is a row as `# KEY=a b` or `# key=a`, not as `# Note: a`."""
    if not commented:
        return bool(sign) or key.isupper()
    return sign == "=" and (key.isupper() or " " not in bare_value)
