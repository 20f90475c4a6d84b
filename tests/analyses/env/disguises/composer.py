"""Composes programs from disguises: a way to visit keys, ways to spell each, carriers, and an API that reads.

A disguise is a piece of code with holes. `$Name` is a fresh name for something in `declares`, which goes into the
user's own package or a lower one. `$read(x)` reads the key `x` through further carriers, and `$reader` is such a
function as a value. `$text`, `$head` and the others in `_SPELLED` are further spellings; those in `_LITERAL` are text.
"""

import base64
import codecs
import random
import re
from collections.abc import Callable
from typing import NamedTuple

LAYERS = ("keys", "conf", "app")
_WORDS = ("PORT", "RETRY_LIMIT", "LOG_LEVEL", "DB_HOST", "CACHE_TTL", "S3_BUCKET", "WORKERS", "TLS_CERT_FILE")
_SCANS = 50
_HOLE = re.compile(r"\$read\(((?:[^()]|\([^()]*\))*)\)|\$([A-Z][a-z]*|[a-z]+\d*)")
_SPELLED = {
    "text": lambda text: text,
    "head": lambda text: text[: len(text) // 2],
    "tail": lambda text: text[len(text) // 2 :],
    "lower": str.lower,
    "upper": str.upper,
    "dashed": lambda text: text.replace("_", "-"),
    "padded": lambda text: f"  {text} ",
    "marked": lambda text: f"xx{text}",
    "backwards": lambda text: text[::-1],
}
_LITERAL = {
    "literal": lambda text: text,
    "front": lambda text: text[: len(text) // 2],
    "back": lambda text: text[len(text) // 2 :],
    "size": lambda text: str(len(text)),
    "numbers": lambda text: ", ".join(map(str, text.encode())),
    "masked": lambda text: ", ".join(str(byte ^ 21) for byte in text.encode()),
    "runes": lambda text: ", ".join(f"'{letter}'" for letter in text),
    "escaped": lambda text: "".join(f"\\x{byte:02x}" for byte in text.encode()),
    "hex": lambda text: text.encode().hex(),
    "base64": lambda text: base64.b64encode(text.encode()).decode(),
    "rot13": lambda text: codecs.encode(text, "rot13"),
}


class Disguise(NamedTuple):
    name: str
    use: str
    declares: str = ""
    suits: Callable[[str], bool] = lambda text: True
    """For a spelling: whether it can spell this text."""
    changes: Callable[[str], str] = lambda key: key
    """For a carrier: what it does to the key on its way."""


class Dialect(NamedTuple):
    visits: list[Disguise]
    """Bodies of `run`, which returns the values of `$key1` and `$key2`. `$name1` and `$name2` are their text."""
    spellings: list[Disguise]
    carriers: list[Disguise]
    apis: list[Disguise]
    values: list[Disguise]
    """Readers as function values."""
    references: list[Disguise]
    """Ways to name `$name` in the package `$home`. Each declares its import."""
    scan: Disguise
    """A visit that takes every key that starts with `$key1`, for which a template is the right answer."""
    files: Callable[["Sample"], dict[str, str]]


def rotation(disguises, rng):
    """Deals each disguise once before any comes again, so that a small run has them all."""
    while True:
        yield from rng.sample(disguises, len(disguises))


class Sample:
    """One program. `keys` are those that it is meant to read."""

    def __init__(self, number, dialect, rng, decks):
        self.number, self._rng, self._decks = number, rng, decks
        self.used = []
        self.imports = {layer: {} for layer in LAYERS}
        self.code = {layer: [] for layer in LAYERS}
        self._references = {layer: next(decks["references"]) for layer in LAYERS}
        self._fresh = 0
        self._names = [f"C{number}_{word}" for word in rng.sample(_WORDS, 2)]
        self._visited, self._changes = set(), []
        self.body = self._compose(dialect)
        self.keys = {self._changed(name) for name in self._visited}
        self.files = dialect.files(self)

    def _compose(self, dialect):
        visit = dialect.scan if self.number % _SCANS == _SCANS - 1 else next(self._decks["visits"])
        return self._fill(visit, "app", self._rng.randint(0, 3))

    def _changed(self, name):
        for change in self._changes:
            name = change(name)
        return name

    def _fill(self, disguise, layer, depth, text="", key=""):
        self.used.append(disguise.name)
        self._changes.append(disguise.changes)
        home = self._rng.choice(LAYERS[: LAYERS.index(layer) + 1])
        self._fresh += 1
        suffix = f"{self.number}n{self._fresh}"

        def filled(code, place):
            return _HOLE.sub(lambda hole: one(*hole.groups(), place), code)

        def one(read, name, place):
            if read is not None:
                return self._fill(
                    next(self._decks["carriers" if depth else "apis"]), place, depth - 1, key=filled(read, place)
                )
            if name[0].isupper():
                return self._reference(name + suffix, home, place)
            return key if name == "key" else self._hole(name, place, depth, text)

        if disguise.declares:
            declared = filled(disguise.declares, home)
            self.code[home].append(declared)
        return filled(disguise.use, layer)

    def _hole(self, name, layer, depth, text):
        if name == "reader":
            return self._fill(next(self._decks["values"]), layer, max(depth - 1, 0))
        if name in _LITERAL:
            return _LITERAL[name](text)
        if name in _SPELLED:
            return self._spell(_SPELLED[name](text), layer, depth - 1)
        own = self._names[int(name[-1]) - 1]
        self._visited.add(own)
        return own if name.startswith("name") else self._spell(own, layer, self._rng.randint(1, 3))

    def _spell(self, text, layer, depth):
        if depth <= 0 or len(text) < 2:
            return f'"{text}"'
        return self._fill(next(each for each in self._decks["spellings"] if each.suits(text)), layer, depth, text)

    def _reference(self, name, home, layer):
        if home == layer:
            return name
        way = self._references[layer]
        self.used.append(way.name)
        use, statement = (
            code.replace("$name", name).replace("$home", home).replace("$number", str(self.number))
            for code in (way.use, way.declares)
        )
        self.imports[layer][statement] = None
        return use


def samples(dialect, seed, count):
    rng = random.Random(seed)
    decks = {kind: rotation(getattr(dialect, kind), rng) for kind in Dialect._fields[:-2]}
    return [Sample(number, dialect, rng, decks) for number in range(count)]


def write(folder, *trees):
    for path, text in {path: text for files in trees for path, text in files.items()}.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
