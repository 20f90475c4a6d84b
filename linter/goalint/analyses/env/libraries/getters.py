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
from goalint.analyses.env.libraries.arguments import UNKNOWN_TEXT, call_at, texts, values
from goalint.analyses.env.libraries.by_name import Unfollowed, calls_named, last_name
from goalint.analyses.env.libraries.rows import Makes, Reads, ReturnsReceiver, Row, Searches, Seed
from goalint.base.places import Role
from goalint.engine.facts.nodes import Call, Field, With
from goalint.engine.facts.outline import Language
from goalint.engine.link.words import EXTENDED, IMPORTED
from goalint.engine.solve.arguments import Arguments
from goalint.engine.solve.choices import choices
from goalint.engine.solve.evaluator import Solver
from goalint.engine.solve.strings import CONCATENATE
from goalint.engine.solve.terms import (
    EMPTY,
    KEPT,
    NIL,
    NOTHING,
    UNKNOWN,
    Bound,
    Changed,
    Code,
    Items,
    Made,
    Operation,
    Outside,
    Place,
    Term,
    Text,
    alternatives,
    either,
)


class Option(NamedTuple):
    """Where an object gets a part of its keys from: the attribute or the constructor's argument `name`."""

    library: str
    name: str
    position: int | None = None
    default: Text = EMPTY

    def of(self, solver: Solver, reader: Term) -> Iterator[Term]:
        """Each value that the object `reader` may have."""
        if isinstance(reader, Changed):
            # Attributes were assigned since it was made. `KEPT` means that this one may be as in the original object.
            for value in alternatives(reader.fields.get(self.name, KEPT)):
                yield from self.of(solver, reader.args[0]) if value is KEPT else (solver.force(value),)
        elif isinstance(reader, Made):  # It is as its constructor returned it.
            given = Arguments.of(reader).get(solver, self.position, self.name, NIL)
            yield from (self.default if each == NIL else each for each in alternatives(given))
        else:
            # The object is not known. It has the default, unless a file that uses the library spells `name`.
            program = solver.program
            users = program.paths_mentioning(self.library, Language.PYTHON, solver.stores.roles)
            yield UNKNOWN_TEXT if program.having(self.name, users) else self.default


@dataclass(frozen=True)
class Gets(Reads):
    """Reads the key in the argument at the position `key`, or else `default_key`. A method's receiver is argument 0."""

    source: Option | None = None
    default_key: str = ""
    twin: Option | None = None
    """The ending of a second key that is read, such as `_FILE`."""
    proxies: bool = False
    """A default such as `$OTHER` names another key to read."""

    def _option(self, solver: Solver, given: Arguments, option: Option | None) -> Term:
        if option is None:
            return EMPTY
        # The object is looked up here and now, since a caller that only hands it over does not choose the key.
        readers = choices(solver, given.get(solver, 0), solver.stores.values)
        return either(each for reader in readers for each in option.of(solver, reader))

    def _own_key(self, solver: Solver, given: Arguments) -> Term:
        return given.get(solver, self.key, self.keyword, Text(self.default_key) if self.default_key else UNKNOWN)

    def key_of(self, solver: Solver, given: Arguments) -> Term:
        blocks = (solver.arguments(given.place.definition, call) for call in _blocks_around(given.place))
        prefixes = (each.get(solver, 0, "prefix", UNKNOWN) for each in blocks)
        return CONCATENATE(solver, self._option(solver, given, self.source), *prefixes, self._own_key(solver, given))

    def result(self, solver: Solver, given: Arguments) -> Term:
        return either([solver.setting(self.key_of(solver, given)), given.get(solver, None, "default")])

    def effects(self, context: CallContext, given: Arguments) -> Iterable[Effect]:
        return self.reads(context.solver, given)

    def reads(self, solver: Solver, given: Arguments) -> Iterator[Effect]:
        keys = [self.key_of(solver, given)]
        if self.proxies and (proxied := _PROXIED(solver, self._defaults(solver, given))) != NOTHING:
            keys.append(CONCATENATE(solver, self._option(solver, given, self.source), proxied))
        if self.twin:
            keys += [CONCATENATE(solver, key, self._option(solver, given, self.twin)) for key in keys]
        return (Effect(EffectKind.READ, (key,), self.via.removesuffix(".__call__")) for key in keys)

    def _defaults(self, solver: Solver, given: Arguments) -> Term:
        """What may be the default: an argument after the key, or the second part of `Env(KEY=(str, "$OTHER"))`."""
        found = [given.get(solver, 2, "default"), given.get(solver, 3)]
        key = CONCATENATE(solver, self._option(solver, given, self.source), self._own_key(solver, given))
        for reader in choices(solver, given.get(solver, 0), solver.stores.values):
            made = reader.args[0] if isinstance(reader, Changed) else reader
            for name, entry in Arguments.of(made).keywords if isinstance(made, Made) else ():
                if key.waits or Text(name) in alternatives(key):
                    pairs = (each for each in alternatives(solver.force(entry)) if isinstance(each, Items))
                    found += (default for pair in pairs for default in pair.args[1:2])
        return either(found)


def _proxied_key(solver: Solver, _: None, default: Term) -> Term:
    is_proxy = isinstance(default, Text) and default.head.startswith("$")
    return Text(default.head.lstrip("$"), getattr(default, "origins", ())) if is_proxy else NOTHING


