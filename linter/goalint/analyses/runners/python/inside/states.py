"""Reads an object's fields, the private ones too, without running any of its code."""

from __future__ import annotations

import contextlib
import functools
import itertools
from collections import deque
from typing import Any

_MOST_OBJECTS = 300


def fields_of(value: Any) -> dict[str, Any]:
    found: dict[str, Any] = {}
    if isinstance(value, type) or type(value) is type(contextlib):
        return found
    with contextlib.suppress(AttributeError, TypeError):
        found.update(object.__getattribute__(value, "__dict__"))
    kind: Any = type(value)
    for name in _slots(kind):
        with contextlib.suppress(AttributeError):
            found[name] = object.__getattribute__(value, name)
    return found


@functools.lru_cache(maxsize=None)  # noqa: UP033 - the project's Python may be 3.8
def _slots(kind: type) -> list[str]:
    slots = (vars(each).get("__slots__", ()) for each in kind.__mro__)
    return [name for each in slots for name in ([each] if isinstance(each, str) else each) if name[:2] != "__"]


def state_of(values: list[object]) -> str:
    """The values with all their fields, each object once. It is empty if there is no object among them."""
    seen: set[int] = set()
    has_object = False

    def text(value: Any, depth: int) -> str:
        nonlocal has_object
        if value is None or type(value) in (str, bytes, int, bool, float):
            return f"{value:.12g}" if type(value) is float else repr(value)
        if id(value) in seen or len(seen) > _MOST_OBJECTS or not depth or callable(value):
            return "…"
        seen.add(id(value))
        parts = []
        if isinstance(value, dict):
            parts = [f"{text(key, depth - 1)}: {text(each, depth - 1)}" for key, each in list(dict.items(value))[:100]]
        elif isinstance(value, (list, tuple)):
            items = (list if isinstance(value, list) else tuple).__iter__(value)  # type: ignore[arg-type]
            parts = [text(each, depth - 1) for each in itertools.islice(items, 100)]
        elif type(value) in (set, frozenset, deque):
            parts = [text(each, depth - 1) for each in itertools.islice(value, 100)]
            parts = parts if type(value) is deque else sorted(parts)
        fields = fields_of(value)
        has_object = has_object or bool(fields)
        parts += [f"{name}={text(each, depth - 1)}" for name, each in sorted(fields.items())]
        return f"{type(value).__name__}({', '.join(parts)})"

    whole = ", ".join(text(each, 12) for each in values)
    return whole if has_object else ""
