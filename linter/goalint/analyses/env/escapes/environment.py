"""Finds the *escapes*: the uses of the environment, or of a function that reads it, that no model explains.

    subprocess.run(command, env={**os.environ, "A": "1"})     # explained: it is handed to a child
    os.environ.get("PORT")                                    # explained: the tracker made a read of it
    Settings(**os.environ)                                    # an escape: `Settings` may read any key

Each value that the tracker knows to be tainted is marked, and `marks.py` goes through its uses. An escape is recorded
as a read of any key. Under a test that picks entries by name, it can only be of the keys which that test lets through.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping

from goalint.analyses.env.effects import frame_at
from goalint.analyses.env.escapes.known_calls import Handling, handling_of
from goalint.analyses.env.escapes.marks import Grade, Mark, Marks, Outcomes, Unexplained, is_trivial, lookup_in
from goalint.analyses.env.libraries.rows import (
    CallsOnEach,
    Compares,
    Expands,
    FillsTemplate,
    LooksUp,
    Reads,
    Row,
    Specification,
    WholeEnvironment,
)
from goalint.analyses.env.model import HOLE, Read, Style
from goalint.analyses.env.tracking.evidence import Evidence
from goalint.analyses.env.tracking.relevance import RelevanceFilter
from goalint.analyses.env.tracking.tracker import Tracker
from goalint.base import limits
from goalint.base.places import Role, Step
from goalint.engine.facts import nodes
from goalint.engine.facts.nodes import Call, Const, Expr, Field, Index, Name, Node, Op
from goalint.engine.link.files import Definition
from goalint.engine.solve import containers
from goalint.engine.solve.choices import choices
from goalint.engine.solve.evaluator import Solver
from goalint.engine.solve.terms import NIL, Ambient, Bound, Code, Made, Opaque, Outside, Place, Scope, Table, Term, Text

# Matches `string`, `list[str]`, and the type of a parameter that has none.
_MAY_BE_TEXT = r"(?i)^$|\b(?:str(?:ing)?|any|bytes?|interface)\b"
_C_READERS = ("getenv", "secure_getenv", "environ")

Scans = Mapping[Place, list[Read]]
"""The reads that each test on an entry's name makes."""


