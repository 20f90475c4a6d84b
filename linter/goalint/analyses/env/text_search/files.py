"""Searches files of any kind, such as documents and code in other languages, for a key as a whole word.

Each file's words in capitals are indexed and cached, so only the files that have the key are opened again.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from weakref import WeakKeyDictionary

from goalint.analyses.env.model import spells
from goalint.base.errors import Unreadable
from goalint.base.progress import track
from goalint.base.text import decode
from goalint.engine.link.program import Program

_CACHE_KIND = "capitals"
_BATCH = 1000
_WORD_BYTES = bytes(byte if byte < 128 and (chr(byte).isalnum() or chr(byte) == "_") else 32 for byte in range(256))
"""A table for `bytes.translate` that turns each byte which is no part of a word into a space."""
# Matches a seam, which joins two string literals: `" + "`, `' . '` or `" "`.
_SEAM = r"""["'`][ \t]*(?:\+|\.{1,2}|<>|&)?[ \t]*["'`]"""

_indexes: WeakKeyDictionary[Program, dict[object, dict[str, bytes]]] = WeakKeyDictionary()
_contents: WeakKeyDictionary[Program, dict[object, dict[str, bytes]]] = WeakKeyDictionary()


def without_seams(text: str) -> str:
    """The text with neighbouring string literals joined, so that `"APP_" + "PORT"` spells its key."""
    return re.sub(rf"(?<=\w){_SEAM}(?=\w)", "", text)


def files_spelling(program: Program, key: str, wanted: Callable[[str], bool]) -> Iterator[tuple[str, str]]:
    """The path and text of each wanted file that has the key as a word. Large files are searched too."""
    known = _indexes.setdefault(program, {})
    if wanted not in known:
        known[wanted] = _index(program, wanted)
    is_indexed = key.isupper() and key.isascii() and key.isidentifier()
    word = f" {key} ".encode(errors="replace")
    paths = [path for path, words in known[wanted].items() if not is_indexed or word in words]
    for path, data in zip(paths, program.snapshot.read_many(paths), strict=True):
        text = _text(data)
        if spells(text, key) or spells(without_seams(text), key):
            yield path, text


def files_naming(program: Program, key: str, wanted: Callable[[str], bool]) -> Iterator[tuple[str, str]]:
    """As `files_spelling`, but a key that is split over two literals is missed. It scans the bytes, with no index."""
    known = _contents.setdefault(program, {})
    if wanted not in known:
        paths = [path for path, entry in program.snapshot.entries.items() if entry.is_file and wanted(path)]
        contents = zip(paths, program.snapshot.read_many(paths), strict=True)
        known[wanted] = {path: data.replace(b"\0", b"") for path, data in contents if data}
    for path, data in known[wanted].items():
        if key.encode(errors="replace") in data and spells(
            text := _text(next(program.snapshot.read_many([path]))), key
        ):
            yield path, text


def _index(program: Program, wanted: Callable[[str], bool]) -> dict[str, bytes]:
    """Each file's words in capitals, between spaces."""
    entries = program.snapshot.entries
    blobs = {path: entry.oid for path, entry in entries.items() if entry.is_file and wanted(path)}
    words = program.workspace.cache.get_many(_CACHE_KIND, set(blobs.values()))
    missing = [path for path, oid in blobs.items() if oid not in words]
    for start in track(range(0, len(missing), _BATCH), "reading documents", len(missing) // _BATCH):
        batch = missing[start : start + _BATCH]
        contents = zip(batch, program.snapshot.read_many(batch), strict=True)
        fresh = {blobs[path]: _capitals(_text(data)) for path, data in contents if data is not None}
        program.workspace.cache.put_many(_CACHE_KIND, fresh)
        words |= fresh
    return {path: words[oid] for path, oid in blobs.items() if oid in words}


def _capitals(text: str) -> bytes:
    """The words in capitals between spaces, with those that a seam splits, as in `"APP_" + "PORT"`, joined too."""
    seams = without_seams(
        "\n".join(re.findall(rf"(?<!\w)[A-Z_0-9]++(?:{_SEAM}[A-Z_0-9]++)+", text) if _has_seam(text) else ())
    )
    found = set(f"{text} {seams}".encode(errors="replace").translate(_WORD_BYTES).split())
    return b" ".join([b"", *filter(bytes.isupper, found), b""])


def _has_seam(text: str) -> bool:
    return re.search(rf"{_SEAM}[A-Z_]", text) is not None


def _text(data: bytes | None) -> str:
    try:
        return decode(data or b"")
    except Unreadable:
        return (data or b"").decode("latin-1")
