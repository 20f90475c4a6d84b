"""urfave/cli: a flag's `EnvVar` in version 1 and `EnvVars` in version 2, and the sources of version 3.

    cli.IntFlag{Name: "port", EnvVars: []string{"APP_PORT"}}       // the literal is recorded
    cli.IntFlag{Name: "port", Sources: cli.EnvVars("APP_PORT")}    // the call is recorded

`_derive` turns each record (see `config_calls.py`) into a read of APP_PORT, which feeds the flag `--port`.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from goalint.analyses.env.effects import TracedEffect
from goalint.analyses.env.libraries.arguments import members, texts
from goalint.analyses.env.libraries.config_calls import TOGETHER, ConfigCall, Configures
from goalint.analyses.env.libraries.rows import Row, Seed
from goalint.engine.facts.nodes import encloses
from goalint.engine.solve.arguments import Arguments
from goalint.engine.solve.evaluator import Solver
from goalint.engine.solve.terms import NIL, NOTHING, Place, Term, Text

_PATHS = ("github.com/urfave/cli", "github.com/codegangsta/cli", "gopkg.in/urfave/cli.v1", "gopkg.in/urfave/cli.v2")
_SCALAR_KINDS = ("Bool", "BoolT", "Duration", "Generic", "Path", "Timestamp")
_KINDS_WITH_SLICES = ("String", "Float64", "Int", "Int64", "Uint", "Uint64")
_FLAGS = tuple(
    f"{kind}Flag" for kind in (*_SCALAR_KINDS, *_KINDS_WITH_SLICES, *(f"{kind}Slice" for kind in _KINDS_WITH_SLICES))
)
_FIELDS = ("EnvVar", "EnvVars")


@dataclass(frozen=True)
class Flag(Configures):
    """A flag's literal. Its keys and its name are recorded."""

    def recorded(self, solver: Solver, given: Arguments) -> Term:
        field = next((name for name in _FIELDS if name in given.names), None)
        if field is None:
            return NOTHING
        return TOGETHER(solver, given.get(solver, None, field), given.get(solver, None, "Name", NIL))


def _name_around(solver: Solver, place: Place) -> Term:
    """The name of the flag in whose literal `place` is."""
    where = place.definition
    for record in where.flow.records:
        if record.type.endswith("Flag") and encloses(record.at, place.at):
            named = (value for key, value in zip(record.keys, record.values, strict=False) if key and key[0] == "Name")
            return next((solver.value(where, value) for value in named), NIL)
    return NIL


def _derive(solver: Solver, configs: list[ConfigCall]) -> Iterator[TracedEffect]:
    for config in configs:
        is_flag = isinstance(config.row, Flag)
        name = texts(solver, config.argument(1) if is_flag else _name_around(solver, config.traced.place))[0]
        feeds = f"--{name.head.partition(',')[0].strip()}" if name.exact and name.head else ""
        for listed in config.arguments[:1] if is_flag else config.arguments:
            for text in (text for each in members(solver, listed) for text in texts(solver, each)):
                yield from (config.read(Text(key.strip(), text.origins), feeds) for key in text.head.split(","))


ROWS: list[Row] = [
    *(Flag(f"{path}.{kind}", _derive) for path in _PATHS for kind in _FLAGS),
    *(Configures(f"{_PATHS[0]}.{name}", _derive) for name in _FIELDS),
]
SEEDS = [Seed(_FIELDS, beside=("urfave", "codegangsta")), Seed(_FLAGS, beside=_FIELDS)]
