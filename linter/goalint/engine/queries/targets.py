"""The function whose calls are wanted: which terms are it, which objects have it, and which words lead to it.

For `requests.Session.get`, the word is `get`, the outside owner is `requests.Session`, and the function is reached from
the module `requests` and from any session.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from goalint.engine.link.files import Definition
from goalint.engine.link.names import External, Symbol
from goalint.engine.queries.libraries import canonical
from goalint.engine.solve.evaluator import Solver
from goalint.engine.solve.stores import COMMON_METHODS
from goalint.engine.solve.terms import Code, Outside, Scope, Term, alternatives

CALL_METHOD = "__call__"
"""The method that calling an object runs, in a language that has special methods."""


class Target(NamedTuple):
    """A function, closure or class of the tree, or else something outside it by its full name."""

    scope: Scope | None = None
    outside: str = ""

    @property
    def word(self) -> str:
        """Its own name, which a closure lacks."""
        if self.scope is None:
            return self.outside.rpartition(".")[2]
        return self.scope.definition.name if self.scope.at == self.scope.definition.at else ""

    @property
    def outside_owner(self) -> str:
        """The module or class outside the tree that has it. Empty for a built-in."""
        return self.outside.rpartition(".")[0]

    def matches(self, term: Term) -> bool:
        if isinstance(term, Code):
            return term.scope == self.scope
        return isinstance(term, Outside) and canonical(term.head) == self.outside

    def is_reached_from(self, solver: Solver, term: Term) -> bool:
        """Whether a value is a module or an object that has the function, and that has to be followed to its uses."""
        if self.scope is None:
            names = [term.head] if isinstance(term, Outside) else outside_types(solver, term)
            return any(self.outside.startswith(f"{canonical(name)}.") for name in names)
        owner = self.tracked_class(solver)
        kind = solver.objects.type_of(term) if owner else None
        return isinstance(kind, Definition) and owner in solver.program.names.lineage(kind)

    def tracked_class(self, solver: Solver) -> Definition | None:
        """The class of a method that its name does not single out, such as `get`. Its objects are followed instead."""
        is_vague = self.scope is not None and (self.word in COMMON_METHODS or self.word == CALL_METHOD)
        return solver.program.names.owner(self.scope.definition) if self.scope and is_vague else None


def outside_types(solver: Solver, term: Term) -> list[str]:
    """The classes outside the tree that a value is an object of, or that its class inherits from or embeds."""
    kind = solver.objects.type_of(term)
    lineage = solver.program.names.lineage(kind) if isinstance(kind, Definition) else [kind]
    return [each.name for each in lineage if isinstance(each, External)]


def targets_named(solver: Solver, name: str) -> list[Target]:
    """What a full name means. Build variants give several definitions, and an unresolved import gives the name."""
    name = canonical(name)
    scopes = [Scope(each, each.at) for each in dict.fromkeys(_definitions_named(solver, name))]
    return [*(Target(scope) for scope in scopes), Target(outside=name)]


def _definitions_named(solver: Solver, name: str) -> Iterator[Definition]:
    """The definitions that an import of the name gives, through re-exports, aliases and base classes too."""
    program, names = solver.program, solver.program.names
    folders, slash, dotted = name.rpartition("/")
    parts = dotted.split(".")
    paths = program.paths_mentioning(parts[-1], solver.language, solver.stores.roles) if len(parts) > 1 else []
    # A name is imported as from a file near its package, because a tree may have several source roots.
    package_words = set(re.findall(r"\w+", name)[:-1])
    near = [path for path in paths if package_words.intersection(re.findall(r"\w+", path))]
    importers = {path.partition("/")[0] if "/" in path else "": path for path in (*paths[:1], *near)}
    for importer in program.files(importers.values()):
        # Any dot may be the one between the module and its members.
        for cut in range(1, len(parts)):
            symbols: list[Symbol] = [names.imported(importer, folders + slash + ".".join(parts[:cut]))]
            for part in parts[cut:]:
                symbols = [inner for outer in symbols for inner in names.member(outer, part)]
            solver.begin()
            values = alternatives(solver.objects.symbols(symbols))
            yield from (each.head.definition for each in values if isinstance(each, Code) and Target(each.scope).word)
    for file in program.files(path for path in near if names.resolver(solver.language).import_word(path) in name):
        yield from (each for each in file.definitions if canonical(names.full_name(each)) == name)
