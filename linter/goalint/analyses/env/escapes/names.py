"""Finds where a file spells a name that is made of given words, and tells what kind of name it is there.

    DbHost string            # for DB and HOST: a member
    flag.Int("db-host", …)   # a flag
    db:
      host: x                # text, with the first word in the names around it
    db_host = connect()      # nothing: it is a local variable

It goes by the text of a line and of those that it stands under, so that it serves for code, data and templates alike.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from enum import Enum, auto
from functools import cache, lru_cache
from typing import NamedTuple

from goalint.analyses.claims.uncommented import without_comments
from goalint.analyses.env.text_search import data_files
from goalint.analyses.env.text_search.mentions import surface_of
from goalint.analyses.env.text_search.wording import in_sentence
from goalint.base.places import Site
from goalint.engine.link.files import SourceFile
from goalint.engine.link.program import Program

# Matches `${`, `%(` and `{{ .Env.` before a name.
_PLACEHOLDER = r"(?:[$%{]|[$%]\(|\{[{%][^}]*)\Z"
# Matches what comes before a flag's name: `"--`, `flag.Int("` and `fs.DurationVar(&wait, "`.
_DECLARES_A_FLAG = r"""["']--?\Z|(?:[fF]lags?(?:\(\)|Set)?|\bfs)\.\w+\((?:[^,()]+, *)?"\Z|VarP?\([^,]+, *"\Z"""
# Matches a flag that is declared with a default and a help text: `set.Int("port", 80, "the port")`.
_FLAG_WITH_HELP = r"""\.(?:String|Bool|U?[Ii]nt\d*|Float\d+|Duration)\w*\("NAME", [^,]+, ["`]"""
# Matches what comes before a key or a whole value in a data file.
_OPENS_A_VALUE = r"""(?:^|["'\[{(<,.:=]|^\s*- |!\w+ )\s*\Z"""
# Matches what follows a key that is set, in `"APP_PORT=" + port` and `env["APP_PORT"] = port`.
_IS_SET = r"""=(?:[\w%{]|["'`] *\+)|["'`]\] = """
# Matches `DB sql.Config` and `db: Database`, a member and the last name of its type.
_TYPED_MEMBER = r"(?m)(?:^|[{;])\s*(\w+):? +\*?(?:\w+\.)?([A-Z]\w*)"

Holders = frozenset[tuple[str, str]]
"""Members, each with the name of its type."""


class Kind(Enum):
    TEXT = auto()
    """A string, a tag, a keyword, a part of a template, or a key or value in a data file."""
    MEMBER = auto()
    """A field, a method or an attribute."""
    FLAG = auto()
    PARAMETER = auto()
    GLOBAL = auto()


class Spelling(NamedTuple):
    site: Site
    name: str
    kind: Kind


@lru_cache(maxsize=1 << 14)
def letters(name: str) -> str:
    """`dbhost` for `DB_HOST` and `db-host`."""
    return re.sub(r"[\W_]", "", name).lower()


def holders_in(text: str) -> Holders:
    return frozenset(re.findall(_TYPED_MEMBER, text))


class Names:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._lines: dict[str, list[str]] = {}
        self._has = cache(self._has_in_any_case)
        self._lower: dict[str, str] = {}
        self._found: dict[tuple[str, tuple[str, ...], bool, Holders], list[Spelling]] = {}

    def lines(self, path: str) -> list[str]:
        """A file's lines, with its comments blanked."""
        if path not in self._lines:
            text = self._program.snapshot.text_or_none(path) or ""
            self._lines[path] = without_comments(self._program, path, text).split("\n")
        return self._lines[path]

    def spellings(self, path: str, words: tuple[str, ...], any_case: bool, holders: Holders) -> list[Spelling]:
        """Each name that is all of the words, or with `any_case` the last ones, when the rest are in names around it.

        `holders` are members in other files that may have a type of this one.
        """
        wanted = letters("".join(words))
        holders = frozenset(each for each in holders if letters(each[0]) in wanted) if holders else holders
        question = path, words, any_case, holders
        if question not in self._found:
            outer = "".join(member.lower() for member, _ in holders)
            has_each = all(word.lower() in outer or self._has(path, word.lower()) for word in words)
            self._found[question] = list(self._search(*question)) if has_each else []
        return self._found[question]

    def _has_in_any_case(self, path: str, word: str) -> bool:
        if path not in self._lower:
            self._lower[path] = (self._program.snapshot.text_or_none(path) or "").lower()
        return word in self._lower[path]

    def _search(self, path: str, words: tuple[str, ...], any_case: bool, holders: Holders) -> Iterator[Spelling]:
        ends = ("[_./:-]{0,2}".join(map(re.escape, words[start:])) for start in range(len(words) if any_case else 1))
        pattern = re.compile(rf"(?<!\w)(?<!\w[-/])(?:{'|'.join(ends)})(?!\w|-\w)", re.IGNORECASE if any_case else 0)
        lines, last = self.lines(path), words[-1].lower()
        found = [(n, each) for n, line in enumerate(lines) if last in line.lower() for each in pattern.finditer(line)]
        file = self._program.file(path) if found else None
        kinds = [_kind_in_code(file, each, number + 1) if file else _kind_in_data(path, each) for number, each in found]
        for (number, each), kind in zip(found, kinds, strict=True):
            name = letters(each.group())
            missing = words[: next((n for n in range(len(words)) if letters("".join(words[n:])) == name), 0)]
            around = _names_around(lines, number, holders) if kind and missing else {""}
            if kind and (letters("".join(missing)) in around or around.issuperset(map(letters, missing))):
                # A flag's value comes as an attribute of its name.
                is_flag = Kind.FLAG in kinds and lines[number][: each.start()].endswith(".")
                site = Site(path, number + 1, each.start() + 1, number + 1, each.end() + 1)
                yield Spelling(site, each.group(), Kind.FLAG if is_flag else kind)


def _kind_in_data(path: str, name: re.Match[str]) -> Kind | None:
    line = name.string
    before = line[: name.start()]
    if data_files.is_comment(before):
        return None
    is_prose = in_sentence(line, *name.span()) or (surface_of(path) == "document" and re.search(r"[a-z] [a-z]|`", line))
    is_named = re.search(_PLACEHOLDER, before) or (
        (name.group().isupper() or re.search(_OPENS_A_VALUE, before)) and not is_prose
    )
    return Kind.TEXT if is_named else None


def _kind_in_code(file: SourceFile, name: re.Match[str], line: int) -> Kind | None:
    before, after = name.string[: name.start()], name.string[name.end() :]
    if any(re.sub(r"\\.", "", before).count(quote) % 2 for quote in "\"'`"):
        return _kind_in_a_string(name, before, after)
    if re.search(rf"[\w)\]]\.\Z|\bdef \Z|{_PLACEHOLDER}", before):
        return Kind.MEMBER
    where = file.definition_at(line)
    declares = re.fullmatch(r"\s*(?:var |const |(?:\w+, )*)", before) or before.rstrip().endswith(("{", ";"))
    if where.is_class:
        return Kind.MEMBER if declares else None
    if name.group() in (each.name for each in getattr(where.node, "params", ())):
        return Kind.PARAMETER
    if re.search(r"[(,]\s*\Z|^\s+\Z", before) and re.match(r"=[^=]", after):
        return Kind.TEXT  # A keyword, as in `dict(retries=3)`.
    return Kind.GLOBAL if where.is_module and declares else None


def _kind_in_a_string(name: re.Match[str], before: str, after: str) -> Kind | None:
    """None for a key that is set, and for a word of a message."""
    if name.group().isupper() and re.match(_IS_SET, after):
        return None
    if re.search(_DECLARES_A_FLAG, before) or re.search(_FLAG_WITH_HELP, f"{before}NAME{after}"):
        return Kind.FLAG
    is_spaced = re.search(r" \(?\Z", before) or re.match(r"[.,:;)]? ", after)
    is_listed = re.search(r"\.split\(|Fields\(", name.string)
    return Kind.TEXT if is_listed or re.search(_PLACEHOLDER, before) or not is_spaced else None


def _names_around(lines: list[str], number: int, holders: Holders) -> set[str]:
    """The names on a line, on those that it stands under, and of the members that have the type which it is in."""
    above = " ".join([lines[number], *data_files.headings(lines, number)])
    names, types = re.findall(r"\w+", above), re.findall(r"\b(?:type|class) (\w+)", above)
    names += (member for member, kind in (holders | holders_in("\n".join(lines)) if types else ()) if kind in types)
    return {re.sub(r"(?:conf(?:ig)?|settings|options)$", "", letters(name)) for name in names}
