"""What Python's built-in functions and standard library return. `engine.solve.library` says how to read the rows."""

from __future__ import annotations

import base64
import codecs
import json
import posixpath
import re
import shlex
from collections.abc import Callable
from string import Template
from typing import TYPE_CHECKING

from goalint.base import limits
from goalint.engine.solve import containers, strings
from goalint.engine.solve.arguments import Arguments
from goalint.engine.solve.containers import contents, is_fixed, items, sequence, some, spread, table
from goalint.engine.solve.file_texts import reads_file
from goalint.engine.solve.library import (
    ENDS,
    FIND,
    FROM_HEX,
    LOWER,
    PARSED,
    PATH,
    REMOVE_PREFIX,
    REMOVE_SUFFIX,
    REPLACE,
    REVERSE,
    RFIND,
    SORTED,
    STARTS,
    STRING,
    UPPER,
    Model,
    as_bytes,
    chain,
    from_base64,
    get_or_default,
    mapped,
    of,
    of_all,
    pure,
    same,
    split,
    substitute_letters,
)
from goalint.engine.solve.strings import CONCATENATE, JOIN, SPELLED, exact, folding
from goalint.engine.solve.terms import (
    EMPTY,
    HOLE_MARK,
    NIL,
    UNKNOWN,
    Bound,
    Items,
    Operation,
    Pair,
    Term,
    Text,
    either,
)

if TYPE_CHECKING:
    from goalint.engine.solve.evaluator import Solver


def _codec(text: str, name: str = "utf-8", *_: object) -> object:
    """`codecs.encode` and `codecs.decode`. A codec other than these three leaves the text as it is."""
    name = name.lower().replace("-", "").replace("_", "")
    if name == "rot13":
        return codecs.encode(text, "rot13")
    return {"hex": lambda: bytes.fromhex(text), "base64": lambda: from_base64(text)}.get(name, lambda: text)()


def _padded(method: Callable[..., str]) -> Callable[..., str]:
    return lambda text, width, *fill: method(exact(text), min(width, limits.PADDING), *fill)


def _format(solver: Solver, given: Arguments) -> Term:
    return _BRACES(solver, given.get(solver, 0), given.rest(solver, 1), given.named(solver))


def _template(solver: Solver, given: Arguments) -> Term:
    """`string.Template.substitute`. A template is modelled as its text, and a `$name` with no value is a hole."""
    values = table([spread(given.get(solver, 1, default=NIL)), spread(given.named(solver))])
    return _DOLLARS(solver, given.get(solver, 0), values)


def _merge(solver: Solver, given: Arguments) -> Term:
    return table([*(spread(each) for each in containers.elements(given.rest(solver))), spread(given.named(solver))])


def _listed(solver: Solver, given: Arguments) -> Term:
    return items([spread(solver.objects.iterable(given.get(solver, 0, default=NIL)))])


def _zip(solver: Solver, _: None, *sources: Term) -> Term:
    columns = [sequence(source) for source in sources]
    if all(map(is_fixed, columns)):
        return Items(None, tuple(Items(None, row) for row in zip(*columns, strict=False)))
    return items([some(Items(None, tuple(either(containers.elements(source)) for source in sources)))])


def _range(solver: Solver, _: None, *bounds: Term) -> Term:
    numbers = [bound.head for bound in bounds]
    return containers.count(*([0, *numbers, 1] if len(numbers) == 1 else [*numbers, 1])[:3]) if numbers else UNKNOWN


def _partial(solver: Solver, given: Arguments) -> Term:
    return Bound(given.names, (given.get(solver, 0, default=UNKNOWN), *given.values[1:]))


def _from_keys(solver: Solver, given: Arguments) -> Term:
    return table(Pair(given.place, (key, UNKNOWN)) for key in containers.elements(_listed(solver, given)))


def _next(solver: Solver, given: Arguments) -> Term:
    """Any of the elements, or the default."""
    return either([containers.visiting(given.place, given.get(solver, 0, default=UNKNOWN)), given.get(solver, 1)])


def _sorted(solver: Solver, given: Arguments) -> Term:
    """With a `key` or `reverse`, the order is not known."""
    if not given.names:
        return SORTED(solver, given)
    return _UNORDERED(solver, given.get(solver, 0, default=UNKNOWN))


def _opened(solver: Solver, text: Term) -> Term:
    return solver.objects.holding("io.IOBase.read", text)


_UNORDERED = Operation(
    lambda solver, _, term: items(some(each) if is_fixed([each]) else each for each in sequence(term))
)
_BRACES = folding("", strings.braces)
_DOLLARS = folding("", lambda text, values: re.sub(r"\$\{?\w+\}?", HOLE_MARK, Template(text).safe_substitute(values)))


