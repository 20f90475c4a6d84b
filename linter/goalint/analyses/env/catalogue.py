"""Picks the rows and the seeds that a program needs, by the libraries that it mentions.

A *row* says what one library function does: `Reads("os.Getenv")`. A *seed* is a word, such as `Getenv`, with which the
taint analysis starts: it visits each definition that spells one. `libraries/rows.py` defines both.
Supporting another config library is a module in `libraries` and a `Library` in its language's row here.
"""

from __future__ import annotations

import importlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from types import MappingProxyType
from typing import NamedTuple

from goalint.analyses.env.libraries import standard
from goalint.analyses.env.libraries.loaders import loader_rows
from goalint.analyses.env.libraries.rows import (
    EnvironmentField,
    Expands,
    Launches,
    Reads,
    Row,
    Seed,
    Specification,
    WholeEnvironment,
    Writes,
)
from goalint.analyses.env.tracking.worklist import Worklist
from goalint.base.places import Role
from goalint.engine.facts.outline import Language
from goalint.engine.language import support_for
from goalint.engine.link.program import Program
from goalint.engine.link.words import ASSIGNED, IMPORTED
from goalint.engine.solve.library import Model
from goalint.repo.policy.model import LoaderRow


class Library(NamedTuple):
    """A module under `libraries`, whose `ROWS` and `SEEDS` are loaded only for a program that has one of `words`."""

    module: str
    words: tuple[str, ...]


class LanguageLibraries(NamedTuple):
    """How the libraries of one language reach the environment."""

    readers: Sequence[Row]
    """The standard library's rows for reads."""
    writers: Sequence[Row]
    """Its rows for writes and launches."""
    third_party: tuple[Library, ...]
    reflection_seeds: tuple[Seed, ...] = ()
    """The functions through which code can reach a reader without spelling its name."""
    assignment_seeds: tuple[Seed, ...] = ()
    """The objects to which an assignment is a write."""
    evaluators: Mapping[str, bool] = MappingProxyType({})
    """The functions that run a string as code, and whether each returns the code's value."""
    environment_field: EnvironmentField | None = None


LANGUAGES = {
    Language.GO: LanguageLibraries(
        standard.GO_READERS,
        standard.GO_WRITERS,
        third_party=(
            Library("kingpin", ("kingpin",)),
            Library("koanf", ("koanf",)),
            Library("kong", ("kong",)),
            Library("tagged", ("envconfig", "caarlos0", "cleanenv", "alexflint", "jessevdk", "Netflix", "envdecode")),
            Library("urfave", ("urfave", "codegangsta")),
            Library("viper", ("AutomaticEnv", "BindEnv", "MustBindEnv")),
        ),
        environment_field=standard.COMMAND_ENV,
    ),
    Language.PYTHON: LanguageLibraries(
        standard.PYTHON_READERS,
        standard.PYTHON_WRITERS,
        third_party=(
            Library("click", ("envvar", "auto_envvar_prefix")),
            Library("click_prefix", ("auto_envvar_prefix",)),
            Library("configargparse", ("configargparse",)),
            Library("getters", (f"{IMPORTED}environ", "environs", "decouple", "starlette")),
            Library("prefixed", ("dynaconf", "from_prefixed_env", "from_envvar")),
            Library("pydantic", ("BaseSettings",)),
        ),
        reflection_seeds=(
            Seed(
                ("getattr", "vars", "__dict__", "attrgetter", "globals"),
                beside=("os", "__import__", "import_module", "modules"),
                returns_taint=True,
                production_only=True,
            ),
            Seed(("eval", "exec"), returns_taint=True, production_only=True),
        ),
        assignment_seeds=(Seed(("environ",), returns_taint=True),),
        evaluators={"eval": True, "exec": False},
    ),
}


