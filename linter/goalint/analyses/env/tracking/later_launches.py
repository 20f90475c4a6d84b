"""Finds the launches that can follow a write to this process's own environment, and so pass the key to a child.

    def prepare(): os.environ["APP_MODE"] = "child"
    def main():
        prepare()
        start()          # calls subprocess.run, whose child inherits APP_MODE

It looks at the calls after the write, and at what those call. If none is a launch, it goes up to the callers and looks
at the calls that follow there. Both directions are bounded.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator

from goalint.analyses.env.effects import TracedEffect
from goalint.base import limits
from goalint.base.places import Role
from goalint.engine.facts.nodes import Call, Defer, Field, Function, Loop, Name
from goalint.engine.flow.values.results import Event
from goalint.engine.link.callers import callees, references, referents
from goalint.engine.link.files import Definition
from goalint.engine.solve.evaluator import Solver
from goalint.engine.solve.terms import Place


class LaterLaunches:
    def __init__(self, solver: Solver, launches: list[TracedEffect]) -> None:
        self._solver, self._program = solver, solver.program
        self._launches: dict[Definition, dict[int, set[Hashable]]] = {}
        """By function, and by the `at` of a call in it, the identities of the launches that the call makes."""
        for traced in launches:
            where, at = traced.frames[-1].place
            self._launches.setdefault(where, {}).setdefault(at, set()).add(traced.identity)

    def after(self, write: TracedEffect) -> set[Hashable]:
        """The launches that can run once `write` has: later in its function, or later in a caller."""
        found: set[Hashable] = set()
        frontier = [frame.place for frame in write.frames] if self._launches else []
        for _ in range(limits.LATER_CALLER_DEPTH):
            for where, at in frontier:
                found |= self._started_by([(where, event) for event in _calls_after(where, at)])
                if where.is_module or where.name == "init":
                    # It runs before anything else in its file or package.
                    peers = (
                        each for each in self._launches if each is not where and each.file.folder == where.file.folder
                    )
                    found = found.union(*(ids for each in peers for ids in self._launches[each].values()))
            if found:
                break
            frontier = [place for where, _ in frontier[: limits.LATER_CALLERS] for place in self._calls_of(where)]
        return found

    def _calls_of(self, definition: Definition) -> list[Place]:
        if definition.is_module or definition.name in ("main", "init"):
            return []
        uses = references(self._program, definition, (Role.PRODUCTION,))
        likely = [use for use in uses if use.certain] or uses[: limits.LATER_NAMESAKES]
        return [Place(use.caller, use.call.at) for use in likely if use.call]

    def _started_by(self, events: list[tuple[Definition, Event]]) -> set[Hashable]:
        """The launches among these calls, and under them. The nearest functions are searched first."""
        found: set[Hashable] = set()
        seen: set[Definition] = set()
        for _ in range(limits.LATER_CALLEE_DEPTH):
            calls = [(where, event.node) for where, event in events if isinstance(event.node, Call) and not event.dead]
            found.update(*(self._launches.get(where, {}).get(call.at, ()) for where, call in calls))
            events = []
            for where, call in calls:
                for callee in self._targets(where, call) if len(seen) < limits.LATER_FUNCTIONS else ():
                    if callee not in seen:
                        seen.add(callee)
                        events += ((callee, event) for event in callee.flow.events)
        return found

    def _targets(self, where: Definition, call: Call) -> Iterable[Definition]:
        """The functions that a call may run: its own, and those that it is handed."""
        program = self._program
        own = callees(program, where, call)
        if not own and isinstance(call.callee, Field) and not program.names.qualified(where.file, call.callee):
            namesakes = self._solver.stores.methods_named(call.callee.name)
            own = namesakes if len(namesakes) <= limits.LATER_NAMESAKES else []
        handed = (value for value in (*call.args, *(value for _, value in call.keywords)) if isinstance(value, Name))
        for each in (*own, *(found for value in handed for found in referents(program, where, value))):
            yield from [each] if isinstance(each.node, Function) else program.names.initializers(each)


def _calls_after(where: Definition, at: int) -> Iterator[Event]:
    """The calls that can run after the event at `at`: later ones, deferred ones, and those in a loop around it."""
    events = where.flow.events
    position = next((number for number, event in enumerate(events) if event.node.at == at), None)
    if position is None or any(isinstance(each, Defer) for each in events[position].within):
        return
    own = events[position]
    loops = [each for each in own.within if isinstance(each, Loop)]
    other_branches = {(id(test), not holds) for test, holds in own.guards}
    for number, event in enumerate(events):
        if (
            isinstance(event.node, Call)
            and not event.dead
            and other_branches.isdisjoint((id(t), h) for t, h in event.guards)
        ):
            deferred = event.scope != own.scope or any(isinstance(each, Defer) for each in event.within)
            if number > position or (number < position and (deferred or any(each in loops for each in event.within))):
                yield event
