"""Finds the places where code spells a whole key, and nothing explains what becomes of it.

    log.info("APP_PORT")                  # explained: it is only shown
    DEFAULTS["APP_PORT"]                  # explained: the table is a literal of this tree
    Port int `json:"APP_PORT"`            # explained: a serialiser's tag
    vendor.fetch("APP_" + "PORT")         # not explained: that may read the environment
    Port int `conf:"env:APP_PORT"`        # nor is this

Each string that has the key is marked, and `marks.py` goes through its uses. A tag, an annotation and an identifier are
judged where they stand. Comments and docstrings are no part of the facts, so they never come up.
"""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterator

from goalint.analyses.env.escapes.known_calls import is_for_a_child
from goalint.analyses.env.escapes.known_libraries import may_read
from goalint.analyses.env.escapes.marks import Mark, Marks, Outcomes, lookup_in
from goalint.analyses.env.key_strings import KeyStrings
from goalint.analyses.env.libraries.rows import Writes
from goalint.analyses.env.model import spells
from goalint.analyses.env.text_search.wording import is_entry, is_prose
from goalint.base import limits
from goalint.base.places import Step
from goalint.engine.facts import nodes
from goalint.engine.facts.nodes import Assign, Call, Const, Expr, Field, Index, Name, Node, Op, Record
from goalint.engine.link.files import Definition
from goalint.engine.link.names import External
from goalint.engine.solve.choices import blank, choices
from goalint.engine.solve.containers import contents
from goalint.engine.solve.terms import Ambient, Items, Opaque, Table, Term, alternatives, unwrapped

# Matches `json:"port,omitempty"`, with its name and its value.
_TAG = r'([^\s:"`]+):"((?:[^"\\]|\\.)*)"'
_SERIALISERS = frozenset({"json", "yaml", "toml", "xml", "bson", "db", "ini", "hcl", "msgpack", "form", "protobuf"})
# Matches `json.load()` and `yaml.safe_load()`, as the solver calls their results.
_DECODED = r"(?:json|toml|tomllib|tomli|yaml)\.\w*loads?\(\)"
_DESCRIBES = ("help", "description", "metavar", "usage", "doc", "epilog")


