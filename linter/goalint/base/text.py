"""Turns a file's bytes into text, however an editor saved it.

The standard library reads what a file says of its own encoding: a byte-order mark, or a line such as
`# coding: latin-1`. A file that says nothing is UTF-8, with two exceptions that Windows tools write: UTF-16 with no
mark, and Windows-1252. The libraries that guess at these two read some short ASCII files as UTF-16, which hides code.
"""

import io
import json
import tokenize

from goalint.base.errors import Unreadable

LFS_POINTER = b"version https://git-lfs.github.com/spec/"

_MARKED = ("utf-8-sig", "utf-16", "utf-32")
"""The encodings that `json.detect_encoding` names when there is a byte-order mark."""

_ASCII_SAMPLE = rb"import os +AAo- \u000a ~{"
"""ASCII that EBCDIC, UTF-7, `unicode_escape` and HZ each read as something else."""


def decode(data: bytes) -> str:
    """The text of `data`, with no byte-order mark and with `\\n` line ends.

    Raises `Unreadable` for binary data, for a declared encoding that could hide code, and for a Git LFS pointer, which
    only stands in for the text.
    """
    if data.startswith(LFS_POINTER):
        raise Unreadable("it is a Git LFS pointer, not the file's content")
    encoding = _marked_encoding(data) or _unmarked_utf16(data) or _declared_encoding(data)
    try:
        text = data.decode(encoding)
    except UnicodeError:
        if encoding.startswith(("utf-16", "utf-32")):
            raise Unreadable(f"it is not valid {encoding.upper()}") from None
        text = data.decode("cp1252", errors="replace")
    if "\0" in text:
        raise Unreadable("it holds NUL bytes, so it is binary or in an unknown encoding")
    return _with_line_feeds(text) if "\r" in text else text


def _marked_encoding(data: bytes) -> str | None:
    encoding = json.detect_encoding(data)
    return encoding if encoding in _MARKED else None


def _unmarked_utf16(data: bytes) -> str | None:
    """In UTF-16 text that is mostly ASCII, nearly every other byte is NUL."""
    start = data[:400]
    if b"\0" in start and len(start) > 3:
        even, odd = start[0::2], start[1::2]
        for low, high, encoding in ((even, odd, "utf-16-le"), (odd, even, "utf-16-be")):
            if b"\0" not in low and high.count(0) > len(high) * 0.8:
                return encoding
    return None


def _declared_encoding(data: bytes) -> str:
    """The encoding that Python would read the file in; UTF-8 when it declares none that Python knows.

    Only Python heeds a coding line, so an encoding that rewrites ASCII gives a file two readings, and is refused. In
    UTF-7, the comment `# +AAo-run()` is an empty comment, a line break and a call.
    """
    file = io.BytesIO(data)
    opening = file.readline() + file.readline()
    if b"coding" not in opening:
        return "utf-8"
    # The compiler ends a line at a lone CR, and reads past a line that is not UTF-8. `tokenize` does neither.
    lines = iter(opening.decode(errors="replace").encode().splitlines(keepends=True))
    try:
        encoding, _ = tokenize.detect_encoding(lambda: next(lines, b""))
        keeps_ascii = _ASCII_SAMPLE.decode(encoding) == _ASCII_SAMPLE.decode()
    except (SyntaxError, LookupError):
        return "utf-8"
    except UnicodeError:
        keeps_ascii = False
    if not keeps_ascii:
        raise Unreadable(f"it declares the encoding {encoding}, which changes the meaning of ASCII")
    return encoding


def _with_line_feeds(text: str) -> str:
    """Turns CRLF into LF. A lone CR stays, except in a file with no LF and on a line that may hold a comment."""
    lines = text.replace("\r\n", "\n").split("\n")
    # Python ends a comment at a lone carriage return, so code could hide behind one.
    return "\n".join(line.replace("\r", "\n") if "#" in line or len(lines) == 1 else line for line in lines)
