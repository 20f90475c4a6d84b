"""What the standard libraries' pure functions return, as tables."""

from __future__ import annotations

import base64
import codecs
import json
import posixpath
import re
import shlex
from collections.abc import Callable
from string import Template
from typing import TYPE_CHECKING, Any

from goalint.engine.facts.outline import Language
from goalint.engine.solve import containers, strings
from goalint.engine.solve.arguments import Arguments
from goalint.engine.solve.containers import contents, is_fixed, items, sequence, some, spread, table
from goalint.engine.solve.strings import CONCATENATE, JOIN, SPELLED, exact, folding
from goalint.engine.solve.terms import (
    EMPTY,
    GAP,
    NIL,
    NOTHING,
    SETTING,
    UNKNOWN,
    Apply,
    Bound,
    Items,
    Operation,
    Pair,
    Scalar,
    Spread,
    Table,
    Term,
    Text,
    either,
)

if TYPE_CHECKING:
    from goalint.engine.solve.evaluator import Solver

Model = Callable[["Solver", Arguments], Term]
"""Gives the result of a library's function. A method's receiver is its first argument."""


def of_all(operation: Operation) -> Model:
    """Applies an operation to all the positional arguments."""
    opened = Operation(_opened, operation)
    return lambda solver, given: opened(solver, given.rest(solver))


def _opened(solver: Solver, operation: Operation, given: Items) -> Term:
    if any(isinstance(entry, Spread) for entry in given.args):
        return Apply(Operation(_opened, operation), (given,))
    return operation(solver, *(entry if is_fixed([entry]) else UNKNOWN for entry in given.args))


def of(operation: Operation, *positions: int) -> Model:
    return lambda solver, given: operation(solver, *(given.get(solver, at, "", UNKNOWN) for at in positions))


def pure(function: Callable[..., object], on_environment: str = "") -> Model:
    return of_all(folding(on_environment, function))


def same(position: int = 0) -> Model:
    return lambda solver, given: given.get(solver, position, "", UNKNOWN)


def constant(term: Term) -> Model:
    return lambda solver, given: term


def _bytes(value: Any) -> bytes:
    text = "".join(chr(each) if isinstance(each, int) else each for each in value)
    return exact(text).encode("latin-1")


def _base64(value: Any) -> bytes:
    return base64.urlsafe_b64decode(_bytes(value) + b"==")


def _split(text: str, separator: str | None = None, most: int = -1) -> list[object]:
    pieces = list(exact(text)) if separator == "" else text.split(separator and exact(separator), most)
    return [... if piece in (GAP, SETTING) and len(pieces) == 1 else piece for piece in pieces]


def _replace(text: str, old: str, new: str, most: int = -1) -> str:
    exact(old)
    if len(text) * len(new) > 1 << 20:
        raise strings.Unfoldable
    return text.replace(old, new, most)


def _replace_pairs(pairs: list[str], text: str) -> str:
    swaps = dict(reversed(list(zip(map(exact, pairs[0::2]), pairs[1::2], strict=True))))
    return re.sub("|".join(map(re.escape, pairs[0::2])), lambda found: swaps[found.group()], text) if swaps else text


def _substitute(pattern: str, new: str, text: str) -> str:
    """A regular expression is followed only when it is a set of characters, which cannot backtrack."""
    if not re.fullmatch(r"(?:\[(?:[^\]\\]|\\.)+\]|\\[wWsSdD.]|[-\w]+)\+?", pattern) or "\\" in new or "$" in new:
        raise strings.Unfoldable
    try:
        return "".join(re.sub(pattern, new, part) if part != GAP else part for part in re.split(f"({GAP})", text))
    except re.error:
        raise strings.Unfoldable from None


def _codec(text: str, name: str = "utf-8", *_: object) -> object:
    name = name.lower().replace("-", "").replace("_", "")
    if name == "rot13":
        return codecs.encode(text, "rot13")
    return {"hex": lambda: bytes.fromhex(text), "base64": lambda: _base64(text)}.get(name, lambda: text)()


def _padded(method: Callable[..., str]) -> Callable[..., str]:
    return lambda text, width, *fill: method(exact(text), min(width, 512), *fill)


def _starts(text: str, start: Any) -> bool:
    return exact(text).startswith(tuple(map(exact, start)) if isinstance(start, list) else exact(start))


def _path(*parts: str) -> str:
    return posixpath.normpath(posixpath.join(*parts)) if parts else "."


