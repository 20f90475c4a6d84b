"""Whether anything in production can call a definition, by a breadth-first search from it through its callers."""

from __future__ import annotations

from collections.abc import Callable

from goalint.base import limits
from goalint.base.places import Role
from goalint.engine.link.callers import references
from goalint.engine.link.files import Definition
from goalint.engine.link.program import Program

_CALLED_BY_LIBRARIES = frozenset({"ServeHTTP", "Run", "Execute", "run", "handle", "execute"})


def is_reachable(
    program: Program, definition: Definition, is_open: Callable[[Definition], bool] = lambda _: False
) -> bool | None:
    """False only when every chain of callers ends in a function that nothing names. None past the search's bound.

    `is_open` tells of further entry points, such as a library's API.
    """
    seen, pending = {definition}, [definition]
    while pending:
        where = pending.pop(0)
        if _is_entry(program, where) or is_open(where):
            return True
        if len(seen) > limits.LIVENESS_DEFINITIONS:
            return any(_is_entry(program, each) for each in pending) or None
        # A method such as `__init__` runs wherever its class is used.
        target = (program.names.owner(where) if where.name.startswith("__") else None) or where
        for use in references(program, target, (Role.PRODUCTION,)):
            is_dead = any(event.dead and event.node is use.call for event in use.caller.flow.events)
            if use.caller not in seen and not is_dead:
                seen.add(use.caller)
                pending.append(use.caller)
    return False


def _is_entry(program: Program, where: Definition) -> bool:
    if where.is_module or where.is_class or (where.owner and where.name in _CALLED_BY_LIBRARIES):
        return True
    return where.file.support.is_entry_point(program, where)
