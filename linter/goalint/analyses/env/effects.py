"""Effects: what a call or an assignment does with the environment, before its key is worked out as a string.

    def setting(name): return os.getenv("APP_" + name)   # Effect(READ, terms=("APP_" + parameter 0,))
    setting("PORT")                                      # Effect(READ, terms=("APP_PORT",)), traced through two frames

The rows in `libraries` make effects, `tracking` takes them up to the callers, and `code.py` turns them into the
`Read`, `Write` and `Launch` of `model.py`.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from enum import Enum
from typing import TYPE_CHECKING, NamedTuple, Protocol

from goalint.analyses.env.model import Style
from goalint.engine.facts.nodes import Assign, Expr
from goalint.engine.flow.values.results import Event
from goalint.engine.link.files import Definition
from goalint.engine.solve.arguments import Arguments
from goalint.engine.solve.evaluator import Solver
from goalint.engine.solve.terms import Ambient, Place, Term

if TYPE_CHECKING:
    from goalint.analyses.env.libraries.rows import Row

Route = tuple[Place, ...]
"""The places at which a tainted value was passed or stored on its way to where it is used."""


class EffectKind(Enum):
    READ = "read"
    """Its one term is the key."""
    WRITE = "write"
    """It sets a key in this process. Its terms are the key and the value."""
    CHILD_ENVIRONMENT = "child environment"
    """It builds an environment for a child. Its one term is the entries."""
    LAUNCH = "launch"
    """It starts a child. Its terms are the argument list and the environment, which is nil for this process's own."""
    CONFIGURE = "configure"
    """It tells a config library how to derive keys. Its terms are the call's arguments and its receiver."""


class Effect(NamedTuple):
    """One use of the environment. Its terms may still depend on parameters."""

    kind: EffectKind
    terms: tuple[Term, ...]
    via: str
    """The API that has the effect, such as `os.Getenv`. The next three fields are as in `Read`."""
    style: Style = Style.DIRECT
    any_case: bool = False
    copies: bool = False
    place: Place | None = None
    """Where the key is chosen, when that is not at the call but, say, in a struct's tag."""
    feeds: frozenset[str] = frozenset()
    """The field or option that a library puts the value in."""
    row: Row | None = None
    """For `CONFIGURE`, the row that derives the reads."""


class Frame(NamedTuple):
    """One event in one definition, as a frame of a call stack is."""

    definition: Definition
    event: Event

    @property
    def place(self) -> Place:
        return Place(self.definition, self.event.node.at)


def frame_at(where: Definition, expr: Expr) -> Frame:
    """A frame for an expression that is no event of the flow, such as a parameter's default."""
    return Frame(where, Event(Assign((), expr, "=", "", expr.at), scope=where.at, guards=(), within=(), dead=False))


class Assumption(NamedTuple):
    """An effect holds only for the callers that make `term` the tainted value which has this identity.

    In `def load(get): get("PORT")`, the read assumes that `get` is `os.getenv`, because some caller passes that.
    """

    term: Term
    identity: Hashable


class TracedEffect(NamedTuple):
    """An effect, with the call stack that leads to it."""

    effect: Effect
    place: Place
    """Where its key is chosen. The read or write is reported here."""
    frames: tuple[Frame, ...]
    """The call of the API comes first, and the outermost caller last."""
    assumptions: tuple[Assumption, ...] = ()
    route: Route = ()
    calls_by_field: int = 0
    """How many of those callers passed the key only inside an object."""
    idle: bool = False
    """Its key depends on a parameter of a function that nothing calls."""

    @property
    def identity(self) -> Hashable:
        """Two call stacks that end in the same effect at the same place count once."""
        return self.effect, self.place, self.assumptions


class CallContext(Protocol):
    """What a row can ask about its call. An `Ambient` stands for any variable's name, value or `NAME=value` entry."""

    solver: Solver

    @property
    def frame(self) -> Frame:
        """The call itself."""

    def names_in(self, term: Term) -> list[Ambient]:
        """How the environment's names appear as keys in a map. Empty unless it is the environment or a copy."""

    def parts(self, term: Term) -> list[Ambient]:
        """Which parts of a `NAME=value` entry of the environment a string may be."""

    def elements(self, term: Term) -> list[Ambient]:
        """Which parts of an entry of the environment a list may hold."""

    def invoke(self, callee: Term, given: Arguments) -> None:
        """Follows a call that the library makes to a function which it was given."""

    def scan_reads(self, key: Term) -> Iterator[Effect]:
        """The read of `key` by a test on each entry. There is none when the entries that match are only skipped."""
