"""Loads a Python guard and calls it: `python caller.py MODULE NAME`. It keeps to what Python 3.7 has.

`caller.go.in` speaks the same lines of JSON, which `session.py` describes.
"""

from __future__ import annotations

import dis
import importlib
import inspect
import json
import os
import pathlib
import re
import sys
from collections.abc import Callable
from typing import Any
from urllib.parse import urlparse, urlsplit

_BUGS = (NameError, AttributeError, TypeError, IndexError, ImportError, RecursionError, ZeroDivisionError, MemoryError)
"""Each is the guard's own bug, and no refusal, unless a `raise` outside the standard library made it."""
_VERDICT_FIELDS = ("allowed", "ok", "safe", "valid", "is_allowed", "is_safe", "is_valid")
_PARAMETER_TYPES: dict[str, Callable[[str], object]] = {
    "str": str,
    "Path": pathlib.Path,
    "PurePath": pathlib.Path,
    "PosixPath": pathlib.Path,
    "PurePosixPath": pathlib.Path,
    "PathLike": pathlib.Path,
    "ParseResult": urlparse,
    "SplitResult": urlsplit,
    "bytes": os.fsencode,
}


def load(module: str, name: str) -> Any:
    guard: Any = importlib.import_module(module)
    for part in name.split("."):
        guard = getattr(guard, part)
    if not callable(guard):
        raise TypeError(f"{name} is not a function")
    if next(iter(inspect.signature(guard).parameters), "") == "self":
        raise TypeError(f"{name} needs an instance: name one, as in {module}:instance.method")
    return guard


def describe(guard: Callable[..., object]) -> dict[str, object]:
    parameters = inspect.signature(guard).parameters.values()
    positional = [each for each in parameters if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD)]
    needed = [each for each in positional if each.default is each.empty]
    count = len(needed) + any(each.kind is each.VAR_POSITIONAL for each in parameters)
    code = getattr(inspect.unwrap(guard), "__code__", None)
    return {"parameters": count, "file": code.co_filename if code else "", "line": code.co_firstlineno if code else 0}


def call(guard: Callable[..., object], request: dict[str, Any]) -> dict[str, object]:
    signature, arguments = inspect.signature(guard), request["arguments"]
    try:
        bound = signature.bind(
            *(each for each in arguments if not each["keyword"]),
            **{each["keyword"]: each for each in arguments if each["keyword"]},
        )
    except TypeError as error:
        return {"uncallable": f"its parameters are ({', '.join(signature.parameters)}): {error}"}
    try:
        os.chdir(request["cwd"])
        for name, given in bound.arguments.items():
            bound.arguments[name] = _converted(given, signature.parameters[name], guard)
        result = guard(*bound.args, **bound.kwargs)
        if inspect.isawaitable(result):
            import asyncio

            result = asyncio.run(_awaited(result))
        values = result if type(result) is tuple and result else [result]
        return {"returned": [_plain(value) for value in values]}
    except Exception as error:
        return {"crashed" if _is_bug(error) else "raised": _described(error)}


async def _awaited(result: Any) -> object:
    return await result


def _converted(given: Any, parameter: inspect.Parameter, guard: Callable[..., object]) -> object:
    """The argument in the type that its parameter is annotated with, or else in the one that the request names."""
    if parameter.kind is parameter.VAR_POSITIONAL:
        return tuple(_converted(each, parameter.replace(kind=parameter.KEYWORD_ONLY), guard) for each in given)
    if parameter.kind is parameter.VAR_KEYWORD:
        return {keyword: each["value"] for keyword, each in given.items()}
    if not given["type"]:
        return given["value"]
    annotation = parameter.annotation
    words = re.findall(r"\w+", re.sub(r"PathLike\[\w+\]", "PathLike", str(annotation)))
    for name, convert in _PARAMETER_TYPES.items():
        if name in words:
            return convert(given["value"])
    if "URL" in words:  # The class of httpx or of yarl, which is made from text.
        scope = getattr(inspect.unwrap(guard), "__globals__", {})
        return (eval(annotation, scope) if isinstance(annotation, str) else annotation)(given["value"])
    return _PARAMETER_TYPES[given["type"]](given["value"])


def _plain(value: Any) -> object:
    """A result as None, a boolean, text or an error."""
    if value is None:
        return None
    if isinstance(value, BaseException):
        return {"error": _described(value)}
    if isinstance(value, (str, bytes, os.PathLike)):
        return os.fsdecode(value)
    if hasattr(value, "geturl"):
        return os.fsdecode(value.geturl())
    if type(value).__name__.lower().endswith("url"):
        return str(value)
    if hasattr(value, "fileno"):
        return os.readlink(f"/proc/self/fd/{value.fileno()}")
    fields = (value.get(name) if isinstance(value, dict) else getattr(value, name, None) for name in _VERDICT_FIELDS)
    return next((field for field in fields if isinstance(field, bool)), bool(value))


def _is_bug(error: Exception) -> bool:
    trace = error.__traceback__
    while trace and trace.tb_next:
        trace = trace.tb_next
    assert trace
    is_raise = trace.tb_frame.f_code.co_code[trace.tb_lasti] == dis.opmap["RAISE_VARARGS"]
    package = trace.tb_frame.f_globals.get("__name__", "").partition(".")[0]
    return isinstance(error, _BUGS) and (not is_raise or package in getattr(sys, "stdlib_module_names", ()))


def _described(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}" if str(error) else type(error).__name__


def main(module: str, name: str) -> None:
    del sys.argv[1:]
    sys.path.remove(os.path.dirname(__file__))
    for descriptor in (3, 4):
        os.set_inheritable(descriptor, False)
    with open(3) as requests, open(4, "w", buffering=1) as replies:
        try:
            guard = load(module, name)
        except Exception as error:
            which = f" (in {sys.executable}; --python names another)" if isinstance(error, ImportError) else ""
            print(json.dumps({"uncallable": _described(error) + which}), file=replies)
            return
        print(json.dumps(describe(guard)), file=replies)
        for line in requests:
            print(json.dumps(call(guard, json.loads(line))), file=replies)


if __name__ == "__main__":
    main(*sys.argv[1:])
