"""What the whole program puts into a field or a parameter. The order of the stores is ignored.

    def __init__(self, prefix="APP_"): self.prefix = prefix    # `prefix` is what the callers pass, or the default
    def legacy(self): self.prefix = "OLD_"                     # and the field may be "OLD_" too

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
from goalint.engine.facts.nodes import Assign, Call, Expr, Field, Name, Param, dotted, is_anonymous
from goalint.engine.link import names as link
from goalint.engine.link.callers import definitions_mentioning, is_interface, references, types_of
from goalint.engine.link.files import Definition
from goalint.engine.link.program import Program
from goalint.engine.link.words import ASSIGNED, DEFINED
from goalint.engine.solve.choices import choices
from goalint.engine.solve.functions import Binding
from goalint.engine.solve.terms import (
    NOTHING,
    UNKNOWN,
    Argument,
    Attribute,
    Code,
    Instance,
    Items,
    Mirror,
    Scalar,
    Slot,
    Term,
    Text,
    either,
)
from goalint.engine.solve.types import class_node, code_of, instance_of
from goalint.engine.solve.variables import Globals, repeated

if TYPE_CHECKING:
    from goalint.engine.solve.evaluator import Solver

COMMON_METHODS = frozenset(
    {"Get", "Set", "String", "Run", "Error", "Close", "run", "read", "load", "open", "call"}
).union(dir(dict), dir(list), dir(str), dir(set))
"""Names that so many types have that the name alone says nothing about which method is called."""
_STEPS_PER_FILE = 200
# Matches `**options)` and, further on, `options.items(): setattr(self` or `self.__dict__.update(options`.
_SETS_KEYWORDS = rb"(?s)\*\*(\w+).*?(?:\b\1\b[.\w()]*:.*?setattr\(self|(?:__dict__|vars\(self\))\.update\(\**\1)"
_OWN_CLASS = rb"(?:\bcls|type\(self\)|__class__)"
_CALLING_FUNCTIONS = frozenset({"map", "starmap", "submit", "reduce"})


class Stores(Globals):
    def __init__(self, solver: Solver) -> None:
        super().__init__(solver)
        self._assignments: dict[Attribute, list[tuple[Definition, Expr]]] = {}
        self._methods: dict[str, list[Definition]] = {}
        self._open_classes: dict[Definition, bool] = {}
        self._depth = 0
        self._values: dict[Term, Term] = {}
        self._cycles: set[Term] = set()
        """The variables that were asked for while their own values were being listed."""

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
            kind, name, _ = attribute
            support = self._solver.support
            home = kind.file.folder if kind and support.is_private(name) else None
            paths = self._program.paths_mentioning(ASSIGNED + name, support.language, self.roles, home)
            if kind:
                near = self._names.resolver(support.language).neighbours(kind.file)
                far = [] if home is not None else self._program.having(kind.name, paths)
                paths = list(dict.fromkeys(self._program.having(ASSIGNED + name, near) + far))
            for file in self._program.files(paths):
                for where in file.mentioning(ASSIGNED + name):
                    found += self._assignments_in(where, attribute)
        return self._assignments[attribute]

    def _assignments_in(self, where: Definition, attribute: Attribute) -> Iterator[tuple[Definition, Expr]]:
        is_making = attribute.assigned_only and where.name == self._solver.support.initializer
        for event in where.flow.events:
            if isinstance(stmt := event.node, Assign) and stmt.value and isinstance(target := stmt.targets[0], Field):
                if is_making and _is_receiver(target.owner) and (stmt.op != "update" or _sets(where, target.name)):
                    continue
                kinds = types_of(self._program, where, target.owner) if target.name == attribute.name else None
                if kinds is not None and (not kinds or any(self.related(each, attribute.kind) for each in kinds)):
                    yield where, stmt.value

    def is_set_from_keywords(self, kind: Definition) -> bool:
        """Whether a class has a method that makes each of its keyword arguments a field, whatever the name."""
        if kind not in self._open_classes:
            owners = (each for each in self._names.lineage(kind) if isinstance(each, Definition))
            methods = (
                each for owner in owners for each in owner.file.definitions if each.owner == owner.qualified_name
            )
            self._open_classes[kind] = not self._solver.support.static_types and any(
                re.search(_SETS_KEYWORDS, each.own_source) for each in methods
            )
        return self._open_classes[kind]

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
        if self._values.get(variable) is NOTHING:
            self._cycles.add(variable)
        if variable not in self._values:
            # What comes round in a cycle adds no value at first.
            self._values[variable] = NOTHING
            self._depth += 1
            try:
                found = self._of_slot(variable.head) if isinstance(variable, Slot) else self._of_argument(variable)
                options = choices(self._solver, either(found), self.values)
                if variable in self._cycles:
                    options += self._further_rounds(variable, either(found), options)
                self._values[variable] = either(options) if 0 < len(options) <= limits.CHOICES else unknown
            finally:
                self._depth -= 1
            if self._solver.spent:
                return self._values.pop(variable)
        return self._values[variable]

    def _further_rounds(self, variable: Slot | Argument, stored: Term, options: list[Term]) -> list[Term]:
        """What a variable that is made from itself, as by `prefix += name`, holds after more such stores."""
        if any(isinstance(each, Mirror) for each in options):  # A recursive walk goes on to types at any depth.
            return [variable.args[0]]
        if not all(isinstance(each, Text | Scalar) for each in options):
            lists = [repeated(each) for each in options if isinstance(each, Items)]
            is_later = isinstance(variable, Slot) and variable.head.assigned_only
            return [*lists, Items(None)] if lists and is_later else lists

        def given(value: Term) -> list[Term]:
            # What was listed since this variable's search began did without its values.
            for other in list(self._values)[list(self._values).index(variable) + 1 :]:
                del self._values[other]
            self._values[variable] = value
            return choices(self._solver, stored, self.values)

        return [] if set(given(either(options))) <= set(options) else given(variable.args[0])

    def _of_slot(self, attribute: Attribute) -> list[Term]:
        """The methods of that name, or else all that assignments, class bodies and constructions put in the field."""
        solver, kind = self._solver, attribute.kind
        if not attribute.assigned_only and (methods := self.bound_methods(attribute)):
            return methods
        if kind is None:
            return []
        found = [solver.value(where, value) for where, value in self.assignments(attribute)]
        found += [UNKNOWN] if self.is_set_from_keywords(kind) else []
        if attribute.assigned_only:
            return found
        found += solver.objects.class_values(attribute)
        if self._names.field(kind, attribute.name):
            if not self._pay_for_search(kind):
                return [*found, UNKNOWN]
            made = (
                each.get(attribute.name) if isinstance(each, Instance) else UNKNOWN for each in self._instances(kind)
            )
            found += solver.objects.replacements(attribute)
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

    def _instances(self, kind: Definition) -> Iterator[Term]:
        """The objects that literals and calls make of a struct or dataclass. An `Opaque` has unknown fields."""
        solver = self._solver
        made = (solver.objects.construct(kind, solver.arguments(*each)) for each in self._own_constructions(kind))
        yield from made
        for where in (
            kind.file.definitions
            if is_anonymous(kind.name)
            else definitions_mentioning(self._program, kind, self.roles)
        ):
            for expr in solver.objects.constructions(where, kind):
                term = solver.value(where, expr)
                if term == instance_of(kind) or (isinstance(term, Instance) and term.head.kind is kind):
                    yield term

    def _own_constructions(self, kind: Definition) -> Iterator[tuple[Definition, Call]]:
        """The calls by which a class's methods make an object without naming the class, such as `cls(…)`."""
        for owner in self._names.lineage(kind) if not self._solver.support.static_types else ():
            for where in owner.file.definitions if isinstance(owner, Definition) else ():
                if where.owner == owner.name and re.search(_OWN_CLASS + rb"\(", where.own_source):
                    calls = (event.node for event in where.flow.events if isinstance(event.node, Call))
                    yield from ((where, call) for call in calls if _is_own_class(call.callee))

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
        if owner:
            uses = [use for use in uses if use.call] + [
                use for use in references(self._program, where, self.roles) if use.certain
            ]
        if not uses or len(uses) > limits.SUPPLY_CALLERS:
            return unknown
        found: list[Term] = []
        for caller, call in self._own_constructions(owner) if owner else ():
            given = solver.arguments(caller, call).with_receiver(UNKNOWN)
            found.append(solver.force(Binding(solver, code_of(where), given)[variable.head]))
        if owner and is_handed_on(self._program, owner, self.roles):
            found += unknown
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


def is_handed_on(program: Program, kind: Definition, roles: tuple[Role, ...]) -> bool:
    """Whether a class is given to a function that makes objects of it, as in `starmap(Setting, rows)`."""
    return any(
        isinstance(call := event.node, Call)
        and (dotted(call.callee) or "").rpartition(".")[2] in _CALLING_FUNCTIONS
        and any(each is use.node for each in call.args)
        for use in references(program, kind, roles)
        if use.call is None
        for event in use.caller.flow.events
    )


def _is_own_class(callee: Expr) -> bool:
    match callee:
        case Param(name="cls") | Field(name="__class__") | Call(Name("type")):
            return True
    return False


def _is_receiver(value: Expr) -> bool:
    """Whether a value in an initializer may be the object that is being made, and not a class or a global."""
    return not isinstance(value, Name | Call) and not (isinstance(value, Field) and value.name == "__class__")


def _sets(initializer: Definition, name: str) -> bool:
    """Whether an initializer gives the object a field of its own. If not, `self.name.append(x)` changes the class's."""
    return re.search(rb"\." + name.encode() + rb"(?:: .*|, .*)? ?=[^=]", initializer.own_source) is not None