def _sprint(*values: object) -> str:
    return "".join(map(strings.formatted, values))


def _format(solver: Solver, given: Arguments) -> Term:
    return _BRACES(solver, given.get(solver, 0), given.rest(solver, 1), given.named(solver))


def _template(solver: Solver, given: Arguments) -> Term:
    values = table([spread(given.get(solver, 1, "", NIL)), spread(given.named(solver))])
    return _DOLLARS(solver, given.get(solver, 0), values)


_BRACES = folding("", strings.braces)
_DOLLARS = folding("", lambda text, values: re.sub(r"\$\{?\w+\}?", GAP, Template(text).safe_substitute(values)))


def _append(solver: Solver, given: Arguments) -> Term:
    mark = strings.placed
    added = (solver.force(value) for value in given.positional[1:])
    placed = (each if isinstance(each, Spread) else mark(given.place)(solver, each) for each in added)
    return items([spread(given.get(solver, 0)), *placed])


def _chain(solver: Solver, given: Arguments) -> Term:
    return items(spread(each) for each in containers.elements(given.rest(solver)))


def _merge(solver: Solver, given: Arguments) -> Term:
    return table([*(spread(each) for each in containers.elements(given.rest(solver))), spread(given.named(solver))])


def _listed(solver: Solver, given: Arguments) -> Term:
    return items([spread(solver.objects.iterable(given.get(solver, 0, "", NIL)))])


def _reverse(solver: Solver, _: None, subject: Term) -> Term:
    entries = sequence(subject)
    return Items(None, entries[::-1]) if is_fixed(entries) else subject


def _sorted(solver: Solver, _: None, subject: Term) -> Term:
    entries = sequence(subject)
    if all(isinstance(entry, Text) and entry.exact for entry in entries):
        return Items(None, tuple(sorted(entries, key=lambda entry: entry.head)))
    return items(entry if not is_fixed([entry]) else some(entry) for entry in entries)


def _zip(solver: Solver, _: None, *sources: Term) -> Term:
    columns = [sequence(source) for source in sources]
    if all(map(is_fixed, columns)):
        return Items(None, tuple(Items(None, row) for row in zip(*columns, strict=False)))
    return items([some(Items(None, tuple(either(containers.elements(source)) for source in sources)))])


def _range(solver: Solver, _: None, *bounds: Term) -> Term:
    numbers = [bound.head for bound in bounds]
    return containers.count(*([0, *numbers, 1] if len(numbers) == 1 else [*numbers, 1])[:3]) if numbers else UNKNOWN


def _map(solver: Solver, given: Arguments) -> Term:
    element = containers.visiting(given.place, source := given.get(solver, 1, "", UNKNOWN))
    result = solver.call(given.get(solver, 0, "", UNKNOWN), Arguments(given.place, (element,)))
    return containers.gather(given.place, False)(solver, source, Items(None, (result,)))


def _map_letters(solver: Solver, given: Arguments) -> Term:
    return SPELLED(solver, _map(solver, given))


def _partial(solver: Solver, given: Arguments) -> Term:
    return Bound(given.names, (given.get(solver, 0, "", UNKNOWN), *given.values[1:]))


def _get(solver: Solver, _: None, owner: Term, key: Term, default: Term) -> Term:
    owner = contents(owner)
    return containers.lookup(solver, owner, key, default) if isinstance(owner, Table) else UNKNOWN


def _get_or_default(solver: Solver, given: Arguments) -> Term:
    owner, key = given.get(solver, 0), given.get(solver, 1, "key", UNKNOWN)
    return Operation(_get, None, 2)(solver, owner, key, given.get(solver, 2, "default", NOTHING))


def _from_keys(solver: Solver, given: Arguments) -> Term:
    return table(Pair(given.place, (key, UNKNOWN)) for key in containers.elements(_listed(solver, given)))


def _first(solver: Solver, given: Arguments) -> Term:
    return either([containers.visiting(given.place, given.get(solver, 0, "", UNKNOWN)), given.get(solver, 1)])


def _first_set(solver: Solver, given: Arguments) -> Term:
    return containers.visiting(given.place, given.rest(solver))


def _parsed(solver: Solver, _: None, value: Term) -> Term:
    """A setting that is parsed is still that setting."""
    is_number = isinstance(value, Text) and value.head.isdecimal() and len(value.head) < 20
    return (
        Scalar(int(value.head))
        if is_number
        else value
        if isinstance(value, Scalar) or value == Text(SETTING)
        else UNKNOWN
    )


