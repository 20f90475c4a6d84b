"""A tree's read-set: every read, write and launch in its code, scripts and surfaces.

    found = read_set(program)
    found.readers("APP_PORT")      # the places in production that read exactly this key
    found.templates("APP_PORT")    # those that read a template which fits it, such as APP_{?}

A *surface* is a file such as a workflow or a Makefile. The *operator* is whoever runs the program.
`analysis.py` works it out, unless `incremental` has the answer already.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from enum import Enum
from functools import cached_property, partial

from goalint.analyses.env.analysis import Pass, Question
from goalint.analyses.env.incremental.answers import SCRIPTS, answer_for, launched_in, prepare
from goalint.analyses.env.model import Launch, Read, Style, Usage, Write, united
from goalint.base.places import Gap, Role
from goalint.engine.link.program import Program
from goalint.repo.policy.model import LoaderRow


class Extent(Enum):
    """How much is analysed."""

    KEYS = (Pass.KEYS,)
    """Production's readers. The escapes and the gaps are worked out if they are asked for."""
    READERS = (Pass.READERS,)
    """Production's readers, escapes and gaps."""
    THOROUGH = (Pass.THOROUGH,)
    """Production's readers, with a long search for the values of each hole."""
    WRITERS = (Pass.READERS, Pass.WRITERS)
    """Production's readers, writers and launches."""
    ALL = (Pass.ALL_READERS, Pass.ALL_WRITERS)
    """Those of tests and examples too."""
    ALL_READERS = (Pass.ALL_READERS, Pass.ALL_COMMANDS)
    """This and the next are the halves of `ALL`, and the last two those of `WRITERS`."""
    ALL_WRITERS = (Pass.ALL_WRITERS,)
    PRODUCTION_READERS = (Pass.READERS, Pass.COMMANDS)
    PRODUCTION_WRITERS = (Pass.WRITERS,)


class ReadSet:
    """With `whole`, the usages lack the escapes and the gaps, and that gives a read-set which has them."""

    def __init__(self, program: Program, usages: Iterable[Usage], whole: Callable[[], ReadSet] | None = None) -> None:
        self.program = program
        """The tree, in which the tests, examples and excluded files that production uses count as production."""
        self._usage, self._whole = united(list(usages)), whole
        self.reads: list[Read] = _distinct(read for read in self._usage.reads if read.style is not Style.ESCAPE)
        self.writes: list[Write] = sorted(self._usage.writes, key=lambda each: each[:3])
        self.launches: list[Launch] = sorted(set(self._usage.launches))

    @cached_property
    def escapes(self) -> list[Read]:
        """The uses of the environment that no model explains. Each may read any key that its template fits."""
        if self._whole:
            return self._whole().escapes
        return _distinct(read for read in self._usage.reads if read.style is Style.ESCAPE)

    @cached_property
    def gaps(self) -> list[Gap]:
        return self._whole().gaps if self._whole else sorted(set(self._usage.gaps))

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
        return [read for read in self._in_any_case.get(key.upper(), ()) if read.may_be(key)]

    @cached_property
    def _in_any_case(self) -> dict[str, list[Read]]:
        found: dict[str, list[Read]] = {}
        for read in self.production:
            if read.exact:
                found.setdefault(read.key.upper(), []).append(read)
        return found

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
    questions = [Question(each, loaders) for each in extent.value]
    if extent is not Extent.KEYS:
        prepare(program, *questions[1:], SCRIPTS)
    # The first pass goes ahead while the scripts are read, since they seldom change what it has to take in.
    answer_for(program, questions[0])
    code = [answer_for(program, each._replace(launched=launched_in(program))).usage for each in questions]
    scripts = answer_for(program, SCRIPTS)
    own = program.afresh()
    own.promote(scripts.dependencies.promoted)
    whole = partial(read_set, program, loaders) if extent is Extent.KEYS else None
    return ReadSet(own, [scripts.usage, *code], whole)
