"""A whole tree's read-set: its Go, Python, shell and other surfaces together."""

from __future__ import annotations

from collections.abc import Iterable
from enum import Enum
from functools import cached_property
from typing import TYPE_CHECKING

from goalint.env.model import Launch, Read, Usage, Write
from goalint.facts.outline import Language
from goalint.link.program import LOWERED, Program
from goalint.places import Gap, Role
from goalint.policy.model import LoaderRow

if TYPE_CHECKING:
    from goalint.env.code import CodeAnalysis


class Extent(Enum):
    """How much is analysed. Each costs more than the one before."""

    READERS = "readers"
    """Production's readers."""
    WRITERS = "writers"
    """Production's readers, writers and launches."""
    ALL = "all"
    """Tests and examples too."""


class ReadSet:
    def __init__(self, program: Program, usages: Iterable[Usage]) -> None:
        self.program = program
        """It knows which tests, examples and excluded files production uses."""
        parts = list(usages)
        self.reads: list[Read] = _distinct(read for part in parts for read in part.reads)
        self.writes: list[Write] = sorted((each for part in parts for each in part.writes), key=lambda each: each[:3])
        self.launches: list[Launch] = sorted({launch for part in parts for launch in part.launches})
        self.gaps: list[Gap] = sorted({gap for part in parts for gap in part.gaps})

    @cached_property
    def production(self) -> list[Read]:
        return [read for read in self.reads if read.role is Role.PRODUCTION]

    @cached_property
    def keys(self) -> dict[str, list[Read]]:
        """Production's readers by key."""
        found: dict[str, list[Read]] = {}
        for read in self.production:
            if read.exact:
                found.setdefault(read.key, []).append(read)
        return found

    @cached_property
    def unresolved(self) -> list[Read]:
        """Production's reads whose key is a template."""
        return [read for read in self.production if not read.exact]

    def readers(self, key: str) -> list[Read]:
        return [read for read in self.production if read.exact and read.may_be(key)]

    def templates(self, key: str) -> list[Read]:
        """The unresolved reads that could be of `key`."""
        return [read for read in self.unresolved if read.may_be(key)]

    def writers(self, key: str) -> list[Write]:
        """The places where production code sets `key`. The operator's settings are not among them."""
        return [each for each in self.writes if each.key == key and each.role is Role.PRODUCTION and not each.operator]


def _distinct(reads: Iterable[Read]) -> list[Read]:
    """One read for each key and line, production's before a test's."""
    found: dict[object, Read] = {}
    for read in sorted(reads, key=lambda read: (read.role is not Role.PRODUCTION, read.copies, read.site)):
        found.setdefault((read.key, read.site.path, read.site.line), read)
    return sorted(found.values(), key=lambda read: (read.key, read.site))


def analyse(program: Program, loaders: tuple[LoaderRow, ...], extent: Extent) -> tuple[list[Usage], list[CodeAnalysis]]:
    from goalint.env.code import CodeAnalysis
    from goalint.env.surfaces import surface_usage
    from goalint.link.promotion import promote_used

    promote_used(program)
    usages = [_scripts(program), surface_usage(program)]
    analyses = []
    roles = tuple(Role) if extent is Extent.ALL else (Role.PRODUCTION,)
    for language in LOWERED:
        if paths := program.paths(language, None if extent is Extent.ALL else Role.PRODUCTION):
            analysis = CodeAnalysis(program, language, loaders, writers=extent is not Extent.READERS, roles=roles)
            analyses.append(analysis)
            usages.append(analysis.usage())
            if extent is Extent.ALL:
                usages.append(analysis.usage(roles))
            # A test is parsed only when it has a word that matters, and its faults are known only then.
            judged = [path for path in paths if program.role(path) is Role.PRODUCTION or program.was_loaded(path)]
            usages.append(Usage(gaps=tuple(program.gaps(judged))))
    return usages, analyses


def _scripts(program: Program) -> Usage:
    """The shell's usage, once everything that production's scripts source or launch is production too."""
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


def read_set(program: Program, loaders: tuple[LoaderRow, ...] = (), extent: Extent = Extent.READERS) -> ReadSet:
    own = program.afresh()
    return ReadSet(own, analyse(own, loaders, extent)[0])
