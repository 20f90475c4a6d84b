"""knadh/koanf, whose `env` provider loads every variable under a prefix, and renames each with a function.

    k.Load(env.Provider("APP_", ".", rename), nil)      // reads APP_{?}
    k.Int("db.port")                                    // reads APP_DB_PORT, if `rename` turns that into `db.port`

The function is not inverted. The usual spellings of a key's variable are tried, and the solver runs it on each.
A key for which none fits is left to the template.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from goalint.analyses.env.effects import TracedEffect
from goalint.analyses.env.libraries.arguments import field_of, made_by, sole_text, texts, values
from goalint.analyses.env.libraries.config_calls import ConfigCall, Configures
from goalint.analyses.env.libraries.rows import Makes, Row, Seed
from goalint.analyses.env.libraries.structs import FieldKey, Mapstructure, Prefixes, keys_of, target_structs
from goalint.analyses.env.model import Style
from goalint.base import limits
from goalint.engine.solve.arguments import Arguments
from goalint.engine.solve.evaluator import Solver
from goalint.engine.solve.terms import HOLE_MARK, NIL, UNKNOWN, Items, Opaque, Place, Term, Text, either

_PACKAGE = "github.com/knadh/koanf"
_KOANF = f"{_PACKAGE}.Koanf"
_TYPES = """Int64 Int64s Int64Map Int Ints IntMap Float64 Float64s Float64Map Duration Time String Strings StringMap
StringsMap Bytes Bools BoolMap"""
_GETTERS = ("Get", "Exists", "Bool", *(start + name for start in ("", "Must") for name in _TYPES.split()))
_FILLERS = ("Unmarshal", "UnmarshalWithConf")
_LOADERS = ("Load", "Merge", "MergeAt")
_PROVIDERS = ("Provider", "ProviderWithValue")


class _Provider(NamedTuple):
    prefix: Text
    delimiter: str
    rename: Term
    place: Place

    def variable(self, solver: Solver, key: str, delimiter: str) -> str | None:
        """The variable that is loaded as `key`, whose parts `delimiter` divides."""
        prefix, names = self.prefix.head, [key.replace(delimiter, each) for each in ("_", "__", self.delimiter)]
        spellings = (each for name in names for each in (name.upper().replace("-", "_"), name))
        for name in dict.fromkeys(start + each for each in spellings for start in (prefix, "")):
            loaded = (each.replace(self.delimiter or delimiter, delimiter) for each in self._renamed(solver, name))
            # A struct's fields are matched in any letter case.
            if name.startswith(prefix) and key.lower() in map(str.lower, loaded):
                return name
        return None

    def _renamed(self, solver: Solver, name: str) -> Iterator[str]:
        solver.begin()
        given = Arguments(self.place, (Text(name), UNKNOWN))
        for result in values(solver, Text(name) if self.rename == NIL else solver.call(self.rename, given)):
            # A function that also takes the value returns a pair.
            key = result.args[0] if isinstance(result, Items) and result.args else result
            yield from (each.head for each in texts(solver, key) if each.exact)


def _providers(solver: Solver, config: ConfigCall) -> Iterator[_Provider]:
    prefix, delimiter, rename = map(config.argument, range(3))
    if len(config.arguments) == 2:  # Version 2 takes the delimiter and a struct.
        delimiter, options = config.arguments
        prefix, rename = (either(field_of(solver, options, name)) for name in ("Prefix", "TransformFunc"))
    for each in texts(solver, prefix):
        yield _Provider(each, sole_text(solver, delimiter), rename, config.traced.place)


class _Instance(NamedTuple):
    place: Place | None = None
    """Where it is made, if that is known."""
    delimiter: str = "."
    path: str = ""
    """What `Cut` puts before its keys."""


def _instances(solver: Solver, receiver: Term, depth: int = limits.KOANF_CUTS) -> Iterator[_Instance]:
    for each in values(solver, receiver):
        given = made_by(each, "Koanf")
        if given and not depth:
            solver.give_up(f"it follows {limits.KOANF_CUTS} or more calls of Cut")
            yield _Instance()
        elif given and len(given.values) == 2:  # `Cut` is given its receiver and a key.
            for parent, key in product(_instances(solver, given.values[0], depth - 1), texts(solver, given.values[1])):
                yield parent._replace(path=parent.path + key.head + parent.delimiter)
        elif given:
            own = given.get(solver, 0)
            delimiter = own if isinstance(own, Text) else either(field_of(solver, own, "Delim"))
            yield _Instance(given.place, sole_text(solver, delimiter) or ".")
        elif each != NIL:
            yield _Instance()


def _is_other_provider(source: Term) -> bool:
    """Whether it is the result of a function such as `file.Provider`, which has no row."""
    maker = source.head.text if isinstance(source, Opaque) and source.head else ""
    return maker.startswith(f"{_PACKAGE}/providers/") and "/providers/env." not in maker


def _asked(solver: Solver, config: ConfigCall, koanf: _Instance, key: str) -> Iterator[FieldKey]:
    if config.row.topic == "get":
        yield FieldKey(koanf.path + key, f"koanf key {koanf.path}{key}")
        return
    tag = texts(solver, either(field_of(solver, config.argument(2, NIL), "Tag")))[0].head or "koanf"
    start = Prefixes(koanf.path + key + (koanf.delimiter if key else ""))
    for root in target_structs(solver, config, config.argument(1)):
        yield from keys_of(solver, root, Mapstructure(tag, koanf.delimiter), start)


def _derive(solver: Solver, configs: list[ConfigCall]) -> Iterator[TracedEffect]:
    providers = []
    for config in (config for config in configs if config.row.topic == "provider"):
        for provider in _providers(solver, config):
            providers.append(provider)
            yield config.read(Text(provider.prefix.head + HOLE_MARK, provider.prefix.origins), style=Style.SCAN)
    loads = (each for each in configs if each.row.topic == "load" and not _is_other_provider(each.argument(0)))
    loaded = {koanf.place for config in loads for koanf in _instances(solver, config.receiver)}
    for config in (config for config in configs if providers and config.row.topic in ("get", "fill")):
        for koanf, key in product(_instances(solver, config.receiver), config.texts(solver, 0)):
            if koanf.place is None or loaded & {koanf.place, None}:
                for (name, feeds, place), provider in product(_asked(solver, config, koanf, key.head), providers):
                    if variable := provider.variable(solver, name, koanf.delimiter):
                        style = Style.REFLECTION if place else Style.DIRECT
                        yield config.read(Text(variable, provider.prefix.origins + key.origins), feeds, place, style)


ROWS: list[Row] = [
    *(Configures(f"{_PACKAGE}/providers/env.{name}", _derive, "provider") for name in _PROVIDERS),
    *(Makes(name, _KOANF) for name in (f"{_PACKAGE}.New", f"{_PACKAGE}.NewWithConf", f"{_KOANF}.Cut")),
    *(Configures(f"{_KOANF}.{name}", _derive, "load", first=1, count=1) for name in _LOADERS),
    *(Configures(f"{_KOANF}.{name}", _derive, "get", first=1, count=1) for name in _GETTERS),
    *(Configures(f"{_KOANF}.{name}", _derive, "fill", first=1) for name in _FILLERS),
]
SEEDS = [
    Seed((*_PROVIDERS, *_LOADERS, *_GETTERS, *_FILLERS), beside=("koanf",)),
    Seed(("New", "NewWithConf", "Cut"), beside=("koanf",), returns_taint=True),
]
