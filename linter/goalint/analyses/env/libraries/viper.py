"""spf13/viper, where what one call reads depends on the settings that other calls give the same instance.

    v := viper.New()
    v.SetEnvPrefix("app"); v.AutomaticEnv()
    v.GetInt("port")                            // reads APP_PORT

The tracker records each call (`config_calls.py`), and `_derive` groups them by the instance that they are made on. A
call on an unknown instance counts for all of them. Here a *key* is viper's own, `port`, and a *variable* is APP_PORT.
"""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from itertools import product

from goalint.analyses.env.effects import TracedEffect
from goalint.analyses.env.libraries.arguments import UNKNOWN_TEXT, made_by, members, texts, values
from goalint.analyses.env.libraries.config_calls import ConfigCall, Configures
from goalint.analyses.env.libraries.rows import Makes, Row, Seed
from goalint.analyses.env.libraries.structs import Mapstructure, Prefixes, keys_of, target_structs
from goalint.analyses.env.model import Style
from goalint.base import limits
from goalint.engine.solve.arguments import Arguments
from goalint.engine.solve.choices import entries
from goalint.engine.solve.evaluator import Solver
from goalint.engine.solve.terms import EMPTY, HOLE_MARK, NIL, UNKNOWN, Made, Pair, Place, Term, Text
from goalint.engine.solve.types import made

_PACKAGE = "github.com/spf13/viper"
_VIPER = f"{_PACKAGE}.Viper"
_GLOBAL = "global"
_TYPES = "String Bool Int Int32 Int64 Uint Uint8 Uint16 Uint32 Uint64 Float64 Time Duration SizeInBytes IntSlice"
_GETTERS = tuple(f"Get{kind}" for kind in (*_TYPES.split(), "StringSlice", "StringMap", "StringMapString"))
_LOADERS = ("ReadInConfig", "MergeInConfig", "ReadConfig", "MergeConfig", "ReadRemoteConfig")
_TOPICS: dict[str, tuple[tuple[str, ...], int | None]] = {
    "automatic": (("AutomaticEnv",), 0),
    "prefix": (("SetEnvPrefix",), 1),
    "replacer": (("SetEnvKeyReplacer",), 1),
    "bind": (("BindEnv", "MustBindEnv"), None),
    "get": ((*_GETTERS, "GetStringMapStringSlice", "Get", "IsSet", "UnmarshalKey"), 1),
    "known": (("SetDefault", "BindPFlag", "BindFlagValue"), 2),
    "alias": (("RegisterAlias",), 2),
    "open": ((*_LOADERS, "MergeConfigMap", "BindPFlags", "BindFlagValues"), 0),
    "fill": (("Unmarshal", "UnmarshalExact"), 1),
    "all": (
        ("AllSettings", "WriteConfig", "WriteConfigAs", "WriteConfigTo", "SafeWriteConfig", "SafeWriteConfigAs"),
        0,
    ),
}
"""The methods of each topic, and how many of their arguments matter.

`fill` and `all` read the variable of each key that the instance knows. `known` and `alias` add one key to those, and
after `open`, which loads a file or a set of flags, any key may be among them.
"""


@dataclass(frozen=True)
class Instantiates(Row):
    """Returns an instance, which remembers the call's arguments under the name `role`.

    That is `options` for a new instance, `parent` for one that `Sub` returns, and `global` for the package's own.
    """

    role: str

    def result(self, solver: Solver, given: Arguments) -> Term:
        return made(_VIPER, Arguments(given.place, (given.rest(solver),), (self.role,)))