class KeyUses(Marks):
    """The uses of keys in one language's production code."""

    _is_own_name = False
    """The tree has a variable, a field or an entry called by the key, which a lookup of that name then finds."""

    def of(self, key: str, strings: KeyStrings) -> Iterator[Step]:
        near = [where for where in strings.definitions_near(key) if where.file.language is self.solver.language]
        self._is_own_name = any(_defines(where, key) for where in near)
        explained: set[Hashable] = set()
        doubts = 0
        for where in near:
            for start in self._strings(where, key, strings):
                if doubts >= limits.KEY_DOUBTS:
                    yield Step(where.file.site(start), "the key is here too, and was not followed")
                elif use := next(self.unexplained(Mark(where, start), done=explained), None):
                    doubts += 1
                    yield Step(where.file.site(start), f"the key {use.what}, which goalint cannot see into")
            if key in where.words:
                yield from (Step(where.file.site(node), note) for node, note in self._declarations(where, key))

    def _strings(self, where: Definition, key: str, strings: KeyStrings) -> Iterator[Node]:
        """The literals that have the key outside a sentence or a `K=v` entry, and the values that fold to it."""
        uses = self.uses_in(where)
        for node in uses.nodes:
            if isinstance(node, Const) and isinstance(text := node.value, str) and spells(text, key):
                is_start = text.endswith(f"{key}=") and any(map(_joins_strings, uses.users(node)))
                is_dead = (event := uses.event(node)) is not None and event.dead
                yield from () if is_start or is_dead or is_entry(text, key) or is_prose(text, key) else [node]
        yield from strings.assembled(where, key)

    def _declarations(self, where: Definition, key: str) -> Iterator[tuple[Node, str]]:
        members = where.node.members if isinstance(where.node, nodes.Class) else ()
        for member in members:
            tags = re.findall(_TAG, member.label) or [("", member.label)]
            if any(spells(text, key) and name not in _SERIALISERS and not is_prose(text, key) for name, text in tags):
                yield member, f"the tag of {member.name} names the key, for a library that goalint has no row for"
        declared: list[nodes.Member | nodes.Parameter] = [*members]
        declared += (param for scope in where.flow.scopes.values() for param in scope.params)
        for each in declared:
            if re.search(rf"""["']{re.escape(key)}["']""", each.type) and "Literal[" not in each.type:
                yield each, f"the annotation of {each.name} names the key"
        if where.is_class and (key in where.flow.final or any(member.name == key for member in members)):
            decorators = (each.callee if isinstance(each, Call) else each for each in where.node.decorators)
            bases = [each.name for each in self._program.names.lineage(where) if isinstance(each, External)]
            if library := next(filter(self._may_read, [*bases, *(self._name(where, each) for each in decorators)]), ""):
                yield where.node, f"the key is a field of {where.name}, which {library} may fill"
        for node in self.uses_in(where).nodes:
            yield from ((node, note) for note in self._identifier(where, node, key))

    def _identifier(self, where: Definition, node: Node, key: str) -> Iterator[str]:
        """What is wrong with the key as an attribute, a keyword or a variable that a library makes."""
        match node:
            case Field(name=name) | Name(id=name) if name == key and not self._is_own_name:
                yield "the key is a name that nothing in this tree defines"
            case Call() if key in dict(node.keywords) and self._may_read(library := self._name(where, node.callee)):
                yield f"the key is a keyword of {library}, which goalint cannot see into"
            case Assign((Name(name),), Call() as call) if name == key and (where.is_module or where.is_class):
                if self._may_read(library := self._name(where, call.callee)):
                    yield f"the key names a value that {library} makes, which goalint cannot see into"

    def _name(self, where: Definition, value: Expr) -> str:
        return self._program.names.qualified(where.file, value) or ""

    def _may_read(self, name: str) -> bool:
        return may_read(name, self.solver.language)

    # What is particular to a key

    def values(self, term: Term) -> list[Term]:
        return choices(self.solver, term, blank)

    def callees(self, mark: Mark, call: Call) -> list[Term]:
        self.solver.begin(limits.SUPPLY_STEPS)
        stored = choices(self.solver, self.solver.value(mark.where, call.callee), self.solver.stores.values)
        return [each for each in stored if not isinstance(each, Opaque)] or super().callees(mark, call)

    def selects(self, mark: Mark, user: Node) -> Outcomes:
        owner, _ = lookup_in(user) or (None, None)
        if self._is_a_scan(mark.where, user):
            return
        if owner is mark.node:
            yield from () if isinstance(user, Op) else self.passed_on(mark, user)
        elif owner is None:
            yield f"is looked for by {self.spelled(mark, user)}"
        elif not self._is_own_name and not _is_plain(self.solver.value(mark.where, owner)):
            yield f"is looked up in {self.spelled(mark, owner)}"

    def _is_a_scan(self, where: Definition, test: Node) -> bool:
        """Whether a test is on an entry of the environment. With no read to show for it, it only skips the key."""
        sides = test.args if isinstance(test, Op | Call) else ()
        sides += (test.callee.owner,) if isinstance(test, Call) and isinstance(test.callee, Field) else ()
        terms = (self.solver.value(where, side) for side in sides)
        return any(
            isinstance(each, Ambient)
            for term in terms
            for each in choices(self.solver, term, self.solver.stores.values)
        )

    def modelled(self, mark: Mark, call: Call, name: str) -> Outcomes | None:
        keyword = next((word for word, value in call.keywords if value is mark.node), "")
        is_setting = keyword.lower() in ("env", "environment") and isinstance(mark.node, Record | nodes.Update)
        if keyword in _DESCRIBES or isinstance(self._writers.rows.get(name), Writes) or is_for_a_child(name, keyword):
            return iter(())
        return iter(()) if is_setting or (name == "getattr" and self._is_own_name) else None

    def passed_on(self, mark: Mark, user: Node) -> Outcomes:
        match user:
            case nodes.Update(_, "index", (key, _)) if key is mark.node:
                return iter(())
        return super().passed_on(mark, user)

    def put_into(self, mark: Mark, container: Expr, at: int) -> Outcomes:
        """A store under the key sets it, and reads nothing."""
        for user in self.uses_in(mark.where).users(mark.node):
            if isinstance(user, Assign) and user.at == at and user.value is not mark.node:
                return
        yield from super().put_into(mark, container, at)


def _defines(where: Definition, key: str) -> bool:
    """Whether a definition declares the key as a name of its own, or stores a value under it."""
    if key not in where.words:
        return False
    for node in nodes.walk(where.node):
        for target in node.targets if isinstance(node, Assign) else ():
            is_item = isinstance(target, Index) and target.key[0] == key and "environ" not in where.file.source(target)
            if is_item or (isinstance(target, Name) and target.id == key) or getattr(target, "name", "") == key:
                return True
        if isinstance(node, nodes.Member | nodes.Parameter | nodes.Function) and node.name == key:
            return True
    return False


def _joins_strings(node: Node) -> bool:
    return isinstance(node, Op) and node.op in ("+", "concat")


def _is_plain(container: Term) -> bool:
    """Whether it is a literal of this tree, or a decoded file. The environment in either would be an escape."""
    return all(
        (type(each) in (Table, Items) and contents(each) is each)
        or (isinstance(each, Opaque) and each.head is not None and re.fullmatch(_DECODED, each.head.text) is not None)
        for each in map(unwrapped, alternatives(container))
    )
