"""Tells whether a tree still spells a key, or its stem, where a read of unknown keys could take it from.

    for field in fields(Settings): os.getenv("APP_" + field.name.upper())     # a read of APP_{?}
    class Settings: retries: int                                              # so this may be APP_RETRIES
    retries = 3                                                               # and this local may not

The *stem* is the part of the key that the read leaves open. What a read can take it from is judged by the read's own
code: letter case is ignored if that changes case, fields count if it uses reflection, and flags if it goes through
flags. Code that goalint cannot see may do any of that. Only the key as it is counts anywhere. Any other spelling counts
in the files near the read, in a member of a type that those name, on an object with a name such as `config`, and in a
file of settings. This is a search of text, so it errs on the side of a doubt.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from goalint.analyses.claims.uncommented import without_comments
from goalint.analyses.env.escapes.known_libraries import may_read
from goalint.analyses.env.model import HOLE, Read, Style, spells
from goalint.analyses.env.text_search import data_files
from goalint.analyses.env.text_search.mentions import surface_of
from goalint.analyses.env.text_search.wording import in_sentence
from goalint.base.places import Role, Site, Step
from goalint.engine.facts.nodes import Call
from goalint.engine.link.callers import callees, references
from goalint.engine.link.files import Definition
from goalint.engine.link.program import Program
from goalint.engine.link.words import file_word


class Kind(Enum):
    """What a name is where it is spelled."""

    TEXT = auto()
    """A string, a tag, a part of a template, or anything in a data file."""
    MEMBER = auto()
    """A field, a method or an attribute."""
    FLAG = auto()
    PARAMETER = auto()
    GLOBAL = auto()


_TAKES = {
    Kind.TEXT: "",
    Kind.MEMBER: r"reflect|attr|__\w+__|fields|\bvars\(|\bdir\(|type_hints|Unmarshal|Decode|Namespace|\*\*",
    Kind.FLAG: r"\bVisit|_actions|\.dest\b|[fF]lag(?:Set|s\(\))|\bvars\(|\.params\b|CommandLine|posflag|\bfs\b",
    Kind.PARAMETER: r"signature|argspec|co_varnames|__annotations__|type_hints|\*\*",
    Kind.GLOBAL: r"globals\(|locals\(|\bvars\(|\bdir\(|modules\[|__name__|getmembers",
}
"""For each kind, a pattern for what code has to do to get at such a name."""

# Matches `ToUpper`, `.lower()`, `ToScreamingSnake`, `${name^^}` and `tr a-z A-Z`.
_CHANGES_CASE = r"(?i)upper|lower|scream|snake|casefold|equalfold|Unmarshal|Decode|\^\^|\btr\b"
# Matches `settings`, `cfg` and `app.config`.
_ABOUT_SETTINGS = r"(?i)env|conf|cfg|setting|default|opt(?:ion)?s\b|param|\bko?(?:anf)?\b"
# Matches `config/base.yml` and `site.conf.j2`.
_FOR_SETTINGS = rf"{_ABOUT_SETTINGS}|templ|\.(?:tmpl|tpl|j2|jinja2?|in|ini|properties)$"
# Matches `TrimPrefix`, `name[len(prefix):]` and a library's change of case, where goalint loses a key's prefix.
_HIDES_A_PREFIX = r"(?i)(?:trim|remove|cut)prefix|\[(?:len\(|\d+:)|lstrip|replace|split\(\W+_|scream|snake"
# With the prefix `APP_`, matches `"APP_"`, `f"APP_{`, `"APP_%s` and `name = "APP_"`, with any fixed end.
_BUILDS = (
    r"""(?:(?P<name>\w+)(?:: str| string)? :?= )?f?["'`]%s"""
    r"""(?:[{%%]|["'`](?! *\+ *["'`]))(?:.*[}s"'](?P<end>_[A-Z][A-Z0-9_]*)["'`])?"""
)
# Matches `${`, `%(` and `{{ .Env.` before a name.
_PLACEHOLDER = r"(?:[$%{]|[$%]\(|\{[{%][^}]*)\Z"
_NEAR_LINES = 15
# Matches what comes before a flag's name: `"--`, `flag.Int("` and `fs.DurationVar(&wait, "`.
_DECLARES_A_FLAG = r"""["']--?\Z|(?:[fF]lags?(?:\(\)|Set)?|\bfs)\.\w+\((?:[^,()]+, *)?"\Z"""
# Matches the `via` of a read that goalint follows all the way: the standard library's, a script's or a scan.
_IN_PLAIN_SIGHT = r"os\.|syscall\.|a copy|a scan|\W|(?:print)?env|the environment is (?:kept|searched|returned|given)"


