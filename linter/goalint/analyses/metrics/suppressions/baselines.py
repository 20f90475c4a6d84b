"""Reads the files in which a checker's findings are listed so that they no longer fail it.

    shop/cart.py:0: error: Missing annotation  [no-untyped-def]       mypy-baseline, and any tool's saved output
    {"files": {"./shop/cart.py": [{"code": "reportAny"}]}}            basedpyright
    {"results": [{"filename": "shop/cart.py", "test_id": "B101"}]}    bandit
    {"src/cart.js": {"no-undef": {"count": 2}}}                       ESLint

A file is one by its name and its content together, so a benchmark's baseline is none.
"""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from goalint.analyses.ci.gates.files import is_sample
from goalint.base import limits
from goalint.base.errors import Unreadable
from goalint.base.places import Site
from goalint.repo.snapshot.diff import FileChange

# Matches `.mypy-baseline.txt`, `.basedpyright/baseline.json` and `ci/known_lint_errors`.
_NAME = (
    r"(?i)(?:baseline|suppressions|known[\w-]*(?:errors|issues|violations|failures))[^/.]*(?:/[^/.]*)?"
    r"(?:\.\w+)??(?:\.(?:txt|json|log|out|lst))?$"
)
_SOURCE = r"[\w./\\@+-]{1,300}\.(?:pyi?|go|sh|bash|[cm]?[jt]sx?)"
# Matches `shop/cart.py:12:5: E501 line too long`.
_DIAGNOSTIC = rf"\s*(?P<path>{_SOURCE})(?::\d+){{0,2}}:\s+(?!note:)(?P<text>\S.*)"
_PATH_FIELDS = ("filename", "path", "file")
_RULE_FIELDS = ("code", "test_id", "rule_id", "ruleId", "rule", "symbol", "FromLinter", "name")


class BaselineEntry(NamedTuple):
    site: Site
    path: str
    """The file that the finding is in."""
    finding: str
    """Its rule or message, without its line."""


def is_named_as_a_baseline(path: str) -> bool:
    # goalint's own baseline is judged with its other waivers.
    is_other_kind = re.search(r"\.(?:py|go|sh|md|rst|ya?ml|toml|[jt]s)$|goalint", path)
    return bool(re.search(_NAME, path)) and not is_other_kind and not is_sample(path)


def entries_of(path: str, text: str) -> list[BaselineEntry]:
    """Empty for a file that cannot be read."""
    try:
        return read_baseline(path, text)
    except Unreadable:
        return []


def read_baseline(path: str, text: str) -> list[BaselineEntry]:
    """Raises `Unreadable`."""
    if not text.lstrip().startswith(("{", "[")):
        rows = ((number, re.fullmatch(_DIAGNOSTIC, line)) for number, line in enumerate(text.split("\n"), 1))
        return [
            BaselineEntry(Site(path, number), _plain(row["path"]), row["text"].strip()) for number, row in rows if row
        ]
    try:
        findings = list(_in_json(json.loads(text), ""))
    except (ValueError, RecursionError) as error:
        raise Unreadable("it is not JSON", getattr(error, "lineno", 1)) from error
    # JSON keeps no lines, so an entry is placed where its file is first named.
    lines = {file: text.count("\n", 0, max(0, text.find(file))) + 1 for file in {file for file, _ in findings}}
    return [BaselineEntry(Site(path, lines[file]), _plain(file), rule) for file, rule in findings]


def _in_json(value: object, file: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, list):
        for each in value:
            yield from [(file, each)] if file and isinstance(each, str) else _in_json(each, file)
    if not isinstance(value, dict):
        return
    file = next((each for name in _PATH_FIELDS if _is_source(each := value.get(name))), file) or ""
    rules = [rule for name in _RULE_FIELDS if isinstance(rule := value.get(name), str) and "\n" not in rule]
    if file and rules:
        yield file, rules[0]
        return
    for key, inner in value.items():
        if file and isinstance(inner, dict) and isinstance(count := inner.get("count"), int):
            yield from [(file, key)] * min(count, limits.BASELINE_REPEATS)
        else:
            yield from _in_json(inner, key if _is_source(key) else file)


def _is_source(text: object) -> bool:
    return isinstance(text, str) and re.fullmatch(_SOURCE, text) is not None


def _plain(path: str) -> str:
    return path.replace("\\", "/").removeprefix("./")


def added_entries(file: FileChange) -> list[BaselineEntry]:
    """The entries by which a file grows. One that only follows its code to another file or wording is none of them."""
    old, new = entries_of(file.path, file.old_text or ""), entries_of(file.path, file.new_text or "")
    spare = Counter(each[1:] for each in old)
    found = []
    for entry in new:
        spare[entry[1:]] -= 1
        found += [entry] if spare[entry[1:]] < 0 else []
    return found[: max(0, len(new) - len(old))]
