"""Walks the Go struct that a library fills, and asks the library's naming for the keys of each field.

    type Config struct {
        Port int      `env:"PORT"`          // the naming gives the key PORT
        DB   Database `envPrefix:"DB_"`     // the naming gives Prefixes("DB_"), and the walk goes on into Database
    }

A *naming* is a function that each library's module writes, to copy how the library derives a key from a field.
Where the struct or the type of a field cannot be seen, the read is a template such as `DB_{?}`.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

from goalint.analyses.env.effects import TracedEffect
from goalint.analyses.env.libraries.arguments import call_at
from goalint.analyses.env.libraries.config_calls import ConfigCall
from goalint.analyses.env.model import Style
from goalint.base import limits
from goalint.engine.facts.nodes import Call, Expr, Index, Member, Record, is_anonymous
from goalint.engine.link.callers import definitions_mentioning
from goalint.engine.link.files import Definition
from goalint.engine.link.names import External
from goalint.engine.solve.evaluator import Solver
from goalint.engine.solve.terms import HOLE_MARK, Declared, Opaque, Place, Term, Text
from goalint.engine.solve.types import class_node
from goalint.languages.go.reflection import tag_value

# Matches `[]`, `*[4]` and `map[string]` at the start of a type.
_CONTAINER = re.compile(r"\*?(map)?\[[^]]*\]")
# Matches `tls.Config` and `ServerOptions`.
_HOLDS_SETTINGS = re.compile(r"(?:Config\w*|Conf|Options|Settings|Flags|Cmd)$")
# Matches `T` and `*T`.
_TYPE_PARAMETER = re.compile(r"\*?[A-Z]\w*")


class StructField(NamedTuple):
    member: Member
    type: Definition | External | None
    """Its type, or that of its elements."""
    container: str
    """`list`, `map` or empty."""
    decodes: bool
    """Its type is made from one string."""

    @property
    def exported(self) -> bool:
        return self.member.name[:1].isupper()

    @property
    def foreign(self) -> bool:
        """Whether its type comes from another module, and may be a struct whose fields cannot be seen."""
        # An import path whose first part has a dot is outside the standard library.
        return isinstance(self.type, External) and "." in self.type.name.partition("/")[0] and "/" in self.type.name

    @property
    def holds_fields(self) -> bool:
        """Whether its type is a struct, or a foreign type that is embedded or named as such structs are."""
        if self.foreign:
            return self.member.embedded or bool(_HOLDS_SETTINGS.search(self.member.type))
        return isinstance(self.type, Definition) and class_node(self.type).kind == "struct"

    @property
    def is_struct(self) -> bool:
        return self.holds_fields and not self.container

    def tag(self, name: str) -> str:
        return tag_value(self.member.label, name) or ""


class Prefixes(NamedTuple):
    """What the structs around a field put before its key, and for the library kong, before its flag's name."""

    prefix: str
    flag: str = ""


FieldNaming = Callable[[StructField, Prefixes], Iterable[str | Prefixes]]
"""Gives a field's keys, and a `Prefixes` if the fields of its type are read too."""
_DECODERS = ("Decode", "Set", "UnmarshalText", "UnmarshalBinary")


@dataclass(frozen=True)
class Mapstructure:
    """The naming of mapstructure, with which viper and koanf fill a struct. Its keys are theirs, not variables."""

    tag: str
    delimiter: str

    def __call__(self, field: StructField, prefixes: Prefixes) -> Iterator[str | Prefixes]:
        name, *options = field.tag(self.tag).split(",")
        key = prefixes.prefix + (name or field.member.name)
        if name == "-" or not (field.exported or field.member.embedded):
            return
        if "squash" in options:
            yield prefixes
        elif "remain" in options:
            yield prefixes.prefix + HOLE_MARK
        elif field.is_struct and not field.decodes:
            yield Prefixes(key + self.delimiter)
        else:
            yield key + (self.delimiter + HOLE_MARK if field.container == "map" else "")


def fields_of(solver: Solver, kind: Definition) -> Iterator[StructField]:
    for member in class_node(kind).members:
        inner, container = _underlying(solver, Declared(kind.file, member.type))
        named = solver.objects.kind(Declared(kind.file, member.type))
        decodes = isinstance(named, Definition) and any(solver.program.names.methods(named, each) for each in _DECODERS)
        yield StructField(member, inner, container, decodes)


