"""Splits a Dockerfile into its instructions, and reads the variables that `ENV` and `ARG` declare."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from goalint.formats.model import OTHER_FORMATS, Setting, Snippet, file_name

# Matches one word with its quoted parts, such as `KEY="two words"`.
_WORD = r"""((?:"(?:[^"\\]|\\.)*+"|'[^']*+'|\\.|[^\s\\])++)"""


class Instruction(NamedTuple):
    keyword: str
    """In upper case."""
    arguments: Snippet
    """With continuation lines and here-documents, and without comment lines."""

    @property
    def settings(self) -> list[Setting]:
        """What an `ENV` or `ARG` declares."""
        if self.keyword not in ("ENV", "ARG"):
            return []
        settings: list[Setting] = []
        text = self.arguments.text.replace("\\\n", " \n")
        line, counted = 1, 0
        for word in re.finditer(_WORD, text):
            line, counted = line + text.count("\n", counted, word.start()), word.start()
            key, equals, value = word.group().partition("=")
            if not equals and self.keyword == "ENV":  # The older form, `ENV KEY the value`.
                return [*settings, Setting(key, text[word.end() :].strip(), self.arguments.line_of(line))]
            settings.append(Setting(key.strip("\"'"), value if equals else None, self.arguments.line_of(line)))
        return settings


def is_dockerfile(path: str) -> bool:
    name = file_name(path)
    kinds = ("dockerfile", "containerfile")
    return (name.startswith(kinds) or name.endswith(kinds)) and not name.endswith(OTHER_FORMATS)


def parse_dockerfile(text: str) -> list[Instruction]:
    # A comment at the top, "# escape=`", changes the character that continues a line.
    escape = "`" if re.search(r"(?im)^#[ \t]*escape[ \t]*=[ \t]*`", text[:200]) else "\\"
    lines = enumerate(text.split("\n"), 1)
    instructions = []
    for number, line in lines:
        if _is_blank(line):
            continue
        keyword, *rest = line.split(maxsplit=1)
        parts = [(number, "".join(rest).rstrip())]
        while parts[-1][1].endswith(escape):
            parts[-1] = (parts[-1][0], parts[-1][1][:-1] + "\\")
            following = next(((n, later.rstrip()) for n, later in lines if not _is_blank(later)), None)
            if following is None:
                break
            parts.append(following)
        if keyword.upper() in ("RUN", "COPY", "ADD"):
            parts += _here_documents(" ".join(part for _, part in parts), lines)
        snippet = Snippet("\n".join(part for _, part in parts), tuple(n for n, _ in parts))
        instructions.append(Instruction(keyword.upper(), snippet))
    return instructions


def _is_blank(line: str) -> bool:
    return line.lstrip()[:1] in ("", "#")


def _here_documents(command: str, lines: Iterator[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    for delimiter in re.findall(r"""(?:^|\s)<<-?["']?([A-Za-z_]\w*)""", command):
        for number, line in lines:
            yield number, line
            if line.strip() == delimiter:
                break
