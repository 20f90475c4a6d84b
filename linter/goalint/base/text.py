"""Turns a file's bytes into text, however an editor saved it."""

import codecs
import re

from goalint.base.errors import Unreadable

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_CODING = rb"\A(?:[ \t]*(?:#.*)?\r?\n)?[ \t]*#.*?coding[:=][ \t]*([-\w.]+)"
_ASCII = rb"import os +AAo- \u000a ~{"
LFS_POINTER = b"version https://git-lfs.github.com/spec/"


def decode(data: bytes) -> str:
    """The text of `data`, with no byte-order mark and with `\\n` line ends.

    Raises `Unreadable` for binary data and for a Git LFS pointer, which only stands in for the text.
    """
    if data.startswith(LFS_POINTER):
        raise Unreadable("it is a Git LFS pointer, not the file's content")
    encoding = _encoding(data)
    try:
        text = data.decode(encoding)
    except (UnicodeError, LookupError):
        if encoding.startswith(("utf-16", "utf-32")):
            raise Unreadable(f"it is not valid {encoding.upper()}") from None
        text = data.decode("cp1252", errors="replace")
    if "\0" in text:
        raise Unreadable("it holds NUL bytes, so it is binary or in an unknown encoding")
    if "\r" in text:
        text = text.replace("\r\n", "\n")
        # Python ends a comment at a lone carriage return, so code could hide behind one.
        lines = text.split("\n")
        text = "\n".join(line.replace("\r", "\n") if "#" in line or len(lines) == 1 else line for line in lines)
    return text


def _encoding(data: bytes) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    start = data[:400]
    if b"\0" in start and len(start) > 3:
        even, odd = start[0::2], start[1::2]
        if b"\0" not in even and odd.count(0) > len(odd) * 0.8:
            return "utf-16-le"
        if b"\0" not in odd and even.count(0) > len(even) * 0.8:
            return "utf-16-be"
    if b"coding" in start and (declared := re.match(_CODING, start)):
        return _keeping_ascii(declared.group(1).decode())
    return "utf-8"


def _keeping_ascii(encoding: str) -> str:
    """Only Python heeds a declared encoding. One that rewrites ASCII gives a file two readings, and so hides code."""
    try:
        if _ASCII.decode(encoding) != _ASCII.decode():
            raise UnicodeError
    except UnicodeError:
        raise Unreadable(f"it declares the encoding {encoding}, which changes the meaning of ASCII") from None
    except LookupError:
        return "utf-8"
    return encoding
