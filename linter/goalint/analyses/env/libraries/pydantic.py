"""pydantic-settings, and the `BaseSettings` of pydantic 1 (`legacy`): a key for each field of a subclass.

    class Settings(BaseSettings):
        model_config = SettingsConfigDict(env_prefix="APP_", env_nested_delimiter="__")
        port: int                               # APP_PORT
        token: str = Field(alias="API_TOKEN")   # API_TOKEN
        db: Database                            # APP_DB, and APP_DB__HOST for the field `host` of Database

Options and fields are inherited, and a call such as `Settings(_env_prefix="X_")` overrides an option.
The tracker calls `BaseSettings.declared` for each subclass. An option is tried with each value that it can have.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

from goalint.analyses.env.effects import Effect, EffectKind
from goalint.analyses.env.libraries.annotations import metadata
from goalint.analyses.env.libraries.arguments import made_by, members, texts, values
from goalint.analyses.env.libraries.rows import Declares, Makes, Row, Seed
from goalint.analyses.env.model import Style
from goalint.base import limits
from goalint.engine.facts.nodes import Call, Const, Expr, Name, encloses
from goalint.engine.facts.outline import Language
from goalint.engine.link.callers import references
from goalint.engine.link.files import Definition
from goalint.engine.solve import containers, strings
from goalint.engine.solve.arguments import Arguments
from goalint.engine.solve.evaluator import Solver
from goalint.engine.solve.terms import (
    EMPTY,
    HOLE_MARK,
    KEPT,
    NIL,
    UNKNOWN,
    Place,
    Table,
    Term,
    Text,
    alternatives,
    either,
)
from goalint.engine.solve.types import class_node, code_of

# Matches `dict` and `typing.Mapping`.
_MAPPING = re.compile(r"(?:\w+\.)?(?:[Dd]ict|(?:Mutable)?Mapping)\b")
# Matches `Optional[` and `typing.Annotated[`.
_WRAPPER = re.compile(r"(?:\w+\.)?(?:Optional|Union|Annotated|Final)\[")
_OVERRIDES = ("_env_prefix", "_env_nested_delimiter", "_case_sensitive")


class _ModelField(NamedTuple):
    """A model's field, where it was declared last."""

    name: str
    annotation: str
    value: Expr | None
    place: Place


class _ModelClass:
    """A class as pydantic sees it. `overrides` are the arguments of the call that makes its object."""

    def __init__(self, solver: Solver, kind: Definition, legacy: bool, overrides: Arguments | None = None) -> None:
        self._solver, self._legacy, self._overrides = solver, legacy, overrides
        self._lineage = [each for each in solver.program.names.lineage(kind) if isinstance(each, Definition)]

    def option(self, name: str, default: Term = NIL) -> Term:
        """An entry of the configuration, from the nearest class that has it."""
        solver = self._solver
        if self._overrides and f"_{name}" in self._overrides.names:
            return self._overrides.get(solver, None, f"_{name}")
        found: list[Term] = []
        for kind in self._lineage:
            own = alternatives(self._own_option(kind, name))
            found += (each for each in own if each is not KEPT)
            if KEPT not in own:
                return either(found)
        return either([*found, default])

    def _own_option(self, kind: Definition, name: str) -> Term:
        """An option from a class's keywords, `model_config` or inner `Config`. `KEPT` if this class does not set it."""
        solver = self._solver
        if keyword := dict(class_node(kind).keywords).get(name):
            return solver.value(kind, keyword)
        if config := kind.flow.final.get("model_config"):
            tables = map(containers.contents, values(solver, solver.value(kind, config)))
            return either(
                containers.lookup(solver, each, Text(name), KEPT) if isinstance(each, Table) else UNKNOWN
                for each in tables
            )
        inner = kind.file.named(f"{kind.qualified_name}.Config")
        return (inner and solver.objects.of_class(inner[0], name, code_of(inner[0]))) or KEPT

    def is_enabled(self, *names: str) -> bool:
        return any(strings.truth_of(each) for name in names for each in values(self._solver, self.option(name)))

    def fields(self) -> Iterable[_ModelField]:
        found: dict[str, _ModelField] = {}
        for kind in reversed(self._lineage):
            assigned = kind.flow.final
            # In pydantic 1 a default is enough to make a field.
            for name, value in assigned.items() if self._legacy else ():
                if not (isinstance(value, Name) and value.id == name):
                    found[name] = _ModelField(name, "", value, Place(kind, value.at))
            for member in class_node(kind).members:
                found[member.name] = _ModelField(
                    member.name, member.type, assigned.get(member.name), Place(kind, member.at)
                )
        return [
            each
            for name, each in found.items()
            if not name.startswith("_") and name != "model_config" and "ClassVar" not in each.annotation
        ]

    def aliases(self, field: _ModelField) -> list[Text]:
        """The names that stand in for a field's own."""
        solver, kind = self._solver, field.place.definition
        described = metadata(solver, field.place, field.annotation)
        if field.value and not isinstance(field.value, Const):
            described += alternatives(solver.value(kind, field.value))
        calls = [given for each in described if (given := made_by(each, "Field"))]
        keywords = ("env",) if self._legacy else ("validation_alias", "alias")
        stated = [given.get(solver, None, name, NIL) for name in keywords for given in calls if name in given.names]
        if self._legacy:
            for entry in _entry(solver, self.option("fields"), field.name):
                stated[:0] = _entry(solver, entry, "env")
        elif (generator := self.option("alias_generator")) not in (NIL, UNKNOWN):
            stated.append(solver.call(generator, Arguments(field.place, (Text(field.name),))))
        return next((list(_spellings(solver, each)) for each in stated if each != NIL), [])

    def names(self, field: _ModelField, prefix: Text) -> list[Text]:
        """The keys of one field: its aliases, or else the prefix and its name."""
        solver = self._solver
        aliases = self.aliases(field)
        found: list[Text] = []
        for target in (each.head for each in texts(solver, self.option("env_prefix_target"))):
            found += (_joined(prefix if target in ("alias", "all") else EMPTY, alias) for alias in aliases)
            if not aliases or (not self._legacy and self.is_enabled("populate_by_name", "validate_by_name")):
                found.append(_joined(EMPTY if target == "alias" else prefix, Text(field.name)))
        return found

    def keys(self, prefix: Text, delimiter: str, path: str, depth: int = 0) -> Iterator[tuple[Text, str, Place]]:
        """Each key, with the path and the place of its field."""
        for field in self.fields():
            own = f"{path}.{field.name}"
            keys = [_joined(prefix, each) for each in self._inner_names(field)] if depth else self.names(field, prefix)
            for key in keys:
                yield key, own, field.place
                inner = Text(key.head + delimiter, key.origins)
                for kind in self._nested(field) if delimiter else ():
                    if kind is None or kind in self._lineage or depth >= limits.MODEL_NESTING:
                        yield Text(inner.head + HOLE_MARK, key.origins), own, field.place
                    else:
                        yield from _ModelClass(self._solver, kind, self._legacy).keys(inner, delimiter, own, depth + 1)

    def _inner_names(self, field: _ModelField) -> list[Text]:
        return [Text(field.name)] if self._legacy else self.names(field, EMPTY)

    def _nested(self, field: _ModelField) -> Iterator[Definition | None]:
        """The models that a field may hold, and None for a mapping."""
        # `Optional[Database | dict[str, int]]` leaves the options `Database` and `dict`.
        plain = _WRAPPER.sub("", field.annotation.replace('"', "").replace("'", ""))
        for option in re.split(r"[|,\]]", re.sub(r"\[[^]]*\]", "", plain)):
            if _MAPPING.match(option.strip()):
                yield None
            for kind in self._solver.program.names.type_named(field.place.definition.file, option.strip()):
                if isinstance(kind, Definition) and not self._solver.objects.is_enum(kind):
                    yield kind