MODELS: dict[str, Model] = {
    **dict.fromkeys(("list", "tuple", "set", "frozenset", "iter", "collections.deque"), _listed),
    **dict.fromkeys(("dict", "collections.OrderedDict", "collections.ChainMap", "types.MappingProxyType"), _merge),
    **dict.fromkeys(("chr", "bytes", "bytearray"), of(SPELLED, 0)),
    **dict.fromkeys(("copy.copy", "copy.deepcopy"), of(Operation(lambda solver, _, term: contents(term)), 0)),
    **dict.fromkeys(("staticmethod", "functools.cache", "sys.intern", "os.fsencode", "os.fsdecode"), same()),
    **dict.fromkeys(("os.fspath", "os.path.abspath", "os.path.realpath", "shutil.which", "shlex.quote"), same()),
    **dict.fromkeys(("os.path.join", "pathlib.Path", "pathlib.PurePath"), PATH),
    **dict.fromkeys(("base64.b64decode", "base64.urlsafe_b64decode", "base64.standard_b64decode"), pure(from_base64)),
    **dict.fromkeys(("base64.decodebytes", "binascii.a2b_base64"), pure(from_base64)),
    **dict.fromkeys(("bytes.fromhex", "bytearray.fromhex", "binascii.unhexlify", "binascii.a2b_hex"), FROM_HEX),
    **dict.fromkeys(("codecs.decode", "codecs.encode"), pure(_codec)),
    **dict.fromkeys(("functools.partial", "functools.partialmethod"), _partial),
    "base64.b16decode": FROM_HEX,
    "base64.b32decode": pure(lambda text: base64.b32decode(as_bytes(text))),
    "base64.b85decode": pure(lambda text: base64.b85decode(as_bytes(text))),
    "dict.fromkeys": _from_keys,
    "enumerate": lambda solver, given: containers.RANGE(solver, _listed(solver, given)),
    "filter": same(1),
    "format": pure(lambda value, spec="": strings.formatted(value, "", spec)),
    "int": PARSED,
    "io.StringIO": lambda solver, given: given.get(solver, 0, default=EMPTY),
    "itertools.chain": chain,
    "json.loads": pure(lambda text: json.loads(exact(text))),
    "len": of(strings.LENGTH, 0),
    "map": mapped,
    "next": _next,
    "open": reads_file("open", "file", _opened),
    "io.open": reads_file("io.open", "file", _opened),
    "io.IOBase.read": same(),
    "operator.add": of(strings.binary("+"), 0, 1),
    "operator.concat": of(strings.binary("+"), 0, 1),
    "operator.getitem": of(containers.INDEX, 0, 1),
    "ord": pure(lambda letter: ord(exact(letter))),
    "os.path.dirname": pure(posixpath.dirname),
    "range": of_all(Operation(_range)),
    "re.sub": pure(substitute_letters),
    "reversed": of(REVERSE, 0),
    "shlex.join": lambda solver, given: JOIN(solver, Text(" "), given.get(solver, 0, default=UNKNOWN)),
    "shlex.split": pure(shlex.split),
    "sorted": _sorted,
    "str": STRING,
    "string.Template": STRING,
    "textwrap.dedent": same(),
    "typing.cast": same(1),
    "zip": of_all(Operation(_zip)),
    # Methods of strings, and of what is modelled as a string.
    **{
        f"str.{name}": pure(getattr(str, name), on_environment="same")
        for name in ("strip", "lstrip", "rstrip", "swapcase")
    },
    **{
        f"str.{name}": pure(getattr(str, name))
        for name in ("title", "capitalize", "splitlines", "rsplit", "rpartition")
    },
    **{f"str.{name}": pure(_padded(getattr(str, name))) for name in ("zfill", "ljust", "rjust")},
    **{f"str.{name}": same() for name in ("encode", "decode", "getvalue", "resolve", "absolute")},
    "str.upper": UPPER,
    "str.lower": LOWER,
    "str.casefold": LOWER,
    "str.replace": REPLACE,
    "str.removeprefix": REMOVE_PREFIX,
    "str.removesuffix": REMOVE_SUFFIX,
    "str.split": pure(split, on_environment="split"),
    "str.partition": pure(lambda text, at: text.partition(exact(at)), on_environment="partition"),
    "str.startswith": STARTS,
    "str.endswith": ENDS,
    "str.find": FIND,
    "str.index": FIND,
    "str.rfind": RFIND,
    "str.join": of(JOIN, 0, 1),
    "str.__add__": of(CONCATENATE, 0, 1),
    "str.format": _format,
    "str.format_map": lambda solver, given: _BRACES(solver, given.get(solver, 0), Items(None), given.get(solver, 1)),
    "str.substitute": _template,
    "str.safe_substitute": _template,
    "str.maketrans": pure(lambda *parts: {chr(old): new for old, new in str.maketrans(*parts).items()}),
    "str.translate": pure(lambda text, swaps: text.translate({ord(old): new for old, new in swaps.items()})),
    "str.joinpath": PATH,
    "str.open": reads_file("str.open", giving=_opened),
    **{name: reads_file(name) for name in ("str.read_text", "str.read_bytes")},
    "str.with_name": pure(lambda path, name: posixpath.join(posixpath.dirname(path), name)),
    # Methods of containers.
    **{f"dict.{name}": get_or_default for name in ("get", "pop", "setdefault", "__getitem__")},
    "dict.copy": of(Operation(lambda solver, _, term: contents(term)), 0),
    "dict.keys": of(containers.KEYS, 0),
    "dict.values": of(containers.VALUES, 0),
    "dict.items": of(containers.PAIRS, 0),
    "list.copy": same(),
    "list.decode": of(SPELLED, 0),
    "list.pop": lambda solver, given: containers.visiting(given.place, given.get(solver, 0)),
}
