"""The Go libraries that fill a struct by its tags.

    type Config struct { Port int `envconfig:"HTTP_PORT"` }
    envconfig.Process("app", &config)                           // reads APP_HTTP_PORT and HTTP_PORT

Most are data: `Tags` and `Fills` (`tags.py`), and a line in `ROWS`. What those cannot say is a function, named after
the import path since the libraries' names are alike. `_caarlos` finds the struct and the prefix among the arguments,
and `_caarlos_field` gives a field's keys, or the `Prefixes` with which `structs.py` goes on into its type.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial
from itertools import product

from goalint.analyses.env.effects import TracedEffect
from goalint.analyses.env.libraries.arguments import UNKNOWN_TEXT, field_of, made_by, members, texts, values
from goalint.analyses.env.libraries.by_name import Unfollowed, by_name
from goalint.analyses.env.libraries.config_calls import ConfigCall, Configures, ConfiguresAndCopies, Derive
from goalint.analyses.env.libraries.rows import Makes, Row, Searches, Seed
from goalint.analyses.env.libraries.structs import Prefixes, StructField, struct_reads
from goalint.analyses.env.libraries.tags import Fills, Tag, Tags, expanded
from goalint.engine.solve.evaluator import Solver
from goalint.engine.solve.terms import EMPTY, HOLE_MARK, NIL, TRUE, UNKNOWN, Term, Text, either

_KELSEY = "github.com/kelseyhightower/envconfig"
_VARGO = "github.com/sethvargo/go-envconfig"
_CAARLOS = "github.com/caarlos0/env"
_CLEAN = "github.com/ilyakaznacheev/cleanenv"
_ARG = "github.com/alexflint/go-arg"
_FLAGS = "github.com/jessevdk/go-flags"
_NETFLIX = "github.com/Netflix/go-env"
_ENVDECODE = "github.com/joeshaw/envdecode"

# `env:"PORT, default=$HTTP_PORT"` and `env:", prefix=DB_"`
_VARGO_TAGS = Tags(
    key=Tag("env", r"^ *([^,= ]+) *(?:,|$)"),
    prefix=Tag("env", r"^(?:(?!default=).)*, *prefix=([^,]*)"),
    default=Tag("env", "default=(.*)"),
)
# `env:"PORT,HTTP_PORT"`
_CLEAN_TAGS = Tags(key=Tag("env", "[^,]+"), prefix=Tag("env-prefix"), enters_pointers=False)
# `arg:"--port,env:PORT"`, `arg:"env"` and `arg:"subcommand:serve"`
_ARG_TAGS = Tags(
    key=Tag("arg", r"(?:^|,) *env\b:?([^,]*)"),
    nests=(Tag("arg", r"(?:^|,) *subcommand\b"),),
    skips=Tag("arg", "^-$"),
    enters_private=True,
)
_FLAGS_TAGS = Tags(
    key=Tag("env", beside=("long", "short", "ini-name")),
    prefix=Tag("env-namespace", beside=("group",)),
    separator="_",
    nests=(Tag("group"), Tag("command")),
    skips=Tag("no-flag"),
    enters_private=True,
)
# `env:"PORT,HTTP_PORT,default=80"`
_NETFLIX_TAGS = Tags(key=Tag("env", r"(?:^|,)([^,=]+)(?=,|$)"), enters_pointers=False)
# `env:"PORT,required"`
_ENVDECODE_TAGS = Tags(key=Tag("env", "^[^,]+"))
_TRUE = ("1", "t", "T", "TRUE", "true", "True")


def _kelsey_field(field: StructField, prefixes: Prefixes) -> Iterator[str | Prefixes]:
    if not field.exported or field.tag("ignored") in _TRUE:
        return
    name, tagged = field.member.name, field.tag("envconfig").upper()
    if field.tag("split_words") in _TRUE:
        # `HTTPPort` becomes `HTTP_Port`.
        words = re.findall(r"[^A-Z]+|[A-Z]+[^A-Z]+|[A-Z]+", name)
        name = "_".join(re.sub(r"([A-Z]+)([A-Z][^A-Z]+)", r"\1_\2", word) for word in words)
    key = prefixes.prefix + (tagged or name.upper())
    if field.is_struct and not field.decodes:
        yield prefixes if field.member.embedded else Prefixes(f"{key}_")
    else:
        # A tagged name is also tried without the prefix.
        yield from filter(None, (key, tagged))


def _kelsey_prefix(given: str) -> str:
    return given.upper() + ("_" if given.strip(HOLE_MARK) else "")


def _lookuper_prefixes(solver: Solver, lookuper: Term) -> Iterator[Text]:
    """What a `Lookuper`, go-envconfig's source of values, puts before a key on each of its ways to the environment."""
    if given := made_by(lookuper, "PrefixLookuper"):
        inner = values(solver, given.get(solver, 1, "", UNKNOWN))
        starts = [start for each in inner for start in _lookuper_prefixes(solver, each)]
        for start, own in product(starts, texts(solver, given.get(solver, 0))):
            yield Text(start.head + own.head, start.origins + own.origins)
    elif given := made_by(lookuper, "MultiLookuper"):
        for each in members(solver, given.rest(solver)):
            yield from _lookuper_prefixes(solver, each)
    elif not made_by(lookuper, "MapLookuper"):
        yield EMPTY if lookuper == NIL or made_by(lookuper, "OsLookuper") else UNKNOWN_TEXT


