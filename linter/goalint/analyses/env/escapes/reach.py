"""Works out the *reach* of a read of unknown keys: the code and the files from which it can take a name.

    def load(kind):               # this is the read's own code, which uses reflection and changes case
        return {f.name: os.getenv("APP_" + f.name.upper()) for f in fields(kind)}
    load(Settings)                # this use is its context, so the members of Settings are in reach

The solver could not tell where the names come from, so this goes by the text of that code.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from functools import cached_property
from typing import NamedTuple

from goalint.analyses.env.escapes.names import Holders, Kind, Names, holders_in
from goalint.analyses.env.model import HOLE, Read, Style, spells
from goalint.analyses.env.text_search import data_files
from goalint.analyses.env.text_search.languages import language_of
from goalint.analyses.env.text_search.open_reads import OVERRIDES
from goalint.base.places import Role
from goalint.engine.facts.nodes import Call
from goalint.engine.link.callers import callees
from goalint.engine.link.files import Definition
from goalint.engine.link.program import Program
from goalint.engine.link.words import file_word
from goalint.formats.ci.files import is_makefile

_TAKES = {
    Kind.TEXT: "",
    Kind.MEMBER: r"reflect|attr|__\w+__|fields|\bvars\(|\bdir\(|type_hints|Unmarshal|Decode|Namespace|\*\*",
    Kind.FLAG: r"\bVisit|_actions|\.dest\b|[fF]lag(?:Set|s\(\))|\bvars\(|\.params\b|CommandLine|posflag|\bfs\b",
    Kind.PARAMETER: r"signature|argspec|co_varnames|__annotations__|type_hints|\*\*",
    Kind.GLOBAL: r"(?:globals|locals|\bvars|\bdir)\(|modules\[|getmembers|__dict__|(?<!\.)(?<!gger\()__name__(?! ==)",
}
"""For each kind of name, a pattern for what code has to do to get at one."""

# Matches `ToUpper`, `.lower()`, `ToScreamingSnake`, `${name^^}` and `tr a-z A-Z`.
_CHANGES_CASE = r"(?i)upper|upcase|lower|scream|snake|casefold|equalfold|Unmarshal|Decode|\^\^|\btr\b"
ABOUT_SETTINGS = r"(?i)env|conf|cfg|setting|default|opt(?:ion)?s\b|param|\bko?(?:anf)?\b"
"""Matches `settings`, `cfg` and `app.config`."""
# Matches `config/base.yml` and `site.conf.j2`.
_FOR_SETTINGS = rf"{ABOUT_SETTINGS}|templ|\.(?:tmpl|tpl|j2|jinja2?|in|ini|properties)$"
# Matches the `via` of a read that no library makes, and that of an escape which stays in the tree's own code.
_IN_PLAIN_SIGHT = r"os\.|syscall\.|a copy|a scan|\W|(?:print)?env|the environment is (?:kept|searched|returned|given)"
# Matches `TEMPLATE = "APP_{}"`, `const prefix string = "APP_"` and `ROOT = HERE / "profiles"`, at the top level.
_NAMES_A_STRING = r"""(?:const |var )?(\w+)(?:: \w+| string)? += .*["'`]"""
_NEAR_LINES = 15
"""How many lines before and after a place count as the code around it."""


class Reach(NamedTuple):
    code: str = ""
    """The text around the places that the read goes through, with the functions and constants that it uses."""
    context: str = ""
    """That, the types that the read is given, and the text around each use of the functions that it is in."""
    paths: frozenset[str] = frozenset()
    """The source files of that text."""
    data: tuple[str, ...] = ()
    """The other files that it may be given: those of settings, and those that `context` names or picks out."""
    is_opaque: bool = False
    """Code that goalint cannot see has a part in it, and may change case and use reflection."""
    holders: Holders = frozenset()

    def takes(self, kind: Kind) -> bool:
        return (self.is_opaque and kind is Kind.MEMBER) or re.search(_TAKES[kind], self.code) is not None

    @property
    def changes_case(self) -> bool:
        return self.is_opaque or re.search(_CHANGES_CASE, self.code) is not None


class Reaches:
    """No read is given a file in `skipped`."""

    def __init__(self, program: Program, names: Names, skipped: Collection[str]) -> None:
        self._program, self._names, self._skipped = program, names, skipped
        self._known: dict[Read, Reach] = {}

    def of(self, read: Read) -> Reach:
        if read not in self._known:
            self._known[read] = self._of_code(read) if self._program.file(read.site.path) else self._of_other(read)
        return self._known[read]

    def _of_other(self, read: Read) -> Reach:
        path = read.site.path
        if read.via == OVERRIDES:  # The file holds the names itself.
            return Reach(data=(path,), is_opaque=True)
        text, language = "\n".join(self._names.lines(path)), language_of(path)
        # Its callers are not known, so any file of its kind may be one.
        peers = (
            each
            for each in self._data
            if self._program.role(each) is Role.PRODUCTION
            and (language_of(each) is language if language else is_makefile(each) and is_makefile(path))
        )
        data = dict.fromkeys([path, *peers, *self._data_for(text, text)])
        return Reach(text, text, frozenset([path]), tuple(data))

    def _of_code(self, read: Read) -> Reach:
        program = self._program
        sites = dict.fromkeys(site[:2] for site in (read.site, *(step.site for step in read.trail)))
        own = [(file.definition_at(line), line) for path, line in sites if (file := program.file(path))]
        code = [self._around(where, line) for where, line in own]
        code += (self._around(each) for where, line in own for each in self._called_near(where, line))
        # Where a class can stand in for a function or a map, it is used by its name, and its methods work together.
        owners = (program.names.owner(where) for where, _ in own if where.file.support.special_methods)
        classes = list(filter(None, owners))
        code += map(self._around, classes)
        if not read.key.startswith(HOLE):
            # With a prefix it is the project's loader, whose helpers may be called in ways that are not seen.
            code += ("\n".join(self._names.lines(path)) for path in {where.file.path for where, _ in own[:1]})
        code += [line for where, _ in own for line in self._constants_in(where.file.path, "\n".join(code))]
        homes = dict.fromkeys([*(where for where, _ in own), *classes])
        uses = [use for where in homes for use in self._uses_of(where)]
        given = (self._around(kind) for where, line in own[:1] for kind in self._types_on(where, line))
        context = "\n".join(dict.fromkeys([*code, *given, *(self._around(*use) for use in uses)]))
        return Reach(
            "\n".join(dict.fromkeys(code)),
            context,
            frozenset(where.file.path for where in (*homes, *(where for where, _ in uses))),
            self._data_for(context, "\n".join(code) if read.key != HOLE else ""),
            is_opaque=read.style is Style.REFLECTION or not re.match(_IN_PLAIN_SIGHT, read.via),
            holders=holders_in(context),
        )

    def _around(self, where: Definition, line: int | None = None) -> str:
        """A definition's text, or the part of it near a line."""
        first, last = where.file.line(where.at), where.file.last_line(where.at)
        if line is not None:
            first, last = max(first, line - _NEAR_LINES), min(last, line + _NEAR_LINES)
        return "\n".join(self._names.lines(where.file.path)[first - 1 : last])

    def _constants_in(self, path: str, code: str) -> list[str]:
        """The lines of a file that make, of a string, a name which `code` has."""
        found = (re.match(_NAMES_A_STRING, line) for line in self._names.lines(path))
        return [each.string for each in found if each and spells(code, each[1])]

    def _types_on(self, where: Definition, line: int) -> Iterator[Definition]:
        for written in dict.fromkeys(re.findall(r"\b(?:\w+\.)*[A-Z]\w*", self._names.lines(where.file.path)[line - 1])):
            found = self._program.names.type_named(where.file, written)
            yield from (each for each in found if isinstance(each, Definition))

    def _called_near(self, where: Definition, line: int) -> Iterator[Definition]:
        near = (event.node for event in where.flow.events if abs(where.file.line(event.node) - line) <= _NEAR_LINES)
        calls = (node for node in near if isinstance(node, Call))
        return (each for call in calls for each in callees(self._program, where, call) if not each.is_class)

    def _uses_of(self, where: Definition) -> Iterator[tuple[Definition, int]]:
        """The lines that name a function or a class. For what runs without being named, those that name its file."""
        is_implicit = where.is_module or (where.name.startswith("__") and not where.owner)
        word = file_word(where.file.path) if is_implicit else where.name
        if word.startswith("__") or word in where.file.support.entry_functions:
            return
        paths = self._program.paths_mentioning(word, where.file.language, (Role.PRODUCTION,), where.home)
        for user in (each for file in self._program.files(paths) for each in file.mentioning(word)):
            lines = enumerate(self._around(user).split("\n"), user.file.line(user.at))
            yield from ((user, number) for number, line in lines if spells(line, word))

    def _data_for(self, context: str, picker: str) -> tuple[str, ...]:
        """The files of settings, those that `context` names, and those whose folder and suffix `picker` names."""
        names = set(re.findall(r"[\w.-]*\.\w+", context))
        strings = set(re.findall(r"""(?<=["'`/])[\w.-]+(?=["'`/])""", picker))
        # These are the suffixes of `f"{name}.yaml"`, `"*.yaml"` and `name + ".yaml"`.
        suffixes = tuple(re.findall(r"""(?:[}*"'`]|%[sv])(\.\w+)["'`]""", picker))

        def is_named(path: str) -> bool:
            *folders, name = path.split("/")
            return name in names or (name.endswith(suffixes) and not strings.isdisjoint(folders[-1:]))

        return tuple(path for path, is_likely in self._data.items() if is_likely or is_named(path))

    @cached_property
    def _data(self) -> dict[str, bool]:
        """The files that are no source code, each with whether its name or its folder's suggests settings."""
        program, found = self._program, {}
        for path, entry in program.snapshot.entries.items():
            if entry.is_file and not (program.language(path) or program.excluded(path) or path in self._skipped):
                is_plain = is_for_settings(path) and data_files.is_data(path) and not data_files.is_parsed(path)
                found[path] = is_plain and data_files.is_live(program, path, "")
        return found


def is_for_settings(path: str) -> bool:
    """Whether a file's name, or its folder's, suggests settings."""
    return re.search(_FOR_SETTINGS, "/".join(path.split("/")[-2:])) is not None
