"""Tells whether a wrapper may also be called where the tracker does not see it, and so with other keys.

    @prefixed                                   # the decorator's own call passes another key
    def setting(name): return os.getenv(name)
    Thread(target=job.load)                     # a library calls the method, on an object that no call site shows
    func (s *Secret) UnmarshalText(b []byte)    // a decoder calls it through an interface

A function that takes its key as an argument and is handed to a library is an escape, so it is not looked for here.
"""

from __future__ import annotations

from goalint.base.places import Role
from goalint.engine.facts.nodes import Assign, Call, Index, Op, Param, Update
from goalint.engine.link.callers import references, referents
from goalint.engine.link.files import Definition
from goalint.engine.link.names import External
from goalint.engine.link.program import Program
from goalint.engine.solve.stores import COMMON_METHODS, is_handed_on

_INTERFACE_METHODS = {
    **dict.fromkeys(("UnmarshalText", "UnmarshalJSON", "UnmarshalYAML", "UnmarshalTOML", "UnmarshalFlag"), ""),
    "Set": "String",
}
"""The methods of Go that decoders and flag sets call, each with another method that the type must have for that."""


def takes_any_argument(program: Program, function: Definition, roles: tuple[Role, ...]) -> bool:
    """Whether a library or a decorator may call it with arguments of its own."""
    owner = program.names.owner(function)
    if function.file.support.static_types:
        needs = _INTERFACE_METHODS.get(function.name)
        return owner is not None and needs is not None and (not needs or bool(program.names.methods(owner, needs)))
    if owner and function.name == function.file.support.initializer:
        return is_handed_on(program, owner, roles)
    written = (each.callee if isinstance(each, Call) else each for each in function.node.decorators)
    decorators = (found for each in written for found in referents(program, function.file.module, each))
    return any(map(_changes_calls, decorators)) or (
        owner is not None and _overrides_a_library(program, function, owner)
    )


def is_taken_as_value(program: Program, method: Definition, roles: tuple[Role, ...]) -> bool:
    return bool(method.owner) and any(use.certain and not use.call for use in references(program, method, roles))


def _changes_calls(decorator: Definition) -> bool:
    """Whether a decorator passes its function other arguments than it was given, or keeps it in a table."""
    for event in decorator.flow.events:
        match event.node:
            case Call(Param(), args, keywords):
                given = (*args, *(value for _, value in keywords))
                plain = (each.args[0] if isinstance(each, Op) and each.op == "spread" else each for each in given)
                if not all(isinstance(each, Param) for each in plain):
                    return True
            case Assign((Index(),), Param()) | Assign(value=Update(how="append", args=(Param(),))):
                return True
    return False


def _overrides_a_library(program: Program, method: Definition, owner: Definition) -> bool:
    """Whether a method overrides one that its class has from a library, whose other methods may call it."""
    is_replacing = (
        method.name in COMMON_METHODS
        or method.file.support.super_function in method.words
        or method.name == "__getitem__"
    )
    bases = (each.name for each in program.names.lineage(owner) if isinstance(each, External))
    return is_replacing and any(not name.startswith(("object", "typing.", "abc.", "enum.")) for name in bases)
