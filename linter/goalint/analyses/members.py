"""The fields and variables that a definition declares."""

from __future__ import annotations

from goalint.engine.facts.nodes import Assign, Class, Field, Name, Node, Record, walk
from goalint.engine.link.files import Definition


def members_of(where: Definition) -> dict[str, Node]:
    """A type's fields, a module's variables, or what an initializer sets on its object. Each comes with its node."""
    node = where.node
    found: dict[str, Node] = {}
    if where.is_module or isinstance(node, Class):
        for statement in (each for each in node.body if isinstance(each, Assign)):
            targets = (each.values if isinstance(each, Record) else (each,) for each in statement.targets)
            found |= {each.id: statement for group in targets for each in group if isinstance(each, Name)}
    if isinstance(node, Class):
        found |= {each.name: each for each in node.members if not each.embedded}
    elif where.name == where.file.support.initializer and node.params:
        for store in (each for each in walk(node.body) if isinstance(each, Assign)):
            fields = (each for each in store.targets if isinstance(each, Field))
            found |= {each.name: store for each in fields if getattr(each.owner, "id", "") == node.params[0].name}
    return found
