"""Picks the rows that a program needs, and the words from which the search for their calls starts."""

from __future__ import annotations

import importlib
from typing import NamedTuple

from goalint.env.heat import Heat
from goalint.env.libraries import standard
from goalint.env.rows import Declares, Expands, Launches, Reads, Row, Snapshot, Writes
from goalint.facts.outline import Language
from goalint.link.names import default_alias
from goalint.link.program import Program
from goalint.policy.model import LoaderRow
from goalint.solve.library import Model


class Library(NamedTuple):
    """A module under `libraries`, whose `ROWS` are loaded only for a program that has one of `words`."""

    module: str
    words: tuple[str, ...]


LIBRARIES: dict[Language, tuple[Library, ...]] = {Language.GO: (), Language.PYTHON: ()}
_MODULE_WORDS = ("os", "__import__", "import_module", "modules")
_REFLECTION = {
    **dict.fromkeys(("getattr", "vars", "__dict__", "attrgetter", "globals"), _MODULE_WORDS),
    **dict.fromkeys(("eval", "exec"), ()),
}


class Catalogue:
    def __init__(self, program: Program, language: Language, loaders: tuple[LoaderRow, ...], *, writers: bool) -> None:
        go = language is Language.GO
        self._go = go
        self._standard = [*(standard.GO_READERS if go else standard.PYTHON_READERS)]
        self._standard += (standard.GO_WRITERS if go else standard.PYTHON_WRITERS) if writers else ()
        self._own = [_loader(row) for row in loaders]
        self._libraries: list[tuple[Library, list[Row]]] = [
            (library, importlib.import_module(f"goalint.env.libraries.{library.module}").ROWS)
            for library in LIBRARIES[language]
            if any(program.paths_mentioning(word, language) for word in library.words)
        ]
        every = [*self._standard, *(row for _, rows in self._libraries for row in rows), *self._own]
        self.rows = {row.name: row for row in every}

    def models(self) -> dict[str, Model]:
        return {name: row.result for name, row in self.rows.items() if type(row).result is not Row.result}  # type: ignore[misc]

    def seed(self, heat: Heat) -> None:
        for row in self._standard:
            package, _, word = row.name.rpartition(".")
            if isinstance(row, Launches | standard.Command):
                heat.add(word, gives=True, beside=(default_alias(package),))
            elif isinstance(row, Reads | Snapshot | Expands | Writes):
                heat.add(word, gives=isinstance(row, Snapshot))
        for row in self._own:
            heat.add(row.name.rpartition(".")[2], gives=False)
        for library, rows in self._libraries:
            for row in rows:
                heat.add(row.name.rpartition(".")[2], gives=not isinstance(row, Declares), beside=library.words)
        for word, beside in () if self._go else _REFLECTION.items():
            heat.add(word, gives=True, beside=beside)


def _loader(row: LoaderRow) -> Row:
    if isinstance(row.key, int):
        return Reads(row.function, row.key, prefix=row.prefix)
    return Reads(row.function, None, row.key, row.prefix)
