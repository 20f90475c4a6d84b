"""What a walk through a program has found."""

from __future__ import annotations

import re
from collections.abc import Set

from goalint.analyses.evals.model import Check, Kind, shorten
from goalint.base.errors import Unreadable
from goalint.engine.facts import nodes as n
from goalint.engine.facts.nominal import NamedTuple
from goalint.engine.link.files import SourceFile

ANY_ERROR = frozenset({"Exception", "BaseException"})
_STEPS = 200_000
_DEPTH = 60


class Place(NamedTuple):
    """Where a statement runs."""

    file: SourceFile
    test: n.Expr | None = None
    """The nearest condition around it."""
    is_certain: bool = True
    """Every run of the program gets here."""
    caught: frozenset[str] = frozenset()
    """The exceptions that do not get past a handler around it."""
    depth: int = 0

    def under(self, test: n.Expr | None = None) -> Place:
        return self._replace(test=test or self.test, is_certain=False)

    def catching(self, names: Set[str]) -> Place:
        return self._replace(caught=self.caught | names)


class Notes:
    def __init__(self, file: SourceFile) -> None:
        self._file = file
        self.work: list[Check] = []
        """Where it looks at the work, or runs it."""
        self.routes: list[Check] = []
        """The deliberate ways to fail."""
        self.refusals: set[Check] = set()
        """The routes that are spelled as the condition for failing, and not as the one for passing."""
        self.idle: list[Check] = []
        """The checks that cannot fail the program: they are swallowed, always hold, or only print."""
        self.crashes: list[int] = []
        self.missing: list[int] = []
        """The lines at which it found that a file is not there."""
        self.written: set[object] = set()
        self.reread: list[str] = []
        self.output: str | None = ""
        self.always_fails = False
        self.dies_on_nothing = False
        self._steps = 0

    def spend(self, place: Place) -> None:
        self._steps += 1
        if self._steps > _STEPS or place.depth > _DEPTH:
            raise Unreadable("it is larger or calls deeper than goalint follows")

    def line(self, node: n.Node, place: Place) -> int:
        return place.file.line(node) if place.file is self._file else 1

    def check(self, kind: Kind, node: n.Node, place: Place) -> Check:
        source = place.file.source(node)[:2000]
        words = re.findall(r"\"[^\"]*\"|'[^']*'|[\w.]+|[<>=!]+|\S", source) or [""]
        return Check(kind, tuple(words), self.line(node, place), spelling=shorten(source))

    def crash(self, node: n.Node, place: Place, stopped_by: Set[str] = ANY_ERROR) -> None:
        if not place.caught & stopped_by:
            self.crashes.append(self.line(node, place))
