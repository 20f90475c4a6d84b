"""Baselines: files that list the findings which a project accepts, so that only new ones fail a check."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from goalint.base.errors import GoalintError, Unreadable
from goalint.base.places import Site
from goalint.base.text import decode
from goalint.repo.snapshot.named import read_named, tracked_path
from goalint.repo.snapshot.span import Span
from goalint.repo.snapshot.trees import Snapshot

VERSION = 1
_FILE_BYTES = 100_000_000
_REWRITE = "write it again with `goalint check --all --write-baseline FILE`"


class BaselineEntry(NamedTuple):
    """One accepted finding. Only the fingerprint is matched; the rest is for the people who review the file."""

    path: str
    rule: str
    fingerprint: str
    message: str


class Baseline(NamedTuple):
    """A baseline file, as the head has it."""

    path: str
    text: str
    entries: Mapping[str, BaselineEntry]
    """By fingerprint."""
    grown: frozenset[str] = frozenset()
    """The fingerprints that the change itself adds."""

    def site(self, fingerprint: str) -> Site:
        return Site(self.path, self.text.count("\n", 0, max(0, self.text.find(fingerprint))) + 1)


def baseline_text(entries: Iterable[BaselineEntry]) -> str:
    """A baseline file: JSON with one sorted entry a line, so that it diffs and merges well."""
    rows = ",\n".join(f"    {json.dumps(entry._asdict())}" for entry in sorted(entries))
    findings = f"[\n{rows}\n  ]" if rows else "[]"
    return f'{{\n  "version": {VERSION},\n  "findings": {findings}\n}}\n'


def load_baseline(file: str, span: Span) -> Baseline:
    """Reads the baseline `file`. When the repository tracks it, the entries that the change adds are noted."""
    path = tracked_path(file, span.base, span.head)
    if path is None:
        text = read_named(file, "baseline", _FILE_BYTES)
        return Baseline(file, text, _parse(text, file))
    text = _text(span.head, path)
    entries = _parse(text, path)
    if span.whole_tree or span.base.entry(path) == span.head.entry(path):
        return Baseline(path, text, entries)
    try:
        before = _parse(_text(span.base, path), path)
    except GoalintError:
        # A baseline that the base could not read accepted nothing.
        before = {}
    return Baseline(path, text, entries, frozenset(entries.keys() - before.keys()))


def _text(tree: Snapshot, path: str) -> str:
    try:
        return decode(tree.read(path)) if path in tree else baseline_text(())
    except Unreadable as error:
        raise GoalintError(f"{path}: cannot read the baseline: {error.reason}") from None


def _parse(text: str, name: str) -> dict[str, BaselineEntry]:
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        line, cause = (
            (error.lineno, error.msg) if isinstance(error, json.JSONDecodeError) else (1, "it is past a limit")
        )
        raise GoalintError(f"{name}:{line}: the baseline is not valid JSON: {cause}; {_REWRITE}") from None
    if not isinstance(document, dict) or not isinstance(document.get("findings"), list):
        raise GoalintError(f"{name}:1: this is not a baseline, as it has no list of `findings`; {_REWRITE}")
    if document.get("version") != VERSION:
        raise GoalintError(f"{name}:1: baseline version {document.get('version')!r} is not supported; {_REWRITE}")
    entries = {}
    for number, row in enumerate(document["findings"], 1):
        if not isinstance(row, dict) or not isinstance(row.get("fingerprint"), str):
            raise GoalintError(f"{name}: entry {number} of the baseline has no fingerprint; {_REWRITE}")
        entries[row["fingerprint"]] = BaselineEntry(*(str(row.get(field, "")) for field in BaselineEntry._fields))
    return entries
