"""Picks the rows that a program needs, and the words from which the search for their calls starts."""

from __future__ import annotations

import importlib
from collections.abc import Hashable
from typing import TYPE_CHECKING, NamedTuple

from goalint.analyses.env.heat import Heat
from goalint.analyses.env.libraries import standard
from goalint.analyses.env.libraries.own import loader_rows
from goalint.analyses.env.rows import Act, Expands, Launches, Reads, Row, Seed, Snapshot, Surveys, Writes
from goalint.base.places import Role
from goalint.engine.facts.outline import Language
from goalint.engine.link.program import Program
from goalint.engine.link.words import ASSIGNED, IMPORTED
from goalint.engine.solve.library import Model
from goalint.languages.go.packages import default_alias
from goalint.repo.policy.model import LoaderRow

if TYPE_CHECKING:
    from goalint.analyses.env.tracker import Trace, Tracker


class Library(NamedTuple):
    """A module under `libraries`, whose `ROWS` and `SEEDS` are loaded only for a program that has one of `words`."""

    module: str
    words: tuple[str, ...]


LIBRARIES = {
    Language.GO: (
        Library("kong", ("kong",)),
        Library("tagged", ("envconfig", "caarlos0", "cleanenv")),
        Library("urfave", ("urfave", "codegangsta")),
        Library("viper", ("AutomaticEnv", "BindEnv", "MustBindEnv")),
    ),
    Language.PYTHON: (
        Library("click", ("envvar", "auto_envvar_prefix")),
        Library("click_prefix", ("auto_envvar_prefix",)),
        Library("getters", (f"{IMPORTED}environ", "environs", "decouple", "starlette")),
        Library("pydantic", ("BaseSettings",)),
    ),
}
_MODULE_WORDS = ("os", "__import__", "import_module", "modules")
_REFLECTION = {
    **dict.fromkeys(("getattr", "vars", "__dict__", "attrgetter", "globals"), _MODULE_WORDS),
    **dict.fromkeys(("eval", "exec"), ()),
}


class Catalogue:
    """`roles` are those of the files in which the use of a library is looked for."""

    def __init__(
        self,
        program: Program,
        language: Language,
        loaders: tuple[LoaderRow, ...],
        roles: tuple[Role, ...] = (Role.PRODUCTION,),
    ) -> None:
        def has(words: tuple[str, ...]) -> bool:
            return any(program.paths_mentioning(word, language, roles) for word in words)

        self._go = go = language is Language.GO
        self._standard = [*(standard.GO_READERS if go else standard.PYTHON_READERS)]
        self.writer_rows = {row.name: row for row in (standard.GO_WRITERS if go else standard.PYTHON_WRITERS)}
        used = [library.module for library in LIBRARIES[language] if has(library.words)]
        modules = [importlib.import_module(f"goalint.analyses.env.libraries.{name}") for name in used]
        own = [row for loader in loaders for row in loader_rows(loader)]
        self._seeds: list[Seed] = [seed for module in modules for seed in module.SEEDS if has(seed.beside)]
        self._seeds += (Seed((row.name.rpartition(".")[2],), ()) for row in own)
        self._notes: dict[Hashable, Trace] = {}
        self.rows: dict[str, Row] = {
            row.name: row for row in (*self._standard, *(row for module in modules for row in module.ROWS), *own)
        }

    def models(self) -> dict[str, Model]:
        rows = self.rows | self.writer_rows
        return {name: row.result for name, row in rows.items() if type(row).result is not Row.result}  # type: ignore[misc]

    def seed(self, heat: Heat) -> None:
        for row in self._standard:
            if isinstance(row, Reads | Snapshot | Expands):
                heat.add(row.name.rpartition(".")[2], gives=isinstance(row, Snapshot))
        for seed in self._seeds:
            for word in seed.words:
                heat.add(word, seed.gives, beside=() if seed.anywhere else seed.beside)
        for word, beside in () if self._go else _REFLECTION.items():
            heat.add(word, gives=True, beside=beside, remote=True)

    def seed_writers(self, heat: Heat, *, in_tests: bool) -> None:
        for row in self.writer_rows.values():
            package, _, word = row.name.rpartition(".")
            if isinstance(row, Launches | standard.Command):
                beside = (default_alias(package),)
                # A Go test's launch can set a key only through `Env`.
                heat.add(
                    word,
                    True,
                    beside=(f"{ASSIGNED}Env",) if in_tests and self._go else beside,
                    remote=self._go and not in_tests,
                )
            elif isinstance(row, Writes):
                heat.add(word, gives=False)
        if self._go:
            heat.methods.add("Env")
        else:
            heat.add("environ", gives=True)

    def derived(self, tracker: Tracker, traces: list[Trace]) -> list[Trace]:
        """`traces` without the notes among them, and with the reads that follow from all the notes so far."""
        self._notes.update((trace.identity, trace) for trace in traces if trace.deed.act is Act.NOTE)
        surveys = [row for row in self.rows.values() if isinstance(row, Surveys)]
        if not self._notes and not surveys:
            return traces
        from goalint.analyses.env.libraries.notes import derive, survey

        others = [trace for trace in traces if trace.deed.act is not Act.NOTE]
        return [*others, *derive(tracker, self._notes.values()), *survey(tracker, surveys)]
