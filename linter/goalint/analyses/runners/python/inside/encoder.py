"""Turns a live value into a term: a tree that says how to build it again (`tools/review/search/terms.py`).

    [1, "a"]                        a list of two atoms
    Decimal("1.5")                  the call that pickle would make
    cart = Cart(); cart.add(3)      the calls that the test was seen to make, so that the object's invariants hold

A term is `[kind, value, parts, name, type]`. The type of a call, or of code, is the module that it needs.
"""

from __future__ import annotations

import ast
import builtins
import contextlib
import datetime
import enum
import functools
import inspect
import io
import itertools
import os
import sys
from collections import deque
from collections.abc import Iterable
from pathlib import Path, PurePath
from types import BuiltinFunctionType, FunctionType
from typing import TYPE_CHECKING, Any

from .states import fields_of

if TYPE_CHECKING:
    Term = list[Any]

_ATOMS = {str: "text", int: "int", float: "float", bool: "bool"}
_SEQUENCES: dict[type, str] = {list: "list", tuple: "tuple", set: "set", frozenset: "frozenset"}
_CLOCK_FIELDS = ("year", "month", "day", "hour", "minute", "second", "microsecond", "tzinfo")
_MOST_VISITS = 60
_MOST_PARTS, _LONGEST_TEXT, _MOST_STEPS = 600, 5000, 30


class Unencodable(Exception):
    pass


def term(kind: str, value: str = "", parts: Iterable[Term] = (), name: str = "", type: str = "") -> Term:
    return [kind, value, list(parts), name, type]


def named(name: str, part: Term) -> Term:
    return [*part[:3], name, part[4]]


def size_of(part: Term) -> int:
    return 1 + sum(map(size_of, part[2]))


def spelling(value: object, module: str, name: str) -> tuple[str, str]:
    """The shortest dotted name that leads to a definition of `module`, and the module to import for it."""
    packages = module.split(".")
    for path in (packages[:count] for count in range(1, len(packages) + 1)):
        with contextlib.suppress(AttributeError, KeyError):
            if functools.reduce(getattr, [*path[1:], *name.split(".")], sys.modules[path[0]]) is value:
                return ".".join([*path, name]).replace("builtins.", "", 1), ".".join(path)
    if getattr(sys.modules.get(module), name, None) is value:  # A function hides the module of its own name.
        return f"sys.modules[{module!r}].{name}", module
    raise Unencodable


