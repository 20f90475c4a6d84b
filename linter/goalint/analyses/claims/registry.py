"""Reads the registry: the files, such as `.env.example`, in which a tree declares its keys, with a row for each.

A *source* is one of the policy's entries for it: a path or a glob, and perhaps a `pattern` that finds the rows.
A row that the head lacks is a claim that its key was removed. To avoid false claims, rows that only moved to a renamed
or a new file are followed there, and a pattern that finds no row in a file which spells keys is an error.
"""

from __future__ import annotations

import posixpath
import re
import signal
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NoReturn

from goalint.analyses.claims.model import Registry
from goalint.analyses.comparison import Comparison, once
from goalint.base.errors import GoalintError, Unreadable
from goalint.base.patterns import matcher
from goalint.base.places import Role, Site
from goalint.engine.link.program import LOWERED, Program
from goalint.formats import dotenv
from goalint.repo.policy.model import Policy, RegistrySource

if TYPE_CHECKING:
    from goalint.analyses.env.namespace import Namespace

PATTERN_SECONDS = 2.0
"""The processor time that a registry pattern may take on one file."""

_DEFAULT_SOURCE = RegistrySource("")
"""Stands for `.env.example` and its usual spellings."""
_FORMATS = {".json": "json", ".jsonc": "json", ".yml": "yaml", ".yaml": "yaml", ".md": "table", ".markdown": "table"}


def registry_of(program: Program, policy: Policy) -> Registry:
    """The rows of one tree. Raises `GoalintError` when a registry file cannot be read as one."""
    found = [(source, path) for source in _sources(policy) for path in _paths(program, source)]
    rows = {(source, path): _rows(program, path, source) for source, path in found}
    with_rows = {part for (source, path), own in rows.items() if own for part in (source, path)}
    for source, path in found:
        if source not in with_rows and path not in with_rows:
            _raise_if_it_spells_keys(program, path, source, policy)
    return _joined(rows.values(), (path for _, path in found))


def base_registry(change: Comparison) -> Registry:
    return _registries(change)[0]


def head_registry(change: Comparison) -> Registry:
    return _registries(change)[1]


@once
def namespace_of(change: Comparison) -> Namespace:
    """Which keys are counted."""
    from goalint.analyses.env.namespace import Namespace

    return Namespace(change.policy.env, {*base_registry(change).rows, *head_registry(change).rows})


@once
def _registries(change: Comparison) -> tuple[Registry, Registry]:
    """The base's and the head's. Rows that moved to a file which the policy does not name yet are still rows."""
    head = registry_of(change.head_program, change.policy)
    try:
        base = registry_of(change.base_program, change.policy)
    except GoalintError as error:
        is_absent = None in change.base.read_many(path for path in head.paths if path in change.base)
        if not head.rows or is_absent:
            raise GoalintError(f"in the base, {error}") from None
        # Refusing here would lock out the change that repairs the file.
        return head, head
    if base.rows.keys() <= head.rows.keys():
        return base, head
    moved = list(_moved_rows(change, base, head))
    return base, _joined([head.rows.items(), moved], (*head.paths, *(site.path for _, site in moved)))


def touches_registry(change: Comparison) -> bool:
    """Whether a row can have been deleted. It reads no file."""
    sources = _sources(change.policy)
    old_paths = [file.old_path for file in change.files if file.old_path]
    is_named = any(_covers(change.base_program, source, path) for path in old_paths for source in sources)
    return is_named or (sources != [_DEFAULT_SOURCE] and change.file(change.policy.path or "") is not None)


def _joined(parts: Iterable[Iterable[tuple[str, Site]]], paths: Iterable[str]) -> Registry:
    rows: dict[str, Site] = {}
    for part in parts:
        for key, site in part:
            rows.setdefault(key, site)
    return Registry(rows, tuple(dict.fromkeys(paths)))


def _sources(policy: Policy) -> list[RegistrySource]:
    named = list(policy.env.registry) if policy.env else []
    return named if policy.env and named and not policy.env.usual_registry else [*named, _DEFAULT_SOURCE]


def _covers(program: Program, source: RegistrySource, path: str) -> bool:
    if source is not _DEFAULT_SOURCE:
        return path == source.path or matcher((source.path,))(path)
    return _is_sample(path) and program.role(path) is Role.PRODUCTION and not program.excluded(path)


def _is_sample(path: str) -> bool:
    return dotenv.is_dotenv(path) and dotenv.is_sample(path)


def _paths(program: Program, source: RegistrySource) -> list[str]:
    if source is not _DEFAULT_SOURCE and source.path in program.snapshot:
        return [source.path]
    # A symbolic link that a glob matches is skipped, as another name for a file that is read anyway.
    files = (path for path, entry in program.snapshot.entries.items() if entry.is_file)
    return sorted((path for path in files if _covers(program, source, path)), key=lambda path: path.count("/"))


def _rows(program: Program, path: str, source: RegistrySource) -> list[tuple[str, Site]]:
    try:
        rows = _matches(source, _uncommented_text(program, path), path) if source.pattern else _parsed(program, path)
    except Unreadable as error:
        raise GoalintError(f"{path}:{error.line}: cannot read the registry: {error.reason}") from None
    return [(key, Site(path, line)) for key, line in rows]


