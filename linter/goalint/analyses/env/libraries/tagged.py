"""The Go libraries that fill a struct by its tags: envconfig, go-envconfig, caarlos0/env and cleanenv.

    type Config struct { Port int `envconfig:"HTTP_PORT"` }
    envconfig.Process("app", &config)                           // reads APP_HTTP_PORT and HTTP_PORT

Each has two functions, named after its import path since the libraries' names are alike. `_kelsey` finds the struct and
the prefix among a call's arguments. `structs.py` then walks the struct, and `_kelsey_field` gives each field's keys, or
the `Prefixes` with which the walk goes on into its type.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial
from itertools import product

from goalint.analyses.env.effects import TracedEffect
from goalint.analyses.env.libraries.arguments import UNKNOWN_TEXT, field_of, made_by, members, texts, values
from goalint.analyses.env.libraries.config_calls import ConfigCall, Configures
from goalint.analyses.env.libraries.rows import Makes, Row, Seed
from goalint.analyses.env.libraries.structs import Prefixes, StructField, struct_reads
from goalint.engine.solve.evaluator import Solver
from goalint.engine.solve.terms import EMPTY, HOLE_MARK, NIL, TRUE, UNKNOWN, Term, Text, either

_KELSEY = "github.com/kelseyhightower/envconfig"
_VARGO = "github.com/sethvargo/go-envconfig"
_CAARLOS = "github.com/caarlos0/env"
_CLEAN = "github.com/ilyakaznacheev/cleanenv"
_TRUE = ("1", "t", "T", "TRUE", "true", "True")


def _expanded(default: str) -> list[str]:
    """The variables that a default value mentions, as in `${HOME}/data`."""
    return re.findall(r"(?<!\\)\$\{?([A-Za-z_]\w*)", default)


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


def _kelsey(solver: Solver, configs: list[ConfigCall]) -> Iterator[TracedEffect]:
    for config in configs:
        for prefix in texts(solver, config.argument(0)):
            start = prefix.head.upper() + ("_" if prefix.head.strip(HOLE_MARK) else "")
            yield from struct_reads(solver, config, config.argument(1), _kelsey_field, Text(start, prefix.origins))


def _vargo_field(field: StructField, prefixes: Prefixes) -> Iterator[str | Prefixes]:
    if not field.exported:
        return
    options, _, default = field.tag("env").partition("default=")
    key, prefix = options.partition(",")[0].strip(), re.search(r", *prefix=([^,]*)", options)
    if key:
        yield prefixes.prefix + key
        yield from _expanded(default)
    if prefix or (field.is_struct and not (key and field.foreign)):
        yield Prefixes(prefixes.prefix + (prefix.group(1) if prefix else ""))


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
                yield from struct_reads(solver, config, target, _vargo_field, prefix)


def _caarlos_field(
    tags: tuple[str, str, str], by_name: bool, field: StructField, prefixes: Prefixes
) -> Iterator[str | Prefixes]:
    tagged, own_prefix, default = map(field.tag, tags)
    key, *options = tagged.split(",")
    if not field.exported or key == "-" or "-" in options:
        return
    if by_name and not key and not field.is_struct:
        # `HTTPPort` becomes `HTTP_PORT`.
        key = re.sub(r"(?<=.)(?=[A-Z][a-z])|(?<=[a-z])(?=[A-Z].)", "\0", field.member.name)
        key = key.replace("_", "").replace("\0", "_").upper()
    if key:
        yield prefixes.prefix + key
    if "expand" in options or field.tag("envExpand").lower() == "true":
        yield from _expanded(default)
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
        by_name = TRUE in field_of(solver, options, "UseFieldNameByDefault")
        naming = partial(_caarlos_field, (tag, prefix_tag, default_tag), by_name)
        for prefix in texts(solver, either(field_of(solver, options, "Prefix"))):
            yield from struct_reads(solver, config, target, naming, prefix)


def _clean_field(field: StructField, prefixes: Prefixes) -> Iterator[str | Prefixes]:
    if not field.exported or (field.member.type.startswith("*") and field.holds_fields and not field.tag("env")):
        return
    if field.tag("env-prefix") or (field.is_struct and not field.tag("env")):
        yield Prefixes(prefixes.prefix + field.tag("env-prefix"))
    else:
        yield from (prefixes.prefix + key for key in field.tag("env").split(",") if key)


def _clean(solver: Solver, configs: list[ConfigCall]) -> Iterator[TracedEffect]:
    for config in configs:
        yield from struct_reads(solver, config, config.argument(0), _clean_field, EMPTY)


ROWS: list[Row] = [
    *(Configures(f"{_KELSEY}.{name}", _kelsey) for name in ("Process", "MustProcess")),
    *(Configures(f"{_VARGO}.{name}", _vargo, first=1, count=1) for name in ("Process", "MustProcess")),
    Configures(f"{_VARGO}.ProcessWith", _vargo, first=1, count=2),
    *(Makes(f"{_VARGO}.{kind}Lookuper") for kind in ("Os", "Map", "Prefix", "Multi")),
    *(Configures(f"{_CAARLOS}.{name}", _caarlos) for name in ("Parse", "ParseWithOptions")),
    *(Configures(f"{_CAARLOS}.{name}", _caarlos, topic="generic") for name in ("ParseAs", "ParseAsWithOptions")),
    Configures(f"{_CAARLOS}.ParseWithFuncs", _caarlos, topic="functions"),
    *(Configures(f"{_CLEAN}.{name}", _clean) for name in ("ReadEnv", "UpdateEnv")),
    Configures(f"{_CLEAN}.ReadConfig", _clean, first=1),
]
SEEDS = [
    Seed(("Process", "MustProcess", "ProcessWith"), beside=("envconfig",)),
    Seed(("Parse", "ParseWithOptions", "ParseAs", "ParseAsWithOptions", "ParseWithFuncs"), beside=("caarlos0",)),
    Seed(("ReadEnv", "UpdateEnv", "ReadConfig"), beside=("cleanenv",)),
]
