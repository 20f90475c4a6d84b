"""Finds where production code has a key as a constant string, however it is spelled.

    NAME = "APP_" + "PORT"      # found by the word `PORT`, and folded to the key
    loader.fetch(NAME)          # found by the word `NAME`, which holds the key

It starts from a key, where the tracker starts from the environment's APIs, so it needs no row for `loader.fetch`.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping
from functools import cache, cached_property
from itertools import islice

from goalint.analyses.env.model import Write
from goalint.base import limits
from goalint.base.places import Role, Site
from goalint.engine.facts import nodes
from goalint.engine.facts.nodes import Assign, Call, Const, Expr, Index, Name, Return, operands
from goalint.engine.facts.outline import Language
from goalint.engine.link.files import Definition
from goalint.engine.link.program import LOWERED, Program
from goalint.engine.solve.choices import blank, choices
from goalint.engine.solve.evaluator import Bindings, Solver
from goalint.engine.solve.terms import HOLE_MARK, Text, unwrapped

# Matches `"APP_MODE=child ` and `"%s=1 `: a string that opens with an entry and goes on.
_SETS_IN_A_STRING = r"""["'`][\w%{}]*=[^\n]* """
# Matches the start of a program's name: `./`, `/usr/bin/`, `python3 `, or a part that is not known.
_PROGRAM = rf"""["']?(?:{HOLE_MARK}|\S*/|(?:exec|python3?|(?:ba)?sh|go) )"""


class KeyStrings:
    """`edited` gives the changed lines of each file, where every string is folded. Paths in `registry` are skipped."""

    def __init__(self, program: Program, edited: Mapping[str, Collection[int]], registry: Collection[str]) -> None:
        self.program, self._edited, self._registry = program, edited, registry
        self.solvers = {language: Solver(program, language, {}) for language in LOWERED}
        self.definitions_near = cache(self._find_definitions_near)
        self._folded: dict[Definition, dict[str, list[tuple[nodes.Node, Expr]]]] = {}

    def command_lines(self, key: str) -> Iterator[Write]:
        """Where a function builds a command line that opens by setting the key, wherever that line then goes."""
        # Matches `DEBUG=1 APP_MODE=child ./`, for the key APP_MODE.
        setting = rf"(?:\w+=\S* +)*{re.escape(key)}=\S* +(?:\w+=\S* +)*{_PROGRAM}"
        for where in self.definitions_near(key):
            for event in () if where.is_module else where.flow.events:
                node = event.node
                value = node.value if isinstance(node, Assign | Return) and not event.dead else None
                is_likely = re.search(_SETS_IN_A_STRING, where.file.source(node)) if value else None
                if value and is_likely and any(re.match(setting, text) for text in self.fold(where, value, {})):
                    site = where.file.site(value)
                    yield Write(key, site, "a command line", Role.PRODUCTION, function=where.qualified_name)

    def holders(self, key: str) -> list[Definition]:
        """The definitions that have the key as a string, or at the start of a `K=v` entry."""
        return [each for each in self.definitions_near(key) if not {key, f"{key}="}.isdisjoint(self.strings_in(each))]

    def _find_definitions_near(self, key: str) -> list[Definition]:
        """The changed definitions, those that spell the key or its end, and the users of a name that holds one."""
        # For APP_DB_PORT, these are the key, `_DB_PORT`, `DB_PORT`, `_PORT` and `PORT`.
        words = [key, *(key[found.start() + cut :] for found in re.finditer("_(?=.)", key) for cut in (0, 1))]
        pending = [
            *self._changed_with(key, words),
            *(where for word in words for each in LOWERED for where in self._mentioning(word, each)),
        ]
        pending += self._quoting_in_lower_case(key)
        seen: dict[Definition, None] = {}
        while pending:
            fresh, pending = [where for where in dict.fromkeys(pending) if where not in seen], []
            seen.update(dict.fromkeys(fresh))
            for where in fresh:
                for node, _ in (each for word in words for each in self.strings_in(where).get(word, ())):
                    name = "" if isinstance(node, Call | Index) else _holding_name(where, node)
                    pending += self._mentioning(name, where.file.language) if name else ()
        return list(seen)

    @cached_property
    def _changed(self) -> list[Definition]:
        files = self.program.files(path for path in self._edited if self._is_searched(path))
        return [
            where
            for file in files
            for where in file.definitions
            if any(line in self._edited[file.path] for line in where.lines)
        ]

    def _changed_with(self, key: str, words: list[str]) -> list[Definition]:
        """The changed definitions in which one of these words stands, or is made, or a command line may be."""
        if not re.fullmatch(r"\w+", key):
            return self._changed
        places = {place for word in (*words, "") for place in self._changed_by_word.get(word, ())}
        return [self._changed[place] for place in sorted(places)]

    @cached_property
    def _changed_by_word(self) -> dict[str, list[int]]:
        """Places in `_changed`. Under the empty word are those that may build a command line."""
        found: dict[str, list[int]] = {}
        for place, where in enumerate(self._changed):
            written = (str(each.value) for each in nodes.walk(where.node) if isinstance(each, Const))
            words = where.words.union(re.findall(r"\w+", " ".join([*written, *self.strings_in(where)])))
            for word in words | ({""} if re.search(_SETS_IN_A_STRING, where.file.source(where.at)) else set()):
                found.setdefault(word, []).append(place)
        return found

    def _is_searched(self, path: str) -> bool:
        program = self.program
        return program.role(path) is Role.PRODUCTION and not program.excluded(path) and path not in self._registry

    def _quoting_in_lower_case(self, key: str) -> Iterator[Definition]:
        """The definitions with a string such as `db_port` or `app-db-port`, from which a helper may make the key."""
        parts = key.lower().split("_")
        pattern = rf"""["'`](?:{re.escape(parts[0])}[_.-])?{"[_.-]".join(map(re.escape, parts[1:]))}["'`]"""
        words = (parts[-1], "_".join(parts[1:]), key.lower()) if parts[1:] else ()
        for path in dict.fromkeys(path for word in words for path in self.program.production_mentioning(word)):
            text = self.program.snapshot.text_or_none(path) or ""
            lines = [text.count("\n", 0, found.start()) + 1 for found in re.finditer(pattern, text)]
            if lines and self._is_searched(path) and (file := self.program.file(path)):
                yield from map(file.definition_at, lines)

    def assembled(self, where: Definition, key: str) -> list[Expr]:
        """The values that a definition passes, indexes by, stores or returns, and that only fold to the key."""
        return [value for _, value in self.strings_in(where).get(key, ()) if isinstance(value, nodes.Op | Call)]

    def recased(self, key: str) -> Iterator[Site]:
        """Each call, wherever it stands, that makes the key of constants in lower case."""
        for where in dict.fromkeys(self._quoting_in_lower_case(key)):
            calls = (each for each in nodes.walk(where.flow.node) if isinstance(each, Call) and _is_constant(each))
            yield from (where.file.site(call) for call in calls if key in self.fold(where, call, {}))

    def _mentioning(self, word: str, language: Language) -> list[Definition]:
        found = self.program.mentioning(word, language, (Role.PRODUCTION,))
        return [where for where in found if self._is_searched(where.file.path)]

    def strings_in(self, where: Definition) -> dict[str, list[tuple[nodes.Node, Expr]]]:
        """The constant strings that a definition passes, indexes by, stores or returns."""
        if where not in self._folded:
            found = self._folded[where] = {}
            for event in where.flow.events:
                for value in (part for each in operands(event.node) for part in _elements(each)):
                    if _is_constant(value) and not event.dead:
                        for text in self.fold(where, value, {}):
                            found.setdefault(text, []).append((event.node, value))
        return self._folded[where]

    def fold(self, where: Definition, value: Expr, bindings: Bindings) -> list[str]:
        """The strings that a value can be, with `bindings` for its parameters."""
        if isinstance(value, Const):
            return [value.value] if isinstance(value.value, str) else []
        solver = self.solvers[where.file.language]
        solver.begin(limits.SUPPLY_STEPS, where.file.path)
        try:
            options = choices(solver, solver.substitute(solver.value(where, value), bindings), blank)
        except RecursionError:
            return []
        return [each.head for each in map(unwrapped, options) if isinstance(each, Text)]


def _elements(value: Expr) -> Iterator[Expr]:
    """A value, or for a literal list, map or struct, the values in it."""
    if isinstance(value, nodes.Record):
        yield from (part for each in value.values for part in _elements(each))
    else:
        yield value


def _is_constant(value: Expr) -> bool:
    """Whether a value is small, and needs no parameter. A larger one is worked out at run time, not spelled."""
    parts = list(islice(nodes.walk(value), limits.CONSTANT_NODES + 1))
    return len(parts) <= limits.CONSTANT_NODES and not any(
        isinstance(each, nodes.Param | nodes.Function) for each in parts
    )


def _holding_name(where: Definition, node: nodes.Node) -> str:
    """The name under which other code can get at a value that is stored or returned here."""
    if isinstance(node, Return):
        return where.name
    target = node.targets[0] if isinstance(node, Assign) else None
    return target.id if isinstance(target, Name) and (where.is_module or where.is_class) else ""
