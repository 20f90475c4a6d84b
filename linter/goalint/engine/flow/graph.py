"""The control-flow graph of one function: a point for each statement, and a labelled edge for each way on from it.

    try:                    # 0  NEXT -> 1, INTERRUPTED -> 3
        if ready():         # 1  TRUE -> 2, FALSE -> 5, ERROR -> 3
            return 1        # 2  JUMP -> 6, ERROR -> 3
    except OSError:         # 3  TRUE -> 4, FALSE -> 7, ERROR -> 7
        log()               # 4  NEXT -> 5, ERROR -> 7
                            # 5 is the END of the body, 6 is RETURNED and 7 is RAISED

The graph does not look into expressions, so it suits a function as written and one whose values a flow has resolved.
It holds every edge that the syntax allows. The caller says which conditions are decided and which calls never return.
A closure has a graph of its own. `building.graph_of` makes a graph, and `queries` and `exploration` read one.
"""

from __future__ import annotations

from collections.abc import Iterator
from enum import StrEnum, auto
from typing import NamedTuple

from goalint.engine.facts.nodes import Case, Expr, Function, Handler, Stmt


class Label(StrEnum):
    """Why control takes an edge."""

    NEXT = auto()
    """The statement is done."""
    TRUE = auto()
    """The condition holds, the case or handler matches, or the loop has another element."""
    FALSE = auto()
    JUMP = auto()
    """A `return`, `break`, `continue`, `goto` or `fallthrough`."""
    RAISE = auto()
    """An exception is raised on purpose, or is passed on."""
    ERROR = auto()
    """Evaluating the statement raises an exception or panics, as nearly any statement may."""
    INTERRUPTED = auto()
    """The body of this `try` or `with` raises. It reaches the handlers for a caller that follows no `ERROR` edge."""
    SWALLOWED = auto()
    """A context manager suppresses the exception, or a deferred call recovers from the panic."""


class PointKind(StrEnum):
    STATEMENT = auto()
    """A simple statement, or the heading of a compound one."""
    CLAUSE = auto()
    """The test of a `Case` or a `Handler`. The clauses of a statement are tried one after another."""
    REPEAT = auto()
    """A loop's test after each round. Its `TRUE` edge goes back into the body. The first test is at the heading."""
    UNWIND = auto()
    """An exception reaches the context manager of a `With`."""
    RESUME = auto()
    """Control leaves a `finally` block that several ways out share: see `building`."""
    DEFERRED = auto()
    """The function is left, and the call of a `Defer` runs once for each time that its statement did."""
    END = auto()
    """Control runs off the end of the body."""
    RETURNED = auto()
    RAISED = auto()


class Part(StrEnum):
    """One of the blocks of a compound statement."""

    BODY = auto()
    """The block of an `if` that runs when its test holds, or the main block of any other statement or clause."""
    ELSE = auto()
    CLAUSES = auto()
    """The cases of a switch, or the handlers of a `try`."""
    FINALLY = auto()


class Region(NamedTuple):
    """A block of the source, named by the point of the heading that it stands under."""

    heading: Point
    part: Part


class Point:
    """A place that control can be at. A statement in a `finally` block has one for each way through that block."""

    __slots__ = ("edges", "kind", "node", "number", "region", "test")

    def __init__(
        self,
        number: int,
        kind: PointKind,
        node: Stmt | Case | Handler | Function,
        region: Region | None,
        test: Expr | None,
    ) -> None:
        self.number = number
        """Points are numbered in the order of the source, so that nearly all edges lead to a higher number."""
        self.kind = kind
        self.node = node
        """For `END`, `RETURNED` and `RAISED`, the function itself."""
        self.region = region
        """The innermost block around it. None directly in the function's body."""
        self.test = test
        """The condition of an `if`, an `assert`, a case, or a loop that has no source. `for {}` tests `true`."""
        self.edges: dict[Label, Point] = {}

    def regions(self) -> Iterator[Region]:
        """The blocks around it, innermost first."""
        region = self.region
        while region:
            yield region
            region = region.heading.region

    def is_under(self, heading: Point) -> bool:
        """Whether it stands in one of the blocks of that statement or clause."""
        return any(region.heading is heading for region in self.regions())

    def __repr__(self) -> str:
        return f"<{self.number} {self.kind} {type(self.node).__name__}>"


class ControlFlowGraph(NamedTuple):
    function: Function
    points: list[Point]
    """By their numbers. The points of dead code are among them."""
    end: Point
    returned: Point
    raised: Point

    @property
    def entry(self) -> Point:
        return self.points[0]