class _Instance:
    """The settings of one instance, from its own config calls and those on an instance that is not known."""

    def __init__(self, solver: Solver, configs: list[ConfigCall], options: list[Term]) -> None:
        self._solver = solver
        self._configs: dict[str, list[ConfigCall]] = {topic: [] for topic in _TOPICS}
        for config in configs:
            self._configs[config.row.topic].append(config)
        self.automatic = bool(self._configs["automatic"])
        self.lists_keys = bool(self._configs["fill"] or self._configs["all"])
        self.is_open = bool(self._configs["open"]) or any(made_by(each, "ExperimentalBindStruct") for each in options)
        replacers = self._given(options, "EnvKeyReplacer") + [
            config.argument(0) for config in self._configs["replacer"]
        ]
        self._replacers = list(dict.fromkeys(replacers)) or [NIL]
        delimiters = (text.head for each in self._given(options, "KeyDelimiter") for text in texts(solver, each))
        self.delimiter = next(delimiters, ".")

    def _given(self, options: list[Term], name: str) -> list[Term]:
        calls = filter(None, (made_by(option, name) for option in options))
        return [value for given in calls for value in values(self._solver, given.get(self._solver, 0))]

    def variables(self, key: Text, place: Place, bound_at: Place | None = None) -> Iterator[Text]:
        """The variables for a key. A binding is not changed by a prefix that is set later."""
        setters = [config for config in self._configs["prefix"] if not _is_later(config.traced.place, bound_at)]
        given = dict.fromkeys(each for config in setters for each in texts(self._solver, config.argument(0)))
        for prefix in given or [EMPTY]:
            start = prefix.head + ("_" if prefix.head.strip(HOLE_MARK) else "")
            yield from self.replaced(Text((start + key.head).upper(), prefix.origins + key.origins), place)

    def replaced(self, name: Text, place: Place) -> Iterator[Text]:
        """The name after each of the instance's key replacers, such as one that turns `.` into `_`."""
        solver = self._solver
        for replacer in self._replacers:
            if replacer == NIL:
                yield name
                continue
            for text in texts(
                solver, solver.call(solver.objects.member(replacer, "Replace"), Arguments(place, (name,)))
            ):
                # A replacer that is not known is taken to change only punctuation.
                yield Text(re.sub(r"\W", HOLE_MARK, name.head) if text.head == HOLE_MARK else text.head, name.origins)

    def unaliased(self, key: Text, place: Place, depth: int = limits.VIPER_DEPTH) -> Iterator[Text]:
        """The keys that stand behind `key` when it is asked for at `place`, by way of `RegisterAlias`."""
        aliases = [
            config
            for config in self._configs["alias"]
            if any(each.head.lower() == key.head.lower() or not each.exact for each in config.texts(self._solver, 0))
        ]
        if not any(_is_later(place, each.traced.place) and not each.traced.frames[-1].event.guards for each in aliases):
            yield key
        for target in (each for config in aliases for each in config.texts(self._solver, 1)):
            yield from self.unaliased(target, place, depth - 1) if depth else [UNKNOWN_TEXT]


def _is_later(place: Place, other: Place | None) -> bool:
    return other is not None and place.definition is other.definition and place.at > other.at


def _owners(solver: Solver, receiver: Term, depth: int = limits.VIPER_DEPTH) -> Iterator[tuple[Hashable, str]]:
    """Each instance that a receiver may be, or None if it is not known, and what `Sub` puts before its keys."""
    for option in [NIL] if receiver == NIL else [each for each in values(solver, receiver) if each != NIL] or [UNKNOWN]:
        role = (
            option.head.keywords[0] if isinstance(option, Made) and option.head.name == _VIPER and option.args else ""
        )
        if role == "parent" and not depth:
            solver.give_up(f"it follows more than {limits.VIPER_DEPTH} calls of Sub")
        if role == "parent" and depth:
            *parent, key = option.args[0].args
            for (owner, path), own in product(
                _owners(solver, parent[0] if parent else NIL, depth - 1), texts(solver, key)
            ):
                yield owner, f"{path}{own.head}."
        elif option == NIL or role == _GLOBAL:
            yield _GLOBAL, ""
        else:
            yield (option.head.place if role == "options" else None), ""  # The place of its `New` names an instance.


