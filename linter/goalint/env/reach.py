"""Which launches can follow a write to this process's own environment."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from functools import cached_property

from goalint.env.tracker import Trace
from goalint.facts.nodes import Call, Defer, Loop
from goalint.link.callers import Reference, references
from goalint.link.files import Definition
from goalint.link.flow import Event
from goalint.link.program import Program
from goalint.places import Role

_CALLS_DOWN = 4
_CALLS_UP = 3
_FUNCTIONS = 300


class Reach:
    def __init__(self, program: Program, launches: list[Trace]) -> None:
        self._program = program
        self._launches = launches
        self._callers: dict[Definition, list[Reference]] = {}

    def _callers_of(self, definition: Definition) -> list[Reference]:
        if definition not in self._callers:
            is_named = not definition.is_module and definition.name not in ("main", "init")
            found = references(self._program, definition, (Role.PRODUCTION,)) if is_named else []
            self._callers[definition] = [use for use in found if use.certain] or found[:8]
        return self._callers[definition]

    @cached_property
    def _starts(self) -> dict[Definition, dict[int, set[Hashable]]]:
        """For each function, the places in it that lead to a launch, and to which."""
        starts: dict[Definition, dict[int, set[Hashable]]] = {}
        for trace in self._launches:
            where, at = trace.frames[-1].place
            starts.setdefault(where, {}).setdefault(at, set()).add(trace.identity)
        edge = list(starts)
        for _ in range(_CALLS_DOWN):
            reached = {}
            for callee in edge[:_FUNCTIONS]:
                launched = set().union(*starts[callee].values())
                for use in self._callers_of(callee):
                    known = starts.setdefault(use.caller, {}).setdefault((use.call or use.node).at, set())
                    if not launched <= known:
                        known |= launched
                        reached[use.caller] = None
            edge = list(reached)
        return starts

    def after(self, write: Trace) -> set[Hashable]:
        """The launches that can run once `write` has: later in its function, or later in a caller."""
        found: set[Hashable] = set()
        edge = [frame.place for frame in write.frames] if self._launches else []
        for _ in range(_CALLS_UP):
            for where, at in edge:
                starts = self._starts.get(where, {})
                for event in _later(where, at) if starts else ():
                    found |= starts.get(event.node.at, set())
                if where.is_module or where.name == "init":
                    # It runs before anything else in its file or package.
                    peers = (
                        each for each in self._starts if each is not where and each.file.folder == where.file.folder
                    )
                    found = found.union(*(ids for each in peers for ids in self._starts[each].values()))
            if found:
                break
            edge = [(use.caller, use.call.at) for where, _ in edge[:16] for use in self._callers_of(where) if use.call]  # type: ignore[misc]
        return found


def _later(where: Definition, at: int) -> Iterator[Event]:
    events = where.flow.events
    position = next((number for number, event in enumerate(events) if event.node.at == at), None)
    if position is None or any(isinstance(each, Defer) for each in events[position].within):
        return
    own = events[position]
    loops = [each for each in own.within if isinstance(each, Loop)]
    opposite = {(id(test), not holds) for test, holds in own.guards}
    for number, event in enumerate(events):
        if isinstance(event.node, Call) and not event.dead and opposite.isdisjoint((id(t), h) for t, h in event.guards):
            deferred = event.scope != own.scope or any(isinstance(each, Defer) for each in event.within)
            if number > position or (number < position and (deferred or any(each in loops for each in event.within))):
                yield event
