"""Analyses one tree with no earlier answer, in passes.

`ROLES` comes first, because a test or an example that production uses is production code, whatever its folder is
called. Each other pass starts from those roles, and needs nothing else. A `Usage` holds the reads, writes and launches
that it finds. A *surface* is a file such as a workflow or a Makefile.
"""

from __future__ import annotations

import gc
from collections.abc import Iterator
from enum import StrEnum
from typing import TYPE_CHECKING, NamedTuple

from goalint.analyses.env.model import Usage, united
from goalint.base.places import Role
from goalint.engine.facts.outline import Language
from goalint.engine.link.program import LOWERED, Program
from goalint.repo.policy.model import LoaderRow

if TYPE_CHECKING:
    from goalint.engine.link.promotion import Promotion

_FILES_HELD = 5_000
"""After parts with this many files, what was worked out for them is freed."""


class Pass(StrEnum):
    ROLES = "roles"
    """Promotes the code that production imports, names or launches. It has no usage."""
    SCRIPTS = "scripts"
    """Scripts and surfaces."""
    KEYS = "keys"
    """The readers in production's code."""
    READERS = "readers"
    """Those, with the escapes and the gaps, which only the proof that a key is gone needs."""
    THOROUGH = "thorough"
    """`READERS`, with a long search for the values of each hole."""
    WRITERS = "writers"
    """Writers and launches, and what the command lines of those read."""
    COMMANDS = "commands"
    """Only what those command lines read."""
    ALL_READERS = "all readers"
    """This and the next two are for tests and examples too."""
    ALL_WRITERS = "all writers"
    ALL_COMMANDS = "all commands"

    @property
    def with_tests(self) -> bool:
        """Whether it goes on from production code to tests and examples."""
        return self in (Pass.ALL_READERS, Pass.ALL_WRITERS, Pass.ALL_COMMANDS)

    @property
    def follows_launches(self) -> bool:
        return self in (Pass.WRITERS, Pass.ALL_WRITERS, Pass.COMMANDS, Pass.ALL_COMMANDS)


class Unit(NamedTuple):
    """The code that an edit is in: a Go module, or all of the tree's Python."""

    language: Language
    root: str


class Question(NamedTuple):
    chosen: Pass
    loaders: tuple[LoaderRow, ...] = ()
    unit: Unit | None = None
    """Leaves out the code to which no value can flow from this, and from which none can come."""
    launched: tuple[str, ...] = ()
    """More files that are production: a script puts their names together, so only `SCRIPTS` found them."""


def usage_for(program: Program, question: Question) -> Usage:
    """What one pass finds. The first two promote files in `program`."""
    if question.chosen is Pass.ROLES:
        from goalint.engine.link.promotion import promote_used

        promotion = promote_used(program)
        _follow_scripts(program, promotion, promotion.launching_scripts())
        return Usage()
    if question.chosen is Pass.SCRIPTS:
        from goalint.analyses.env.surfaces import surface_usage
        from goalint.engine.link.promotion import Promotion

        scripts = _follow_scripts(program, Promotion(program), program.all_paths[Language.SHELL])
        return united([scripts, surface_usage(program)])
    languages = [question.unit.language] if question.unit else LOWERED
    return united([usage for language in languages for usage in _code_usages(program, language, question)])


def _follow_scripts(program: Program, promotion: Promotion, paths: list[str]) -> Usage:
    """These scripts' usage, worked out again whenever a launch promotes a test or an example to production."""
    if not paths:
        return Usage()
    from goalint.analyses.env.shell import shell_usage
    from goalint.engine.link.promotion import is_outside

    while True:
        usage = shell_usage(program, [path for path in paths if not program.excluded(path)])
        started = [(site.path, argv) for site, argv in usage.launches if not is_outside(program, site.path)]
        if not promotion.follow_launches(started):
            return usage


def _code_usages(program: Program, language: Language, question: Question) -> Iterator[Usage]:
    chosen = question.chosen
    paths = program.paths(language, None if chosen.with_tests else Role.PRODUCTION)
    if not paths:
        return
    for part in _parts(program, language, paths, question.unit):
        yield from _usages_of_part(part, language, question)
    if chosen is not Pass.KEYS:
        # A test is parsed only when it has a word that matters, and its faults are known only then.
        production = () if chosen.follows_launches else program.paths(language, Role.PRODUCTION)
        judged = [*filter(program.was_loaded, paths), *production]
        yield Usage(gaps=tuple(program.gaps(dict.fromkeys(judged))))


def _usages_of_part(part: Program, language: Language, question: Question) -> list[Usage]:
    from goalint.analyses.env.code import CodeAnalysis

    chosen = question.chosen
    roles = tuple(Role) if chosen.with_tests else (Role.PRODUCTION,)
    analysis = CodeAnalysis(part, language, question.loaders, roles, thorough=chosen is Pass.THOROUGH)
    if chosen is Pass.KEYS:
        return [analysis.keys()]
    production_then_all = dict.fromkeys([(Role.PRODUCTION,), roles])
    if not chosen.follows_launches:
        return list(map(analysis.readers, production_then_all))
    only_reads = chosen in (Pass.COMMANDS, Pass.ALL_COMMANDS)
    return [analysis.writers(each, only_reads=only_reads) for each in production_then_all]


def _parts(program: Program, language: Language, paths: list[str], unit: Unit | None) -> Iterator[Program]:
    """Each part is analysed alone, so its answer and its cost do not depend on what else the tree holds."""
    resolver = program.names.resolver(language)
    every, done = resolver.parts(paths), list[str]()
    chosen = [part for part in every if unit is None or any(resolver.unit_of(path) == unit.root for path in part)]
    # A unit with no file is still searched, so that its answer depends on the words that a first file may bring.
    for part in chosen or [[]]:
        if len(done) > _FILES_HELD:
            program.forget(done)
            done = []
            gc.collect()
        yield program if len(part) == len(paths) else program.part(language, part)
        done += part