def _underlying(solver: Solver, declared: Declared) -> tuple[Definition | External | None, str]:
    """A type or that of its elements, through the names that it was given."""
    container = ""
    for _ in range(limits.TYPE_LAYERS):
        if around := _CONTAINER.match(declared.text):
            container = container or ("map" if around.group(1) else "list")
            declared = declared._replace(text=declared.text[around.end() :])
            continue
        kind = solver.objects.kind(declared)
        if not isinstance(kind, Definition) or class_node(kind).kind != "named":
            return kind, container
        declared = Declared(kind.file, class_node(kind).underlying)
    return None, container


def target_structs(solver: Solver, config: ConfigCall, target: Term | None) -> list[Definition | None]:
    """The structs that a call fills; None for one that is not known. With no `target`, it is a type argument.

    env.Parse(&config)                       // the type of `target`
    env.ParseAs[Config]()                    // a type argument
    func Load[T any](t *T) { env.Parse(t) }  // a type parameter, which the callers of `Load` give
    """
    if target is not None and (kind := solver.objects.class_of(target)):
        return [_struct(solver, Declared(kind.file, kind.name))]
    library_call, outermost_caller = config.traced.frames[0].place, config.traced.frames[-1].definition
    if target is None and (call := call_at(library_call)) and isinstance(call.callee, Index):
        return _type_argument(solver, library_call.definition, call.callee.key, ())
    declared_type = target.head if isinstance(target, Opaque) else None
    if declared_type and _TYPE_PARAMETER.fullmatch(declared_type.text):
        return _instantiations(solver, outermost_caller, ())
    return [None]


def _struct(solver: Solver, declared: Declared) -> Definition | None:
    kind, container = _underlying(solver, declared)
    return kind if isinstance(kind, Definition) and class_node(kind).kind == "struct" and not container else None


def _type_argument(
    solver: Solver, where: Definition, arguments: Expr, seen: tuple[Definition, ...]
) -> list[Definition | None]:
    first = arguments.values[0] if isinstance(arguments, Record) and arguments.values else arguments
    declared = Declared(where.file, where.file.source(first))
    return [_struct(solver, declared)] if solver.objects.kind(declared) else _instantiations(solver, where, seen)


def _instantiations(solver: Solver, generic: Definition, seen: tuple[Definition, ...]) -> list[Definition | None]:
    """What the callers of a generic function give for its first type parameter."""
    found: list[Definition | None] = []
    possible_callers = () if generic in seen else definitions_mentioning(solver.program, generic, solver.stores.roles)
    for caller in possible_callers:
        for call in (event.node for event in caller.flow.events if isinstance(event.node, Call)):
            if generic in solver.program.names.resolve(caller.file, call.callee):
                given = call.callee.key if isinstance(call.callee, Index) else None
                found += [None] if given is None else _type_argument(solver, caller, given, (*seen, generic))
    return list(dict.fromkeys(found)) or [None]


class FieldKey(NamedTuple):
    """A key, and the field that it fills. With no place, the struct is not known."""

    key: str
    path: str = ""
    place: Place | None = None


def keys_of(solver: Solver, root: Definition | None, naming: FieldNaming, prefixes: Prefixes) -> Iterator[FieldKey]:
    """Fields that cannot be seen, and those past a bound, are one template: the prefix and a hole.

    A recursive type is entered once. It adds such a template only when its prefix grows on the way round.
    """
    visits = count()

    def walk(kinds: tuple[Definition, ...], prefixes: Prefixes, path: str) -> Iterator[FieldKey]:
        for field in fields_of(solver, kinds[-1]):
            own, place = f"{path}.{field.member.name}".lstrip("."), Place(kinds[-1], field.member.at)
            for outcome in naming(field, prefixes):
                if isinstance(outcome, str):
                    yield FieldKey(outcome, own, place)
                elif isinstance(field.type, Definition) and field.type not in kinds and next(visits) < limits.CHOICES:
                    yield from walk((*kinds, field.type), outcome, own)
                elif field.type not in kinds or outcome != prefixes:
                    yield FieldKey(outcome.prefix + HOLE_MARK, own, place)

    if root is None:
        return iter([FieldKey(prefixes.prefix + HOLE_MARK)])
    return walk((root,), prefixes, "" if is_anonymous(root.name) else root.name)


def struct_reads(
    solver: Solver, config: ConfigCall, target: Term | None, naming: FieldNaming, prefix: Text
) -> Iterator[TracedEffect]:
    """The reads that fill `target`."""
    for root in target_structs(solver, config, target):
        for key, path, place in keys_of(solver, root, naming, Prefixes(prefix.head)):
            yield config.read(Text(key, prefix.origins), path, place, Style.REFLECTION)
