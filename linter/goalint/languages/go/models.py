"""What Go's built-in functions and standard library return. `engine.solve.library` says how to read the rows."""

from __future__ import annotations

import base64
import re
from typing import TYPE_CHECKING

from goalint.engine.solve import containers, strings
from goalint.engine.solve.arguments import Arguments
from goalint.engine.solve.file_texts import embedded, reads_file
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
    RFIND,
    SORTED,
    SPRINT,
    STARTS,
    STRING,
    STRIP,
    UPPER,
    Model,
    append,
    as_bytes,
    chain,
    constant,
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
from goalint.engine.solve.strings import JOIN, SPELLED, exact
from goalint.engine.solve.terms import (
    UNKNOWN,
    Instance,
    Items,
    Operation,
    Place,
    Spread,
    Term,
    Text,
    alternatives,
    either,
)

if TYPE_CHECKING:
    from goalint.engine.solve.evaluator import Solver


def _replace_pairs(pairs: list[str], text: str) -> str:
    """`strings.NewReplacer(old, new, …).Replace(text)`. Of two pairs with the same old text, the first wins."""
    swaps = dict(reversed(list(zip(map(exact, pairs[0::2]), pairs[1::2], strict=True))))
    return re.sub("|".join(map(re.escape, pairs[0::2])), lambda found: swaps[found.group()], text) if swaps else text


def _map_letters(solver: Solver, given: Arguments) -> Term:
    return SPELLED(solver, mapped(solver, given))


def _printing(model: Model) -> Model:
    """A function of `fmt`, which shows a value of a named type by its `String` method if it has one."""

    def shown(solver: Solver, place: Place, value: Term) -> Term:
        kind = value.head.kind if isinstance(value, Instance) else None
        has_method = kind is not None and solver.program.names.methods(kind, "String")
        return solver.call(solver.objects.member(value, "String"), Arguments(place)) if has_method else value

    def call(solver: Solver, given: Arguments) -> Term:
        operation = Operation(shown, given.place, partial=True)
        values = (each if isinstance(each, Spread) else operation(solver, solver.force(each)) for each in given.values)
        return model(solver, given._replace(values=tuple(values)))

    return call


def _any_argument(solver: Solver, given: Arguments) -> Term:
    return containers.visiting(given.place, given.rest(solver))


def _read_embedded(solver: Solver, given: Arguments) -> Term:
    """The receiver is the folder of the `//go:embed` line, when that is known."""
    folder, names = given.get(solver, 0), alternatives(given.get(solver, 1, default=UNKNOWN))
    return either(embedded(solver, folder.head, name) for name in names) if isinstance(folder, Text) else UNKNOWN


def _object_with_method(name: str) -> Model:
    """Makes an object with one method. The row called `name` models it, and gets this call's arguments as a list."""
    return lambda solver, given: solver.objects.holding(name, given.rest(solver))


_STRINGS: dict[str, Model] = {
    "ToUpper": UPPER,
    "ToTitle": UPPER,
    "ToLower": LOWER,
    "Title": pure(lambda text: re.sub(r"\b[a-z]", lambda found: found.group().upper(), text)),
    "TrimSpace": STRIP,
    "Trim": STRIP,
    "TrimLeft": pure(str.lstrip, on_environment="same"),
    "TrimRight": pure(str.rstrip, on_environment="same"),
    "TrimPrefix": REMOVE_PREFIX,
    "TrimSuffix": REMOVE_SUFFIX,
    "CutPrefix": REMOVE_PREFIX,
    "CutSuffix": REMOVE_SUFFIX,
    "Cut": pure(lambda text, at: (*text.partition(exact(at))[::2], at in exact(text)), on_environment="cut"),
    "Replace": REPLACE,
    "ReplaceAll": REPLACE,
    "Split": pure(split, on_environment="split"),
    "SplitSeq": pure(split, on_environment="split"),
    "SplitN": pure(lambda text, at, most: split(text, at, most - 1 if most > 0 else -1), on_environment="split"),
    "Fields": pure(split),
    "FieldsSeq": pure(split),
    "Join": of(JOIN, 1, 0),
    "Repeat": of(strings.REPEAT, 0, 1),
    "HasPrefix": STARTS,
    "HasSuffix": ENDS,
    "Index": FIND,
    "IndexByte": FIND,
    "IndexRune": FIND,
    "LastIndex": RFIND,
    "Clone": same(),
    "Map": _map_letters,
}

MODELS: dict[str, Model] = {
    **{f"{package}.{name}": model for package in ("strings", "bytes") for name, model in _STRINGS.items()},
    **{
        f"encoding/base64.{name}Encoding.DecodeString": pure(from_base64) for name in ("Std", "URL", "RawStd", "RawURL")
    },
    **dict.fromkeys(("byte", "rune", "int", "int32", "int64", "uint8", "uint32", "any"), same()),
    **dict.fromkeys(("slices.Clone", "maps.Clone", "slices.Values", "slices.Collect", "slices.Compact"), same()),
    **dict.fromkeys(("slices.DeleteFunc", "slices.Clip", "sync.OnceValue", "sync.OnceFunc", "maps.Collect"), same()),
    **dict.fromkeys(("bytes.NewBufferString", "bytes.NewBuffer"), of(SPELLED, 0)),
    **dict.fromkeys(("path.Join", "path/filepath.Join"), PATH),
    **dict.fromkeys(
        ("os/exec.LookPath", "path/filepath.Abs", "path/filepath.Clean", "path/filepath.FromSlash"), same()
    ),
    **dict.fromkeys(
        ("os.Environ", "syscall.Environ", "golang.org/x/sys/unix.Environ"), constant(containers.ENVIRON_ITEMS)
    ),
    "string": of(SPELLED, 0),
    "len": of(strings.LENGTH, 0),
    "append": append,
    "cmp.Or": _any_argument,
    "encoding/hex.DecodeString": FROM_HEX,
    "encoding/base32.StdEncoding.DecodeString": pure(lambda text: base64.b32decode(as_bytes(text))),
    "fmt.Sprintf": _printing(of_all(strings.PERCENT)),
    "fmt.Sprint": _printing(SPRINT),
    "maps.Keys": of(containers.KEYS, 0),
    "maps.Values": of(containers.VALUES, 0),
    **{name: reads_file(name) for name in ("os.ReadFile", "io/ioutil.ReadFile")},
    "embed.FS.ReadFile": _read_embedded,
    "regexp.MustCompile": _object_with_method("ReplaceAllString"),
    "ReplaceAllString": pure(lambda made, text, new: substitute_letters(made[0], new, text)),
    "slices.Concat": chain,
    "slices.Sorted": SORTED,
    **dict.fromkeys(("strconv.Itoa", "strconv.FormatBool"), STRING),
    **dict.fromkeys(("strconv.Atoi", "strconv.ParseBool", "time.ParseDuration"), PARSED),
    "strconv.Unquote": pure(lambda text: exact(text)[1:-1]),
    # In every language, the methods of a string or a builder are under `str.`, and those of a map under `dict.`.
    **dict.fromkeys(("str.String", "str.Bytes"), same()),
    "dict.Load": lambda solver, given: Items(None, (get_or_default(solver, given), UNKNOWN)),
    "strings.NewReplacer": _object_with_method("Replace"),
    "Replace": pure(_replace_pairs),
    "unicode.ToUpper": pure(lambda letter: (chr(letter) if isinstance(letter, int) else letter).upper()),
    "unicode.ToLower": pure(lambda letter: (chr(letter) if isinstance(letter, int) else letter).lower()),
}