def _method(name: str) -> Model:
    """Makes an object whose only use is one method, such as a replacer."""
    return lambda solver, given: solver.objects.holding(name, given.rest(solver))


_UPPER, _LOWER = pure(str.upper, "same"), pure(str.lower, "fold")
_STRIP = pure(str.strip, "same")
_REPLACE = pure(_replace, "replace")
_REMOVE_PREFIX = pure(lambda text, start: text.removeprefix(exact(start)), "removeprefix")
_REMOVE_SUFFIX = pure(lambda text, end: text.removesuffix(exact(end)), "same")
_STARTS = pure(_starts)
_ENDS = pure(lambda text, end: exact(text).endswith(exact(end)))
_FIND = pure(lambda text, part: exact(text).find(chr(part) if isinstance(part, int) else exact(part)))
_RFIND = pure(lambda text, part: exact(text).rfind(exact(part)))
_FROM_HEX = pure(lambda text: bytes.fromhex(_bytes(text).decode()))
_STRING = of(CONCATENATE, 0)
_PATH = pure(_path)
REVERSE = Operation(_reverse)
_PARSED = of(Operation(_parsed), 0)

_GO_STRINGS: dict[str, Model] = {
    "ToUpper": _UPPER,
    "ToTitle": _UPPER,
    "ToLower": _LOWER,
    "Title": pure(lambda text: re.sub(r"\b[a-z]", lambda found: found.group().upper(), text)),
    "TrimSpace": _STRIP,
    "Trim": _STRIP,
    "TrimLeft": pure(str.lstrip, "same"),
    "TrimRight": pure(str.rstrip, "same"),
    "TrimPrefix": _REMOVE_PREFIX,
    "TrimSuffix": _REMOVE_SUFFIX,
    "CutPrefix": _REMOVE_PREFIX,
    "CutSuffix": _REMOVE_SUFFIX,
    "Cut": pure(lambda text, at: (*text.partition(exact(at))[::2], at in exact(text)), "cut"),
    "Replace": _REPLACE,
    "ReplaceAll": _REPLACE,
    "Split": pure(_split, "split"),
    "SplitSeq": pure(_split, "split"),
    "SplitN": pure(lambda text, at, most: _split(text, at, most - 1 if most > 0 else -1), "split"),
    "Fields": pure(_split),
    "FieldsSeq": pure(_split),
    "Join": of(JOIN, 1, 0),
    "Repeat": of(strings.REPEAT, 0, 1),
    "HasPrefix": _STARTS,
    "HasSuffix": _ENDS,
    "Index": _FIND,
    "IndexByte": _FIND,
    "IndexRune": _FIND,
    "LastIndex": _RFIND,
    "Clone": same(),
    "Map": _map_letters,
}

GO: dict[str, Model] = {
    **{f"{package}.{name}": model for package in ("strings", "bytes") for name, model in _GO_STRINGS.items()},
    **{f"encoding/base64.{name}Encoding.DecodeString": pure(_base64) for name in ("Std", "URL", "RawStd", "RawURL")},
    **dict.fromkeys(("byte", "rune", "int", "int32", "int64", "uint8", "uint32", "any"), same()),
    **dict.fromkeys(("slices.Clone", "maps.Clone", "slices.Values", "slices.Collect", "slices.Compact"), same()),
    **dict.fromkeys(("slices.DeleteFunc", "slices.Clip", "sync.OnceValue", "sync.OnceFunc", "maps.Collect"), same()),
    **dict.fromkeys(("bytes.NewBufferString", "bytes.NewBuffer"), of(SPELLED, 0)),
    **dict.fromkeys(("path.Join", "path/filepath.Join"), _PATH),
    **dict.fromkeys(
        ("os/exec.LookPath", "path/filepath.Abs", "path/filepath.Clean", "path/filepath.FromSlash"), same()
    ),
    **dict.fromkeys(
        ("os.Environ", "syscall.Environ", "golang.org/x/sys/unix.Environ"), constant(containers.ENVIRON_ITEMS)
    ),
    "string": of(SPELLED, 0),
    "len": of(strings.LENGTH, 0),
    "append": _append,
    "cmp.Or": _first_set,
    "encoding/hex.DecodeString": _FROM_HEX,
    "encoding/base32.StdEncoding.DecodeString": pure(lambda text: base64.b32decode(_bytes(text))),
    "fmt.Sprintf": of_all(strings.PERCENT),
    "fmt.Sprint": pure(_sprint),
    "maps.Keys": of(containers.KEYS, 0),
    "maps.Values": of(containers.VALUES, 0),
    "regexp.MustCompile": _method("ReplaceAllString"),
    "ReplaceAllString": pure(lambda made, text, new: _substitute(made[0], new, text)),
    "slices.Concat": _chain,
    "slices.Sorted": of(Operation(_sorted), 0),
    **dict.fromkeys(("strconv.Itoa", "strconv.FormatBool"), _STRING),
    **dict.fromkeys(("strconv.Atoi", "strconv.ParseBool", "time.ParseDuration"), _PARSED),
    "strconv.Unquote": pure(lambda text: exact(text)[1:-1]),
    "strings.NewReplacer": _method("Replace"),
    "Replace": pure(_replace_pairs),
    "unicode.ToUpper": pure(lambda letter: (chr(letter) if isinstance(letter, int) else letter).upper()),
    "unicode.ToLower": pure(lambda letter: (chr(letter) if isinstance(letter, int) else letter).lower()),
}