class Escapes(Marks):
    def __init__(
        self, solver: Solver, tracker: Tracker, readers: Specification, writers: Specification, roles: tuple[Role, ...]
    ) -> None:
        super().__init__(solver, writers, roles)
        self._tracker, self._taint, self._rows = tracker, tracker.taint, readers.rows
        self._evidence = Evidence(solver)
        self._filters: dict[Definition, RelevanceFilter] = {}
        self._searched: set[int] = set()
        """The `id` of each call whose callee the tracker did not know, and so did not follow."""
        self._tainted: dict[int, list[Term]] = {}

    def found_in(self, definitions: Iterable[Definition], scans: Scans) -> list[Read]:
        cursor = self._tracker.cursor
        found: list[Read] = []
        with_gaps = {place.definition for place in cursor.overruns}
        for where in definitions:
            for node in self.uses_in(where).nodes:
                if self._may_matter(where, node):
                    with cursor.at(frame_at(where, Const(None, node.at)), quiet=where in with_gaps):
                        found += self._escapes_of(Mark(where, node, Grade.EXACT), scans)
        return found

    def _may_matter(self, where: Definition, node: Node) -> bool:
        if isinstance(node, Const):
            return isinstance(node.value, str) and node.value.endswith("/environ")
        if isinstance(node, Field) and node.name in _C_READERS:
            return True
        return self._passes(where, node) and not self._is_only_called(where, node)

    def _escapes_of(self, mark: Mark, scans: Scans) -> Iterator[Read]:
        where, node = mark.where, mark.node
        if isinstance(node, Const):
            yield self._read(mark, Unexplained(where, node, "is read from a file"), HOLE)
        elif isinstance(node, Field) and node.name in _C_READERS and self._is_from_c(where, node):
            yield self._read(mark, Unexplained(where, node, "is read through C"), HOLE)
        for user in self.uses_in(where).users(node) if self._exact(where, node) else ():
            picked = self._picked(where, user, scans) if self._is_entry(mark) else []
            # A test that is a read already speaks for what is done with the entries that it lets through.
            templates = [read.key for read in picked if read.copies] if picked else [HOLE]
            for use in list(self.unexplained(mark, user)) if templates else ():
                yield from (self._read(mark, use, each) for each in self._looked_up(use) or templates)

    def _is_from_c(self, where: Definition, member: Field) -> bool:
        """Whether it is a member of cgo's `C`, or of a library that ctypes or cffi has loaded."""
        owner = self.solver.value(where, member.owner)
        name = owner.head if isinstance(owner, Outside) else getattr(owner.head, "text", "")
        return name == "C" or name.startswith(("ctypes.", "cffi."))

    def _is_only_called(self, where: Definition, node: Node) -> bool:
        return all(isinstance(user, Call) and user.callee is node for user in self.uses_in(where).users(node))

    def _passes(self, where: Definition, node: Node) -> bool:
        if where not in self._filters:
            self._filters[where] = RelevanceFilter(self._tracker.worklist.relevant, where)
        return isinstance(node, Expr) and self._filters[where].passes(node)

    def _exact(self, where: Definition, node: Node) -> list[Term]:
        """The tainted values that the tracker takes a node for. A library's object has rows that speak for it."""
        if id(node) not in self._tainted:
            found: list[Term] = []
            if isinstance(node, Expr) and self._passes(where, node):
                value = self.solver.value(where, node.args[0] if isinstance(node, Op) and node.op == "spread" else node)
                found = [each for each in self._taint.tainted_values(value) if self._reaches_any_key(each)]
            self._tainted[id(node)] = found
        return self._tainted[id(node)]

    def _reaches_any_key(self, tainted: Term) -> bool:
        inner = containers.contents(tainted)
        if isinstance(inner, Made):
            return f"{inner.head.name}.__call__" in self._rows
        if isinstance(inner, Outside):
            return isinstance(self._rows.get(inner.head), Reads | WholeEnvironment | Expands | LooksUp)
        if isinstance(inner, Code):
            return inner.scope in self._taint.sources or self._takes_a_key(inner.scope)
        if isinstance(inner, Bound):
            return self._reaches_any_key(inner.args[0])
        return isinstance(inner, Ambient) or any(map(self._reaches_any_key, inner.args))

    def _takes_a_key(self, scope: Scope) -> bool:
        """Whether a function reads a key that depends on its arguments, and can be given a string."""
        where = scope.definition
        params = where.flow.scopes[scope.at].params[scope.at == where.at and where.file.support.has_receiver(where) :]
        return scope in self._taint.wrappers and any(re.search(_MAY_BE_TEXT, each.type) for each in params)

    def _is_entry(self, mark: Mark) -> bool:
        """Whether the marked value is one entry or name, and not a container or a function."""
        return any(isinstance(each, Ambient) for each in self._exact(mark.where, mark.node))

    def _is_mapping(self, mark: Mark) -> bool:
        return any(isinstance(containers.contents(each), Table) for each in self._exact(mark.where, mark.node))

    # What is particular to the environment

    def values(self, term: Term) -> list[Term]:
        return self._taint.values(term)

    def callees(self, mark: Mark, call: Call) -> list[Term]:
        """A callee that is a parameter or a field, and that the tracker does not know, is searched for."""
        found = super().callees(mark, call)
        if all(isinstance(each, Opaque) for each in found):
            self.solver.begin(limits.SUPPLY_STEPS)
            stored = choices(self.solver, self.solver.value(mark.where, call.callee), self.solver.stores.values)
            found = [each for each in stored if each != NIL] if not self.solver.widened else found
            self.solver.begin(limits.EVENT_STEPS)
            self._searched.add(id(call))
        return found

    def called(self, mark: Mark, call: Call) -> Outcomes:
        is_given_a_key = call.args and not self._exact(mark.where, mark.node)
        return iter([f"is called as {self.spelled(mark, call)}"]) if is_given_a_key else super().called(mark, call)

    def passed_on(self, mark: Mark, user: Node) -> Outcomes:
        if mark.grade is Grade.LOST and self._follows_a_search(mark, user):
            return
        if mark.grade is not Grade.EXACT:
            yield from ["fills a format"] if _takes_names(user, mark.node) else super().passed_on(mark, user)
        elif isinstance(user, Op) and user.op == "%" and self._is_mapping(mark):
            yield from () if id(user) in self._tracker.formats else ["fills a format"]
        elif isinstance(user, nodes.Carried):
            # The solver knows what a loop has filled a table with only once the loop is over.
            lookups = filter(lookup_in, self.uses_in(mark.where).users(user))
            yield from (f"is searched by {self.spelled(mark, each)}" for each in lookups)
        elif not (self._exact(mark.where, user) or self._is_part(mark, user)):
            yield Mark(mark.where, user)

    def is_message(self, mark: Mark, handling: Handling | None) -> bool:
        """An error is a message only when the value is formatted into its text."""
        is_formatted = isinstance(mark.node, Op) and mark.node.op in ("concat", "+", "%")
        return handling is Handling.SHOWS or (handling is Handling.RAISES and is_formatted)

    def _follows_a_search(self, mark: Mark, user: Node) -> bool:
        """Whether `user` runs only once a test has picked the value by its start. That test is an escape already."""
        uses = self.uses_in(mark.where)
        event = uses.event(user)
        tests = (test for test, holds in (event.guards if event else ()) if holds and isinstance(test, Call))
        return any(
            isinstance(test.callee, Field)
            and test.callee.name in ("HasPrefix", "startswith")
            and not is_trivial(test.args[-1])
            and any(each is test for each in uses.users(mark.node))
            for test in tests
            if test.args
        )

    def _is_part(self, mark: Mark, user: Node) -> bool:
        """Whether `user` takes an element from a container, or the value from an entry. The solver knows which."""
        match user:
            case Op("slice", (_, Op("+", (_, Const(1))), Const(None), _)):
                return self._is_entry(mark)
            case Op("item") | nodes.Each() | Field():
                return not self._is_entry(mark) and not (isinstance(user, Field) and self._is_mapping(mark))
        return False

    def selects(self, mark: Mark, user: Node) -> Outcomes:
        is_followed = isinstance(user, Index) or (
            isinstance(user, Op) and (user.op.endswith("in") or (user.op in ("==", "!=") and self._is_entry(mark)))
        )
        if isinstance(user, Index) and mark.node is user.owner and mark.grade is Grade.LOST and _is_number(user.key):
            yield from self.passed_on(mark, user)
        elif mark.grade is Grade.LOST and lookup_in(user) and self._is_mapping(mark):
            return  # The value may be the environment itself too, so the tracker made a read of this.
        elif mark.grade is Grade.LOST or not is_followed:
            yield f"is searched by {self.spelled(mark, user)}"

    def modelled(self, mark: Mark, call: Call, name: str) -> Outcomes | None:
        keyword = next((word for word, value in call.keywords if value is mark.node), "")
        row = self._rows.get(name)
        if self.is_for_a_launch(name):
            return iter(())
        if name.endswith(".format") and (keyword == "**" or self._is_mapping(mark) or _has_lookups(call)):
            return iter(() if keyword == "**" and row and mark.grade is Grade.EXACT else ["fills a format"])
        if row is None:
            return None
        return self._by_row(mark, call, row) if mark.grade is Grade.EXACT else None

    def _by_row(self, mark: Mark, call: Call, row: Row) -> Outcomes | None:
        """A row is made for the environment, or one of its entries, at certain places of the call."""
        if isinstance(row, CallsOnEach):
            functions = self.values(self.solver.value(mark.where, call.args[row.function]))
            if not all(isinstance(each, Code) or self._is_known(each) for each in functions):
                return iter([f"is passed to {self.spelled(mark, call.args[row.function])}"])
            return self.passed_on(mark, call) if self.returns_its_arguments(row.name) else iter(())
        if isinstance(row, FillsTemplate) and self._is_entry(mark):
            return self.passed_on(mark, call)
        if isinstance(row, LooksUp) and self._is_entry(mark) and not row.name.endswith(".get"):
            return None
        if isinstance(row, Compares) and not self._is_entry(mark) and not row.name.startswith(("slices", "fnmatch")):
            return None
        return iter(())

    def _is_known(self, function: Term) -> bool:
        name = function.head if isinstance(function, Outside) else ""
        return name in self._rows or handling_of(name) in (Handling.SHOWS, Handling.RETURNS) or name == "str"

    def put_into(self, mark: Mark, container: Expr, at: int) -> Outcomes:
        # The tracker follows a change to a variable or a field of the tree, as long as the result is tainted.
        update = self.uses_in(mark.where).updates.get(at)
        is_shared = isinstance(container, Name | Field) and update is not None
        if not (mark.grade is Grade.EXACT and is_shared and update and self._exact(mark.where, update)):
            yield from super().put_into(mark, container, at)

    def in_field(self, mark: Mark, kind: Definition | None, name: str) -> Outcomes:
        # A search for each load of a name as common as `Key` would cost more than an old escape does.
        yield from [f"is kept in the field {name}"] if mark.grade is Grade.LOST else super().in_field(mark, kind, name)

    def to_callers(self, mark: Mark) -> Outcomes:
        """The tracker visits the callers of a function that returns the environment, but may not resolve each call."""
        if mark.grade is Grade.LOST or Scope(mark.where, mark.where.at) in self._taint.sources:
            for outcome in super().to_callers(mark):
                if mark.grade is Grade.LOST or isinstance(outcome, str) or not self._exact(*outcome[:2]):
                    yield outcome

    def into_function(self, mark: Mark, call: Call, scope: Scope, bound: int) -> Outcomes:
        is_spread = any(word == "**" and value is mark.node for word, value in call.keywords)
        if is_spread and (mark.grade is Grade.LOST or self._taint.names_in(self.solver.value(mark.where, mark.node))):  # type: ignore[arg-type]
            yield f"is spread over the parameters of {self.spelled(mark, call.callee)}"
        else:
            grade = Grade.LOST if id(call) in self._searched and mark.grade is Grade.EXACT else mark.grade
            yield from super().into_function(mark._replace(grade=grade), call, scope, bound)

    # Escapes as reads

    def _read(self, start: Mark, use: Unexplained, template: str) -> Read:
        origin, site = (self._evidence.site(Place(each.where, each.node.at)) for each in (start, use))
        tainted = map(containers.contents, self._exact(start.where, start.node))
        is_function = any(isinstance(each, Outside | Code | Bound | Made) for each in tainted)
        subject = "a function that reads the environment" if is_function else "the environment"
        roles = (self.solver.program.role(each.path) for each in (site, origin))
        # What is found only once tests are searched is theirs, wherever its place is.
        role = next((each for each in roles if each is not Role.PRODUCTION), self._roles[len(self._roles) > 1])
        trail, function = (Step(origin, f"{subject} is taken here"),), use.where.qualified_name
        return Read(template, site, f"{subject} {use.what}", role, trail, Style.ESCAPE, function=function)

    def _looked_up(self, use: Unexplained) -> list[str]:
        """The templates for a lookup of names in capitals, each of which may be a part of its key."""
        _, key = lookup_in(use.node) or (None, None)
        names = self.values(self.solver.value(use.where, key)) if key else []
        is_known = all(isinstance(each, Text) and each.exact and each.head.isupper() for each in names)
        return [re.sub(r"^|[\W_]+|$", HOLE, each.head) for each in names] if is_known else []

    def _picked(self, where: Definition, node: Node, scans: Scans) -> list[Read]:
        """The reads of the nearest test on an entry's name that has to hold for `node` to be worked out."""
        event = self.uses_in(where).event(node)
        found = (_required(where, *guard, scans) for guard in reversed(event.guards if event else ()))
        return next(filter(None, found), [])