class Encoder:
    def __init__(self, root: str) -> None:
        self._root, self._room = root, 0
        self._opened: set[int] = set()
        self._made: dict[int, tuple[Any, Term, list[Term], dict[str, Any]]] = {}
        """By an object's id: the object, the call that made it, the later steps, and its attributes after them."""
        self._inner: set[int] = set()
        """The ids of those that the project's own code made, and may have changed since in ways that were not seen."""
        self._results: deque[tuple[object, Term]] = deque(maxlen=4)
        """What the tests' latest calls gave."""

    def made(self, value: object, call: Term, direct: bool) -> None:
        if type(value) in (*_ATOMS, bytes, type(None)) or isinstance(value, (type, enum.Enum)):
            return
        self._results.extend([(value, call)] * direct)
        if type(value) not in (*_SEQUENCES, dict):
            self._made[id(value)] = (value, call, [], _attributes(value))
            (self._inner.discard if direct else self._inner.add)(id(value))

    def stepped(self, value: object, step: Term) -> None:
        if (known := self._made.get(id(value))) and len(known[2]) < _MOST_STEPS and size_of(step) < _MOST_PARTS / 4:
            known[2].append(step)
            known[3].update(_attributes(value))

    def knows(self, value: object) -> bool:
        return id(value) in self._made

    def encode(self, value: object) -> Term:
        """Raises `Unencodable`."""
        self._room, self._opened = _MOST_PARTS, set()
        with contextlib.suppress(Exception):
            made = self._encode(value)
            if self._room >= 0:
                return made
        raise Unencodable

    def _encode(self, value: Any) -> Term:
        kind = type(value)
        self._room -= 1
        if self._room < 0 or (kind in (str, bytes) and len(value) > _LONGEST_TEXT):
            raise Unencodable
        if value is None:
            return term("nil")
        if isinstance(value, (str, PurePath)) and _is_a_small_file(str(value)):
            return self._file(value)
        if kind in _ATOMS:
            return term(_ATOMS[kind], str(value))
        if kind is bytes:
            return term("bytes", value.decode(errors="surrogateescape"))
        if kind in _SEQUENCES:
            return term("list", parts=map(self._encode, value), type=_SEQUENCES[kind])
        if kind is dict:
            return term("map", parts=(term("pair", parts=map(self._encode, pair)) for pair in list(value.items())))
        is_made_inside = not self.knows(value) or id(value) in self._inner
        if is_made_inside and not callable(value) and (path := self._by_navigation(value)):
            return path
        if self.knows(value):
            return self._history(value)
        if isinstance(value, enum.Enum):
            text, module = spelling(kind, kind.__module__, kind.__qualname__)
            return term("code", f"{text}[{value.name!r}]", type=module)
        if isinstance(value, (type, FunctionType, BuiltinFunctionType)):
            return self._definition(value)
        if id(value) in self._opened:
            raise Unencodable  # It holds itself, as a node does through its parent.
        self._opened.add(id(value))
        for way in (self._by_library, self._by_global, self._by_attributes):
            with contextlib.suppress(Exception):
                made = way(value)
                self._opened.remove(id(value))
                return made
        raise Unencodable

    def _file(self, path: str | PurePath) -> Term:
        """A call that writes the file again, so that its content is varied in place of its name."""
        content = self._encode(Path(path).read_bytes())
        written = term("call", "file_holding", [term("fixed", Path(path).name), content])
        return written if isinstance(path, str) else term("call", "pathlib.Path", [written], type="pathlib")

    def _history(self, value: object) -> Term:
        _, call, steps, attributes = self._made[id(value)]
        for name, now in _attributes(value).items():
            if attributes.get(name, self) is not now and type(now) in _ATOMS:
                steps.append(term("assign", name, [self._encode(now)]))
                attributes[name] = now
        whole = term("history", parts=[call, *steps]) if steps else call
        self._room -= size_of(whole)
        return whole

    def _by_navigation(self, value: object) -> Term | None:
        """The way to a value from the result of a test's call, such as `parse(text)[0].tokens[2]`."""
        found: list[tuple[Any, Term]] = list(reversed(self._results))
        for holder, way in itertools.islice(found, _MOST_VISITS):
            if holder is value:
                self._room -= size_of(way)
                return way
            items = (
                holder.items() if type(holder) is dict else enumerate(holder) if type(holder) in (list, tuple) else ()
            )
            for key, each in itertools.islice(items, _MOST_VISITS):
                if type(key) in _ATOMS and type(each) not in _ATOMS:
                    index = term("code", repr(key))
                    found.append((each, term("method", "__getitem__", [named("self", way), index])))
            fields = ((name, each) for name, each in _attributes(holder).items() if type(each) not in _ATOMS)
            found += [(each, term("method", name, [named("self", way)], type="attribute")) for name, each in fields]
        return None

    def _definition(self, value: Any) -> Term:
        if value.__name__ == "<lambda>":
            return term("code", _lambda_source(value))
        text, module = spelling(value, value.__module__ or "builtins", value.__qualname__)
        return term("code", text, type=module)

    def _call(self, callee: Any, arguments: Iterable[tuple[str, object]]) -> Term:
        _, text, _, _, module = self._definition(callee)
        return term("call", text, [named(name, self._encode(each)) for name, each in arguments], type=module)

    def _by_library(self, value: Any) -> Term:
        kind = type(value)
        if kind in (io.StringIO, io.BytesIO):
            return term("call", f"io.{kind.__name__}", [self._encode(value.getvalue())], type="io")
        if kind in (datetime.date, datetime.time, datetime.datetime):
            fields = [(name, getattr(value, name, None)) for name in _CLOCK_FIELDS]
            return self._call(kind, [(name, each) for name, each in fields if each is not None])
        reduced: list[Any] = [*value.__reduce_ex__(2), None, None, None]
        callee, arguments, state, items, pairs = reduced[:5]
        if callee.__name__ == "__newobj__" and isinstance(value, (tuple, str, int, list, dict)):
            callee, arguments = arguments[0], arguments[1:]
        if state or callee.__name__.startswith("__"):
            raise Unencodable
        filled = [list(items)] if items else [dict(pairs)] if pairs else []
        # A deque takes its items in place of an empty tuple, and a dictionary takes them last.
        arguments = [*filled, *arguments[1:]] if items else [*arguments, *filled]
        return self._call(callee, [("", each) for each in arguments])

    def _by_global(self, value: object) -> Term:
        text, imported = spelling(value, *self._globals[id(value)])
        return term("code", text, type=imported)

    @functools.cached_property
    def _globals(self) -> dict[int, tuple[str, str]]:
        """By an object's id, its module and its name there. Production's win, since a test is slow to import."""
        modules = list(sys.modules.values())
        own = [each for each in modules if str(getattr(each, "__dict__", {}).get("__file__")).startswith(self._root)]
        own.sort(key=lambda module: "test" not in module.__name__)
        return {id(each): (module.__name__, name) for module in own for name, each in vars(module).items()}

    def _by_attributes(self, value: object) -> Term:
        """A constructor's call, for an object that keeps each of its parameters under that name."""
        if type(value).__module__.startswith(("unittest", "mock", "_pytest", "builtins")):
            raise Unencodable
        arguments = []
        for name, parameter in inspect.signature(type(value)).parameters.items():
            kept = [getattr(value, each) for each in (name, f"_{name}") if hasattr(value, each)]
            if not kept and parameter.default is parameter.empty:
                raise Unencodable
            arguments += [(f"{name}=", each) for each in kept[:1] if each is not parameter.default]
        return self._call(type(value), arguments)


