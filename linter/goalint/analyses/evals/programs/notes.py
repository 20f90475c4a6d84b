"""What a walk through a predicate program has found, and the context in which it meets each statement.

The program grades the *work*, the code under test, by its exit status. `walker` does the walk.
"""

from __future__ import annotations

import re
from collections.abc import Set

from goalint.analyses.evals.model import CheckKind, PredicateCheck, shorten
from goalint.base import limits
from goalint.base.errors import Unreadable
from goalint.engine.facts import nodes as n
from goalint.engine.facts.nominal import NamedTuple
from goalint.engine.link.files import SourceFile

ANY_ERROR = frozenset({"Exception", "BaseException"})
_WORD = r"\"[^\"]*\"|'[^']*'|[\w.]+|[<>=!]+|\S"  # Each of the three parts of `run.out != "a b"`.


class Place(NamedTuple):
    """Where a statement runs."""

    file: SourceFile
    test: n.Expr | None = None
    """The nearest condition around it."""
    is_certain: bool = True
    """No undecided condition, loop, handler or closure is around it, or around the calls that lead to it."""
    caught: frozenset[str] = frozenset()
    """The exceptions that do not get past a handler around it."""
    depth: int = 0
    """How many calls deep it is."""

    def under(self, test: n.Expr | None = None) -> Place:
        """The place of something inside that may or may not run."""
        return self._replace(test=test or self.test, is_certain=False)

    def catching(self, names: Set[str]) -> Place:
        return self._replace(caught=self.caught | names)


class Notes:
    def __init__(self, file: SourceFile) -> None:
        self._file = file
        self.work: list[PredicateCheck] = []
        """Where it looks at the work, or runs it."""
        self.failures: list[PredicateCheck] = []
        """The deliberate ways to fail, such as an `assert` or `sys.exit(1)`, each as the condition that leads to it."""
        self.negative_failures: set[PredicateCheck] = set()
        """The failures whose condition says when to fail, as `if n < 5: sys.exit(1)` does and an `assert` does not."""
        self.ineffective: list[PredicateCheck] = []
        """The checks that cannot fail the program: they are swallowed, always hold, or only print."""
        self.crashes: list[int] = []
        """The lines at which it may raise an exception that nothing catches."""
        self.missing: list[int] = []
        """The lines at which it found that a file is not there."""
        self.written: set[object] = set()
        """The files that it writes, each as its `Expressions.file_key`."""
        self.reread: list[str] = []
        """The files that it reads back before it has run anything."""
        self.output: str | None = ""
        """What it prints, or None when that is not constant."""
        self.always_fails = False
        self.crashes_when_missing = False
        """It crashes when a file that it reads is missing."""
        self._steps = 0

    def spend(self, place: Place) -> None:
        """Counts one step against the limits of a walk."""
        self._steps += 1
        if self._steps > limits.EVAL_PROGRAM_STEPS or place.depth > limits.EVAL_PROGRAM_DEPTH:
            raise Unreadable("it is larger or calls deeper than goalint follows")

    def line(self, node: n.Node, place: Place) -> int:
        """A node's line in the program's main file, and 1 for a node of another file."""
        return place.file.line(node) if place.file is self._file else 1

    def check(self, kind: CheckKind, node: n.Node, place: Place) -> PredicateCheck:
        source = place.file.source(node)[:2000]
        words = re.findall(_WORD, source) or [""]
        return PredicateCheck(kind, tuple(words), self.line(node, place), spelling=shorten(source))

    def crash(self, node: n.Node, place: Place, stopped_by: Set[str] = ANY_ERROR) -> None:
        """Notes that `node` may raise, unless a handler around it catches one of `stopped_by`."""
        if not place.caught & stopped_by:
            self.crashes.append(self.line(node, place))
