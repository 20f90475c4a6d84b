"""What is known on the way to a statement: the conditions that hold, and whether it can be reached at all.

This is the path condition that `tracing.py` carries. Inside `if x:` the route has the guard `x`. After `if x: return`
it has the guard `not x`, which does not enclose what follows. After a bare `return` it is dead, with that as the cause.
"""

from __future__ import annotations

import re
from typing import NamedTuple

from goalint.analyses.tests.fixed_outcomes import fixed_outcome
from goalint.analyses.tests.terms import Symbolic, SymbolicKind, negated
from goalint.analyses.tests.traces import Cause, Guard
from goalint.base import limits

_DEVELOPER_SWITCH = r"(?i)debug|verbose|dump|trace|update|gen|print|write|log|show|save|prof"


class Route(NamedTuple):
    guards: tuple[Guard, ...] = ()
    dead: Cause | None = None
    left: bool = False
    """Its block has been left by a jump."""

    def under(self, condition: Symbolic, at: int, encloses: bool = True) -> Route:
        guards = (*self.guards[-limits.TEST_GUARDS :], Guard(condition, at, encloses))
        return Route(guards, self.dead or _why_never(condition, at))

    def after(self, jump: str, at: int) -> Route:
        cause = Cause(f"comes after `{jump}`", at, computed=jump != "return")
        return Route(self.guards, self.dead or cause, left=True)

    def blocked(self, cause: Cause | None) -> Route:
        """The same route, dead for `cause` if there is one and it is not dead already."""
        return self._replace(dead=self.dead or cause)

    def inwards(self) -> Route:
        """Into a loop or a closure, where a failure is no longer the direct answer to the last condition."""
        return Route(tuple(guard._replace(encloses=False) for guard in self.guards), self.dead)

    def answering(self) -> Route:
        """Into the statement right after an early exit, which is that exit's other branch."""
        return self._replace(guards=(*self.guards[:-1], self.guards[-1]._replace(encloses=True)))


def _why_never(condition: Symbolic, at: int) -> Cause | None:
    outcome = fixed_outcome(condition)
    if outcome and not outcome.holds and outcome.computed:
        return Cause("is under a condition that never holds", at, computed=True)
    switch = negated(condition) if condition.is_op("not") else condition
    if switch.kind is not SymbolicKind.GLOBAL or not switch.settled or not isinstance(switch.held.value, bool):
        return None
    needed = switch is condition  # The value that lets the branch run.
    is_off = switch.held.value is not needed and not re.search(_DEVELOPER_SWITCH, switch.word)
    return (
        Cause(f"is switched off by the constant `{switch.word}`", at, proved=False, computed=True) if is_off else None
    )