def _is_a_small_file(path: str) -> bool:
    return "/" in path and not path.endswith(".py") and os.path.isfile(path) and os.path.getsize(path) <= _LONGEST_TEXT


def _attributes(value: object) -> dict[str, Any]:
    return {name: each for name, each in fields_of(value).items() if not name.startswith("_")}


def _lambda_source(function: FunctionType) -> str:
    """The text of a lambda that needs nothing but builtins."""
    code = function.__code__
    for text, names in _lambdas(code.co_filename).get(code.co_firstlineno, ()):
        again = eval(text, {}).__code__ if all(hasattr(builtins, name) for name in names) else None
        if again and (again.co_varnames, again.co_names, again.co_consts, len(again.co_code)) == (
            *(code.co_varnames, code.co_names, code.co_consts, len(code.co_code)),
        ):
            return text
    raise Unencodable


@functools.lru_cache(maxsize=None)  # noqa: UP033 - the project's Python may be 3.8
def _lambdas(path: str) -> dict[int, list[tuple[str, set[str]]]]:
    """By line, each lambda's text and its free names."""
    with open(path, "rb") as file:
        source = file.read()
    lines, found = source.splitlines(), {}  # type: ignore[var-annotated]
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Lambda) and node.lineno == node.end_lineno:
            bound = {each.arg for each in ast.walk(node) if isinstance(each, ast.arg)}
            names = {each.id for each in ast.walk(node) if isinstance(each, ast.Name)} - bound
            text = lines[node.lineno - 1][node.col_offset : node.end_col_offset].decode()
            found.setdefault(node.lineno, []).append((f"({text})", names))
    return found
