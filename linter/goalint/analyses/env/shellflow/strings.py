"""What expansions, `printf` and the text filters do to a template. None means that the result is not known."""

from __future__ import annotations

import base64
import posixpath
import re
from collections.abc import Callable, Sequence

from goalint.analyses.env.model import HOLE
from goalint.base import limits
from goalint.engine.facts.shell_escapes import unescape

_CLASSES = {"upper": "A-Z", "lower": "a-z", "digit": "0-9", "alpha": "A-Za-z", "alnum": "0-9A-Za-z", "space": " \t\n\r"}
_WILDCARDS = 3
"""How many `*` a pattern may have. Matching slows with each."""
_MATCHED_LENGTH = 200


def _with_ranges(text: str) -> str:
    return re.sub(r"\[:(\w+):\]", lambda found: _CLASSES.get(found.group(1), ""), text)


def _characters(ranges: str) -> str:
    def spelled_out(found: re.Match[str]) -> str:
        return "".join(map(chr, range(ord(found.group(1)), ord(found.group(2)) + 1)))

    return re.sub(r"([ -~])-([ -~])", spelled_out, _with_ranges(ranges))


def glob(pattern: str, subject: str) -> re.Pattern[str] | None:
    """A shell pattern, in which a backslash quotes, if it can be matched against `subject` quickly."""
    stars = pattern.count("*")
    too_slow = stars > _WILDCARDS or len(subject) > _MATCHED_LENGTH // max(stars - 1, 1)
    if HOLE in pattern or (stars and too_slow) or re.search(r"[?*+@!]\(", pattern):
        return None
    parts = []
    for token in re.findall(r"\\.|\[[!^]?(?:\[:\w+:\]|[^\]])++\]|.", pattern, re.DOTALL):
        if token[0] == "[" and len(token) > 2:
            negated = token[1] in "!^"
            members = re.escape(_characters(token[1 + negated : -1])) or "\\0"
            parts.append(f"[{'^' * negated}{members}]")
        else:
            parts.append({"*": ".*", "?": "."}.get(token) or re.escape(token[-1]))
    return re.compile("".join(parts), re.DOTALL)


def trimmed(text: str, operator: str, pattern: str) -> str | None:
    """`${text#pattern}` and its kin. What a hole hides stays in the hole."""
    matcher = glob(pattern, text)
    if matcher is None or len(text) > _MATCHED_LENGTH:
        return None
    marked = text.replace(HOLE, "\0")
    sizes = range(len(marked), -1, -1) if len(operator) == 2 else range(len(marked) + 1)
    for size in sizes:
        cut = size if operator[0] == "#" else len(marked) - size
        removed, kept = (marked[:cut], marked[cut:]) if operator[0] == "#" else (marked[cut:], marked[:cut])
        if matcher.fullmatch(removed):
            return kept.replace("\0", HOLE) if kept or "\0" not in removed else HOLE
    return text if "\0" not in marked or "*" not in pattern else None


def replaced(text: str, operator: str, pattern: str, replacement: str) -> str | None:
    matcher = glob(pattern, text)
    if matcher is None or len(replacement) * len(text) > 16 * limits.STRING_LENGTH:
        return None
    anchored = {"/#": rf"\A(?:{matcher.pattern})", "/%": rf"(?:{matcher.pattern})\Z"}.get(operator)
    if not pattern and not anchored:
        return text
    regex = re.compile(anchored or f"(?=.){matcher.pattern}", re.DOTALL)
    result = regex.sub(lambda _: replacement, text.replace(HOLE, "\0"), count=int(operator != "//"))
    return result.replace("\0", HOLE) if HOLE not in text or "\0" in result else None


CASE_CHANGES: dict[str, Callable[[str], str]] = {
    "^^": str.upper,
    "@U": str.upper,
    ",,": str.lower,
    "@L": str.lower,
    "~~": str.swapcase,
    "^": lambda text: text[:1].upper() + text[1:],
    "@u": lambda text: text[:1].upper() + text[1:],
    ",": lambda text: text[:1].lower() + text[1:],
    "@E": unescape,
}


