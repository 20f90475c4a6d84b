"""Lists the strings in a file's code that may name other code, each with the words that lead up to it.

    run([python, "-m", "tests.worker"])     # "tests.worker" after `run` and `-m`
    Celery(include=["docs.jobs"])           # "docs.jobs" after `Celery` and `include`
    import_module(f"{PLUGINS}.{name}")      # "docs.plugins.*" after `import_module`

The arguments of a *loader*, a function that imports or runs code by its name, are worked out by the solver, with `*`
for what stays unknown. Any other string counts as it is written. Comments and docstrings are no strings.
"""

from __future__ import annotations

import re
from collections.abc import Collection
from functools import cached_property
from typing import TYPE_CHECKING

from goalint.base import limits
from goalint.engine.facts.nodes import Assign, Call, Const, Field, Name, Node, Op, Record, children
from goalint.engine.link.files import Definition, SourceFile
from goalint.engine.link.program import Program

if TYPE_CHECKING:
    from goalint.engine.solve.evaluator import Solver

_WORDS_BEFORE = 24
"""How many of the earlier strings of a list lead up to the next."""


class Strings:
    """`found` has the strings of the definitions that spell one of `words`. `solved` are treated as loaders are."""

    def __init__(
        self, program: Program, file: SourceFile, words: Collection[str], solved: Collection[str] = ()
    ) -> None:
        self._program, self._file, self._solved = program, file, file.support.loaders.union(solved)
        self.found: list[tuple[str, list[str]]] = []
        for where in dict.fromkeys(each for word in sorted(words) for each in file.mentioning(word)):
            self._visit(where.node, [])
            if loaders := sorted(where.words & file.support.loaders):
                # A pattern such as `*.py` says what a loader in the same function is given.
                self.found += [(text, [*loaders, *before]) for text, before in self.found if "*" in text]
            if where.words & self._solved:
                self._solve_loaded(where)

    def _visit(self, node: Node, before: list[str]) -> list[str]:
        """Records the strings under `node`, and gives those that lead up to its next sibling."""
        if isinstance(node, Const) and isinstance(node.value, str):
            self.found.append((node.value, before))
            return [node.value]
        if isinstance(node, Call):
            own = [*self._visit(node.callee, before), _last_name(node.callee)]
            for keyword, value in node.keywords:
                self._visit(value, [*before, *own, keyword])
            return self._in_turn(node.args, [*before, *own])
        if isinstance(node, Op) or (isinstance(node, Record) and not node.keys):
            return self._in_turn(tuple(children(node)), before)
        before = [_last_name(node.targets[0])] if isinstance(node, Assign) else before
        found = [text for child in children(node) for text in self._visit(child, before)]
        return found if isinstance(node, Field) else []

    def _in_turn(self, siblings: tuple[Node, ...], before: list[str]) -> list[str]:
        found: list[str] = []
        for node in siblings:
            found += self._visit(node, [*before, *found[-_WORDS_BEFORE:]])
        return found

    def _solve_loaded(self, where: Definition) -> None:
        from goalint.engine.solve.choices import choices
        from goalint.engine.solve.containers import elements
        from goalint.engine.solve.terms import HOLE_MARK, SETTING, Items, Text

        for call in (event.node for event in where.flow.events if isinstance(event.node, Call)):
            if (loader := _last_name(call.callee)) not in self._solved:
                continue
            solver, texts = self._solver, []
            solver.begin(limits.SUPPLY_STEPS)
            for argument in (*call.args, *(value for _, value in call.keywords)):
                for value in choices(solver, solver.value(where, argument), solver.stores.values):
                    each = elements(value) if isinstance(value, Items) else [value]
                    texts += [
                        re.sub(f"[{HOLE_MARK}{SETTING}]+", "*", one.head) for one in each if isinstance(one, Text)
                    ]
            # In `import_module(".worker", "docs")`, the last argument is the package.
            self.found += [(texts[-1] + text if re.match(r"\.[\w*]", text) else text, [loader]) for text in texts]

    @cached_property
    def _solver(self) -> Solver:
        from goalint.engine.solve.evaluator import Solver

        return Solver(self._program, self._file.language, {})


def _last_name(node: Node) -> str:
    return node.name if isinstance(node, Field) else node.id if isinstance(node, Name) else ""
