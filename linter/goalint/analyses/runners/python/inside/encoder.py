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
import os
import sys
from collections.abc import Iterable
from pathlib import Path, PurePath
from types import BuiltinFunctionType, FunctionType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    Term = list[Any]

_ATOMS = {str: "text", int: "int", float: "float", bool: "bool"}
_SEQUENCES: dict[type, str] = {list: "list", tuple: "tuple", set: "set", frozenset: "frozenset"}
_CLOCK_FIELDS = ("year", "month", "day", "hour", "minute", "second", "microsecond", "tzinfo")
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
        self._made: dict[int, tuple[Any, Term, list[Term], dict[str, Any]]] = {}
        """By an object's id: the object, the call that made it, the later steps, and its attributes after them."""

    def made(self, value: object, call: Term) -> None:
        if type(value) not in (*_ATOMS, *_SEQUENCES, bytes, dict, type(None)) and not isinstance(
            value, (type, enum.Enum)
        ):
            self._made[id(value)] = (value, call, [], _attributes(value))

    def stepped(self, value: object, step: Term) -> None:
        if (known := self._made.get(id(value))) and len(known[2]) < _MOST_STEPS and step not in known[2][-1:]:
            known[2].append(step)
            known[3].update(_attributes(value))

    def knows(self, value: object) -> bool:
        return id(value) in self._made

    def encode(self, value: object) -> Term:
        """Raises `Unencodable`."""
        self._room = _MOST_PARTS
        try:
            return self._encode(value)
        except Exception:
            raise Unencodable from None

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
        if self.knows(value):
            return self._history(value)
        if isinstance(value, enum.Enum):
            text, module = spelling(kind, kind.__module__, kind.__qualname__)
            return term("code", f"{text}[{value.name!r}]", type=module)
        if isinstance(value, (type, FunctionType, BuiltinFunctionType)):
            return self._definition(value)
        for way in (self._by_library, self._by_global, self._by_attributes):
            with contextlib.suppress(Exception):
                return way(value)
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
        for module in self._own_modules:
            for name, each in vars(module).items():
                if each is value:
                    text, imported = spelling(value, module.__name__, name)
                    return term("code", text, type=imported)
        raise Unencodable

    @functools.cached_property
    def _own_modules(self) -> list[Any]:
        """Those of production first, since a test's module is slow to import."""
        modules = list(sys.modules.values())
        own = [each for each in modules if str(getattr(each, "__dict__", {}).get("__file__")).startswith(self._root)]
        return sorted(own, key=lambda module: "test" in module.__name__)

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
    with contextlib.suppress(AttributeError):
        own = object.__getattribute__(value, "__dict__")
        return {name: each for name, each in own.items() if not name.startswith("_")}
    return {}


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
