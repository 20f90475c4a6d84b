"""What the whole program puts into a global, a field or a parameter. The order of the stores is ignored.

    prefix = "APP_"                     # `prefix` is either "APP_" or "OLD_"
    def legacy():
        global prefix
        prefix = "OLD_"

The stores are found through the index of words, so only the files that spell the name are parsed. A parameter's values
are the arguments at its function's callers, and a field's are those of its assignments and its type's literals. In the
solver's `terms`, a parameter is an `Argument`, and a field of an unknown object a `Slot`. A *kind* is a class or type.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from goalint.base import limits
from goalint.base.places import Role
from goalint.engine.facts.nodes import Assign, Expr, Field, Name, is_anonymous
from goalint.engine.link import names as link
from goalint.engine.link.callers import definitions_mentioning, is_interface, references, types_of
from goalint.engine.link.files import Definition
from goalint.engine.link.words import ASSIGNED, DEFINED
from goalint.engine.solve.choices import choices
from goalint.engine.solve.functions import Binding
from goalint.engine.solve.terms import (
    EMPTY,
    NIL,
    NOTHING,
    UNKNOWN,
    Argument,
    Attribute,
    Code,
    How,
    Instance,
    Origin,
    Slot,
    Term,
    Text,
    alternatives,
    either,
)
from goalint.engine.solve.types import class_node, code_of, instance_of

if TYPE_CHECKING:
    from goalint.engine.solve.evaluator import Solver

COMMON_METHODS = frozenset(
    {"Get", "Set", "String", "Run", "Error", "Close", "run", "read", "load", "open", "call"}
).union(dir(dict), dir(list), dir(str), dir(set))
"""Names that so many types have that the name alone says nothing about which method is called."""
_STEPS_PER_FILE = 200


class Stores:
    def __init__(self, solver: Solver) -> None:
        self._solver = solver
        self._program = solver.program
        self._names = solver.program.names
        self.roles: tuple[Role, ...] = (Role.PRODUCTION,)
        """The files in which stores are looked for."""
        self._variables: dict[link.Variable, Term] = {}
        self._assignments: dict[Attribute, list[tuple[Definition, Expr]]] = {}
        self._methods: dict[str, list[Definition]] = {}
        self._depth = 0
        self._values: dict[Term, Term] = {}

    # Globals

    def variable(self, variable: link.Variable) -> Term:
        """A global's first value and all later ones. An empty or nil first value is dropped if there is a later one."""
        if variable not in self._variables:
            self._variables[variable] = UNKNOWN  # A global that depends on itself finds this.
            first = self._variables[variable] = self._initial(variable)
            later = [self._solver.value(where, value) for where, value in self._reassignments(variable)]
            self._variables[variable] = either(later if later and first in (EMPTY, NIL) else [first, *later])
            if self._solver.spent:
                return self._variables.pop(variable)
        return self._variables[variable]

    def _initial(self, variable: link.Variable) -> Term:
        file, name = variable
        flow = file.module.flow
        if file.support.top_level_runs:
            value = flow.final.get(name) or next(reversed(flow.assigned.get(name, ())), None)
        else:
            value = next(iter(flow.assigned.get(name, ())), None)
        self._solver.touched.add(file.module)
        if value is None:
            return UNKNOWN
        options = alternatives(self._solver.value(file.module, value))
        note = Origin(How.NAMED, file, value.at, name)
        return either(each.noting(note) if isinstance(each, Text) else each for each in options)

    def _reassignments(self, variable: link.Variable) -> Iterator[tuple[Definition, Expr]]:
        file, name = variable
        near = self._names.resolver(file.language).neighbours(file)
        # `name = `, `name[key] += `, `name, other = ` or `name.method(`.
        changes = re.compile(rb"\b" + re.escape(name.encode()) + rb"\b(?:\[.*\]|, [\w, ]+)?(?: ?[-+|]?=[^=]|\.\w+\()")
        places = [
            where
            for other in self._program.files(self._program.having(name, near))
            for where in other.mentioning(name)
            if not (where.is_module and other is file) and changes.search(where.own_source)
        ]
        if not file.support.is_private(name):
            places += self._program.mentioning(ASSIGNED + name, file.language, self.roles)
        for where in dict.fromkeys(places):
            self._solver.touched.add(where)
            for event in where.flow.events:
                if isinstance(stmt := event.node, Assign) and stmt.value:
                    target = stmt.targets[0]
                    # In an event, `=` on a name assigns a local. A global has the op `global` or `update`.
                    is_global = isinstance(target, Name) and target.id == name and stmt.op != "="
                    is_member = isinstance(target, Field) and target.name == name
                    if (is_global or is_member) and variable in self._names.resolve(where.file, target):
                        yield where, stmt.value

    # Fields and methods

    def related(self, one: Definition | link.External | None, other: Definition | None) -> bool:
        """Whether an object of one type may be of the other. An unknown type may be any."""
        if one is None or other is None:
            return True
        if isinstance(one, link.External):
            return False
        return other in self._names.lineage(one) or one in self._names.lineage(other)

    def assignments(self, attribute: Attribute) -> list[tuple[Definition, Expr]]:
        """The statements that set or fill a field after the object was made."""
        if attribute not in self._assignments:
            found = self._assignments[attribute] = []
            kind, name, later_only = attribute
            support = self._solver.support
            home = kind.file.folder if kind and support.is_private(name) else None
            paths = self._program.paths_mentioning(ASSIGNED + name, support.language, self.roles, home)
            if kind:
                near = self._names.resolver(support.language).neighbours(kind.file)
                far = [] if home is not None else self._program.having(kind.name, paths)
                paths = list(dict.fromkeys(self._program.having(ASSIGNED + name, near) + far))
            for file in self._program.files(paths):
                for where in file.mentioning(ASSIGNED + name):
                    if not (later_only and where.name == support.initializer):
                        found += self._assignments_in(where, attribute)
        return self._assignments[attribute]

    def _assignments_in(self, where: Definition, attribute: Attribute) -> Iterator[tuple[Definition, Expr]]:
        self._solver.touched.add(where)
        for event in where.flow.events:
            if isinstance(stmt := event.node, Assign) and stmt.value and isinstance(target := stmt.targets[0], Field):
                kinds = types_of(self._program, where, target.owner) if target.name == attribute.name else None
                if kinds is not None and (not kinds or any(self.related(each, attribute.kind) for each in kinds)):
                    yield where, stmt.value

    def methods_named(self, name: str) -> list[Definition]:
        if name not in self._methods:
            paths = self._program.paths_mentioning(DEFINED + name, self._solver.language, self.roles)
            definitions = (each for file in self._program.files(paths) for each in file.definitions)
            self._methods[name] = [
                each for each in definitions if each.name == name and each.owner and not each.is_class
            ]
        return self._methods[name]

    def subclasses(self, kind: Definition) -> list[Definition]:
        if is_interface(self._program, kind):
            return []
        return self._program.names.subclasses(kind, self.roles)

    def implementations(self, name: str, wanted: list[str]) -> list[Definition]:
        """The methods called `name` whose class or type also has each of the `wanted` members."""
        owners = ((method, self._names.owner(method)) for method in self.methods_named(name))
        return [
            method
            for method, owner in owners
            if owner and all(self._names.methods(owner, each) or self._names.field(owner, each) for each in wanted)
        ]

    def bound_methods(self, attribute: Attribute, otherwise: Iterable[Definition] = ()) -> list[Term]:
        """The methods that an unknown object's member may be, or `otherwise`, each bound to any object of its class."""
        found = []
        for method in self._solver.objects.dispatch(attribute) or otherwise:
            owner = self._names.owner(method)
            inherits = owner and attribute.kind and owner in self._names.lineage(attribute.kind)
            kind = attribute.kind if inherits else owner
            found.append(self._solver.objects.bound(method, instance_of(kind) if kind else UNKNOWN))
        return found

    def values(self, variable: Slot | Argument) -> Term:
        """Everything that the program may put in a field or pass for a parameter."""
        unknown = variable.args[0]
        kind = self._solver.objects.type_of(variable)
        is_struct = isinstance(kind, Definition) and class_node(kind).kind == "struct"
        # A struct's fields are looked up by its type, which is far cheaper than finding each object.
        if variable not in self._values and (self._depth >= limits.SUPPLY_DEPTH or is_struct):
            return unknown
        if variable not in self._values:
            # What comes round in a cycle adds no value of its own.
            self._values[variable] = NOTHING
            self._depth += 1
            try:
                found = self._of_slot(variable.head) if isinstance(variable, Slot) else self._of_argument(variable)
                options = choices(self._solver, either(found), self.values)
                self._values[variable] = either(options) if 0 < len(options) <= limits.CHOICES else unknown
            finally:
                self._depth -= 1
            if self._solver.spent:
                return self._values.pop(variable)
        return self._values[variable]

    def _of_slot(self, attribute: Attribute) -> list[Term]:
        """The methods of that name, or else all that assignments, class bodies and constructions put in the field."""
        solver, kind = self._solver, attribute.kind
        if not attribute.assigned_only and (methods := self.bound_methods(attribute)):
            return methods
        if kind is None:
            return []
        found = [solver.value(where, value) for where, value in self.assignments(attribute)]
        if attribute.assigned_only:
            return found
        found += solver.objects.class_values(attribute)
        if self._names.field(kind, attribute.name):
            if not self._pay_for_search(kind):
                return [*found, UNKNOWN]
            made = (each.get(attribute.name) for each in self._instances(kind))
            found += [solver.force(value) for value in made if value]
            if self._is_decoded(kind, attribute):
                found.append(UNKNOWN)
        return found

    def _pay_for_search(self, target: Definition) -> bool:
        """Charges the budget for the files that spell `target`, before any is parsed. False if it runs out."""
        paths = self._program.paths_mentioning(target.name, target.file.language, self.roles, target.home)
        return self._solver.spend(_STEPS_PER_FILE * len(paths))

    def _is_decoded(self, kind: Definition, attribute: Attribute) -> bool:
        """A field with a tag is likely also filled from a file."""
        declared = self._names.field(kind, attribute.name)
        return bool(declared and declared[1].label)

    def _instances(self, kind: Definition) -> Iterator[Instance]:
        """The objects that literals and calls make of a struct or dataclass."""
        solver = self._solver
        for where in (
            kind.file.definitions
            if is_anonymous(kind.name)
            else definitions_mentioning(self._program, kind, self.roles)
        ):
            solver.touched.add(where)
            for expr in solver.objects.constructions(where, kind):
                if isinstance(term := solver.value(where, expr), Instance) and term.head.kind is kind:
                    yield term

    def _of_argument(self, variable: Argument) -> list[Term]:
        """What each caller passes. If the callers cannot be listed, it is the default or any value of the type."""
        (where, at), position = variable.head
        solver = self._solver
        default = where.flow.scopes[at].params[position].default
        unknown = [variable.args[0], *([solver.value(where, default)] if default else [])]
        if at != where.at or (position == 0 and where.owner):  # A closure's parameter, or a receiver.
            return unknown
        # An initializer is called through the name of its class, or of a subclass.
        owner = self._names.owner(where) if where.name == where.file.support.initializer else None
        targets = [owner, *self.subclasses(owner)] if owner else [where]
        if not self._pay_for_search(where if owner is None else owner):
            return unknown
        uses = [use for target in targets for use in references(self._program, target, self.roles)]
        solver.touched.update(use.caller for use in uses)
        if owner:
            uses = [use for use in uses if use.call] + [
                use for use in references(self._program, where, self.roles) if use.certain
            ]
        if not uses or len(uses) > limits.SUPPLY_CALLERS:
            return unknown
        found: list[Term] = []
        for use in uses:
            if use.call is None:
                found += unknown
                continue
            given = solver.arguments(use.caller, use.call)
            callee = solver.value(use.caller, use.call.callee)
            if isinstance(callee, Code) and callee.head.definition.is_class:
                if where not in self._names.initializers(callee.head.definition):
                    continue
                given = given.with_receiver(UNKNOWN)
            elif where.owner and not isinstance(callee, Code):
                given = given.with_receiver(UNKNOWN)
            found.append(solver.force(Binding(solver, code_of(where), given)[variable.head]))
        return found
