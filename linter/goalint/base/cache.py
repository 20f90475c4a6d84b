"""The cache: one SQLite file of plain data, outside the analysed tree. Any fault in it counts as a miss."""

from __future__ import annotations

import contextlib
import os
import sqlite3
import zlib
from collections.abc import Callable, Iterable, Mapping
from functools import cache

MAX_BYTES = 512 * 1024 * 1024
_KEYS_AT_ONCE = 500
# An entry's name starts with a hash of the goalint code that made it. These kinds depend on the first list of folders
# alone, and every other kind on the second.
_SYNTAX_KINDS = ("facts", "words", "faults")
_SYNTAX_CODE = ("base", "engine", "languages")
_SOLVER_CODE = ("base", "formats", "engine", "languages", "analyses/env", "analyses/claims")


def default_folder() -> str:
    """Where goalint keeps its cache, and the hooks their memory."""
    if chosen := os.environ.get("GOALINT_CACHE_DIR"):
        return chosen
    from platformdirs import user_cache_dir

    try:
        return user_cache_dir("goalint", appauthor=False)
    except RuntimeError as error:
        raise OSError("there is no home folder to keep goalint's files in; set GOALINT_CACHE_DIR") from error


def create_folder(folder: str) -> None:
    """Makes the cache's folder. CI often puts it inside the checkout, where it must not show as a change."""
    if not os.path.isdir(folder):
        os.makedirs(folder, mode=0o700, exist_ok=True)
        with open(os.path.join(folder, ".gitignore"), "w", encoding="ascii") as file:
            file.write("*\n")


@cache
def _engine_version(kind: str) -> str:
    """Changes whenever the code that makes this kind of entry does, so an upgrade never meets stale ones."""
    package = os.path.dirname(os.path.dirname(__file__))
    folders = _SYNTAX_CODE if kind in _SYNTAX_KINDS else _SOLVER_CODE
    return f"{zlib.crc32(b''.join(_stamp(os.path.join(package, folder)) for folder in folders)):08x}"


@cache
def _stamp(folder: str) -> bytes:
    """The name, size and time of each module under `folder`."""
    stamps = []
    with contextlib.suppress(OSError):
        for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
            if entry.name.endswith(".py"):
                status = entry.stat()
                stamps.append(f"{entry.name} {status.st_size} {status.st_mtime_ns}".encode())
            elif entry.name != "__pycache__" and entry.is_dir():
                stamps.append(_stamp(entry.path))
    return b"".join(stamps)


class Cache:
    """Stores bytes by kind and key. With no folder it is switched off, and every look-up misses.

    The folder may be given as a function, which a run that needs no entry never calls.
    """

    def __init__(self, folder: str | Callable[[], str] | None, max_bytes: int = MAX_BYTES) -> None:
        self._folder = folder
        self._path: str | None = None
        self._max_bytes = max_bytes
        self._connection: sqlite3.Connection | None = None

    @property
    def enabled(self) -> bool:
        return bool(self._folder)

    def get(self, kind: str, key: str) -> bytes | None:
        return self.get_many(kind, [key]).get(key)

    def get_many(self, kind: str, keys: Iterable[str]) -> dict[str, bytes]:
        found: dict[str, bytes] = {}
        if not self._folder:
            return found
        prefix = f"{_engine_version(kind)} {kind} "
        names = [prefix + key for key in keys]
        try:
            for start in range(0, len(names), _KEYS_AT_ONCE):
                some = names[start : start + _KEYS_AT_ONCE]
                query = f"SELECT name, checksum, data FROM entries WHERE name IN ({','.join('?' * len(some))})"
                for name, checksum, data in self._open().execute(query, some):
                    if isinstance(data, bytes) and isinstance(name, str) and _checksum(name, data) == checksum:
                        found[name.removeprefix(prefix)] = data
        except (sqlite3.Error, OSError, UnicodeError) as error:
            self._recover(error)
        return found

    def put(self, kind: str, key: str, data: bytes) -> None:
        self.put_many(kind, {key: data})

    def put_many(self, kind: str, entries: Mapping[str, bytes]) -> None:
        if not self._folder or not entries:
            return
        named = ((f"{_engine_version(kind)} {kind} {key}", data) for key, data in entries.items())
        try:
            with self._open() as connection:
                connection.executemany(
                    "INSERT OR REPLACE INTO entries VALUES (?, ?, ?)",
                    ((name, _checksum(name, data), data) for name, data in named),
                )
                self._trim(connection)
        except (sqlite3.Error, OSError, UnicodeError) as error:
            self._recover(error)

    def _trim(self, connection: sqlite3.Connection) -> None:
        """Drops the older half of the entries until the rest fit."""

        def pragma(name: str) -> int:
            return int(connection.execute(f"PRAGMA {name}").fetchone()[0])

        while (pragma("page_count") - pragma("freelist_count")) * pragma("page_size") > self._max_bytes:
            older = "DELETE FROM entries WHERE rowid <= (SELECT (min(rowid) + max(rowid)) / 2 FROM entries)"
            if not connection.execute(older).rowcount:
                break

    def _open(self) -> sqlite3.Connection:
        if self._connection is None:
            folder = self._folder() if callable(self._folder) else self._folder or ""
            create_folder(folder)
            self._path = os.path.join(folder, "cache.sqlite3")
            self._connection = sqlite3.connect(self._path, timeout=2)
            # Each entry carries a checksum, so a crash can cost entries but cannot change an answer.
            self._connection.execute("PRAGMA synchronous = OFF")
            if not self._connection.execute("PRAGMA page_count").fetchone()[0]:
                # The file then shrinks when entries are dropped. It can only be asked of an empty one.
                self._connection.execute("PRAGMA auto_vacuum = FULL")
            self._connection.execute("CREATE TABLE IF NOT EXISTS entries (name TEXT UNIQUE, checksum, data)")
        return self._connection

    def _recover(self, error: Exception) -> None:
        """Goes on without the cache, and deletes a corrupt one so that the next run rebuilds it."""
        self.close()
        name = getattr(error, "sqlite_errorname", "")
        is_corrupt = name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR"))
        if self._path and (is_corrupt or isinstance(error, UnicodeDecodeError)):
            with contextlib.suppress(OSError):
                os.unlink(self._path)
        self._folder = None

    def disown(self) -> None:
        """Makes a forked process open a connection of its own. The parent's is kept, since closing it is unsafe."""
        self._inherited, self._connection = self._connection, None

    def close(self) -> None:
        if self._connection is not None:
            self._connection.close()
            self._connection = None


def _checksum(name: str, data: bytes) -> int:
    return zlib.crc32(data, zlib.crc32(name.encode()))
