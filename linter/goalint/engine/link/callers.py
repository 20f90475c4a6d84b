"""The call graph, from names and declared types. It follows no value from one function to another.

    func run(c *Client) { c.Get() }     // `c` is declared a Client, so this certainly calls Client.Get
    func try(g Getter)  { g.Get() }     // through an interface it may: the reference is not `certain`

Callers are found on demand, among the definitions that spell the callee's name.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from goalint.base import limits
from goalint.base.places import Role, Site
from goalint.engine.facts.nodes import (
    Call,
    Carried,
    Class,
    Const,
    Each,
    Expr,
    Field,
    Fold,
    Function,
    Name,
    Op,
    Param,
    Phi,
    Record,
    Update,
)
from goalint.engine.link.files import Definition
from goalint.engine.link.names import External, Variable
from goalint.engine.link.program import Program

_SAME_TYPE = frozenset({"addr", "deref", "escaped", "enter", "await"})
"""Operators that keep a type: `&x`, `*x`, `x` once its address is taken, `with x as y` and `await x`."""


class Reference(NamedTuple):
    """A place that calls a definition or takes it as a value."""

    caller: Definition
    node: Expr
    call: Call | None
    certain: bool
    """False for a method that matches by name alone, on a value whose type is unknown or an interface."""

    @property
    def site(self) -> Site:
        return self.caller.file.site(self.call or self.node)


def types_of(program: Program, where: Definition, value: Expr, depth: int = 0) -> list[Definition | External]:
    """The classes or types that a value in the flow of `where` is declared or made as. Empty when unknown."""
    names, file = program.names, where.file
    if depth > limits.TYPE_DEPTH:
        return []
    match value:
        case Param(position=0, scope=scope) if scope == where.at and file.support.has_receiver(where):
            owner = names.owner(where)
            return [owner] if owner else []
        case Param(type=declared) | Record(type=declared) if declared:
            return names.type_named(file, declared)
        case Op("zero", (Const(str(declared)),)) | Op("typed", (_, Const(str(declared)))):
            return names.type_named(file, declared)
        case Op("cast", (_, kind)):
            return names.type_named(file, file.source(kind))
        case Op("item", (Call() as call, Const(int(position)))):
            return _result_types(program, where, call, position, depth)
        case Op("item", (Each(Op("range", (Param(type=declared),))), Const(1))):  # `for _, value := range param`
            return names.type_named(file, declared.partition("]")[2] or declared)  # `[]T` and `map[K]T` give `T`.
        case Op(op, (inner,)) if op in _SAME_TYPE:
            return types_of(program, where, inner, depth + 1)
        case Update(base=inner) | Carried(initial=inner) | Fold(carried=inner):
            return types_of(program, where, inner, depth + 1)
        case Phi(options):
            return next(
                (
                    found
                    for each in options[: limits.TYPE_OPTIONS]
                    if (found := types_of(program, where, each, depth + 4))
                ),
                [],
            )
        case Call():
            return _result_types(program, where, value, 0, depth)
        case Name() | Field():
            return _stored_types(program, where, value, depth)
    return []


def _result_types(program: Program, where: Definition, call: Call, at: int, depth: int) -> list[Definition | External]:
    """The type of a call's result number `at`. That of a library's function is named after it, as `os.Open()`."""
    if (
        isinstance(call.callee, Name)
        and call.callee.id == where.file.support.super_function
        and (owner := program.names.owner(where))
    ):
        return program.names.bases(owner)
    found: list[Definition | External] = []
    for callee in callees(program, where, call, depth + 1):
        if isinstance(callee.node, Class):
            found.append(callee)
        elif at < len(callee.node.results):
            found += program.names.type_named(callee.file, callee.node.results[at].type)
    outside = program.names.qualified(where.file, call.callee)
    return found or ([External(f"{outside}()")] if outside and "." in outside else [])


def _stored_types(program: Program, where: Definition, value: Name | Field, depth: int) -> list[Definition | External]:
    """The type of a global, by its first values, or of a field, by its declaration or its initializer."""
    names = program.names
    found: list[Definition | External] = []
    for symbol in names.resolve(where.file, value):
        if isinstance(symbol, Variable):
            module = symbol.file.module
            for held in module.flow.assigned.get(symbol.name, ())[: limits.GLOBAL_VALUES]:
                found += types_of(program, module, held, depth + 2)
        elif isinstance(symbol, External):
            found.append(symbol)
    if isinstance(value, Field) and not found:
        for owner in types_of(program, where, value.owner, depth + 1):
            if isinstance(owner, External):
                found.append(External(f"{owner.name}.{value.name}"))
            elif declared := names.field(owner, value.name):
                found += names.type_named(declared[0].file, declared[1].type)
            else:
                found += _attribute_types(program, owner, value.name, depth)
    return found


def _attribute_types(program: Program, kind: Definition, name: str, depth: int) -> Iterator[Definition | External]:
    for initializer in program.names.initializers(kind):
        for values in initializer.flow.assigned.values():
            for value in values:
                # `self.name = x` is an update whose arguments are the constant "name" and `x`.
                if isinstance(value, Update) and value.how == "field" and value.args[0][0] == name:
                    yield from types_of(program, initializer, value.args[1], depth + 3)


def referents(program: Program, where: Definition, value: Expr, depth: int = 0) -> list[Definition]:
    """The definitions that a name or a `value.method` in the flow of `where` certainly refers to."""
    names = program.names
    found = []
    for symbol in names.resolve(where.file, value):
        if isinstance(symbol, Definition):
            found.append(symbol)
        elif isinstance(symbol, Variable) and depth < limits.TYPE_DEPTH:
            module = symbol.file.module
            found += symbol.file.named(symbol.name)
            for held in module.flow.assigned.get(symbol.name, ())[: limits.GLOBAL_VALUES]:
                found += referents(program, module, held, depth + 4)
    if isinstance(value, Field) and not found:
        for kind in types_of(program, where, value.owner, depth + 1):
            found += names.methods(kind, value.name) if isinstance(kind, Definition) else ()
    return found


def callees(program: Program, where: Definition, call: Call, depth: int = 0) -> list[Definition]:
    """The functions, methods or classes of this tree that a call in the flow of `where` certainly calls."""
    options = call.callee.options if isinstance(call.callee, Phi) else (call.callee,)
    return [found for option in options for found in referents(program, where, option, depth)]


def definitions_mentioning(
    program: Program, target: Definition, roles: Iterable[Role] = tuple(Role)
) -> list[Definition]:
    """The definitions that mention the name of `target`, or a name under which their file imports it."""
    paths = program.paths_mentioning(target.name, target.file.language, roles, target.home)
    found: dict[Definition, None] = {}
    for file in program.files(paths):
        for word in (target.name, *(each.alias for each in file.imports if each.name == target.name)):
            found.update(dict.fromkeys(file.mentioning(word)))
    return list(found)


def references(program: Program, target: Definition, roles: Iterable[Role] = tuple(Role)) -> list[Reference]:
    """Each place that calls `target` or takes it as a value, through import aliases too."""
    key = target, tuple(roles)
    if key not in program.references:
        program.references[key] = _references(program, *key)
    return list(program.references[key])


def _references(program: Program, target: Definition, roles: tuple[Role, ...]) -> list[Reference]:
    found = []
    for caller in definitions_mentioning(program, target, roles):
        words = {target.name, *(each.alias for each in caller.file.imports if each.name == target.name)}
        for node, call in _uses(caller, words):
            if target in referents(program, caller, node):
                found.append(Reference(caller, node, call, certain=True))
            elif target.owner and isinstance(node, Field) and _may_dispatch(program, caller, node, target):
                found.append(Reference(caller, node, call, certain=False))
    return found


def _uses(where: Definition, words: set[str]) -> Iterator[tuple[Name | Field, Call | None]]:
    """Each name or field among `words`, once with each call of it, and with None if it is taken as a value.

    In a flow, all uses of a local, and at a top level all uses of a definition or an import, share one node.
    """
    named = where.named
    for node in (each for word in sorted(words) for each in named.nodes.get(word, ())):
        own = named.calls.get(id(node), {})
        yield from ((node, call) for call in own.values())
        if not own or (where.is_module and id(node) in named.taken_as_values):
            yield node, None


def _may_dispatch(program: Program, where: Definition, use: Field, method: Definition) -> bool:
    """Whether `value.name` may reach `method`: the value's type is unknown, an interface, or its class or a base."""
    if any(not isinstance(symbol, Variable) for symbol in program.names.resolve(where.file, use.owner)):
        return False
    kinds = types_of(program, where, use.owner)
    if kinds and isinstance(use.owner, Phi):  # `types_of` gives the type of only one of its values.
        kinds = [kind for each in use.owner.options for kind in types_of(program, where, each)]
    owner = program.names.owner(method)
    lineage = program.names.lineage(owner) if owner else []
    return not kinds or any(kind in lineage or is_interface(program, kind) for kind in kinds)


def is_interface(program: Program, kind: Definition | External) -> bool:
    """Whether a value declared as `kind` may be of a type that does not inherit from it."""
    if isinstance(kind, External):
        return kind.name in ("any", "object", "typing.Any")
    node = kind.node
    protocol = any(isinstance(each, External) and each.name.endswith("Protocol") for each in program.names.bases(kind))
    return not isinstance(node, Function) and (node.kind == "interface" or protocol)
