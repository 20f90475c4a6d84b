"""alecthomas/kong: `env` and `envprefix` tags, and the names that `DefaultEnvars` derives from flags.

    var cli struct { Token string `env:"TOKEN"`; DryRun bool }
    kong.Parse(&cli, kong.DefaultEnvars("APP"))       // reads TOKEN and APP_DRY_RUN

`_derive` gets all recorded calls of the library (`config_calls.py`). It finds each one's *grammar*, the struct that
kong fills, and `structs.py` walks that with `_field_keys`.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial

from goalint.analyses.env.effects import TracedEffect
from goalint.analyses.env.libraries.arguments import made_by, texts, values
from goalint.analyses.env.libraries.config_calls import ConfigCall, Configures, ConfiguresAndMakes
from goalint.analyses.env.libraries.rows import Makes, Row, Seed
from goalint.analyses.env.libraries.structs import Prefixes, StructField, struct_reads
from goalint.engine.solve.evaluator import Solver
from goalint.engine.solve.terms import EMPTY, HOLE_MARK, UNKNOWN, Term

_KONG = "github.com/alecthomas/kong"
# Matches `env:"PORT"`, and a bare `required`.
_PLAIN_TAG = re.compile(r'([^\s:"]+)(?::"((?:[^"\\]|\\.)*)")?')
# Matches `env='PORT'` and `name=port` inside a `kong:"…"` tag.
_PACKED_TAG = re.compile(r"([^,=]+)(?:='((?:[^'\\]|\\.)*)'|=([^,]*))?")
# Matches `HTTP`, `Port` and `2` in `HTTPPort2`.
_WORD = re.compile(rf"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|{HOLE_MARK}")


def _tags(field: StructField) -> dict[str, str]:
    """A tag that is given twice has both values, with a comma between them."""
    packed = field.tag("kong")
    found: dict[str, list[str]] = {}
    for name, *value in _PACKED_TAG.findall(packed) if packed else _PLAIN_TAG.findall(field.member.label):
        found.setdefault(name.strip(), []).append("".join(value))
    return {name: ",".join(given) for name, given in found.items()}


def _field_keys(automatic: list[str], field: StructField, prefixes: Prefixes) -> Iterator[str | Prefixes]:
    """A field's keys, or the `Prefixes` for its own fields. `automatic` has the prefixes given to `DefaultEnvars`."""
    tags = _tags(field)
    if "-" in tags or not (field.exported or field.member.embedded):
        return
    prefix, flag = prefixes.prefix + tags.get("envprefix", ""), prefixes.flag + tags.get("prefix", "")
    if field.member.embedded or "embed" in tags:
        yield Prefixes(prefix, flag)
    elif "cmd" in tags or ("arg" in tags and field.is_struct and not field.decodes):
        yield Prefixes(prefix)
    elif keys := tags.get("env", "").replace(",", " ").split():
        yield from (re.sub(r"\$\{[^}]*\}", HOLE_MARK, prefix + key) for key in keys if key != "-")
    elif "arg" not in tags:
        words = _WORD.findall(flag + (tags.get("name") or "-".join(_WORD.findall(field.member.name)).lower()))
        yield from ("_".join(filter(None, (start, *words))).upper() for start in automatic)


def _derive(solver: Solver, configs: list[ConfigCall]) -> Iterator[TracedEffect]:
    all_prefixes = [config.argument(0) for config in configs if config.row.topic == "prefix"]
    for config in (config for config in configs if config.row.topic == "parse"):
        grammars: list[Term] = [config.argument(0)]
        env_prefixes = []
        for option in config.arguments[1:]:
            if given := made_by(option, "DefaultEnvars"):
                env_prefixes.append(given.get(solver, 0))
            elif given := made_by(option, "Embed", "DynamicCommand"):
                # The struct is the first argument of `Embed`, and the fourth of `DynamicCommand`.
                grammars += values(solver, given.get(solver, 0 if made_by(option, "Embed") else 3))
            elif option == UNKNOWN:
                env_prefixes += all_prefixes
        naming = partial(_field_keys, [each.head for prefix in env_prefixes for each in texts(solver, prefix)])
        for grammar in grammars:
            yield from struct_reads(solver, config, grammar, naming, EMPTY)


ROWS: list[Row] = [
    *(Configures(f"{_KONG}.{name}", _derive, topic="parse") for name in ("Parse", "New", "Must")),
    *(Makes(f"{_KONG}.{name}") for name in ("Embed", "DynamicCommand")),
    # Its prefix is recorded in case the list of options that it goes into cannot be followed.
    ConfiguresAndMakes(f"{_KONG}.DefaultEnvars", _derive, topic="prefix"),
]
SEEDS = [Seed(("Parse", "New", "Must", "DefaultEnvars"), beside=("kong",))]
