"""Analyses one tree with no earlier answer: its scripts and surfaces first, then the code that the engine solves.

A *surface* is a file such as a workflow or a Makefile, and a `Usage` holds the reads, writes and launches found.
Scripts come first because a file that one launches is production code, whatever its folder is called.
"""

from __future__ import annotations

from enum import StrEnum
from typing import TYPE_CHECKING

from goalint.analyses.env.model import Usage, united
from goalint.base.places import Role
from goalint.engine.facts.outline import Language
from goalint.engine.link.program import LOWERED, Program
from goalint.repo.policy.model import LoaderRow

if TYPE_CHECKING:
    from goalint.engine.link.promotion import Promotion


class Pass(StrEnum):
    """One run through the code that the engine solves. No pass needs another's result."""

    READERS = "readers"
    THOROUGH = "thorough"
    """Readers, with a long search for the values of each hole."""
    WRITERS = "writers"
    """Writers and launches, and what the command lines of those read."""
    ALL_READERS = "all readers"
    """This and the next are `READERS` and `WRITERS` for tests and examples too."""
    ALL_WRITERS = "all writers"

    @property
    def with_tests(self) -> bool:
        """Whether it goes on from production code to tests and examples."""
        return self in (Pass.ALL_READERS, Pass.ALL_WRITERS)


def script_and_surface_usage(program: Program) -> Usage:
    """The usage of scripts and surfaces. All that production imports, sources or launches becomes production."""
    from goalint.analyses.env.surfaces import surface_usage
    from goalint.engine.link.promotion import promote_used

    return united([_scripts(program, promote_used(program)), surface_usage(program)])


def _scripts(program: Program, promotion: Promotion) -> Usage:
    """The scripts' usage, worked out again whenever a launch promotes a test or an example to production."""
    if not program.all_paths[Language.SHELL]:
        return Usage()
    from goalint.analyses.env.shell import shell_usage
    from goalint.engine.link.promotion import is_outside

    while True:
        usage = shell_usage(program, program.paths(Language.SHELL))
        started = [(site.path, argv) for site, argv in usage.launches if not is_outside(program, site.path)]
        if not promotion.follow_launches(started):
            return usage


def code_usage(program: Program, loaders: tuple[LoaderRow, ...], chosen: Pass) -> Usage:
    """The usage of the code that the engine solves."""
    from goalint.analyses.env.code import CodeAnalysis

    usages: list[Usage] = []
    roles = tuple(Role) if chosen.with_tests else (Role.PRODUCTION,)
    writing = chosen in (Pass.WRITERS, Pass.ALL_WRITERS)
    for language in LOWERED:
        if paths := program.paths(language, None if chosen.with_tests else Role.PRODUCTION):
            parts = program.names.resolver(language).parts(paths)
            for part in [program.part(language, each) for each in parts] if parts[1:] else [program]:
                analysis = CodeAnalysis(part, language, loaders, roles, thorough=chosen is Pass.THOROUGH)
                production_then_all = dict.fromkeys([(Role.PRODUCTION,), roles])
                usages += map(analysis.writers if writing else analysis.readers, production_then_all)
            # A test is parsed only when it has a word that matters, and its faults are known only then.
            judged = [
                *filter(program.was_loaded, paths),
                *(() if writing else program.paths(language, Role.PRODUCTION)),
            ]
            usages.append(Usage(gaps=tuple(program.gaps(dict.fromkeys(judged)))))
    return united(usages)
