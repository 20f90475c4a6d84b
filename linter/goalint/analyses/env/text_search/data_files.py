"""Finds the lines of configuration, data and files of unknown formats that spell a whole key, and explains what it can.

APP_PORT: 80                   explained: it is set
# APP_PORT was the port        explained: a comment, as a sentence is
if-env = APP_PORT              not explained: whatever reads this file may look the key up
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice

from goalint.analyses.env.surfaces import has_own_reader
from goalint.analyses.env.text_search.files import files_naming, files_spelling
from goalint.analyses.env.text_search.foreign import is_foreign_code
from goalint.analyses.env.text_search.mentions import surface_of
from goalint.analyses.env.text_search.wording import in_sentence, occurrences
from goalint.base.places import Role, Site
from goalint.engine.link.program import Program
from goalint.engine.link.roles import language_by_name
from goalint.formats.dotenv import is_dotenv
from goalint.formats.prose import is_record

# Matches the start of a comment: `# `, `; `, `// ` or `<!-- `.
_COMMENT = r"(?:^|\s)(?:#(?![{\[]|define )|//|<!--|/\*)|^\s*(?:;|--\s|\*\s)"
# Matches what stands before a key that is set: `- `, `export `, `Environment="`, `{"` and `env[`.
_BEFORE_SETTING = r"""(?:^|[\s,\[=>]|(?<![$%#{])\{)["']?\Z"""
# Matches what follows it: `=`, `": `, `] =`.
_AFTER_SETTING = r"""["'\]]?\s*(?:=(?![=~])|:(?![-?]))"""
# Matches `name: ` in a list of variables, and `key: ` in a reference to a secret.
_NAMES_A_SETTING = r"""(?i)(?:^|[\s{,<"'])(?:name|key)["']?\s*[:=]\s*["']?\Z"""
# Matches the opening of a block of variables, such as `env:`, `"environment": [` and `passenv =`.
_BLOCK = r"(?i)env\w*\W*$|variables\W*$|secret"
# Matches `<code>` and a backquote.
_MARKUP = r"(?:`|<(?:code|tt|kbd|b|strong|em|td|li|dt)>)\Z"
# Matches `FROM=`, `from: "` and `--from `, after which the key's name is a value. It does not match `--env `.
_AS_A_VALUE = r"""(?:[\w"'] ?(?::?=|: )|--(?!env\b|build-arg|unset)[\w-]+["',]* )\s*["']?\Z"""
_LINES_ABOVE = 60
"""How far above a line the block that holds it is looked for."""
_LOGS = (".log", ".jsonl", ".ndjson", ".patch", ".diff", ".snap", ".golden", ".po", ".pot", ".svg", ".map", ".lock")


def is_data(path: str) -> bool:
    """Whether a file is, by its name, neither source code, a document nor a log."""
    return not (language_by_name(path) or surface_of(path) == "document" or path.lower().endswith(_LOGS))


def is_parsed(path: str) -> bool:
    """Whether a parser of its own has found what the file reads and sets."""
    return has_own_reader(path) or is_dotenv(path)


def is_live(program: Program, path: str, text: str) -> bool:
    """Whether such a file is production's, and no record of the past, no binary and no code of another language."""
    if program.role(path) is not Role.PRODUCTION or program.excluded(path) or program.language(path):
        return False
    return not (is_record(path, text, is_prose=False) or "\0" in text or is_foreign_code(path, text))


def unexplained_lines(program: Program, key: str) -> Iterator[Site]:
    """The first such line of each file. Some formats put `ENV_` before a key."""
    for word in (key, f"ENV_{key}"):
        loaded = (each for each in files_spelling(program, word, _is_plain_text) if _is_loaded(program, each[0]))
        for path, text in (*files_spelling(program, word, is_data), *loaded):
            lines = text.split("\n") if is_live(program, path, text) else []
            found = ((number, each) for number, line in enumerate(lines) for each in occurrences(line, word))
            if is_parsed(path):
                found = (
                    (number, each) for number, each in found if re.search(_AS_A_VALUE, lines[number][: each.start()])
                )
            left = (Site(path, number + 1) for number, each in found if not _is_explained(lines, number, *each.span()))
            yield from islice(left, 1)


def _is_plain_text(path: str) -> bool:
    return path.lower().endswith(".txt") and not is_data(path)


def _is_loaded(program: Program, path: str) -> bool:
    """Whether production code names a file or embeds its folder. It is then no document, whatever its suffix."""
    *folders, name = path.split("/")
    embeds = [rf"//go:embed .*\b{re.escape(each)}\b" for each in folders] + [r"//go:embed .*\*\.txt"]
    pattern = "|".join([rf"(?<![\w.-]){re.escape(name)}\b", *embeds])
    sources = (each for word in ("txt", "embed") for each in program.production_mentioning(word))
    return any(re.search(pattern, program.snapshot.text_or_none(each) or "") for each in sources)


def is_named_in_data(program: Program, source: str) -> bool:
    """Whether a data file of production names a source file, by its path or as a module."""
    names = (source, source.rpartition(".")[0].replace("/", "."))
    found = (each for name in names for each in files_naming(program, name, is_data))
    return any(not is_parsed(path) and is_live(program, path, text) for path, text in found)


def is_comment(before: str) -> bool:
    """Whether what follows this start of a line is in a comment."""
    return re.search(_COMMENT, before) is not None


def _is_explained(lines: list[str], number: int, start: int, end: int) -> bool:
    line = lines[number]
    before, after, key = line[:start], line[end:], re.escape(line[start:end])
    if is_comment(before) or in_sentence(line, start, end) or re.search(_MARKUP, before):
        return True
    if re.search(_BEFORE_SETTING, before) and re.match(_AFTER_SETTING, after):
        return True
    if re.search(rf"""\b{key}["']?\s*[:=][^,;]*\Z""", before):  # `KEY: ${KEY}` only passes it on.
        return True
    is_listed = re.search(_NAMES_A_SETTING, before) or re.fullmatch(r"""[\s"',-]*""", before + after)
    return bool(is_listed) and any(re.search(_BLOCK, each) for each in [before, *headings(lines, number)][:4])


def headings(lines: list[str], number: int) -> Iterator[str]:
    """The lines that a line stands under, the nearest first: those indented less, and an INI or TOML section's."""
    depth = _depth(lines[number])
    for line in reversed(lines[max(number - _LINES_ABOVE, 0) : number]):
        if line.strip() and (_depth(line) < depth or (depth >= 0 and line.startswith("["))):
            depth = -1 if line.startswith("[") else _depth(line)
            yield line


def _depth(line: str) -> int:
    return len(line) - len(line.lstrip(" \t-"))
