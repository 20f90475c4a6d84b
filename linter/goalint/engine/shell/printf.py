"""What `printf` prints: `formatted("%s=%03d\\n", ["a", "7", "b", "8"])` is `"a=007\\nb=008\\n"`."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import cycle

from goalint.base import limits
from goalint.engine.shell.arithmetic import integer
from goalint.engine.shell.escapes import unescape
from goalint.engine.shell.unknowns import UNKNOWN, is_known

# Matches a conversion such as `%-10s`, or the text between two.
_PIECE = re.compile(r"%([-+ #'0-9.*]*+)(.)|[^%]+", re.DOTALL)
# Matches `-10`, `03` and `.2`.
_FOLLOWED_FLAGS = re.compile(r"[-0]?\d{0,2}(\.\d{1,2})?")


def formatted(form: str, arguments: Sequence[str]) -> str:
    """The format is used again while arguments are left. A conversion that is not followed prints `UNKNOWN`."""
    left = list(reversed(arguments))

    def piece(found: re.Match[str]) -> str:
        flags, letter = found.groups()
        if letter is None:
            return unescape(found[0])
        return "%" if letter == "%" else _converted(left.pop() if left else "", flags, letter)

    printed = ""
    while len(printed) <= limits.STRING_LENGTH:
        before = len(left)
        printed += _PIECE.sub(piece, form)
        if not left or len(left) == before:
            return printed
    return printed + UNKNOWN


def numeric_arguments(form: str, arguments: Sequence[str]) -> list[str]:
    """The arguments that make `printf` fail unless they are numbers."""
    letters = [letter for _, letter in _PIECE.findall(form) if letter not in ("", "%")]
    return [argument for argument, letter in zip(arguments, cycle(letters)) if letter in "dif"]


def _converted(text: str, flags: str, letter: str) -> str:
    if not is_known(text):
        return text if letter in "sd" and not flags else UNKNOWN
    if not _FOLLOWED_FLAGS.fullmatch(flags):
        return UNKNOWN
    # A quote before a character asks for that character's code.
    number = ord(text[1]) if text[:1] in ("'", '"') and len(text) > 1 else integer(text)
    if letter in "dioxX" and number is not None:
        return f"%{flags}{letter}" % number if number >= 0 or letter in "di" else UNKNOWN
    shown = {"s": text, "b": unescape(text, leading_zero=True), "c": text[:1]}.get(letter)
    shown = text if letter == "q" and re.fullmatch(r"[\w./-]*", text) else shown
    return UNKNOWN if shown is None else f"%{flags}s" % shown
