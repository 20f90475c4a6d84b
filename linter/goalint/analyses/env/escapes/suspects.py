"""Finds the *suspects*: uses of third-party libraries that have no row, and may read the environment by themselves.

    vendor.Parse(&config, vendor.WithPrefix("app"))     # it is given the prefix: any key that starts with APP
    screen.FromEnv()                                    # it is named for the environment: any key
    actions.GetInput("draft")                           # its name has the prefix, and it is given the rest: INPUT_DRAFT
    envkit.Load(&config, envkit.WithPrefix("DB"))       # it is given another prefix, so it is no suspect for APP_PORT

A suspect is recorded as an escape. The standard library is never one.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property

from goalint.analyses.env.escapes.known_calls import handling_of
from goalint.analyses.env.escapes.known_libraries import (
    NAMES_THE_ENVIRONMENT,
    is_named_as_a_reader,
    library_of,
    may_read,
    readers_in,
)
from goalint.analyses.env.escapes.marks import Mark, Marks, Outcomes, Unexplained, is_trivial
from goalint.analyses.env.model import HOLE, Read, Style
from goalint.base.places import Role, Step
from goalint.engine.facts import nodes
from goalint.engine.facts.nodes import Assign, Call, Const, Field, Name, Node, Op, Record
from goalint.engine.link.callers import types_of
from goalint.engine.link.files import Definition, SourceFile
from goalint.engine.link.names import External
from goalint.engine.link.words import IMPORTED
from goalint.engine.solve.choices import blank, choices
from goalint.engine.solve.terms import Term

# Matches `strings.ToUpper` and `str.lower`.
_CHANGES_CASE = r"(?i).*(?:upper|lower)"
_REFLECTS = ("FieldByName", "setattr")
# Matches `EnvVars`, `envvar` and `env_prefix`.
_LISTS_KEYS = r"(?i:env(?:_?var)?_?(?:var|key|name|prefix)s?)"
# Matches `get` and `input`, in `GetInput` and `get_input`.
_WORD = r"[A-Z]?[a-z\d]+|[A-Z]+(?![a-z])"


class Suspects(Marks):
    """The suspects in one language's production code."""

    def by_name(self) -> Iterator[Read]:
        """The first use in each definition of a library that is named for the environment or for settings."""
        for file in self._files_worth_reading():
            for where in file.definitions:
                found = {name: node for node, name in reversed(list(self._third_party_names(where)))}
                prefixes = [each.upper().rstrip("_") for each in _prefixes_given(where)] if found else []
                named = [name for name in reversed(found) if self._is_named(name)]
                for name in named[:1]:
                    reason = f"{self._library(name)} has no row, and by its name may read the environment"
                    yield from (_suspect(where, found[name], each, reason) for each in prefixes or [""])

    def by_member(self) -> Iterator[Read]:
        """Where a member that lists keys, as a flag's `EnvVars` does, is set on an object of outside code."""
        program, language = self._program, self.solver.language
        for name in sorted(word for word in self._words if re.fullmatch(_LISTS_KEYS, word)):
            for where in program.mentioning(name, language, self._roles):
                for node in (event.node for event in where.flow.events):
                    if self._sets(where, node, name):
                        yield _suspect(where, node, "", f"{name} is set here, and a library may read the keys in it")

    def _sets(self, where: Definition, node: Node, name: str) -> bool:
        if isinstance(node, Call):
            is_named = any(isinstance(each, Const) and each.value == name for each in node.args[:2])
            return is_named and any(word in node.callee[:2] for word in _REFLECTS)
        target = node.targets[0] if isinstance(node, Assign) else None
        if not isinstance(target, Field) or target.name != name:
            return False
        return not any(isinstance(each, Definition) for each in types_of(self._program, where, target.owner))

    def given(self, prefix: str) -> Iterator[Read]:
        """Where such a library is given the prefix, in any letter case."""
        for text, use in self._receivers(prefix):
            reason = f"{self._library(use.what)} has no row, and is given the prefix {text!r}"
            yield _suspect(use.where, use.node, prefix, reason)

    def completing(self, key: str) -> Iterator[Step]:
        """Where such a library is given an end of the key, and has the start in its own name or its function's."""
        for cut in re.finditer("(?<=.)_(?=.)", key):
            start = key[: cut.start()].lower().split("_")
            for text, use in self._receivers(key[cut.end() :], importing=True):
                if {each.lower() for each in re.findall(_WORD, use.what.split("/", 2)[-1])}.issuperset(start):
                    reason = f"{use.what} has no row, and may make the key of its own name and {text!r}"
                    yield Step(use.where.file.site(use.node), reason)

    def _receivers(self, part: str, *, importing: bool = False) -> Iterator[tuple[str, Unexplained]]:
        """Each string that is this part of a key, in any letter case, with each such library that it reaches.

        With `importing`, only the strings in files that import one.
        """
        program, language = self._program, self.solver.language
        pattern = "[_. /-]".join(map(re.escape, part.split("_"))) + "[_.-]{0,2}"
        # A string such as `my-app` is indexed by its last word.
        spellings = (f"{each}{end}" for each in (part, part.rpartition("_")[2]) for end in ("", "_", "__"))
        words = sorted({case(word) for word in spellings for case in (str.upper, str.lower, str.title)})
        paths = (path for word in words for path in program.paths_mentioning(word, language, self._roles))
        quoted = re.compile(rf"""(?i)["'`]{pattern}["'`]""")
        texts = ((path, program.snapshot.text_or_none(path) or "") for path in dict.fromkeys(paths))
        # A search that ignores letter case is slow, so a plain one for the first word goes before it.
        start = part.partition("_")[0].lower()
        files = program.files(path for path, text in texts if _is_quoted(start, text.lower()) and quoted.search(text))
        searched = (file for file in files if not importing or self._imports_unknown(file))
        for where in dict.fromkeys(each for file in searched for word in words for each in file.mentioning(word)):
            for node in self.uses_in(where).nodes if quoted.search(where.own_source.decode(errors="replace")) else ():
                if isinstance(node, Const) and re.fullmatch(pattern, str(node.value), re.IGNORECASE):
                    uses = self.unexplained(Mark(where, node))
                    yield from ((str(node.value), use) for use in uses if may_read(use.what, language))

    def _library(self, name: str) -> str:
        return library_of(name, self.solver.language)

    def _is_named(self, name: str) -> bool:
        module, _, member = name.rpartition(".")
        return is_named_as_a_reader(module, self.solver.language) or bool(re.search(NAMES_THE_ENVIRONMENT, member))

    @cached_property
    def _words(self) -> frozenset[str]:
        paths = self._program.paths(self.solver.language, Role.PRODUCTION)
        return frozenset().union(*self._program.words(paths).values())

    def _files_worth_reading(self) -> list[SourceFile]:
        """Those that import a library with no row, and have a word that could make it a suspect."""
        program, language = self._program, self.solver.language
        words = program.words(program.paths(language, Role.PRODUCTION))
        telling = {
            word
            for word in self._words
            if (word.startswith(IMPORTED) and (is_named_as_a_reader(word, language) or re.fullmatch(r">v\d+", word)))
            or word in readers_in(language)
            or ("nv" in word and re.search(NAMES_THE_ENVIRONMENT, word))
        }
        files = program.files(path for path in words if not words[path].isdisjoint(telling))
        return list(filter(self._imports_unknown, files))

    def _imports_unknown(self, file: SourceFile) -> bool:
        imported = (self._program.names.imported(file, each.module) for each in file.imports)
        return any(isinstance(each, External) and may_read(f"{each.name}.x", file.language) for each in imported)

    def _third_party_names(self, where: Definition) -> Iterator[tuple[Node, str]]:
        """Each use of such a library, but for a call that names the one key which it reads."""
        uses = self.uses_in(where)
        for node in uses.nodes:
            if isinstance(node, Name | Field) and not any(isinstance(each, Field) for each in uses.users(node)):
                name = self._outside_name(where, node)
                texts = (arg for user in uses.users(node) if isinstance(user, Call) for arg in user.args[:1])
                is_for_one_key = any(
                    isinstance(each, Const) and re.search(r"[A-Z]_[A-Z]", str(each[0])) for each in texts
                )
                if may_read(name, self.solver.language) and not is_for_one_key:
                    yield node, name

    def _outside_name(self, where: Definition, value: nodes.Expr) -> str:
        if name := self._program.names.qualified(where.file, value):
            return name
        owners = types_of(self._program, where, value.owner) if isinstance(value, Field) else []
        return next((f"{each.name}.{value[1]}" for each in owners if isinstance(each, External)), "")

    # A prefix is followed only while it is whole. What is reported is the full name of what it is given to.

    def values(self, term: Term) -> list[Term]:
        return choices(self.solver, term, blank)

    def selects(self, mark: Mark, user: Node) -> Outcomes:
        return iter(())

    def library_call(self, mark: Mark, call: Call, name: str) -> Outcomes:
        if re.fullmatch(_CHANGES_CASE, name):
            yield mark._replace(node=call)
        elif not self.is_message(mark, handling_of(name)):
            yield name

    def use(self, mark: Mark, user: Node) -> Outcomes:
        where, names = mark.where, self._program.names
        kinds: list[Definition | External] = []
        if isinstance(user, Op) and not all(each is mark.node or is_trivial(each) for each in user.args):
            return
        if isinstance(user, Record):
            kinds = names.type_named(where.file, user.type)
        elif isinstance(user, Assign) and isinstance(target := user.targets[0], Field):
            kinds = types_of(self._program, where, target.owner)
        elif where.is_class and (outer := names.owner(where) or where):
            # It is a keyword or an attribute of a class, or of the `Meta` inside one.
            kinds = names.lineage(outer)
        yield from (kind.name for kind in kinds if isinstance(kind, External))
        yield from (each for each in super().use(mark, user) if isinstance(each, Mark) or " " not in each)

    def in_field(self, mark: Mark, kind: Definition | None, name: str) -> Outcomes:
        return super().in_field(mark, kind, name) if "prefix" in name.lower() else iter(())


def _prefixes_given(where: Definition) -> Iterator[str]:
    """The constants that a definition gives to anything called a prefix."""
    for node in nodes.walk(where.node):
        named: list[tuple[object, Node | None]] = []
        if isinstance(node, Call):
            named = [
                *node.keywords,
                *((nodes.dotted(node.callee), each) for each in node.args[:1] if not node.args[1:]),
            ]
        elif isinstance(node, Record):
            named = [(key and key[0], value) for key, value in zip(node.keys, node.values, strict=False)]
        for name, value in named:
            if str(name).lower().endswith("prefix") and isinstance(value, Const) and isinstance(value.value, str):
                yield value.value


def _suspect(where: Definition, node: Node, prefix: str, reason: str) -> Read:
    site, template = where.file.site(node), f"{prefix}_{HOLE}" if prefix else HOLE
    return Read(template, site, reason, Role.PRODUCTION, style=Style.ESCAPE, function=where.qualified_name)


def _is_quoted(start: str, text: str) -> bool:
    return any(quote + start in text for quote in "\"'`")
