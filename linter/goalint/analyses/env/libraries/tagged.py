"""The Go libraries that fill a struct by its tags: envconfig, go-envconfig, caarlos0/env and cleanenv."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial
from itertools import product

from goalint.analyses.env.libraries.notes import HOLE, Note, Notes, field_of, made_by, members, texts, values
from goalint.analyses.env.libraries.structs import Field, Within, filled
from goalint.analyses.env.rows import Makes, Row, Seed
from goalint.analyses.env.tracker import Trace
from goalint.engine.solve.evaluator import Solver
from goalint.engine.solve.terms import EMPTY, GAP, NIL, TRUE, UNKNOWN, Term, Text, either

_KELSEY = "github.com/kelseyhightower/envconfig"
_VARGO = "github.com/sethvargo/go-envconfig"
_CAARLOS = "github.com/caarlos0/env"
_CLEAN = "github.com/ilyakaznacheev/cleanenv"
_TRUE = ("1", "t", "T", "TRUE", "true", "True")


def _expanded(default: str) -> list[str]:
    """The variables that a default value mentions."""
    return re.findall(r"(?<!\\)\$\{?([A-Za-z_]\w*)", default)


def _kelsey_field(field: Field, within: Within) -> Iterator[str | Within]:
    if not field.exported or field.tag("ignored") in _TRUE:
        return
    name, tagged = field.member.name, field.tag("envconfig").upper()
    if field.tag("split_words") in _TRUE:
        words = re.findall(r"[^A-Z]+|[A-Z]+[^A-Z]+|[A-Z]+", name)
        name = "_".join(re.sub(r"([A-Z]+)([A-Z][^A-Z]+)", r"\1_\2", word) for word in words)
    key = within.prefix + (tagged or name.upper())
    if field.is_struct and not field.decodes:
        yield within if field.member.embedded else Within(f"{key}_")
    else:
        # A tagged name is also tried without the prefix.
        yield from filter(None, (key, tagged))


def _kelsey(solver: Solver, notes: list[Note]) -> Iterator[Trace]:
    for note in notes:
        for prefix in texts(solver, note.argument(0)):
            start = prefix.head.upper() + ("_" if prefix.head.strip(GAP) else "")
            yield from filled(solver, note, note.argument(1), _kelsey_field, Text(start, prefix.origins))


def _vargo_field(field: Field, within: Within) -> Iterator[str | Within]:
    if not field.exported:
        return
    options, _, default = field.tag("env").partition("default=")
    key, prefix = options.partition(",")[0].strip(), re.search(r", *prefix=([^,]*)", options)
    if key:
        yield within.prefix + key
        yield from _expanded(default)
    if prefix or (field.is_struct and not (key and field.foreign)):
        yield Within(within.prefix + (prefix.group(1) if prefix else ""))


def _lookuper_prefixes(solver: Solver, lookuper: Term) -> Iterator[Text]:
    """What a lookuper puts before a key on each of its ways to the environment."""
    if given := made_by(lookuper, "PrefixLookuper"):
        inner = values(solver, given.get(solver, 1, "", UNKNOWN))
        starts = [start for each in inner for start in _lookuper_prefixes(solver, each)]
        for start, own in product(starts, texts(solver, given.get(solver, 0))):
            yield Text(start.head + own.head, start.origins + own.origins)
    elif given := made_by(lookuper, "MultiLookuper"):
        for each in members(solver, given.rest(solver)):
            yield from _lookuper_prefixes(solver, each)
    elif not made_by(lookuper, "MapLookuper"):
        yield EMPTY if lookuper == NIL or made_by(lookuper, "OsLookuper") else HOLE


def _vargo(solver: Solver, notes: list[Note]) -> Iterator[Trace]:
    for note in notes:
        # Before version 1, ProcessWith took the target and the lookuper as two arguments.
        first = note.argument(0)
        pairs = [(first, note.argument(1, NIL))]
        if getattr(solver.objects.type_of(first), "name", "") == f"{_VARGO}.Config":
            pairs = list(product(field_of(solver, first, "Target"), field_of(solver, first, "Lookuper")))
        for target, lookuper in pairs:
            for prefix in _lookuper_prefixes(solver, lookuper):
                yield from filled(solver, note, target, _vargo_field, prefix)


def _caarlos_field(tags: tuple[str, str, str], by_name: bool, field: Field, within: Within) -> Iterator[str | Within]:
    tagged, own_prefix, default = map(field.tag, tags)
    key, *options = tagged.split(",")
    if not field.exported or key == "-" or "-" in options:
        return
    if by_name and not key and not field.is_struct:
        key = re.sub(r"(?<=.)(?=[A-Z][a-z])|(?<=[a-z])(?=[A-Z].)", "\0", field.member.name)
        key = key.replace("_", "").replace("\0", "_").upper()
    if key:
        yield within.prefix + key
    if "expand" in options or field.tag("envExpand").lower() == "true":
        yield from _expanded(default)
    prefix = within.prefix + own_prefix
    if own_prefix or (field.holds_fields and not (key and field.foreign)):
        if field.container == "list":
            yield Within(f"{prefix.removesuffix('_')}_{GAP}_".removeprefix("_"))
        elif not field.container:
            yield Within(prefix)


def _caarlos(solver: Solver, notes: list[Note]) -> Iterator[Trace]:
    usual = {"TagName": "env", "PrefixTagName": "envPrefix", "DefaultValueTagName": "envDefault"}
    for note in notes:
        target = None if note.row.topic == "generic" else note.argument(0)
        options = note.argument({"generic": 0, "functions": 2}.get(note.row.topic, 1), NIL)
        tag, prefix_tag, default_tag = (
            next((each.head for each in field_of(solver, options, name) if isinstance(each, Text)), "") or otherwise
            for name, otherwise in usual.items()
        )
        by_name = TRUE in field_of(solver, options, "UseFieldNameByDefault")
        rule = partial(_caarlos_field, (tag, prefix_tag, default_tag), by_name)
        for prefix in texts(solver, either(field_of(solver, options, "Prefix"))):
            yield from filled(solver, note, target, rule, prefix)


def _clean_field(field: Field, within: Within) -> Iterator[str | Within]:
    if not field.exported or (field.member.type.startswith("*") and field.holds_fields and not field.tag("env")):
        return
    if field.tag("env-prefix") or (field.is_struct and not field.tag("env")):
        yield Within(within.prefix + field.tag("env-prefix"))
    else:
        yield from (within.prefix + key for key in field.tag("env").split(",") if key)


def _clean(solver: Solver, notes: list[Note]) -> Iterator[Trace]:
    for note in notes:
        yield from filled(solver, note, note.argument(0), _clean_field, EMPTY)


ROWS: list[Row] = [
    *(Notes(f"{_KELSEY}.{name}", _kelsey) for name in ("Process", "MustProcess")),
    *(Notes(f"{_VARGO}.{name}", _vargo, first=1, count=1) for name in ("Process", "MustProcess")),
    Notes(f"{_VARGO}.ProcessWith", _vargo, first=1, count=2),
    *(Makes(f"{_VARGO}.{kind}Lookuper") for kind in ("Os", "Map", "Prefix", "Multi")),
    *(Notes(f"{_CAARLOS}.{name}", _caarlos) for name in ("Parse", "ParseWithOptions")),
    *(Notes(f"{_CAARLOS}.{name}", _caarlos, "generic") for name in ("ParseAs", "ParseAsWithOptions")),
    Notes(f"{_CAARLOS}.ParseWithFuncs", _caarlos, "functions"),
    *(Notes(f"{_CLEAN}.{name}", _clean) for name in ("ReadEnv", "UpdateEnv")),
    Notes(f"{_CLEAN}.ReadConfig", _clean, first=1),
]
SEEDS = [
    Seed(("Process", "MustProcess", "ProcessWith"), ("envconfig",)),
    Seed(("Parse", "ParseWithOptions", "ParseAs", "ParseAsWithOptions", "ParseWithFuncs"), ("caarlos0",)),
    Seed(("ReadEnv", "UpdateEnv", "ReadConfig"), ("cleanenv",)),
]