def _vargo(solver: Solver, configs: list[ConfigCall]) -> Iterator[TracedEffect]:
    for config in configs:
        # Before version 1, ProcessWith took the target and the lookuper as two arguments.
        first = config.argument(0)
        pairs = [(first, config.argument(1, NIL))]
        if getattr(solver.objects.type_of(first), "name", "") == f"{_VARGO}.Config":
            pairs = list(product(field_of(solver, first, "Target"), field_of(solver, first, "Lookuper")))
        for target, lookuper in pairs:
            for prefix in _lookuper_prefixes(solver, lookuper):
                yield from struct_reads(solver, config, target, _VARGO_TAGS, prefix)


def _caarlos_field(
    tags: tuple[str, str, str], uses_names: bool, field: StructField, prefixes: Prefixes
) -> Iterator[str | Prefixes]:
    tagged, own_prefix, default = map(field.tag, tags)
    key, *options = tagged.split(",")
    if not field.exported or key == "-" or "-" in options:
        return
    if uses_names and not key and not field.is_struct:
        # `HTTPPort` becomes `HTTP_PORT`.
        key = re.sub(r"(?<=.)(?=[A-Z][a-z])|(?<=[a-z])(?=[A-Z].)", "\0", field.member.name)
        key = key.replace("_", "").replace("\0", "_").upper()
    if key:
        yield prefixes.prefix + key
    if "expand" in options or field.tag("envExpand").lower() == "true":
        yield from expanded(default)
    prefix = prefixes.prefix + own_prefix
    if own_prefix or (field.holds_fields and not (key and field.foreign)):
        if field.container == "list":
            yield Prefixes(f"{prefix.removesuffix('_')}_{HOLE_MARK}_".removeprefix("_"))
        elif not field.container:
            yield Prefixes(prefix)


def _caarlos(solver: Solver, configs: list[ConfigCall]) -> Iterator[TracedEffect]:
    usual = {"TagName": "env", "PrefixTagName": "envPrefix", "DefaultValueTagName": "envDefault"}
    for config in configs:
        target = None if config.row.topic == "generic" else config.argument(0)
        # As in `ParseAsWithOptions[T](options)`, `ParseWithFuncs(&c, funcs, options)` and `Parse(&c, options)`.
        options = config.argument({"generic": 0, "functions": 2}.get(config.row.topic, 1), NIL)
        tag, prefix_tag, default_tag = (
            next((each.head for each in field_of(solver, options, name) if isinstance(each, Text)), "") or otherwise
            for name, otherwise in usual.items()
        )
        uses_names = TRUE in field_of(solver, options, "UseFieldNameByDefault")
        naming = partial(_caarlos_field, (tag, prefix_tag, default_tag), uses_names)
        for prefix in texts(solver, either(field_of(solver, options, "Prefix"))):
            yield from struct_reads(solver, config, target, naming, prefix)


def _rows(
    package: str, names: str, derive: Derive, topic: str = "", first: int = 0, count: int | None = None
) -> list[Row]:
    return [Configures(f"{package}.{name}", derive, topic, first, count) for name in names.split()]


ROWS: list[Row] = [
    *_rows(_KELSEY, "Process MustProcess", Fills(_kelsey_field, prefix=_kelsey_prefix)),
    *_rows(_VARGO, "Process MustProcess", _vargo, first=1, count=1),
    *_rows(_VARGO, "ProcessWith", _vargo, first=1, count=2),
    *(Makes(f"{_VARGO}.{kind}Lookuper") for kind in ("Os", "Map", "Prefix", "Multi")),
    *_rows(_CAARLOS, "Parse ParseWithOptions", _caarlos),
    *_rows(_CAARLOS, "ParseAs ParseAsWithOptions", _caarlos, topic="generic"),
    *_rows(_CAARLOS, "ParseWithFuncs", _caarlos, topic="functions"),
    *_rows(_CLEAN, "ReadEnv UpdateEnv", Fills(_CLEAN_TAGS)),
    *_rows(_CLEAN, "ReadConfig", Fills(_CLEAN_TAGS), first=1),
    *_rows(_ARG, "Parse MustParse Register", Fills(_ARG_TAGS)),
    *_rows(_ARG, "NewParser", Fills(_ARG_TAGS, prefix_field="EnvPrefix", off_field="IgnoreEnv")),
    *_rows(_FLAGS, "Parse ParseArgs NewParser", Fills(_FLAGS_TAGS), count=1),
    by_name(
        _FLAGS,
        Configures(f"{_FLAGS}.Command.AddGroup", Fills(_FLAGS_TAGS), first=2),
        Configures(f"{_FLAGS}.Command.AddCommand", Fills(_FLAGS_TAGS), first=3),
        only_with="jessevdk",
    ),
    Searches(
        f"{_FLAGS}.Group.EnvNamespace",
        Unfollowed(("EnvNamespace", "EnvNamespaceDelimiter", "EnvDefaultKey"), beside="jessevdk"),
    ),
    ConfiguresAndCopies(f"{_NETFLIX}.UnmarshalFromEnviron", Fills(_NETFLIX_TAGS)),
    *_rows(_NETFLIX, "Unmarshal", Fills(_NETFLIX_TAGS), first=1),
    *_rows(_ENVDECODE, "Decode StrictDecode MustDecode MustStrictDecode", Fills(_ENVDECODE_TAGS)),
]
FORKABLE = [row for row in ROWS if row.name.startswith((_KELSEY, _CLEAN, _ENVDECODE))]
"""The rows of the libraries whose name and functions tell them, whoever publishes the package."""
# A file that calls one of these functions spells the owner of its repository, in an import.
SEEDS = [
    Seed((row.name.rpartition(".")[2],), (row.name.split("/")[1],), returns_taint=isinstance(row, ConfiguresAndCopies))
    for row in ROWS
    if isinstance(row, Configures)
]