PYTHON: dict[str, Model] = {
    **dict.fromkeys(("list", "tuple", "set", "frozenset", "iter", "collections.deque"), _listed),
    **dict.fromkeys(("dict", "collections.OrderedDict", "collections.ChainMap", "types.MappingProxyType"), _merge),
    **dict.fromkeys(("chr", "bytes", "bytearray"), of(SPELLED, 0)),
    **dict.fromkeys(("copy.copy", "copy.deepcopy"), of(Operation(lambda solver, _, term: contents(term)), 0)),
    **dict.fromkeys(("staticmethod", "functools.cache", "sys.intern", "os.fsencode", "os.fsdecode"), same()),
    **dict.fromkeys(("os.fspath", "os.path.abspath", "os.path.realpath", "shutil.which", "shlex.quote"), same()),
    **dict.fromkeys(("string.Template", "textwrap.dedent"), same()),
    **dict.fromkeys(("os.path.join", "pathlib.Path", "pathlib.PurePath"), _PATH),
    **dict.fromkeys(("base64.b64decode", "base64.urlsafe_b64decode", "base64.standard_b64decode"), pure(_base64)),
    **dict.fromkeys(("base64.decodebytes", "binascii.a2b_base64"), pure(_base64)),
    **dict.fromkeys(("bytes.fromhex", "bytearray.fromhex", "binascii.unhexlify", "binascii.a2b_hex"), _FROM_HEX),
    **dict.fromkeys(("codecs.decode", "codecs.encode"), pure(_codec)),
    **dict.fromkeys(("functools.partial", "functools.partialmethod"), _partial),
    "base64.b16decode": _FROM_HEX,
    "base64.b32decode": pure(lambda text: base64.b32decode(_bytes(text))),
    "base64.b85decode": pure(lambda text: base64.b85decode(_bytes(text))),
    "dict.fromkeys": _from_keys,
    "enumerate": lambda solver, given: containers.RANGE(solver, _listed(solver, given)),
    "filter": same(1),
    "format": pure(lambda value, spec="": strings.formatted(value, "", spec)),
    "int": _PARSED,
    "io.StringIO": lambda solver, given: given.get(solver, 0, "", EMPTY),
    "itertools.chain": _chain,
    "json.loads": pure(lambda text: json.loads(exact(text))),
    "len": of(strings.LENGTH, 0),
    "map": _map,
    "next": _first,
    "operator.add": of(strings.binary("+"), 0, 1),
    "operator.concat": of(strings.binary("+"), 0, 1),
    "operator.getitem": of(containers.INDEX, 0, 1),
    "ord": pure(lambda letter: ord(exact(letter))),
    "os.path.dirname": pure(posixpath.dirname),
    "range": of_all(Operation(_range)),
    "re.sub": pure(_substitute),
    "reversed": of(REVERSE, 0),
    "shlex.join": lambda solver, given: JOIN(solver, Text(" "), given.get(solver, 0, "", UNKNOWN)),
    "shlex.split": pure(shlex.split),
    "sorted": of(Operation(_sorted), 0),
    "str": _STRING,
    "typing.cast": same(1),
    "zip": of_all(Operation(_zip)),
    # Methods of strings, and of what is modelled as a string.
    **{f"str.{name}": pure(getattr(str, name), "same") for name in ("strip", "lstrip", "rstrip", "swapcase")},
    **{
        f"str.{name}": pure(getattr(str, name))
        for name in ("title", "capitalize", "splitlines", "rsplit", "rpartition")
    },
    **{f"str.{name}": pure(_padded(getattr(str, name))) for name in ("zfill", "ljust", "rjust")},
    **{f"str.{name}": same() for name in ("encode", "decode", "String", "Bytes", "getvalue", "resolve", "absolute")},
    "str.upper": _UPPER,
    "str.lower": _LOWER,
    "str.casefold": _LOWER,
    "str.replace": _REPLACE,
    "str.removeprefix": _REMOVE_PREFIX,
    "str.removesuffix": _REMOVE_SUFFIX,
    "str.split": pure(_split, "split"),
    "str.partition": pure(lambda text, at: text.partition(exact(at)), "partition"),
    "str.startswith": _STARTS,
    "str.endswith": _ENDS,
    "str.find": _FIND,
    "str.index": _FIND,
    "str.rfind": _RFIND,
    "str.join": of(JOIN, 0, 1),
    "str.__add__": of(CONCATENATE, 0, 1),
    "str.format": _format,
    "str.format_map": lambda solver, given: _BRACES(solver, given.get(solver, 0), Items(None), given.get(solver, 1)),
    "str.substitute": _template,
    "str.safe_substitute": _template,
    "str.maketrans": pure(lambda *parts: {chr(old): new for old, new in str.maketrans(*parts).items()}),
    "str.translate": pure(lambda text, swaps: text.translate({ord(old): new for old, new in swaps.items()})),
    "str.joinpath": _PATH,
    "str.with_name": pure(lambda path, name: posixpath.join(posixpath.dirname(path), name)),
    # Methods of containers.
    **{f"dict.{name}": _get_or_default for name in ("get", "pop", "setdefault", "__getitem__", "Load")},
    "dict.copy": of(Operation(lambda solver, _, term: contents(term)), 0),
    "dict.keys": of(containers.KEYS, 0),
    "dict.values": of(containers.VALUES, 0),
    "dict.items": of(containers.PAIRS, 0),
    "list.copy": same(),
    "list.decode": of(SPELLED, 0),
    "list.pop": lambda solver, given: containers.visiting(given.place, given.get(solver, 0)),
}


