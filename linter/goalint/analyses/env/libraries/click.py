"""click and typer: the `envvar` of an option or an argument.

    @click.option("--port", envvar="APP_PORT")                        # a config call
    def serve(port: Annotated[int, typer.Option(envvar="APP_PORT")])  # found by a search, as it is only in a type

The tracker records each *config call*, and `_derive` turns them into reads (`config_calls.py`).
An option that has no `envvar` reads nothing, unless `click_prefix.py` finds a prefix for it.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from goalint.analyses.env.effects import Effect, EffectKind, TracedEffect
from goalint.analyses.env.libraries.annotations import metadata
from goalint.analyses.env.libraries.arguments import elements, made_by, members, sole_text, texts
from goalint.analyses.env.libraries.config_calls import TOGETHER, ConfigCall, ConfiguresAndMakes
from goalint.analyses.env.libraries.rows import Row, Searches, Seed
from goalint.base.places import Role
from goalint.engine.facts.nodes import Call, encloses
from goalint.engine.facts.outline import Language
from goalint.engine.link.files import Definition
from goalint.engine.link.names import External
from goalint.engine.solve.arguments import Arguments
from goalint.engine.solve.evaluator import Solver
from goalint.engine.solve.terms import HOLE_MARK, NIL, NOTHING, Place, Term, Text

_CLICK_PACKAGES = ("click", "click.core", "click.decorators", "rich_click", "asyncclick", "cloup")
_CLASSES = ("Option", "Argument")
PARAMETERS = ("option", "argument", *_CLASSES)


def parameter_name(solver: Solver, declarations: Term) -> str:
    """The name that click gives the parameter that these strings declare: `dry_run` for `"-n", "--dry-run"`."""
    spelled = [sole_text(solver, each) for each in elements(solver, declarations)]
    if named := [each for each in spelled if each.isidentifier()]:
        return named[0]
    flags = [each.partition("/")[0].strip() for each in spelled]
    longest = next((each for each in flags if each.startswith(("--", HOLE_MARK))), flags[0] if flags else HOLE_MARK)
    return longest.lstrip("-+").replace("-", "_").lower()


def flag_for(name: str) -> str:
    """The flag of a parameter, which is what a read of its key feeds."""
    return "" if HOLE_MARK in name or not name else "--" + name.lower().replace("_", "-")


def keys(solver: Solver, envvar: Term) -> list[Text]:
    return [text for each in members(solver, envvar) for text in texts(solver, each) if text.head]


@dataclass(frozen=True)
class Parameter(ConfiguresAndMakes):
    """Records a call's `envvar` and its declarations. `topic` is `class` for `click.Option`, `typer`, or empty."""

    def recorded(self, solver: Solver, given: Arguments) -> Term:
        envvar = given.get(solver, None, "envvar", NIL)
        declarations = given.get(solver, 0, "param_decls", NIL) if self.topic == "class" else given.rest(solver)
        return NOTHING if envvar == NIL else TOGETHER(solver, envvar, NIL if self.topic == "typer" else declarations)


def _declared_name(place: Place) -> str:
    """The function's parameter that has `place` as its default."""
    scopes = place.definition.flow.scopes.values()
    defaults = ((param.name, param.default.at) for scope in scopes for param in scope.params if param.default)
    return next((name for name, at in defaults if encloses(at, place.at)), "")


def _derive(solver: Solver, configs: list[ConfigCall]) -> Iterator[TracedEffect]:
    for config in configs:
        is_typer = config.row.topic == "typer"
        name = _declared_name(config.traced.place) if is_typer else parameter_name(solver, config.argument(1))
        yield from (config.read(key, flag_for(name)) for key in keys(solver, config.argument(0)))


def option_read(key: Text, name: str, place: Place, via: str) -> Effect:
    return Effect(EffectKind.READ, (key,), via, place=place, feeds=frozenset({flag_for(name)} - {""}))


def _search(solver: Solver, roles: tuple[Role, ...]) -> Iterator[Effect]:
    """The options that are no calls of the library: those in annotations, and those of the program's own subclasses."""
    names = solver.program.names
    for where in solver.searching(solver.program.mentioning("envvar", Language.PYTHON, roles)):
        declared = [param for scope in where.flow.scopes.values() for param in scope.params]
        for param in (param for param in declared if "envvar" in param.type):
            place = Place(where, param.at)
            for given in filter(None, (made_by(each, *PARAMETERS) for each in metadata(solver, place, param.type))):
                found = keys(solver, given.get(solver, None, "envvar", NIL))
                yield from (option_read(key, param.name, place, "typer.Option") for key in found)
        for call in (event.node for event in where.flow.events if isinstance(event.node, Call)):
            kinds = names.resolve(where.file, call.callee) if "envvar" in dict(call.keywords) else []
            bases = (
                base for kind in kinds if isinstance(kind, Definition) and kind.is_class for base in names.lineage(kind)
            )
            if any(base.name.partition(".")[0] in _CLICK_PACKAGES for base in bases if isinstance(base, External)):
                given = solver.arguments(where, call)
                name = parameter_name(solver, given.get(solver, 0, "param_decls", NIL))
                found = keys(solver, given.get(solver, None, "envvar"))
                yield from (option_read(key, name, given.place, "click.Option") for key in found)


ROWS: list[Row] = [
    *(
        Parameter(f"{home}.{name}", _derive, "class" if name.istitle() else "")
        for home in _CLICK_PACKAGES
        for name in PARAMETERS
    ),
    *(Parameter(f"{home}.{name}", _derive, "typer") for home in ("typer", "typer.params") for name in _CLASSES),
    Searches("envvar", _search),
]
SEEDS = [Seed(PARAMETERS, beside=("click", "rich_click", "asyncclick", "cloup", "typer"))]
