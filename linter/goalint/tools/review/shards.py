"""Splits a review's work between machines, and puts their evidence together again."""

from __future__ import annotations

import json
import re
import types
import typing
from collections.abc import Sequence
from enum import Enum
from typing import Any, NamedTuple

from goalint.base.errors import GoalintError
from goalint.repo.snapshot.named import read_named
from goalint.tools.review.results import Evidence

_LARGEST_REPORT = 200_000_000


class Shard(NamedTuple):
    number: int
    total: int

    @staticmethod
    def parse(text: str) -> Shard:
        found = re.fullmatch(r"(\d{1,4})/(\d{1,4})", text.strip())
        if not found or not 1 <= int(found[1]) <= int(found[2]):
            raise GoalintError(f"--shard takes I/N with I from 1 to N, such as 2/4, not {text!r}")
        return Shard(int(found[1]), int(found[2]))

    def has(self, number: int) -> bool:
        """Whether the mutant or probe of this number is this shard's. They are dealt out in turn."""
        return (number - 1) % self.total == self.number - 1


def merged(files: Sequence[str]) -> Evidence:
    """The evidence of one whole run. Every shard must be there, once, and be of the same review."""
    shards: dict[int, Evidence] = {}
    (_, total), first = _read(files[0])
    for file in files:
        shard, evidence = _read(file)
        if shard.total != total or evidence.plan != first.plan:
            raise GoalintError(f"{file} and {files[0]} are shards of different reviews")
        if shards.setdefault(shard.number, evidence) is not evidence:
            raise GoalintError(f"{file}: shard {shard.number}/{total} is given twice")
    if missing := [f"{number}/{total}" for number in range(1, total + 1) if number not in shards]:
        raise GoalintError(f"missing shard {', '.join(missing[:20])}; a verdict needs all {total}")

    def every(field: str) -> tuple[Any, ...]:
        return tuple(sorted({each for evidence in shards.values() for each in getattr(evidence, field)}))

    lists = ("mutants", "probes", "unprobed", "flaky", "gaps", "searches")
    return shards[1]._replace(**{field: every(field) for field in lists})  # type: ignore[arg-type]


def plain(value: object) -> Any:
    """Named tuples as JSON objects."""
    if isinstance(value, tuple):
        fields = getattr(value, "_fields", None)
        return dict(zip(fields, map(plain, value), strict=True)) if fields else list(map(plain, value))
    return value


def _read(file: str) -> tuple[Shard, Evidence]:
    try:
        part = json.loads(read_named(file, "shard", _LARGEST_REPORT))["shard"]
        return Shard.parse(f"{part['index']}/{part['count']}"), _typed(Evidence, part["evidence"])
    except (ValueError, KeyError, TypeError, RecursionError):
        raise GoalintError(f"{file}: it is not the JSON report of `goalint review --shard I/N`") from None


def _typed(kind: Any, value: Any) -> Any:
    """The inverse of `plain`. Raises `TypeError` for a value of another shape."""
    inner = typing.get_args(kind)
    if typing.get_origin(kind) in (types.UnionType, typing.Union):
        return None if value is None else _typed(inner[0], value)
    if typing.get_origin(kind) is tuple:
        return tuple(_typed(inner[0], each) for each in _typed(list, value))
    if hasattr(kind, "_fields"):
        # A field with a default may be newer than the shard.
        fields = typing.get_type_hints(kind).items()
        return kind(**{name: _typed(field, value[name]) for name, field in fields if name in _typed(dict, value)})
    if issubclass(kind, Enum):
        return kind(value)
    if not isinstance(value, int | float if kind is float else kind):
        raise TypeError(value)
    return value
