"""The def-use chains of a definition: for each value in its flow, the nodes that use it.

    env = os.environ.copy()       # used by the assignment, by the call of `get` and by the call of `run`
    run(env, env.get("PORT"))

A method call uses its receiver directly. A local that is only assigned is not used by that.
"""

from __future__ import annotations

from collections.abc import Iterator

from goalint.engine.facts.nodes import Assign, Call, Field, Fold, Function, Node, Op, Return, Update, children
from goalint.engine.flow.values.results import Event, Flow


class Uses:
    def __init__(self, flow: Flow) -> None:
        self._flow = flow
        self._users: dict[int, list[Node]] = {}
        self._events: dict[int, Event | None] = {}
        self.nodes: list[Node] = []
        """Every node once, in the order in which the events first need them."""
        for event in flow.events:
            self._add(event.node, event)
        for function in flow.scopes.values():
            for part in children(function):
                self._add(part, None)
        self.updates = {node.at: node for node in self.nodes if isinstance(node, Update) and node.how != "passed"}
        """The changes in place whose result is used later, by the `at` of the call or of the assignment's target."""

    def users(self, value: Node) -> list[Node]:
        return self._users.get(id(value), [])

    def event(self, node: Node) -> Event | None:
        """The first event that needs a node, which gives the conditions under which it is worked out."""
        return self._events.get(id(node))

    def _add(self, root: Node, event: Event | None) -> None:
        pending = [root]
        while pending:
            node = pending.pop()
            # An assignment or a return among the statements repeats an event.
            if id(node) in self._events or (event is None and isinstance(node, Assign | Return)):
                continue
            self._events[id(node)] = event
            self.nodes.append(node)
            for operand in self._operands(node):
                self._users.setdefault(id(operand), []).append(node)
                pending.append(operand)
            if isinstance(node, Fold):  # What one round of a loop leaves, the next begins with.
                self._users.setdefault(id(node.step), []).append(node.carried)

    def _operands(self, node: Node) -> Iterator[Node]:
        if isinstance(node, Op) and node.op == "late":
            yield from self._flow.assigned.get(str(node.args[0][0]), ())
        elif isinstance(node, Assign):
            # The target is not read, but what it is made of is.
            yield from (part for target in node.targets for part in children(target))
            yield from [node.value] if node.value else ()
        elif not isinstance(node, Function):  # A closure's statements are added as its scope's.
            yield from children(node)
            if isinstance(node, Call) and isinstance(node.callee, Field):
                yield node.callee.owner
