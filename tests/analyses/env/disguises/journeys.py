"""Composes programs in which the environment itself travels, through carriers, to a use that takes one key from it.

    acme.keep(json.loads(json.dumps(dict(os.environ))))["SHOP_" + "RETRY_LIMIT"]

The holes are those of `composer`, and these. `$env` is the environment as a map, `$entries` as a list of `NAME=value`,
and `$getter` as a function. In a carrier, `$it` is whichever of them is carried, and `$type` its Go type. `$name` is an
expression for the key, `_NAMES` are its spellings as text, and each of `_DATA` is the name of a file that spells it.
`acme` is a library that the run can import, and that is no part of the analysed tree.
"""

import random
from collections.abc import Callable
from typing import NamedTuple

from analyses.env.disguises.composer import LAYERS, Dialect, Disguise, Sample, rotation

PREFIX = "SHOP_"
_STEMS = ("RETRIES", "RETRY_LIMIT", "LOG_LEVEL", "DB_HOST", "CACHE_TTL", "WORKERS", "MAX_BODY_SIZE")
_NAMES = {
    "whole": lambda stem: PREFIX + stem,
    "stem": str,
    "snake": str.lower,
    "flag": lambda stem: stem.lower().replace("_", "-"),
    "camel": lambda stem: stem.title().replace("_", ""),
}
_DATA = {"dollarfile": ("conf", "${%s}"), "bracefile": ("tmpl", "{{.%s}}"), "listfile": ("json", '["%s"]\n')}
_TYPES = {"env": "map[string]string", "entries": "[]string", "getter": "func(string) string"}
UNSPELLED = Disguise("key in disguise", "$disguised")


class Journeys(NamedTuple):
    dialect: Dialect
    sources: dict[str, list[Disguise]]
    """For `env`, `entries` and `getter`."""
    passes: list[Disguise]
    """Carriers of any value."""
    copies: list[Disguise]
    """Carriers of a map."""
    names: list[Disguise]
    uses: list[Disguise]
    """Bodies of `run`, which returns the key's value."""
    files: Callable[["Journey"], dict[str, str]]
    entry: Callable[["Journey", list[str], bool], dict[str, str]]
    """An entry point that reads these keys directly, and runs the program or not."""
    library: dict[str, str]
    """The files of `acme`, which only the real run gets."""

    @property
    def disguises(self):
        return [*(each for kind in self.sources.values() for each in kind), *self.passes, *self.copies, *self.uses]


class Journey(Sample):
    """One program, which reads `key`."""

    def __init__(self, number, language, rng, decks):
        self._stem = rng.choice(_STEMS)
        self.key = PREFIX + self._stem
        self.data = {}
        """The text of each data file, by its layer and name."""
        super().__init__(number, language.dialect._replace(files=language.files), rng, decks)

    def _compose(self, dialect):
        self._visited.add(self.key)
        return self._fill(next(self._decks["uses"]), LAYERS[-1], self._rng.randint(1, 4))

    @property
    def spells_key(self):
        """Whether the key, or its stem in some letter case, is written in the program."""
        return UNSPELLED.name not in self.used

    def _hole(self, name, layer, depth, text):
        kind = text if name == "it" else name
        if kind in _TYPES:
            deck = f"{kind} sources" if depth <= 0 else "map carriers" if kind == "env" else "passes"
            return self._fill(next(self._decks[deck]), layer, depth - 1 if depth > 0 else self._rng.randint(0, 1), kind)
        if name == "type":
            return _TYPES[text]
        if name == "name":
            return self._fill(next(self._decks["names"]), layer, 0)
        if name == "disguised":
            return self._spell(self.key, layer, self._rng.randint(1, 3))
        if name in _DATA:
            suffix, content = _DATA[name]
            self.data[layer, f"data{self.number}.{suffix}"] = content % self.key
            return f"data{self.number}.{suffix}"
        return _NAMES[name](self._stem) if name in _NAMES else super()._hole(name, layer, depth, text)


def journeys(language, seed, count):
    rng = random.Random(seed)
    tables = {f"{kind} sources": sources for kind, sources in language.sources.items()} | {
        "spellings": language.dialect.spellings,
        "references": language.dialect.references,
        "map carriers": language.passes + language.copies,
        "passes": language.passes,
        "names": [*language.names, UNSPELLED],
        "uses": language.uses,
    }
    decks = {kind: rotation(table, rng) for kind, table in tables.items()}
    return [Journey(number, language, rng, decks) for number in range(count)]
