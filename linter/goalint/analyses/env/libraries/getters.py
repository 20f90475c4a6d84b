"""The Python libraries whose object is asked for one key at a time: django-environ, environs, decouple, starlette.

    env = environs.Env(prefix="APP_")
    with env.prefixed("DB_"):
        env.int("PORT")                # reads APP_DB_PORT

A key is the prefix of the object, then those of the `with` blocks around the call, then the argument.
`ROWS` say what each function does, and `SEEDS` are the words by which its calls are found (`rows.py`).
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from goalint.analyses.env.effects import CallContext, Effect, EffectKind
from goalint.analyses.env.libraries.arguments import UNKNOWN_TEXT, call_at
from goalint.analyses.env.libraries.rows import Makes, Reads, Row, Seed
from goalint.engine.facts.nodes import Field, With
from goalint.engine.facts.outline import Language
from goalint.engine.solve.arguments import Arguments
from goalint.engine.solve.choices import choices
from goalint.engine.solve.evaluator import Solver
from goalint.engine.solve.strings import CONCATENATE
from goalint.engine.solve.terms import EMPTY, KEPT, NIL, UNKNOWN, Changed, Made, Place, Term, Text, alternatives, either


class PrefixSource(NamedTuple):
    """Where an object gets its prefix from: the attribute or the constructor's argument `name`."""

    library: str
    name: str
    position: int | None = None

    def of(self, solver: Solver, reader: Term) -> Iterator[Term]:
        """Each prefix that the object `reader` may have."""
        if isinstance(reader, Changed):
            # Attributes were assigned since it was made. `KEPT` means that this one may be as in the original object.
            for value in alternatives(reader.fields.get(self.name, KEPT)):
                yield from self.of(solver, reader.args[0]) if value is KEPT else (solver.force(value),)
        elif isinstance(reader, Made):  # It is as its constructor returned it.
            given = Arguments.of(reader).get(solver, self.position, self.name, EMPTY)
            yield from (EMPTY if each == NIL else each for each in alternatives(given))
        else:
            # The object is not known. It has no prefix, unless a file that uses the library spells `name`.
            program = solver.program
            users = program.paths_mentioning(self.library, Language.PYTHON, solver.stores.roles)
            yield UNKNOWN_TEXT if program.having(self.name, users) else EMPTY


@dataclass(frozen=True)
class Gets(Reads):
    """Reads the key in the argument at the position `key`, or else `default_key`, with each of `endings` after it.

    A method's argument 0 is its receiver.
    """

    source: PrefixSource | None = None
    default_key: str = ""
    endings: tuple[str, ...] = ("",)

    def _own_key(self, solver: Solver, given: Arguments) -> Term:
        return given.get(solver, self.key, self.keyword, Text(self.default_key) if self.default_key else UNKNOWN)

    def _prefix(self, solver: Solver, given: Arguments) -> Term:
        if self.source is None:
            return EMPTY
        # The object is looked up here and now, since a caller that only hands it over does not choose the key.
        readers = choices(solver, given.get(solver, 0), solver.stores.values)
        return either(each for reader in readers for each in self.source.of(solver, reader))

    def key_of(self, solver: Solver, given: Arguments) -> Term:
        """The key for `result`, which is not told where the call stands and so lacks the prefixes of blocks."""
        return CONCATENATE(solver, self._prefix(solver, given), self._own_key(solver, given))

    def result(self, solver: Solver, given: Arguments) -> Term:
        return either([solver.setting(self.key_of(solver, given)), given.get(solver, None, "default")])

    def effects(self, context: CallContext, given: Arguments) -> Iterable[Effect]:
        solver = context.solver
        parts = self._prefix(solver, given), *_block_prefixes(context), self._own_key(solver, given)
        for ending in self.endings:
            yield Effect(
                EffectKind.READ, (CONCATENATE(solver, *parts, Text(ending)),), self.via.removesuffix(".__call__")
            )


def _block_prefixes(context: CallContext) -> Iterator[Term]:
    """The prefixes of the `with env.prefixed(…)` blocks around the call, outermost first."""
    where, event = context.frame
    for block in event.within:
        call = call_at(Place(where, block.manager.at)) if isinstance(block, With) else None
        if call and isinstance(call.callee, Field) and call.callee.name == "prefixed":
            yield context.solver.arguments(where, call).get(context.solver, 0, "prefix", UNKNOWN)


@dataclass(frozen=True)
class ReturnsReceiver(Row):
    """A method whose `with` block gets the object itself."""

    def result(self, solver: Solver, given: Arguments) -> Term:
        return given.get(solver, 0)


_SHARED_METHODS = ("__call__", "str", "bool", "int", "float", "json", "list", "dict", "url", "path")
_DJANGO = {
    **dict.fromkeys((*_SHARED_METHODS, "bytes", "tuple", "get_value", "__contains__"), ""),
    **dict.fromkeys(("db", "db_url"), "DATABASE_URL"),
    **dict.fromkeys(("cache", "cache_url"), "CACHE_URL"),
    **dict.fromkeys(("email", "email_url"), "EMAIL_URL"),
    **dict.fromkeys(("channels", "channels_url"), "CHANNELS_URL"),
    "search_url": "SEARCH_URL",
}
_ENVIRONS = (*_SHARED_METHODS, "decimal", "datetime", "date", "time", "timedelta", "log_level", "uuid", "enum")
_ENVIRONS_URLS = ("dj_db_url", "dj_email_url", "dj_cache_url")
_DJANGO_KINDS = {"Env": ("",), "FileAwareEnv": ("", "_FILE")}
_STARLETTE = "starlette.config.Config"

ROWS: list[Row] = [
    *(Makes(f"{home}.{kind}", f"environ.{kind}") for home in ("environ", "environ.environ") for kind in _DJANGO_KINDS),
    *(
        Gets(
            f"environ.{kind}.{name}",
            key=1,
            keyword="var",
            source=PrefixSource("environ", "prefix"),
            default_key=default_key,
            endings=endings,
        )
        for kind, endings in _DJANGO_KINDS.items()
        for name, default_key in _DJANGO.items()
    ),
    Makes("environs.Env"),
    ReturnsReceiver("environs.Env.prefixed"),
    *(
        Gets(f"environs.Env.{name}", key=1, keyword="name", source=PrefixSource("environs", "prefix"))
        for name in (*_ENVIRONS, *_ENVIRONS_URLS)
    ),
    *(
        Gets(f"environs.env.{name}".removesuffix(".__call__"), key=0, keyword="name")
        for name in (*_ENVIRONS, *_ENVIRONS_URLS)
    ),
    Gets("decouple.config", key=0, keyword="option"),
    *(Makes(f"decouple.{kind}", "decouple.Config") for kind in ("Config", "AutoConfig")),
    *(Gets(f"decouple.Config.{name}", key=1, keyword="option") for name in ("__call__", "get")),
    Makes(_STARLETTE),
    *(
        Gets(f"{_STARLETTE}.{name}", key=1, source=PrefixSource("starlette", "env_prefix", position=2))
        for name in ("__call__", "get")
    ),
]
SEEDS = [
    Seed(tuple(_DJANGO_KINDS), beside=("environ", "environs"), returns_taint=True),
    # If any file spells `environs`, each definition of any file that spells `env` is visited.
    Seed(("env",), beside=("environs",), anywhere=True),
    Seed(("config",), beside=("decouple",), anywhere=True),
    Seed(("Config", "AutoConfig"), beside=("decouple", "starlette"), returns_taint=True),
]