def _required(where: Definition, test: Expr, holds: bool, scans: Scans) -> list[Read]:
    """The reads of the tests on a name, one of which matched if `test` came out this way."""
    if isinstance(test, Op) and test.op in ("not", "item"):
        return _required(where, test.args[0], holds != (test.op == "not"), scans)
    if isinstance(test, Op) and test.op in ("and", "or"):
        sides = [_required(where, side, holds, scans) for side in test.args]
        if holds == (test.op == "and"):
            return next(filter(None, sides), [])
        return [read for side in sides for read in side] if all(sides) else []
    is_negated = isinstance(test, Op) and test.op in ("!=", "not in")
    return scans.get(Place(where, test.at), []) if holds != is_negated else []


def _takes_names(user: Node, value: Node) -> bool:
    """Whether `user` is `template % value`, with a template that may ask for a name, as `%(PORT)s` does."""
    if not (isinstance(user, Op) and user.op == "%" and user.args[1] is value):
        return False
    return not isinstance(user.args[0], Const) or "%(" in str(user.args[0].value)


def _is_number(value: Expr) -> bool:
    return isinstance(value, Const) and isinstance(value.value, int)


def _has_lookups(call: Call) -> bool:
    """Whether the template of `str.format` may look into an argument, as `{0[PORT]}` does."""
    template = call.callee.owner if isinstance(call.callee, Field) else None
    return not isinstance(template, Const) or re.search(r"\{\w*[\[.]", str(template.value)) is not None
