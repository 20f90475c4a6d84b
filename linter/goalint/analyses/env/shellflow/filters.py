"""What text filters print for a text that may have unknown stretches. None means that the output is not known.

A script can spell a key through them, as in `echo app_x | tr a-z A-Z`.
"""

from __future__ import annotations

import base64
import re
from collections.abc import Callable, Sequence

from goalint.base import limits
from goalint.engine.shell.escapes import unescape
from goalint.engine.shell.patterns import characters_in
from goalint.engine.shell.unknowns import UNKNOWN, is_known

# Matches `s/old/new/g` and `s|^old||`.
_SUBSTITUTION = r"\s*s([/|#,:])(\^?)([\w=-]*)(\$?)\1([\w=-]*)\1(g?)\s*"
# Matches `-f2`, `-c 3-` and `-b1-4`.
_CUT_RANGE = r"-([fcb]) ?([1-9]\d{0,3})?(-)?(\d{1,4})?(?: |$)"


def filtered(name: str, text: str, arguments: Sequence[str]) -> str | None:
    """What one of `FILTERS` prints."""
    if not all(map(is_known, arguments)):
        return None
    is_option = re.compile(r"--?[A-Za-z]+").fullmatch
    letters = "".join(each[2] if each.startswith("--") else each[1:] for each in arguments if is_option(each))
    return FILTERS[name](text, letters, [each for each in arguments if not is_option(each)])


def _translate(text: str, options: str, operands: list[str]) -> str | None:
    """`tr`, which maps or deletes characters."""
    sets = [characters_in(unescape(operand)) for operand in operands]
    if options == "d" and len(sets) == 1:
        table: dict[int, str] = dict.fromkeys(map(ord, sets[0]), "")
    elif not options and len(sets) == 2 and sets[1]:
        table = dict(zip(map(ord, sets[0]), sets[1].ljust(len(sets[0]), sets[1][-1]), strict=False))
    else:
        return None
    return text.translate(table)


def _decode(decoder: Callable[[str], bytes], wanted: str) -> Callable[[str, str, list[str]], str | None]:
    """A filter that decodes its input when it has the option `wanted`."""

    def decode(text: str, options: str, operands: list[str]) -> str | None:
        try:
            return decoder(text).decode() if wanted in options.lower() and not operands and is_known(text) else None
        except ValueError:
            return None

    return decode


def _each_line(text: str, change: Callable[[str], str]) -> str:
    return "\n".join(change(line) if line else "" for line in text.split("\n"))


def _reverse(text: str, options: str, operands: list[str]) -> str | None:
    return None if operands else _each_line(text, lambda line: line[::-1])


def _substitute(text: str, options: str, operands: list[str]) -> str | None:
    """`sed` with substitutions of plain text, which may be anchored."""
    if options.strip("eEr") or not operands or (len(operands) > 1 and "e" not in options):
        return None
    for command in ";".join(operands).split(";"):
        found = re.fullmatch(_SUBSTITUTION, command)
        if not found or len(text) > limits.STRING_LENGTH or len(found[5]) > limits.SCRIPT_REPLACEMENT:
            return None
        _, start, old, end, new, every = found.groups()
        regex = re.compile(start + re.escape(old) + end)
        text = "\n".join(line and regex.sub(new, line, count=int(not every)) for line in text.split("\n"))
    return text


def _unchanged(text: str, options: str, operands: list[str]) -> str | None:
    return None if operands or options.strip("u") else text


def cut(text: str, arguments: Sequence[str]) -> str | None:
    """`cut` with one range of fields or characters."""
    line = " ".join(arguments)
    span = re.search(_CUT_RANGE, line)
    if not span or (not is_known(text) and (span.group(1) != "f" or text.startswith(UNKNOWN))):
        return None
    delimiter = found.group(1) if (found := re.search(r"-d ?(.)", line)) else "\t"
    first = int(span.group(2) or 1)
    chosen = slice(first - 1, int(span.group(4)) if span.group(4) else None if span.group(3) else first)
    if span.group(1) != "f":
        return _each_line(text, lambda row: row[chosen])
    return _each_line(text, lambda row: delimiter.join(row.split(delimiter)[chosen]) if delimiter in row else row)


FILTERS: dict[str, Callable[[str, str, list[str]], str | None]] = {
    "tr": _translate,
    "base64": _decode(base64.b64decode, "d"),
    "xxd": _decode(bytes.fromhex, "r"),
    "openssl": lambda text, options, operands: FILTERS["base64"](text, options, []),
    "rev": _reverse,
    "sed": _substitute,
    "sort": _unchanged,
    "uniq": _unchanged,
}
"""Each takes the input, the letters of its options, and its operands."""
