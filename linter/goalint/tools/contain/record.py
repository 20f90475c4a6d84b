"""Ties a run's result to the guard files that it tried, so that an audit can tell when it no longer counts.

Guard files are those that a spec lists in `guardFiles` as making up the sandbox. A record is the JSON report of
`contain run`, with a hash of each. It is stale if that run failed, or if the guard files differ now.
"""

from __future__ import annotations

import glob
import hashlib
import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from goalint.base.errors import GoalintError, Unreadable
from goalint.tools.contain.model import Problem, ProblemKind
from goalint.tools.contain.spec import Spec, SpecNode, SpecValue, read_document

_GENERATED = frozenset({".git", "__pycache__"})
_RUN_AGAIN = "Run `goalint contain run --spec SPEC --record FILE` again."


def beside_spec(spec: Spec, name: SpecValue) -> str:
    return os.path.join(os.path.dirname(spec.path), name.text)


def guard_hashes(spec: Spec, record_path: str) -> dict[str, str]:
    """The hash of each guard file, for a record. A name that matches nothing is an error."""
    hashes, unmatched = _hashes(spec, record_path)
    for name in unmatched:
        raise GoalintError(f"{spec.path}:{name.line}: {name.path} names {name.text}, and there is no such file")
    return hashes


def staleness(spec: Spec, record_path: str) -> Iterator[Problem]:
    """Why the record does not vouch for the guard files as they are now."""
    passed, recorded = _load(record_path)
    current, unmatched = _hashes(spec, record_path)
    line = spec.guard_files[0].line if spec.guard_files else 0
    if not passed:
        yield Problem(ProblemKind.STALE_RECORD, f"The run recorded in {record_path} did not pass.", _RUN_AGAIN, line)
    for name in sorted(recorded.keys() | current.keys()):
        if what := _difference(name, recorded, current):
            yield Problem(ProblemKind.STALE_RECORD, f"The guard file {name} {what} the recorded run.", _RUN_AGAIN, line)
    for value in (value for value in unmatched if os.path.normpath(value.text) not in recorded):
        yield Problem(
            ProblemKind.STALE_RECORD, f"No guard file matches {value.text}.", f"Correct {value.path}.", value.line
        )


def _difference(name: str, recorded: Mapping[str, str], current: Mapping[str, str]) -> str | None:
    if name not in recorded:
        return "was not part of"
    if name not in current:
        return "was deleted, or dropped from the spec, since"
    return "has changed since" if recorded[name] != current[name] else None


def _load(path: str) -> tuple[bool, dict[str, str]]:
    try:
        record = SpecNode(read_document(path, "record"), "record", 1)
        files = record / "guardFiles"
        return (record / "pass").boolean(), {name: (files / name).value().text for name in files.fields()}
    except Unreadable as fault:
        raise GoalintError(f"{path}:{fault.line}: {fault.reason}") from None


def _hashes(spec: Spec, record_path: str) -> tuple[dict[str, str], list[SpecValue]]:
    hashes: dict[str, str] = {}
    unmatched, record = [], Path(record_path).resolve()
    for name in spec.guard_files:
        base, files = next(((base, found) for base in _bases(spec) if (found := _files(base, name.text))), (Path(), []))
        hashes |= {file: _hash(base / file) for file in files if (base / file).resolve() != record}
        unmatched += [] if files else [name]
    return dict(sorted(hashes.items())), unmatched


def _bases(spec: Spec) -> list[Path]:
    """A name is relative to the spec's folder, or else to the root of its repository."""
    folder = Path(spec.path).absolute().parent
    return [folder, *[parent for parent in (folder, *folder.parents) if (parent / ".git").exists()][:1]]


def _files(base: Path, name: str) -> list[str]:
    """The files that a file's name, a folder's name or a pattern stands for."""
    found = [name] if os.path.exists(base / name) else glob.glob(name, root_dir=base, recursive=True)
    for folder in [match for match in found if os.path.isdir(base / match)]:
        found += (os.path.join(folder, inner.relative_to(base / folder)) for inner in (base / folder).rglob("*"))
    files = (os.path.normpath(match) for match in found if os.path.isfile(base / match))
    return [file for file in files if _GENERATED.isdisjoint(Path(file).parts)]


def _hash(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return f"sha256:{hashlib.file_digest(file, 'sha256').hexdigest()}"
    except OSError as error:
        raise GoalintError(f"cannot read the guard file {path}: {error.strerror}") from None