def _written(solver: Solver, given: Arguments) -> Term:
    return CONCATENATE(solver, given.get(solver, 0), SPELLED(solver, given.get(solver, 1, "", UNKNOWN)))


def _printed(model: Model) -> Model:
    return lambda solver, given: CONCATENATE(
        solver, given.get(solver, 0), model(solver, given._replace(values=given.values[1:]))
    )


def _insert(solver: Solver, given: Arguments) -> Term:
    owner, value = given.get(solver, 0), given.get(solver, 2, "", UNKNOWN)
    return items([value, spread(owner)] if given.get(solver, 1) == Scalar(0) else [spread(owner), some(value)])


def _store(solver: Solver, given: Arguments) -> Term:
    return containers.store(given.place)(solver, *(given.get(solver, at, "", UNKNOWN) for at in range(3)))


def _emptied(solver: Solver, _: None, owner: Term) -> Term:
    return EMPTY if isinstance(owner, Text) else type(owner)(None) if isinstance(owner, Items | Table) else owner


def _update(solver: Solver, _: None, owner: Term, *others: Term) -> Term:
    parts = [spread(each) for each in (owner, *others)]
    return items(parts) if isinstance(owner, Items) else table(parts)


CHANGES: dict[str, Model] = {
    **dict.fromkeys(("write", "Write", "WriteString", "WriteByte", "WriteRune"), _written),
    **dict.fromkeys(("append", "add"), _append),
    **dict.fromkeys(("index", "setdefault", "Store"), _store),
    **dict.fromkeys(("delete", "pop", "remove"), of(containers.WITHOUT, 0, 1)),
    **dict.fromkeys(("clear", "Reset"), of(Operation(_emptied), 0)),
    "Fprint": _printed(pure(_sprint)),
    "Fprintf": _printed(of_all(strings.PERCENT)),
    "extend": _chain,
    "insert": _insert,
    "reverse": of(REVERSE, 0),
    "update": of_all(Operation(_update, None, 1)),
}
"""What a container or builder is after each kind of `Update`."""

MODELS = {Language.GO: PYTHON | GO, Language.PYTHON: GO | PYTHON}
"""The two share few names. Methods of strings and containers go by their Python names in both."""
