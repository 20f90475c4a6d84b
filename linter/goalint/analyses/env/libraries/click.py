"""click and typer: the `envvar` of an option or an argument."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from goalint.analyses.env.libraries.annotations import metadata
from goalint.analyses.env.libraries.notes import TOGETHER, Note, NotesAndMakes, made_by, members, texts
from goalint.analyses.env.rows import Act, Deed, Row, Seed, Surveys
from goalint.analyses.env.tracker import Trace
from goalint.base.places import Role
from goalint.engine.facts.nodes import Call, encloses
from goalint.engine.facts.outline import Language
from goalint.engine.link.files import Definition
from goalint.engine.link.names import External
from goalint.engine.solve.arguments import Arguments
from goalint.engine.solve.evaluator import Solver
from goalint.engine.solve.terms import GAP, NIL, NOTHING, Place, Term, Text

CLICKS = ("click", "click.core", "click.decorators", "rich_click", "asyncclick", "cloup")
PARAMETERS = ("option", "argument", "Option", "Argument")


def parameter_name(solver: Solver, declarations: Term) -> str:
    """The name that click gives the parameter that these strings declare."""
    spelled = [texts(solver, each)[0].head for each in members(solver, declarations)]
    if named := [each for each in spelled if each.isidentifier()]:
        return named[0]
    flags = [each.partition("/")[0].strip() for each in spelled]
    longest = next((each for each in flags if each.startswith(("--", GAP))), flags[0] if flags else GAP)
    return longest.lstrip("-+").replace("-", "_").lower()


def feed(name: str) -> str:
    return "" if GAP in name or not name else "--" + name.lower().replace("_", "-")


def keys(solver: Solver, envvar: Term) -> list[Text]:
    return [text for each in members(solver, envvar) for text in texts(solver, each) if text.head]


@dataclass(frozen=True)
class Parameter(NotesAndMakes):
    """Its `envvar` and its declarations are noted."""

    def noted(self, solver: Solver, given: Arguments) -> Term:
        envvar = given.get(solver, None, "envvar", NIL)
        declarations = given.get(solver, 0, "param_decls", NIL) if self.topic == "class" else given.rest(solver)
        return NOTHING if envvar == NIL else TOGETHER(solver, envvar, NIL if self.topic == "typer" else declarations)


def _declared_name(place: Place) -> str:
    """The function's parameter that has `place` as its default."""
    scopes = place.definition.flow.scopes.values()
    defaults = ((param.name, param.default.at) for scope in scopes for param in scope.params if param.default)
    return next((name for name, at in defaults if encloses(at, place.at)), "")


def _derive(solver: Solver, notes: list[Note]) -> Iterator[Trace]:
    for note in notes:
        is_typer = note.row.topic == "typer"
        name = _declared_name(note.trace.place) if is_typer else parameter_name(solver, note.argument(1))
        yield from (note.read(key, feed(name)) for key in keys(solver, note.argument(0)))


def option_read(key: Text, name: str, place: Place, via: str) -> Deed:
    return Deed(Act.READ, (key,), via, place=place, feeds=frozenset({feed(name)} - {""}))


def _survey(solver: Solver, roles: tuple[Role, ...]) -> Iterator[Deed]:
    """What is no call of the library: an option in an annotation, and one of a class of the program's own."""
    names = solver.program.names
    for where in solver.program.mentioning("envvar", Language.PYTHON, roles):
        solver.touched.add(where)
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
            if any(base.name.partition(".")[0] in CLICKS for base in bases if isinstance(base, External)):
                given = solver.arguments(where, call)
                name = parameter_name(solver, given.get(solver, 0, "param_decls", NIL))
                found = keys(solver, given.get(solver, None, "envvar"))
                yield from (option_read(key, name, given.place, "click.Option") for key in found)


ROWS: list[Row] = [
    *(
        Parameter(f"{home}.{name}", _derive, "class" if name.istitle() else "")
        for home in CLICKS
        for name in PARAMETERS
    ),
    *(Parameter(f"{home}.{name}", _derive, "typer") for home in ("typer", "typer.params") for name in PARAMETERS[2:]),
    Surveys("envvar", _survey),
]
SEEDS = [Seed(PARAMETERS, ("click", "rich_click", "asyncclick", "cloup", "typer"))]
