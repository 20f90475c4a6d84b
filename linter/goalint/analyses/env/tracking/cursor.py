"""Keeps the event that the taint analysis is at, and gives the solver a fresh budget of steps for each event."""

from __future__ import annotations

from goalint.analyses.env.effects import Assumption, Frame
from goalint.analyses.env.tracking.taint import Taint
from goalint.base.errors import FAULTS
from goalint.engine.solve.evaluator import Solver
from goalint.engine.solve.terms import Place


class Cursor:
    """All work on an event is done inside `with cursor.at(frame):`. These blocks do not nest.

    A block that runs out of steps, or in which the solver fails, is recorded in `overruns` and becomes a gap in the
    report. The rest of the tree is still analysed.
    """

    frame: Frame

    def __init__(self, solver: Solver, taint: Taint, steps: int) -> None:
        self._solver, self._taint, self._steps = solver, taint, steps
        self._quiet = self._is_search = False
        self.assumptions: tuple[Assumption, ...] = ()
        """What a read or write that is found now assumes, such as that the parameter `get` is `os.getenv`."""
        self.overruns: dict[Place, str] = {}
        """The places that were not followed to their end, each with the reason."""

    def at(self, frame: Frame, quiet: bool = False) -> Cursor:
        """Moves to an event. With `quiet`, running out of steps there is no gap."""
        self.frame, self._quiet, self._is_search = frame, quiet, False
        self._taint.folder = frame.definition.file.folder
        return self

    def in_search(self) -> Cursor:
        """Moves to a search, which has no one event. Its gaps are at the definition that `Solver.searching` is at."""
        self._quiet, self._is_search = False, True
        return self

    def __enter__(self) -> None:
        self.assumptions, self._taint.route = (), ()
        self._solver.begin(self._steps, None if self._is_search else self.frame.definition.file.path)
        self._solver.searched = None

    def __exit__(self, error: type[BaseException] | None, *_: object) -> bool:
        is_fault = error is not None and issubclass(error, FAULTS)
        solver = self._solver
        reason = "it nests too deeply" if error is RecursionError else solver.widened
        if not (error or reason or solver.given_up):
            return False
        place = solver.searched if self._is_search else self.frame.place
        if place is None:
            return False
        for where, why in solver.given_up.items():
            self.overruns.setdefault(where or place, why)
        solver.given_up.clear()
        if error and is_fault:
            self.overruns[place] = f"goalint failed on it with {error.__name__}; please report that"
        elif reason and not self._quiet:
            self.overruns.setdefault(place, reason)
        return is_fault or error is RecursionError