_PROXIED = Operation(_proxied_key)


def _blocks_around(place: Place) -> Iterator[Call]:
    """The calls in the `with env.prefixed(…)` blocks around the call at `place`, outermost first."""
    where = place.definition
    if "prefixed" in where.words:
        event = next((each for each in where.flow.events if each.node.at == place.at), None)
        for block in event.within if event else ():
            call = call_at(Place(where, block.manager.at)) if isinstance(block, With) else None
            if call and last_name(call) == "prefixed":
                yield call


@dataclass(frozen=True)
class Prefixed(ReturnsReceiver):
    """`env.prefixed(…)`. A function of this tree that is called in its block may ask for any key under the prefix."""

    def effects(self, context: CallContext, given: Arguments) -> Iterable[Effect]:
        solver, where = context.solver, given.place.definition
        for call in (event.node for event in where.flow.events if isinstance(event.node, Call) and event.within):
            place = Place(where, call.at)
            if [each.at for each in _blocks_around(place)][-1:] == [given.place.at]:
                callees = choices(solver, solver.value(where, call.callee), solver.stores.values)
                if any(isinstance(each.args[0] if isinstance(each, Bound) else each, Code) for each in callees):
                    key = _environs("Env", "").key_of(solver, Arguments(place, (given.get(solver, 0), UNKNOWN)))
                    yield Effect(EffectKind.READ, (key,), self.via, place=place)


def _environs(kind: str, method: str) -> Gets:
    source, twin = Option("environs", "prefix"), _ENVIRONS_KINDS[kind]
    return Gets(f"environs.{kind}.{method}", key=1, keyword="name", source=source, twin=twin)


def _custom_reads(solver: Solver, roles: tuple[Role, ...]) -> Iterator[Effect]:
    """The reads through the methods that a program adds to environs, as with `@env.parser_for("colour")`."""

    def on_environs(word: str) -> Iterator[tuple[str, Arguments]]:
        for (where, _), call in calls_named(solver, word, roles):
            for owner in (
                values(solver, solver.value(where, call.callee.owner)) if isinstance(call.callee, Field) else ()
            ):
                name = owner.head if isinstance(owner, Outside) else getattr(solver.objects.type_of(owner), "name", "")
                if name.startswith("environs."):
                    kind = "FileAwareEnv" if "FileAwareEnv" in name else "Env"
                    yield kind, solver.arguments(where, call).with_receiver(owner)

    is_used = solver.program.paths_mentioning("environs", solver.language, roles)
    for word in ("parser_for", "add_parser", "add_parser_from_field") if is_used else ():
        for _, adding in on_environs(word):
            for method in texts(solver, adding.get(solver, 1, "name", UNKNOWN)):
                if not method.exact:
                    yield Effect(EffectKind.READ, (UNKNOWN_TEXT,), f"environs.Env.{word}", place=adding.place)
                for kind, given in on_environs(method.head) if method.exact else ():
                    reads = _environs(kind, method.head).reads(solver, given)
                    yield from (each._replace(place=given.place) for each in reads)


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
_FILE = Option("environs", "file_suffix", default=Text("_FILE"))
_ENVIRONS_KINDS = {"Env": None, "FileAwareEnv": _FILE}
_DJANGO_KINDS = {"Env": None, "FileAwareEnv": _FILE._replace(library="environ")}
_SUBCLASSES = tuple(EXTENDED + kind for kind in _ENVIRONS_KINDS)
_STARLETTE = "starlette.config.Config"

ROWS: list[Row] = [
    *(Makes(f"{home}.{kind}", f"environ.{kind}") for home in ("environ", "environ.environ") for kind in _DJANGO_KINDS),
    *(
        Gets(
            f"environ.{kind}.{name}",
            key=1,
            keyword="var",
            source=Option("environ", "prefix"),
            default_key=default_key,
            twin=twin,
            proxies=True,
        )
        for kind, twin in _DJANGO_KINDS.items()
        for name, default_key in _DJANGO.items()
    ),
    # The package environ-config is imported as `environ` too.
    Searches("environ.to_config", Unfollowed(("to_config", "from_environ", *_SUBCLASSES), beside=f"{IMPORTED}environ")),
    Searches("environs.Env.__init_subclass__", Unfollowed(_SUBCLASSES, beside="environs")),
    *(Makes(f"environs.{kind}") for kind in _ENVIRONS_KINDS),
    *(Prefixed(f"environs.{kind}.prefixed") for kind in _ENVIRONS_KINDS),
    *(_environs(kind, name) for kind in _ENVIRONS_KINDS for name in (*_ENVIRONS, *_ENVIRONS_URLS)),
    Searches("environs.Env.parser_for", _custom_reads),
    *(
        Gets(f"environs.env.{name}".removesuffix(".__call__"), key=0, keyword="name")
        for name in (*_ENVIRONS, *_ENVIRONS_URLS)
    ),
    Gets("decouple.config", key=0, keyword="option"),
    *(Makes(f"decouple.{kind}", "decouple.Config") for kind in ("Config", "AutoConfig")),
    *(Gets(f"decouple.Config.{name}", key=1, keyword="option") for name in ("__call__", "get")),
    Makes(_STARLETTE),
    *(
        Gets(f"{_STARLETTE}.{name}", key=1, source=Option("starlette", "env_prefix", position=2))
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