class _Reach(NamedTuple):
    """Where one read can take a name from."""

    code: str
    """The text around the places that it goes through, and that of the functions which are called there."""
    context: str
    """That, and the text around each use of the functions that it is in."""
    paths: frozenset[str]
    """The files near it: those of that code, and those that name it."""
    data: tuple[str, ...]
    """The other files that it may be given: those of settings, and those whose names stand in `context`."""
    is_opaque: bool

    def takes(self, kind: Kind) -> bool:
        return (self.is_opaque and kind is Kind.MEMBER) or re.search(_TAKES[kind], self.code) is not None


class Stems:
    """Lines in `explained` and files in `skipped` never count."""

    def __init__(self, program: Program, skipped: Collection[str]) -> None:
        self._program, self._skipped = program, skipped
        self._reaches: dict[Read, _Reach] = {}
        self._lines: dict[str, list[str]] = {}
        self._lower: dict[str, str] = {}
        self._found: dict[tuple[str, tuple[str, ...], bool], list[tuple[Site, str, Kind]]] = {}

    def spelling_for(self, read: Read, key: str, explained: Collection[tuple[str, int]]) -> tuple[Site, str] | None:
        """A place that the read could take the key from, and the name as it stands there."""
        reach = self._reaches[read] = self._reaches.get(read) or self._reach(read)
        any_case = read.any_case or reach.is_opaque or re.search(_CHANGES_CASE, reach.code) is not None
        for parts, is_guess in _stems(read, key, reach):
            for path in self._paths_with(parts, reach):
                for site, name, kind in self._spellings_in(path, parts, any_case):
                    if site[:2] in explained or not (reach.takes(kind) or (name == key and kind is not Kind.GLOBAL)):
                        continue
                    if (
                        self._is_handed_over(site, kind, read, reach)
                        if is_guess
                        else name == key or self._is_near(site, kind, reach)
                    ):
                        return site, name
        return None

    def builders(self, key: str, known: Collection[tuple[str, int]]) -> Iterator[Read]:
        """The places, other than the `known` lines, that have a prefix of the key as a string, each as a read.

        Once the environment has escaped, any such place may build a key for it, or pick its entries.
        """
        program = self._program
        for prefix in (key[: found.end()] for found in re.finditer("_", key)):
            for path in program.production_mentioning(prefix):
                for number, line in enumerate(self._text(path) if path not in self._skipped else (), 1):
                    found = re.search(_BUILDS % re.escape(prefix), line) if prefix in line else None
                    if found and (path, number) not in known and key.endswith(found["end"] or ""):
                        uses = (
                            tuple(Step(site, "") for site in self._lines_naming(found["name"])) if found["name"] else ()
                        )
                        yield Read(prefix + HOLE, Site(path, number), "os.", Role.PRODUCTION, uses)

    def _lines_naming(self, word: str) -> Iterator[Site]:
        for path in self._program.production_mentioning(word):
            yield from (Site(path, number) for number, line in enumerate(self._text(path), 1) if spells(line, word))

    def _is_handed_over(self, site: Site, kind: Kind, read: Read, reach: _Reach) -> bool:
        """Whether a name is a member right beside the read, or of a type that is named there or given to a library."""
        file = self._program.file(site.path)
        if file is None or kind is not Kind.MEMBER:
            return False
        where = file.definition_at(site.line)
        if not where.is_class:
            return reach.is_opaque and site[:2] == read.site[:2]
        return (reach.is_opaque and spells(reach.code, where.name)) or _is_given_to_a_library(self._program, where)

    # Where to look

    def _reach(self, read: Read) -> _Reach:
        program, names = self._program, self._program.names
        sites = dict.fromkeys(site[:2] for site in (read.site, *(step.site for step in read.trail)))
        own = [(file.definition_at(line), line) for path, line in sites if (file := program.file(path))]
        if not own:
            text = "\n".join(self._text(read.site.path))
            if read.style is Style.ESCAPE:  # A framework's file of settings, which holds the names itself.
                return _Reach("", "", frozenset(), (read.site.path,), is_opaque=True)
            return _Reach(text, text, frozenset([read.site.path]), self._data_for(text), is_opaque=False)
        code = [self._around(where, line) for where, line in own]
        code += (self._around(each) for where, line in own for each in _called_near(program, where, line))
        # Where a class can stand in for a function or a map, it is used by its name, and its methods work together.
        classes = [kind for where, _ in own if where.file.support.special_methods and (kind := names.owner(where))]
        code += (self._around(kind) for kind in classes)
        homes = list(dict.fromkeys([*(where for where, _ in own), *classes]))
        users = [(each, word) for where in homes for each, word in self._naming(where)]
        uses = [self._around(each, line) for each, word in users for line in self._lines_with(each, word)]
        paths = frozenset(each.file.path for each in (*homes, *(each for each, _ in users)))
        is_opaque = read.style is Style.REFLECTION or not re.match(_IN_PLAIN_SIGHT, read.via)
        context = "\n".join(dict.fromkeys([*code, *uses]))
        return _Reach("\n".join(dict.fromkeys(code)), context, paths, self._data_for(context), is_opaque)

    def _data_for(self, context: str) -> tuple[str, ...]:
        names = set(re.findall(r"[\w.-]*\.\w+", context))
        return tuple(
            path for path in self._other_files if path.rpartition("/")[2] in names or path in self._settings_files
        )

    def _around(self, where: Definition, line: int | None = None) -> str:
        """A definition's text, or the part of it near a line."""
        first, last = where.file.line(where.at), where.file.last_line(where.at)
        if line is not None:
            first, last = max(first, line - _NEAR_LINES), min(last, line + _NEAR_LINES)
        return "\n".join(self._text(where.file.path)[first - 1 : last])

    def _lines_with(self, where: Definition, word: str) -> Iterator[int]:
        first, lines = where.file.line(where.at), self._around(where).split("\n")
        return (number for number, line in enumerate(lines, first) if spells(line, word))

    def _naming(self, where: Definition) -> list[tuple[Definition, str]]:
        """The definitions that name a function or a class. For top-level code, those that name its file."""
        word = file_word(where.file.path) if where.is_module else where.name
        if word.startswith("__") or word in where.file.support.entry_functions:
            return []
        paths = self._program.paths_mentioning(word, where.file.language, (Role.PRODUCTION,), where.home)
        return [(each, word) for file in self._program.files(paths) for each in file.mentioning(word)]

    @cached_property
    def _by_letters(self) -> dict[str, set[str]]:
        """The production source files, by the letters of each of their words."""
        program = self._program
        paths = [path for language in program.all_paths for path in program.paths(language, Role.PRODUCTION)]
        by_word: dict[str, list[str]] = {}
        for path, words in program.words(paths).items():
            for word in words:
                by_word.setdefault(word, []).append(path)
        found: dict[str, set[str]] = {}
        for word, having in by_word.items():
            found.setdefault(_letters(word), set()).update(having)
        return found

    @cached_property
    def _other_files(self) -> list[str]:
        program = self._program
        files = (path for path, entry in program.snapshot.entries.items() if entry.is_file)
        return [
            path for path in files if not (program.language(path) or program.excluded(path) or path in self._skipped)
        ]

    def _paths_with(self, parts: list[str], reach: _Reach) -> Iterator[str]:
        """The source files that have the stem's last word, and the data files that the read may be given."""
        tails = (_letters("".join(parts[start:])) for start in range(len(parts)))
        source = set().union(*(self._by_letters.get(tail, ()) for tail in tails))
        yield from sorted(path for path in source if path not in self._skipped)
        yield from reach.data

    @cached_property
    def _settings_files(self) -> set[str]:
        """The data files whose name or folder suggests settings or a template."""
        named = (path for path in self._other_files if re.search(_FOR_SETTINGS, "/".join(path.split("/")[-2:])))
        data = (path for path in named if data_files.is_data(path) and not data_files.is_parsed(path))
        return {path for path in data if data_files.is_live(self._program, path, "")}

    def _text(self, path: str) -> list[str]:
        if path not in self._lines:
            text = self._program.snapshot.text_or_none(path) or ""
            self._lines[path] = without_comments(self._program, path, text).split("\n")
        return self._lines[path]

    # What is found there

    def _spellings_in(self, path: str, parts: list[str], any_case: bool) -> list[tuple[Site, str, Kind]]:
        if path not in self._lower:
            self._lower[path] = (self._program.snapshot.text_or_none(path) or "").lower()
        question = path, tuple(parts), any_case
        if question not in self._found:
            has_each = all(part.lower() in self._lower[path] for part in parts)
            self._found[question] = list(self._spellings(path, parts, any_case)) if has_each else []
        return self._found[question]

    def _spellings(self, path: str, parts: list[str], any_case: bool) -> Iterator[tuple[Site, str, Kind]]:
        """Each name that is the stem, or its end with the rest in the names around it, as `host` under `db`."""
        joined = ("[_.-]{0,2}".join(map(re.escape, parts[start:])) for start in range(len(parts) if any_case else 1))
        pattern = re.compile(rf"(?<!\w)(?<!\w[-/])(?:{'|'.join(joined)})(?!\w|-\w)", re.IGNORECASE if any_case else 0)
        lines = self._text(path)
        last = parts[-1].lower()
        found = [(n, each) for n, line in enumerate(lines) if last in line.lower() for each in pattern.finditer(line)]
        kinds = [self._kind(path, lines[number], each, number) for number, each in found]
        for (number, each), kind in zip(found, kinds, strict=True):
            name = each.group()
            missing = parts[: next(n for n in range(len(parts)) if _letters("".join(parts[n:])) == _letters(name))]
            around = self._names_around(lines, number) if kind and missing else {""}
            if kind and (_letters("".join(missing)) in around or around.issuperset(map(_letters, missing))):
                # A flag's value comes as an attribute of its name.
                is_flag = Kind.FLAG in kinds and lines[number][: each.start()].endswith(".")
                site = Site(path, number + 1, each.start() + 1, number + 1, each.end() + 1)
                yield site, name, Kind.FLAG if is_flag else kind

    def _kind(self, path: str, line: str, name: re.Match[str], number: int) -> Kind | None:
        """None for a local variable, and for a word of a sentence."""
        before, after = line[: name.start()], line[name.end() :]
        file = self._program.file(path)
        in_string = any(re.sub(r"\\.", "", before).count(quote) % 2 for quote in "\"'`")
        if file is None:
            is_placeholder = re.search(_PLACEHOLDER, before) is not None
            if not is_placeholder and not re.search(r"""(?:^|["'\[{(<,.:=]|^\s*- |!\w+ )\s*\Z""", before):
                return None
            is_prose = in_sentence(line, *name.span()) or (
                surface_of(path) == "document" and line.strip() != name.group()
            )
            return None if data_files.is_comment(before) or (is_prose and not is_placeholder) else Kind.TEXT
        if in_string:
            if re.match(r"""=(?:[\w%{]|["'`] *\+)|["'`]\] = """, after) and name.group().isupper():
                return None  # It is set, as in `"APP_PORT=" + port` and `env["APP_PORT"] = port`.
            if re.search(_DECLARES_A_FLAG, before):
                return Kind.FLAG
            is_spaced = re.search(r" \(?\Z", before) or re.match(r"[.,:;)]? ", after)
            is_listed = re.search(r"\.split\(|Fields\(", line)
            return Kind.TEXT if is_listed or re.search(_PLACEHOLDER, before) or not is_spaced else None
        if re.search(r"[\w)\]]\.\Z|\bdef \Z", before) or re.search(_PLACEHOLDER, before):
            return Kind.MEMBER
        where = file.definition_at(number + 1)
        declares = re.fullmatch(r"\s*(?:var |const |(?:\w+, )*)", before) or before.rstrip().endswith(("{", ";"))
        if where.is_class and declares:
            return Kind.MEMBER
        if not where.is_class and name.group() in (each.name for each in getattr(where.node, "params", ())):
            return Kind.PARAMETER
        if re.search(r"[(,]\s*\Z|^\s+\Z", before) and re.match(r"=[^=]", after):
            return Kind.TEXT  # A keyword, as in `dict(retries=3)`.
        return Kind.GLOBAL if where.is_module and declares else None

    def _is_near(self, site: Site, kind: Kind, reach: _Reach) -> bool:
        path, before = site.path, self._text(site.path)[site.line - 1][: site.column - 1]
        file = self._program.file(path)
        if file is None:
            return self._program.language(path) is None or path in reach.paths
        where = file.definition_at(site.line)
        if where.is_class or (where.owner and "def " in before):
            return path in reach.paths or self._is_named(self._program.names.owner(where) or where, reach)
        receiver = re.search(r"[\w.]+(?:\(\))?[.(\[]+\W*\Z", before)
        is_setting = receiver is not None and re.search(_ABOUT_SETTINGS, receiver.group()) is not None
        return path in reach.paths or kind is Kind.FLAG or (is_setting and not file.support.static_types)

    def _is_named(self, kind: Definition, reach: _Reach) -> bool:
        """Whether the code near the read names a type, or another type of its file, which may hold it."""
        names, near = self._program.names, self._program.files(reach.paths)
        for each in (each for each in kind.file.definitions if each.is_class and spells(reach.context, each.name)):
            for written in set(re.findall(rf"(?:\w+\.)?\b{re.escape(each.name)}\b", reach.context)):
                if any(each in names.type_named(file, written) for file in near):
                    return True
        return False

    def _names_around(self, lines: list[str], number: int) -> set[str]:
        """The names on a line, on those that it stands under, and on those of the members that have its type."""
        above = [lines[number], *data_files.headings(lines, number)]
        types = re.findall(r"\b(?:type|class) (\w+)", " ".join(above))
        holders = (line for line in lines if any(re.search(rf"\w:? +\*?{name}\b", line) for name in types))
        names = re.findall(r"\w+", " ".join([*above, *holders]))
        return {re.sub(r"(?:conf(?:ig)?|settings|options)$", "", _letters(name)) for name in names}


