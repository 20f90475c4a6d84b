"""Computes a file's facts, words and syntax errors once for each content, which git's blob id names.

Each is looked for in memory, then in the cache, and is only then computed, by worker processes if there is much to do.
A result travels as bytes, both from a worker and through the cache. A *fault* says why a file cannot be parsed.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from goalint.base import limits
from goalint.base.cache import Cache
from goalint.base.errors import Unreadable
from goalint.base.progress import track
from goalint.engine.facts.outline import Language, Outline
from goalint.engine.language import FILE_SUPPORT, support_for
from goalint.engine.link.roles import SHEBANG_BYTES, language_by_shebang
from goalint.engine.link.words import words_in
from goalint.repo.snapshot.trees import Snapshot, bounded_text

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from goalint.engine.facts.nodes import Class, Function
    from goalint.engine.flow.name_uses import NameUses
    from goalint.engine.flow.values.results import Flow
    from goalint.engine.link.forked_work import ForkedWork

T = TypeVar("T")

_POOL_BYTES = 400_000
"""How much source makes up for starting the workers. An eighth of it is enough once they run."""
_POOL_FILES = 600
"""Listing words is so quick that only this many files make up for starting the workers."""
_CORES_TO_LOWER_WHOLE = 4
"""A worker cannot hand its syntax tree back, so it lowers every function. That pays only with this many workers."""
_BATCH_FILES = 2000
_CACHED_SHEBANGS = 2
_FAILED = b"!"
"""Starts the bytes of a fault, before its line and its reason."""


class Blob:
    """A lowered file, with those of its definitions that were unpacked so far."""

    def __init__(self, outline: Outline) -> None:
        self.outline = outline
        self.nodes: dict[int, Function | Class] = {}
        self.packed: dict[int, str] = {}
        self.flows: dict[int, Flow] = {}
        self.named: dict[int, NameUses] = {}
        self.words: dict[int, set[str]] = {}
        self.data: bytes | None = None

    def forget(self) -> None:
        """Frees the nodes and the flows, which are made again if they are asked for."""
        self.nodes.clear()
        self.flows.clear()
        self.named.clear()


class Workspace:
    """What the snapshots of one run share: the cache, the worker processes and everything already computed."""

    def __init__(self, cache: Cache | None = None, jobs: int | None = None) -> None:
        self.cache = cache or Cache(None)
        self.jobs = jobs or min(os.cpu_count() or 1, 8)
        self._pool: Executor | None = None
        self._blobs: dict[str, Blob | Unreadable] = {}
        self._words: dict[str, frozenset[str]] = {}
        self._faults: dict[str, Unreadable | None] = {}
        self._shebangs: dict[str, Language | None] = {}
        self.answers: dict[str, list[Any]] = {}
        """The latest answers to each question about a whole tree, the newest first."""
        self.forked: dict[ForkedWork, set[str]] = {}
        """The other processes, each with the answers that it may be working out."""
        self.received: dict[str, str] = {}
        """The answers that came from those, and have not been asked for yet."""
        sys.setrecursionlimit(max(sys.getrecursionlimit(), limits.RECURSION))

    def blobs(self, snapshot: Snapshot, files: Sequence[tuple[str, Language]]) -> list[Blob | Unreadable]:
        """Each file's facts, or why it has none."""
        is_shared = self._free_cores >= _CORES_TO_LOWER_WHOLE and len(files) >= self._free_cores
        compute = partial(_lower, lazily=not is_shared)
        return self._gather("facts", self._blobs, snapshot, files, compute, _load_blob, parallel=is_shared)

    @property
    def _free_cores(self) -> int:
        return self.jobs - len(self.forked)

    def words(self, snapshot: Snapshot, files: Sequence[tuple[str, Language]]) -> list[frozenset[str]]:
        """The words in each file, those in strings and comments too. A file can only use a name that it spells."""
        return self._gather(
            "words", self._words, snapshot, files, _list_words, _load_words, parallel=len(files) > _POOL_FILES
        )

    def faults(self, snapshot: Snapshot, files: Sequence[tuple[str, Language]]) -> list[Unreadable | None]:
        """Why each file cannot be parsed whole, if it cannot. Much cheaper than its facts."""
        for path, language in files:
            key = _key(snapshot, path, language)
            if key in self._blobs:
                self._faults[key] = fault_of(self._blobs[key])
        return self._gather("faults", self._faults, snapshot, files, _find_fault, _load_fault, parallel=True)

    def shebangs(self, snapshot: Snapshot, paths: list[str]) -> list[Language | None]:
        """The language that each file's first line names, if any."""
        # Opening the cache costs more than reading a few files.
        if len(paths) < _CACHED_SHEBANGS:
            return [language_by_shebang(data or b"") for data in snapshot.read_many(paths)] if paths else []
        files = [(path, Language.SHELL) for path in paths]
        return self._gather(
            "shebangs",
            self._shebangs,
            snapshot,
            files,
            _find_shebang,
            _load_shebang,
            parallel=False,
            most=SHEBANG_BYTES,
        )

    def _gather(
        self,
        kind: str,
        known: dict[str, T],
        snapshot: Snapshot,
        files: Sequence[tuple[str, Language]],
        compute: Callable[[tuple[Language, bytes | None]], bytes],
        load: Callable[[bytes], T],
        *,
        parallel: bool,
        most: int | None = None,
    ) -> list[T]:
        """One result for each file. `kind` names it in the cache, `compute` makes its bytes, and `load` reads them.

        With `most`, only so many bytes of each file are kept.
        """
        keys = [_key(snapshot, path, language) for path, language in files]
        missing = {key: file for key, file in zip(keys, files, strict=True) if key not in known}
        for key, data in self.cache.get_many(kind, missing).items() if missing else ():
            known[key] = load(data)
            del missing[key]
        pending = list(missing.items())
        for start in range(0, len(pending), _BATCH_FILES):
            batch = pending[start : start + _BATCH_FILES]
            contents = snapshot.read_many(path for _, (path, _) in batch)
            tasks = [(language, data and data[:most]) for (_, (_, language)), data in zip(batch, contents, strict=True)]
            results = self._map(compute, tasks) if parallel else map(compute, tasks)
            fresh = {}
            for data, (key, _), task in zip(track(results, "reading files", len(tasks)), batch, tasks, strict=True):
                known[key] = load(data)
                # A blob that is missing now may be fetched later.
                if task[1] is not None:
                    fresh[key] = data
            self.cache.put_many(kind, fresh)
        return [known[key] for key in keys]

    def _map(
        self, compute: Callable[[tuple[Language, bytes | None]], bytes], tasks: list[tuple[Language, bytes | None]]
    ) -> Iterator[bytes]:
        size = sum(len(data or b"") for _, data in tasks)
        is_little_work = len(tasks) < 4 or size < (_POOL_BYTES // 8 if self._pool else _POOL_BYTES)
        if self._free_cores < 2 or is_little_work:
            return map(compute, tasks)
        if self._pool is None:
            from goalint.engine.link.pool import start_pool

            self._pool = start_pool(self.jobs)
        if self._pool is None:
            return map(compute, tasks)
        return self._pool.map(compute, tasks, chunksize=max(1, min(32, len(tasks) // (self.jobs * 4))))

    def go_alone(self) -> None:
        """In a forked process: lets go of the parent's other processes and its connection to the cache."""
        self.jobs, self._pool, self.forked = max(1, self.jobs - len(self.forked)), None, {}
        self.cache.disown()

    def close(self) -> None:
        while self.forked:
            self.forked.popitem()[0].cancel()
        self.end_workers()
        self.cache.close()

    def end_workers(self) -> None:
        if self._pool is not None:
            self._pool.shutdown(cancel_futures=True)
            self._pool = None


def fault_of(blob: Blob | Unreadable) -> Unreadable | None:
    if isinstance(blob, Unreadable):
        return blob
    return _syntax_error(blob.outline.error_line) if blob.outline.error_line else None


def source_bytes(data: bytes | None) -> bytes:
    """A file as the front ends see it, and as the offsets in facts count it: UTF-8 with `\\n` line ends."""
    if data is None:
        raise Unreadable("its content is missing from this clone or cannot be opened")
    return bounded_text(data).encode(errors="replace")


def searched_bytes(data: bytes, language: Language) -> bytes:
    """A file as its words are taken from it. One that cannot be read has none."""
    try:
        return FILE_SUPPORT[language].normalised(source_bytes(data))
    except Unreadable:
        return b""


def _key(snapshot: Snapshot, path: str, language: Language) -> str:
    entry = snapshot.entry(path)
    return f"{language} {entry.oid if entry else ''}"


def _syntax_error(line: int) -> Unreadable:
    return Unreadable("it has a syntax error", line)


def _failure(error: Unreadable) -> bytes:
    return _FAILED + f"{error.line} {error.reason}".encode()


def _lower(task: tuple[Language, bytes | None], lazily: bool) -> bytes:
    language, data = task
    try:
        return support_for(language).lower(source_bytes(data), lazily).to_bytes()
    except Unreadable as error:
        return _failure(error)
    except RecursionError:
        return _failure(Unreadable("it nests deeper than this Python can follow"))


def _find_fault(task: tuple[Language, bytes | None]) -> bytes:
    try:
        source = source_bytes(task[1])
    except Unreadable as error:
        return _failure(error)
    line = support_for(task[0]).error_line(source)
    return _failure(_syntax_error(line)) if line else b""


def _list_words(task: tuple[Language, bytes | None]) -> bytes:
    try:
        source = source_bytes(task[1])
    except Unreadable:
        return b""
    return " ".join(words_in(source, task[0])).encode()


def _find_shebang(task: tuple[Language, bytes | None]) -> bytes:
    return (language_by_shebang(task[1] or b"") or "").encode()


def _load_shebang(data: bytes) -> Language | None:
    return Language(data.decode()) if data else None


def _load_fault(data: bytes) -> Unreadable | None:
    if not data.startswith(_FAILED):
        return None
    line, _, reason = data[1:].decode().partition(" ")
    return Unreadable(reason, int(line))


def _load_blob(data: bytes) -> Blob | Unreadable:
    return _load_fault(data) or Blob(Outline.from_bytes(data))


def _load_words(data: bytes) -> frozenset[str]:
    return frozenset(map(sys.intern, data.decode().split()))
