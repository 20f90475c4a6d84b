"""An index of the names and fields in one flow, so that a search for one does not walk the flow again."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from goalint.engine.facts.nodes import Call, Field, Name, children, walk

if TYPE_CHECKING:
    from goalint.engine.flow.values.results import Flow


class NameUses:
    def __init__(self, flow: Flow) -> None:
        self._flow = flow
        self.nodes: dict[str, list[Name | Field]] = {}
        """By the name that they spell, parents first."""
        for node in walk(flow.node):
            if type(node) is Name:
                self.nodes.setdefault(node.id, []).append(node)
            elif type(node) is Field:
                self.nodes.setdefault(node.name, []).append(node)
        self.calls: dict[int, dict[int, Call]] = {}
        """By the `id` of a callee, its calls by their `at`."""
        for event in flow.events:
            if type(event.node) is Call:
                self.calls.setdefault(id(event.node.callee), {})[event.node.at] = event.node

    @cached_property
    def taken_as_values(self) -> set[int]:
        """The `id` of each node that is used otherwise than as a callee."""
        found: set[int] = set()
        for parent in walk(self._flow.node):
            found.update(map(id, children(parent)[type(parent) is Call :]))
        return found
