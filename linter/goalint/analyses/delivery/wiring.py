"""Finds the new functions, methods and classes that no production entry point reaches.

    func Disk(used int) bool { return below(used, 95) }     // new, and only TestDisk calls it: reported
    func below(a, b int) bool { return a < b }              // new, and only Disk calls it: part of that report

The search is the read-set's, from the definition up through its callers, with the ways in that `exposure` adds. It is
run first without the ways that take a search of their own, since nearly all new code is reached by a plain call.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from goalint.analyses.delivery.edits import Edited
from goalint.analyses.delivery.exposure import Exposure
from goalint.analyses.guards.naming import words_of
from goalint.base.places import Role, Site
from goalint.engine.facts.nodes import Call, Class, Evaluate, Return, is_anonymous, walk
from goalint.engine.link.callers import callees, definitions_mentioning, references
from goalint.engine.link.files import Definition
from goalint.engine.link.liveness import is_reachable
from goalint.engine.link.program import Program

_FINDS_SUBCLASSES = frozenset({"__init_subclass__", "__subclasses__", "metaclass", "issubclass"})


class Use(NamedTuple):
    user: Definition
    site: Site


class Unwired(NamedTuple):
    """New code that has no effect on any run of the program."""

    name: str
    kind: str
    """`function`, `method`, `class`, `field`, `setting`, `option`, `parameter` or `variable`."""
    where: Definition
    site: Site
    uses: tuple[Use, ...]
    """Who does call it or set it: tests, examples, and production code that is itself unreached."""
    lines: int = 1
    """Its length, with that of the new code that only it reaches."""

    @property
    def is_code(self) -> bool:
        return self.kind in ("function", "method", "class")


class Wiring:
    def __init__(self, program: Program, exposure: Exposure) -> None:
        self._program, self._exposure = program, exposure
        self._reached: dict[Definition, bool] = {}

    def is_reached(self, where: Definition) -> bool:
        if where not in self._reached:
            self._reached[where] = True  # A class and its users may name each other.
            self._reached[where] = self._is_class_used(where) if where.is_class else self._is_called(where)
        return self._reached[where]

    def _is_called(self, where: Definition) -> bool:
        def is_known(each: Definition) -> bool:
            return (each is not where and self._reached.get(each, False)) or self._exposure.is_plainly_exposed(each)

        searches = (is_known, self._exposure.is_exposed)
        return any(is_reachable(self._program, where, is_open) is not False for is_open in searches)

    def _is_class_used(self, kind: Definition) -> bool:
        """A class can be used as a type alone, which no flow shows, so any code that spells its name counts."""
        node, exposure = kind.node, self._exposure
        assert isinstance(node, Class)
        is_registered = node.keywords or any("dataclass" not in kind.file.source(each) for each in node.decorators)
        if is_registered or exposure.has_active_base(kind) or exposure.is_exposed(kind):
            return True
        bases = (each for each in self._program.names.lineage(kind)[1:] if isinstance(each, Definition))
        words = self._program.words(file.path for base in bases for file in exposure.files_using(base)).values()
        if any(not _FINDS_SUBCLASSES.isdisjoint(each) for each in words):
            return True
        return any(self.is_reached(use.user) for use in self._uses_of_class(kind, (Role.PRODUCTION,)))

    def _uses_of_class(self, kind: Definition, roles: tuple[Role, ...]) -> Iterator[Use]:
        for user in definitions_mentioning(self._program, kind, roles):
            if user.is_module:
                yield from (
                    Use(user, each.site) for each in references(self._program, kind, roles) if each.caller is user
                )
            elif kind.qualified_name not in (user.qualified_name, user.owner):
                yield Use(user, user.site)

    def unreached(self, edited: list[Edited]) -> list[Unwired]:
        """The outermost of the new definitions that nothing reaches."""
        new = [each.head for each in edited if each.base is None and _can_be_called(each.head)]
        classes = {each for each in new if each.is_class and not self.is_reached(each)}
        owner = self._program.names.owner
        members = {each: kind for each in new if (kind := owner(each)) in classes and kind}
        unreached = [each for each in new if each in members or not (self.is_reached(each) or self._only_wraps(each))]
        uses = {each: self._uses(each) for each in unreached if each not in members}
        above = {each: [members.get(use.user, use.user) for use in own] for each, own in uses.items()}
        roots = [each for each in uses if not any(user in uses for user in above[each])] or [*uses][:1]
        lines = dict.fromkeys(roots, 0)
        for each in uses:
            lines[_root_above(each, above, roots)] += len(each.lines)
        return [Unwired(each.qualified_name, _kind(each), each, each.site, uses[each], lines[each]) for each in roots]

    def _only_wraps(self, where: Definition) -> bool:
        """Whether it is one call of code that is reached, which it only offers under another name."""
        body = where.flow.node.body
        call = body[0].value if len(body) == 1 and isinstance(body[0], Return | Evaluate) else None
        called = callees(self._program, where, call) if isinstance(call, Call) else []
        is_plain = isinstance(call, Call) and not any(isinstance(each, Call) for each in walk(call.args))
        is_namesake = any(words_of(each.name)[:2] == words_of(where.name)[:2] for each in called)
        return is_plain and is_namesake and all(map(self.is_reached, called))

    def _uses(self, target: Definition) -> tuple[Use, ...]:
        if target.is_class:
            return tuple(self._uses_of_class(target, tuple(Role)))
        found = references(self._program, target)
        return tuple({use.caller: Use(use.caller, use.site) for use in found if use.caller is not target}.values())


def _can_be_called(definition: Definition) -> bool:
    """A class counts when calling it makes an object with methods. Any other type is data."""
    if not definition.is_class:
        return not definition.is_module
    has_methods = any(each.owner == definition.qualified_name for each in definition.file.definitions)
    return bool(definition.file.support.initializer) and has_methods and not is_anonymous(definition.name)


def _kind(definition: Definition) -> str:
    return "class" if definition.is_class else "method" if definition.owner else "function"


def _root_above(start: Definition, above: dict[Definition, list[Definition]], roots: list[Definition]) -> Definition:
    found = [start]
    for each in found:
        if each in roots:
            return each
        found += (user for user in above.get(each, ()) if user not in found)
    return roots[0]