def integer(text: str | None) -> int | None:
    found = re.fullmatch(r"\s*\(?\s*(-?(?:0|[1-9][0-9]{0,17}))\s*\)?\s*", text or "")
    return int(found.group(1)) if found else None


def formatted(form: str, arguments: Sequence[str]) -> str:
    """What `printf` prints."""
    left = list(arguments)

    def convert(found: re.Match[str]) -> str:
        flags, letter = found.groups()
        if letter is None:
            return unescape(found.group())
        if letter == "%":
            return "%"
        text = left.pop(0) if left else ""
        number = ord(text[1]) if text[:1] in ("'", '"') and len(text) > 1 else integer(text)
        if HOLE in text or not re.fullmatch(r"[-0]?\d{0,2}(\.\d{1,2})?", flags):
            return HOLE
        if letter in "dioxX" and number is not None:
            return f"%{flags}{letter}" % number
        shown = {"s": text, "b": unescape(text, leading_zero=True), "c": text[:1]}.get(letter)
        shown = text if letter == "q" and re.fullmatch(r"[\w./-]*", text) else shown
        return HOLE if shown is None else f"%{flags}s" % shown

    printed = ""
    while len(printed) <= limits.STRING_LENGTH:
        before = len(left)
        printed += re.sub(r"%([-+ #0-9.*]*+)([a-zA-Z%(])|[^%]+", convert, form)
        if not left or len(left) == before:
            break
    return printed


def _translate(text: str, options: str, operands: list[str]) -> str | None:
    sets = [_characters(unescape(operand)) for operand in operands]
    if options == "d" and len(sets) == 1:
        table: dict[int, str] = dict.fromkeys(map(ord, sets[0]), "")
    elif not options and len(sets) == 2 and sets[1]:
        table = dict(zip(map(ord, sets[0]), sets[1].ljust(len(sets[0]), sets[1][-1]), strict=False))
    else:
        return None
    return HOLE.join(part.translate(table) for part in text.split(HOLE))


def _decode(decoder: Callable[[str], bytes], wanted: str) -> Callable[[str, str, list[str]], str | None]:
    def decode(text: str, options: str, operands: list[str]) -> str | None:
        try:
            return decoder(text).decode() if wanted in options.lower() and not operands and HOLE not in text else None
        except ValueError:
            return None

    return decode


def _each_line(text: str, change: Callable[[str], str]) -> str:
    return "\n".join(change(line) if line else "" for line in text.split("\n"))


def _reverse(text: str, options: str, operands: list[str]) -> str | None:
    return None if operands else _each_line(text, lambda line: line[::-1].replace(HOLE[::-1], HOLE))


def _substitute(text: str, options: str, operands: list[str]) -> str | None:
    """`sed` with substitutions of plain text, which may be anchored."""
    if options.strip("eEr") or not operands or (len(operands) > 1 and "e" not in options):
        return None
    for command in ";".join(operands).split(";"):
        found = re.fullmatch(r"\s*s([/|#,:])(\^?)([\w=-]*)(\$?)\1([\w=-]*)\1(g?)\s*", command)
        if not found or len(text) > limits.STRING_LENGTH:
            return None
        _, start, old, end, new, every = found.groups()
        regex = re.compile(start + re.escape(old) + end)
        lines = text.replace(HOLE, "\0").split("\n")
        text = "\n".join(line and regex.sub(new[:100], line, count=int(not every)) for line in lines)
    return text.replace("\0", HOLE)


def _unchanged(text: str, options: str, operands: list[str]) -> str | None:
    return None if operands or options.strip("u") else text


def _parent(path: str) -> str:
    return HOLE if path.endswith(HOLE) else posixpath.dirname(path.rstrip("/")) or "."


def cut(text: str, arguments: Sequence[str]) -> str | None:
    line = " ".join(arguments)
    span = re.search(r"-([fcb]) ?([1-9]\d{0,3})?(-)?(\d{1,4})?(?: |$)", line)
    if not span or (HOLE in text and (span.group(1) != "f" or text.startswith(HOLE))):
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

PATH_TOOLS: dict[str, Callable[[str], str]] = {
    "dirname": _parent,
    "basename": lambda path: posixpath.basename(path.rstrip("/")),
    "realpath": str,
    "readlink": str,
}