class Catalogue:
    """The rows for one language of one program. `roles` are those of the files in which a library is looked for."""

    def __init__(
        self, program: Program, language: Language, loaders: tuple[LoaderRow, ...], roles: tuple[Role, ...]
    ) -> None:
        def has(words: tuple[str, ...]) -> bool:
            return any(program.paths_mentioning(word, language, roles) for word in words)

        self._has_static_types = support_for(language).static_types
        self._libraries = libraries = LANGUAGES[language]
        used = [library.module for library in libraries.third_party if has(library.words)]
        modules = [importlib.import_module(f"goalint.analyses.env.libraries.{name}") for name in used]
        added = [row for loader in loaders for row in loader_rows(loader)]
        forkable = (row for module in modules for row in getattr(module, "FORKABLE", ()))
        added += (fork for row in forkable for fork in _for_forks(row, program, language, roles))
        self._seeds: list[Seed] = [seed for module in modules for seed in module.SEEDS if has(seed.beside)]
        self._seeds += (Seed((row.name.rpartition(".")[2],)) for row in added)
        readers = (*libraries.readers, *(row for module in modules for row in module.ROWS), *added)
        self.for_reads = self._specification(readers, follows_writes=False)
        self.for_writes = self._specification(libraries.writers, follows_writes=True)

    def _specification(self, rows: Iterable[Row], *, follows_writes: bool) -> Specification:
        by_name = {row.name: row for row in rows}
        return Specification(by_name, follows_writes, self._libraries.evaluators, self._libraries.environment_field)

    def models(self) -> dict[str, Model]:
        """What the solver is told about the functions whose rows say what they return."""
        rows = {**self.for_reads.rows, **self.for_writes.rows}
        return {name: row.result for name, row in rows.items() if type(row).result is not Row.result}  # type: ignore[misc]

    def seed_reads(self, worklist: Worklist) -> None:
        for row in self._libraries.readers:
            if isinstance(row, Reads | WholeEnvironment | Expands):
                worklist.add_word(row.name.rpartition(".")[2], returns_taint=isinstance(row, WholeEnvironment))
        if self._has_static_types:  # No variable can hold a package there.
            worklist.relevant.qualified.update(worklist.relevant.words)
        _add_seeds(worklist, [*self._seeds, *self._libraries.reflection_seeds])

    def seed_writes(self, worklist: Worklist, *, in_tests: bool, only_launches: bool) -> None:
        field = self._libraries.environment_field
        for row in self.for_writes.rows.values():
            package, _, word = row.name.rpartition(".")
            if isinstance(row, Writes) and not only_launches:
                worklist.add_word(word, returns_taint=False)
            elif isinstance(row, Launches | standard.MakesCommand):
                # Where a child's environment is a field, only the tests that assign to that field are searched.
                beside = ASSIGNED + field.name if field and in_tests else package.rpartition("/")[2]
                production_only = field is not None and not in_tests
                worklist.add_word(word, returns_taint=True, beside=(beside,), production_only=production_only)
        if field:
            worklist.relevant.propagators.add(field.name)
        _add_seeds(worklist, () if only_launches else self._libraries.assignment_seeds)


def _for_forks(row: Row, program: Program, language: Language, roles: tuple[Role, ...]) -> list[Row]:
    """The row for each imported package of the same name from another owner. Such a fork stays a suspect too."""
    package, _, function = row.name.rpartition(".")
    name = package.rpartition("/")[2]
    files = program.files(program.paths_mentioning(IMPORTED + name, language, roles))
    forks = {each.module for file in files for each in file.imports if each.module.split("/")[2:] == [name]}
    return [replace(row, name=f"{fork}.{function}") for fork in sorted(forks - {package})]


def _add_seeds(worklist: Worklist, seeds: Iterable[Seed]) -> None:
    for seed in seeds:
        beside = () if seed.anywhere else seed.beside
        for word in seed.words:
            worklist.add_word(word, seed.returns_taint, beside=beside, production_only=seed.production_only)