def _format(path: str) -> str:
    return _FORMATS.get(posixpath.splitext(path)[1].lower(), "dotenv")


def _parsed(program: Program, path: str) -> list[tuple[str, int]]:
    if program.language(path) in LOWERED:
        raise Unreadable("a source file needs a `pattern` in the policy, whose first group is the key")
    if _format(path) == "dotenv":
        return [(row.key, row.line) for row in dotenv.rows(_uncommented_text(program, path))]
    from goalint.analyses.claims import tables

    parsers = {"json": tables.json_rows, "yaml": tables.yaml_rows, "table": tables.markdown_rows}
    text = _uncommented_text(program, path) if path.endswith(".jsonc") else program.snapshot.text(path)
    return list(parsers[_format(path)](text))


def _uncommented_text(program: Program, path: str) -> str:
    """A file's text with its comments blanked, unless it is a dotenv file, where `# KEY=` is a row."""
    text = program.snapshot.text(path)
    if dotenv.is_dotenv(path):
        return text
    from goalint.analyses.claims.uncommented import without_comments

    return without_comments(program, path, text)


def _matches(source: RegistrySource, text: str, path: str) -> list[tuple[str, int]]:
    def give_up(*_: object) -> NoReturn:
        raise GoalintError(
            f"{_place(source)}the registry pattern {source.pattern!r} takes more than {PATTERN_SECONDS:g} s on {path}; "
            "write it without nested or overlapping repeats"
        )

    with _time_limit(PATTERN_SECONDS, give_up):
        matches = [match for match in re.finditer(source.pattern or "", text, re.MULTILINE) if match[1]]
    rows, line, counted = [], 1, 0
    for match in matches:
        line, counted = line + text.count("\n", counted, match.start(1)), max(counted, match.start(1))
        rows.append((match[1].strip(), line))
    return rows


@contextmanager
def _time_limit(seconds: float, give_up: signal._HANDLER) -> Iterator[None]:
    """Only a signal interrupts a regular expression, and only the main thread receives one."""
    if not hasattr(signal, "setitimer") or threading.current_thread() is not threading.main_thread():
        yield
        return
    previous = signal.signal(signal.SIGVTALRM, give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)


def _place(source: RegistrySource) -> str:
    return f"{source.site.path}:{source.site.line}: " if source.site else ""


def _raise_if_it_spells_keys(program: Program, path: str, source: RegistrySource, policy: Policy) -> None:
    """A registry that yields no row, yet spells keys, would otherwise read as every row deleted, or as none ever."""
    if source is _DEFAULT_SOURCE or (not source.pattern and _format(path) in ("dotenv", "table")):
        return
    prefixes = policy.env.prefixes if policy.env else ()
    start = "|".join(map(re.escape, prefixes)) or "[A-Z][A-Z0-9]*+_"
    text = _uncommented_text(program, path)
    if spelled := re.search(rf"(?<!\w)(?:{start})[A-Z0-9]\w*", text):
        line = text.count("\n", 0, spelled.start()) + 1
        subject = f"the registry pattern {source.pattern!r} matches" if source.pattern else "goalint finds"
        raise GoalintError(
            f"{_place(source)}{subject} no row in {path}, which still spells {spelled[0]} on line {line}; "
            "give the policy a `pattern` that fits the file"
        )


def _moved_rows(change: Comparison, base: Registry, head: Registry) -> Iterator[tuple[str, Site]]:
    """The rows that left a registry file for its new name, or went word for word into a file of its kind."""
    program = change.head_program
    for source in _sources(change.policy):
        old_paths = [old_path for old_path in base.paths if _covers(change.base_program, source, old_path)]
        lost = {key: site for key, site in base.rows.items() if key not in head.rows and site.path in old_paths}
        for file in change.files if lost else ():
            path = file.new_path
            if not path or path in head.paths or program.role(path) is Role.TEST or program.excluded(path):
                continue
            is_renamed = file.old_path in old_paths
            if not _may_hold_rows(source, path, old_paths, is_new=is_renamed or file.old_path is None):
                continue
            if not any(key in (file.new_text or "") for key in lost):
                continue
            try:
                rows = _rows(program, path, source)
            except GoalintError:
                continue
            for key, site in rows:
                if is_renamed or (key in lost and site.line in file.added_lines and _same_row(change, lost[key], site)):
                    yield key, site


def _may_hold_rows(source: RegistrySource, path: str, old_paths: list[str], *, is_new: bool) -> bool:
    if source is _DEFAULT_SOURCE:
        return _is_sample(path)
    if source.pattern:
        return any(posixpath.splitext(old_path)[1] == posixpath.splitext(path)[1] for old_path in old_paths)
    return is_new and (_format(path) != "dotenv" or dotenv.is_dotenv(path))


def _same_row(change: Comparison, old: Site, new: Site) -> bool:
    before = change.base.text(old.path).split("\n")[old.line - 1]
    after = change.head.text(new.path).split("\n")[new.line - 1]
    return re.findall(r"\w+", before) == re.findall(r"\w+", after)