def _stems(read: Read, key: str, reach: _Reach) -> Iterator[tuple[list[str], bool]]:
    """The words of what a template leaves open. A prefix that the code spells, or an earlier hole, may be left out.

    Code that goalint cannot see may know a prefix that nothing here spells. The stem is then marked as a guess.
    """
    first, *middle, last = read.key.split(HOLE)
    parts = [each for each in key[len(first) : len(key) - len(last)].split("_") if each]
    yield from [(parts, False)] if parts else ()
    is_lost = read.style is Style.ESCAPE or re.search(r"(?i)scream|snake", reach.code)
    code = (
        reach.context if reach.is_opaque else reach.code if is_lost and re.search(_HIDES_A_PREFIX, reach.code) else ""
    )
    for start in range(1, len(parts)):
        prefix = "[_.-]".join(map(re.escape, parts[:start]))
        if middle or re.search(rf"""(?i)["'`]\^?{prefix}(?:[_.-]{{1,2}}(?!\w)|["'`])""", code):
            yield parts[start:], False
        elif (reach.is_opaque or read.style is Style.ESCAPE) and start == 1 and not first:
            yield parts[start:], True
    yield from [([each for each in key.split("_") if each], False)] if first else ()


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


def _is_given_to_a_library(program: Program, kind: Definition) -> bool:
    for use in references(program, kind, (Role.PRODUCTION,)):
        calls = (event.node for event in use.caller.flow.events if isinstance(event.node, Call))
        names = (program.names.qualified(use.caller.file, call.callee) for call in calls if use.node in call.args)
        if any(may_read(name or "", kind.file.language) for name in names):
            return True
    return False


def _called_near(program: Program, where: Definition, line: int) -> Iterator[Definition]:
    near = (event.node for event in where.flow.events if abs(where.file.line(event.node) - line) <= _NEAR_LINES)
    calls = (node for node in near if isinstance(node, Call))
    return (each for call in calls for each in callees(program, where, call) if not each.is_class)