def _reads(solver: Solver, config: ConfigCall, viper: _Instance, path: str) -> Iterator[TracedEffect]:
    """The reads of one call. `path` is what `Sub` puts before its keys."""
    topic, place = config.row.topic, config.traced.place
    for key in texts(solver, config.argument(0)) if topic in ("bind", "get", "known", "alias") else ():
        whole, feeds = Text(path + key.head, key.origins), f"viper key {(path + key.head).lower()}" if key.exact else ""
        names: list[Text] = []
        if topic == "bind":
            given = [name for each in config.arguments[1:] for name in texts(solver, each)]
            names += [each for name in given for each in viper.replaced(name, place)]
            names += () if given else viper.variables(key, place, bound_at=place)
        if viper.automatic and (topic == "get" or viper.lists_keys):
            real = config.texts(solver, 1) if topic == "alias" else [whole]
            real += _inner_keys(solver, whole, config.argument(1), viper.delimiter) if topic == "known" else ()
            names += (
                name for one in real for each in viper.unaliased(one, place) for name in viper.variables(each, place)
            )
        yield from (config.read(name, feeds) for name in names)
    if viper.automatic and viper.is_open and topic == "all":
        yield from map(config.read, viper.variables(Text(path + HOLE_MARK), place))
    if viper.automatic and viper.is_open and topic == "fill":
        for root in target_structs(solver, config, config.argument(0)):
            for found in keys_of(solver, root, Mapstructure("mapstructure", viper.delimiter), Prefixes(path)):
                for name in viper.variables(Text(found.key), place):
                    yield config.read(name, found.path, found.place, Style.REFLECTION)


def _inner_keys(solver: Solver, key: Text, default: Term, delimiter: str) -> Iterator[Text]:
    """The keys under `key` that a default which is a map brings with it."""
    for pair in entries(solver, default, solver.stores.values):
        for name in texts(solver, pair.args[0]) if isinstance(pair, Pair) else ():
            inner = Text(key.head + delimiter + name.head, key.origins + name.origins)
            yield inner
            yield from _inner_keys(solver, inner, pair.args[1], delimiter) if inner.exact else ()


def _derive(solver: Solver, configs: list[ConfigCall]) -> Iterator[TracedEffect]:
    owned = [
        (config, owner, path) for config in configs for owner, path in dict.fromkeys(_owners(solver, config.receiver))
    ]
    options: dict[Hashable, list[Term]] = {}
    for receiver in dict.fromkeys(config.receiver for config in configs):
        for each in values(solver, receiver):
            if isinstance(each, Made) and each.head.keywords == ("options",):
                options[each.head.place] = members(solver, each.args[0])
    known = list(dict.fromkeys(owner for _, owner, _ in owned if owner is not None))
    for instance in known or [None]:
        own = [(config, path) for config, owner, path in owned if owner in (instance, None)]
        viper = _Instance(solver, [config for config, _ in own], options.get(instance, []))
        for config, path in own:
            yield from _reads(solver, config, viper, path)


ROWS: list[Row] = [
    *(
        Configures(f"{owner}.{name}", _derive, topic, first, count)
        for first, owner in ((0, _PACKAGE), (1, _VIPER))  # A method's own arguments follow its receiver.
        for topic, (names, count) in _TOPICS.items()
        for name in names
    ),
    *(Instantiates(f"{_PACKAGE}.{name}", "options") for name in ("New", "NewWithOptions")),
    *(Instantiates(f"{owner}.Sub", "parent") for owner in (_PACKAGE, _VIPER)),
    Instantiates(f"{_PACKAGE}.GetViper", _GLOBAL),
    *(Makes(f"{_PACKAGE}.{name}") for name in ("EnvKeyReplacer", "KeyDelimiter", "ExperimentalBindStruct")),
]
_SETTINGS = tuple(name for topic in ("automatic", "prefix", "replacer", "bind") for name in _TOPICS[topic][0])
_COMMON = ("Get", "Unmarshal")
_AUTOMATIC = tuple(name for names, _ in _TOPICS.values() for name in names if name not in (*_SETTINGS, *_COMMON))
SEEDS = [
    Seed(_SETTINGS, beside=("viper",), anywhere=True),
    Seed(("New", "NewWithOptions", "GetViper", "Sub"), beside=("viper",), returns_taint=True),
    Seed(_COMMON, beside=("viper",)),
    Seed(_AUTOMATIC, beside=("AutomaticEnv",), anywhere=True),
]
