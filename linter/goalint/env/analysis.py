"""Analyses one tree from nothing: its scripts and surfaces first, then its Go and Python."""

from __future__ import annotations

from enum import StrEnum

from goalint.env.model import Usage, united
from goalint.facts.outline import Language
from goalint.link.program import LOWERED, Program
from goalint.places import Role
from goalint.policy.model import LoaderRow


class Extent(StrEnum):
    """How much is analysed."""

    READERS = "readers"
    """Production's readers."""
    THOROUGH = "thorough"
    """Production's readers, with a long search for the values of each hole."""
    WRITERS = "writers"
    """Production's writers and launches too."""
    ALL = "all"
    """Readers and writers, in tests and examples too."""


def outer_usage(program: Program) -> Usage:
    """The usage of scripts and surfaces. It promotes all that production imports, sources or launches."""
    from goalint.env.surfaces import surface_usage
    from goalint.link.promotion import promote_used

    promote_used(program)
    return united([_scripts(program), surface_usage(program)])


def _scripts(program: Program) -> Usage:
    if not program.all_paths[Language.SHELL]:
        return Usage()
    from goalint.env.shell import shell_usage
    from goalint.link.promotion import is_outside, promote_used

    while True:
        usage = shell_usage(program, program.paths(Language.SHELL))
        started = (launch for launch in usage.launches if not is_outside(program, launch.site.path))
        named = {word for launch in started for word in launch.argv[:2] if "{" not in word and program.language(word)}
        used = [path for path in sorted(named) if is_outside(program, path)]
        if not used:
            return usage
        program.promote(used)
        promote_used(program)


def code_usage(program: Program, loaders: tuple[LoaderRow, ...], extent: Extent) -> Usage:
    """The usage of Go and Python code. For `WRITERS` that is only what `READERS` leaves out."""
    from goalint.env.code import CodeAnalysis

    usages = []
    roles = tuple(Role) if extent is Extent.ALL else (Role.PRODUCTION,)
    for language in LOWERED:
        paths = program.paths(language, None if extent is Extent.ALL else Role.PRODUCTION)
        if not paths:
            continue
        analysis = CodeAnalysis(program, language, loaders, roles, thorough=extent is Extent.THOROUGH)
        for some in dict.fromkeys([(Role.PRODUCTION,), roles]):
            usages += [analysis.readers(some)] if extent is not Extent.WRITERS else []
            usages += [analysis.writers(some)] if extent in (Extent.WRITERS, Extent.ALL) else []
        # A test is parsed only when it has a word that matters, and its faults are known only then.
        judged = [path for path in paths if program.role(path) is Role.PRODUCTION or program.was_loaded(path)]
        usages.append(Usage(gaps=tuple(program.gaps(judged))))
    return united(usages)