def _joined(start: Text, rest: Text) -> Text:
    return Text(start.head + rest.head, start.origins + rest.origins)


def _entry(solver: Solver, table: Term, name: str) -> list[Term]:
    found = containers.lookup(solver, table, Text(name), NIL) if isinstance(table, Table) else NIL
    return [each for each in alternatives(found) if each != NIL]


def _spellings(solver: Solver, alias: Term) -> Iterator[Text]:
    for each in members(solver, alias):
        if given := made_by(each, "AliasChoices"):
            yield from _spellings(solver, given.rest(solver))
        else:
            path = made_by(each, "AliasPath")
            yield from texts(solver, path.get(solver, 0) if path else each)


def _constructions(solver: Solver, kind: Definition) -> list[Arguments | None]:
    """The calls that configure an object of `kind` anew, and None if one may be made as the class says.

    A class that is only ever inherited from makes none.
    """
    program, roles = solver.program, solver.stores.roles
    is_base = bool(solver.stores.subclasses(kind))
    if not is_base and not any(program.paths_mentioning(word, Language.PYTHON, roles) for word in _OVERRIDES):
        return [None]
    found: list[Arguments | None] = []
    for caller, node, call, _ in references(program, kind, roles):
        if isinstance(call, Call) and any(name in _OVERRIDES for name, _ in call.keywords):
            found.append(solver.arguments(caller, call))
        elif not (caller.is_class and any(encloses(base.at, node.at) for base in class_node(caller).bases)):
            found.append(None)
    return list(dict.fromkeys(found)) or ([] if is_base else [None])


@dataclass(frozen=True)
class BaseSettings(Declares):
    legacy: bool = False

    def declared(self, solver: Solver, kind: Definition) -> Iterable[Effect]:
        for overrides in _constructions(solver, kind):
            model = _ModelClass(solver, kind, self.legacy, overrides)
            any_case = not model.is_enabled("case_sensitive")
            prefixes, delimiters = (
                texts(solver, model.option(name)) for name in ("env_prefix", "env_nested_delimiter")
            )
            for prefix, delimiter in product(prefixes, delimiters):
                for key, path, place in model.keys(prefix, delimiter.head, kind.name):
                    spelled = Text(key.head.upper(), key.origins) if any_case else key
                    yield Effect(
                        EffectKind.READ,
                        (spelled,),
                        self.via,
                        Style.REFLECTION,
                        any_case,
                        place=place,
                        feeds=frozenset([path]),
                    )


@dataclass(frozen=True)
class ReturnsKeywords(Row):
    """Returns its keyword arguments as a map."""

    def result(self, solver: Solver, given: Arguments) -> Term:
        return given.named(solver)


_HOMES = ("pydantic", "pydantic.fields", "pydantic.aliases", "pydantic.v1", "pydantic.v1.fields")
ROWS: list[Row] = [
    *(BaseSettings(f"{home}.BaseSettings") for home in ("pydantic_settings", "pydantic_settings.main")),
    *(
        BaseSettings(f"{home}{module}.BaseSettings", legacy=True)
        for home in ("pydantic", "pydantic.v1")
        for module in ("", ".env_settings")
    ),
    *(Makes(f"{home}.{name}") for home in _HOMES for name in ("Field", "AliasChoices", "AliasPath")),
    *map(
        ReturnsKeywords,
        ("pydantic_settings.SettingsConfigDict", "pydantic_settings.main.SettingsConfigDict", "pydantic.ConfigDict"),
    ),
]
SEEDS = [Seed(words=("BaseSettings",), beside=("BaseSettings",))]
