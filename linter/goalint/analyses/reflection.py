"""Finds the places that take a member by a string, as `getattr(legacy, "fe" + "tch")` and `vars(legacy)[name]` do."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from goalint.analyses.tests.discovery import last_name
from goalint.base import limits
from goalint.base.places import Role, Site
from goalint.engine.facts.nodes import Call, Expr, Field, Index, walk
from goalint.engine.link.files import Definition
from goalint.engine.link.program import LOWERED, Program
from goalint.engine.queries.calls import text_of
from goalint.engine.solve.choices import choices
from goalint.engine.solve.evaluator import Solver

_NAME_ARGUMENT = {"getattr": 1, "attrgetter": 0, "methodcaller": 0, "MethodByName": 0, "__getattribute__": -1}
_TABLES = ("vars", "__dict__", "globals")


class Lookup(NamedTuple):
    where: Definition
    site: Site
    text: str
    names: frozenset[str]
    """What it may take, with a hole for a part that is not known."""


def lookups_in(program: Program, word: str) -> list[Lookup]:
    """Those of the production files that spell `word`."""
    found = []
    for language in LOWERED:
        solver = Solver(program, language, {})
        spelled = program.words(program.paths_mentioning(word, language, (Role.PRODUCTION,)))
        words = {*_NAME_ARGUMENT, *_TABLES}
        for file in program.files(path for path, own in spelled.items() if words & own):
            for where in (each for each in file.definitions if words & each.words):
                for at, key in dict(_keys_in(where)).items():
                    solver.begin(limits.SUPPLY_STEPS, file.path)
                    values = choices(solver, solver.value(where, key), solver.stores.values)
                    names = frozenset(map(text_of, values))
                    found.append(Lookup(where, file.site(at), " ".join(file.source(at).split()), names))
    return found


def _keys_in(where: Definition) -> Iterator[tuple[int, Expr]]:
    for node in walk((where.flow.node, *(event.node for event in where.flow.events))):
        if isinstance(node, Index) and last_name(node.owner) in _TABLES:
            yield node.at, node.key
        elif isinstance(node, Call) and node.args:
            is_from_a_table = isinstance(node.callee, Field) and last_name(node.callee.owner) in _TABLES
            position = _NAME_ARGUMENT.get(last_name(node.callee), 0 if is_from_a_table else None)
            if position is not None and position < len(node.args) and not isinstance(node.callee, Call):
                yield node.at, node.args[position]
