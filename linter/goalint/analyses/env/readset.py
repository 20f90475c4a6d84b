"""A tree's read-set: every read, write and launch in its code, scripts and surfaces.

    found = read_set(program)
    found.readers("APP_PORT")      # the places in production that read exactly this key
    found.templates("APP_PORT")    # those that read a template which fits it, such as APP_{?}

A *surface* is a file such as a workflow or a Makefile. The *operator* is whoever runs the program.
`analysis.py` works it out, unless `incremental` has the answer already.
"""

from __future__ import annotations

from collections.abc import Iterable
from enum import Enum
from functools import cached_property

from goalint.analyses.env.analysis import Pass
from goalint.analyses.env.incremental.answers import answer_for, prepare
from goalint.analyses.env.model import Launch, Read, Style, Usage, Write
from goalint.base.places import Gap, Role
from goalint.engine.link.program import Program
from goalint.repo.policy.model import LoaderRow


class Extent(Enum):
    """How much is analysed."""

    READERS = (Pass.READERS,)
    """Production's readers."""
    THOROUGH = (Pass.THOROUGH,)
    """Production's readers, with a long search for the values of each hole."""
    WRITERS = (Pass.READERS, Pass.WRITERS)
    """Production's readers, writers and launches."""
    ALL = (Pass.ALL_READERS, Pass.ALL_WRITERS)
    """Those of tests and examples too."""


class ReadSet:
    def __init__(self, program: Program, usages: Iterable[Usage]) -> None:
        self.program = program
        """The tree, in which the tests, examples and excluded files that production uses count as production."""
        parts = list(usages)
        every = [read for part in parts for read in part.reads]
        self.reads: list[Read] = _distinct(read for read in every if read.style is not Style.ESCAPE)
        self.escapes: list[Read] = _distinct(read for read in every if read.style is Style.ESCAPE)
        """The uses of the environment that no model explains. Each may read any key that its template fits."""
        self.writes: list[Write] = sorted((each for part in parts for each in part.writes), key=lambda each: each[:3])
        self.launches: list[Launch] = sorted({launch for part in parts for launch in part.launches})
        self.gaps: list[Gap] = sorted({gap for part in parts for gap in part.gaps})

    @cached_property
    def production(self) -> list[Read]:
        return [read for read in self.reads if read.role is Role.PRODUCTION and not (read.idle and read.exact)]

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
    for read in sorted(reads, key=lambda read: (read.role is not Role.PRODUCTION, read.copies, read.idle, read.site)):
        found.setdefault((read.key, read.site.path, read.site.line), read)
    return sorted(found.values(), key=lambda read: (read.key, read.site))


def read_set(program: Program, loaders: tuple[LoaderRow, ...] = (), extent: Extent = Extent.READERS) -> ReadSet:
    if extent is Extent.ALL:
        prepare(program, loaders, Pass.ALL_WRITERS)
    answers = [answer_for(program, loaders, each) for each in extent.value]
    own = program.afresh()
    own.promote(answers[0].dependencies.promoted)
    return ReadSet(own, [answers[0].scripts_and_surfaces, *(answer.code for answer in answers)])
