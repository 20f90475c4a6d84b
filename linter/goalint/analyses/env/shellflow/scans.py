"""The keys that a pattern picks from a listing of the environment."""

from __future__ import annotations

import re

from goalint.analyses.env.model import HOLE, Style
from goalint.analyses.env.shellflow.machine import Machine
from goalint.analyses.env.shellflow.values import Piece, Value, combined, either
from goalint.base import limits
from goalint.base.places import Site

LISTING: Value = (Piece(f"{HOLE}={HOLE}\n", computed=True, listing=True),)
NAMES: Value = (Piece(f"{HOLE}\n", computed=True, listing=True),)

_WILDCARD = r"(?:\[[^\]]*+\]|\\[wSd]|\.)[*+?]?|[*+?]"


def is_listing(value: Value) -> bool:
    return any(piece.listing for piece in value)


def keys_in_regex(regex: str, whole_words: bool = False) -> list[str]:
    """The templates of the keys whose `KEY=value` lines the expression is after."""
    pending = [re.sub(r"\\([(|)])", r"\1", regex.replace(HOLE, ".*")).replace("(?:", "(")]
    keys: list[str] = []
    while pending and len(pending) + len(keys) < limits.ALTERNATIVES:
        text = pending.pop()
        if group := re.search(r"\(([^()]*)\)", text):
            pending += [text[: group.start()] + option + text[group.end() :] for option in group.group(1).split("|")]
        else:
            keys += [_key(option, whole_words) for option in text.split("|")]
    return [key for key in dict.fromkeys([*keys, *([HOLE] if pending else [])]) if key]


def _key(regex: str, whole_words: bool) -> str:
    name, equals, _ = re.sub(_WILDCARD, "\0", regex.removeprefix("?<=")).partition("=")
    starts = whole_words or name.startswith(("^", "\\b", "\\<"))
    ends = whole_words or bool(equals) or name.endswith(("$", "\\b", "\\>"))
    name = re.sub(r"^(?:\^|\\[b<])?(?:declare -\S+|export)? ?|(?:\$|\\[b>])$", "", name)
    if not re.fullmatch(r"[\w\0]*", name) or not name.strip("\0"):
        return ""
    # An unanchored `APP_PORT` could match a longer name, but its author means that key.
    looks_whole = "_" in name.strip("_")
    before = "" if starts or (looks_whole and name[0] != "_") or (name[0] != "_" and name[-1] == "_") else "\0"
    after = "" if ends or (looks_whole and name[-1] != "_") else "\0"
    return re.sub("\0+", HOLE, before + name + after)


def keys_in_program(program: str) -> list[str]:
    """The same for a `sed` or `awk` program."""
    regexes = re.findall(r"(?:^|[\s;{(~&|!])s?/((?:[^/\\\n]|\\.)++)/(?!d\b)", program)
    regexes += [found for _, found in re.findall(r"(?:^|[\s;{])s([|#,])([^|#,\n]++)\1", program)]
    compared = re.findall(r'\$1\s*==\s*"((?:\w|\{\?\})+)"', program)
    return [key for regex in regexes for key in keys_in_regex(regex)] + compared


def picked(m: Machine, keys: list[Piece], site: Site, via: str) -> Value:
    """Reads the keys, and gives their lines of the listing."""
    lines = []
    for key in keys:
        value = m.lookup_exported(key._replace(listing=False), site, via, Style.SCAN)
        lines.append((combined(f"{key.text}={HOLE}\n", (key, *value))._replace(listing=not key.exact),))
    return either(lines)


def compared(m: Machine, subject: Value, patterns: Value, site: Site, whole: bool = True) -> None:
    """Matching part of a listing against a shell pattern, as a `whole` or at one end, picks the keys that fit it."""
    if is_listing(subject):
        keys = [piece.saying(key) for piece in patterns for key in keys_in_regex(_as_regex(piece.text, whole))]
        picked(m, keys, site, "a scan of the environment")


def _as_regex(pattern: str, whole: bool) -> str:
    start = "^" if whole and not pattern.startswith("*") else ""
    return start + pattern.strip("*") + ("$" if whole and not pattern.endswith("*") else "")


def keys_named_in(code: Value) -> list[Piece]:
    """For code that has the whole environment in hand: the words in it that look like keys, or like their start."""
    return [
        piece.saying(word + HOLE * word.endswith("_"))
        for piece in code
        for word in re.findall(r"(?<![\w$])[A-Z][A-Z0-9]*_[A-Z0-9_]*\b", piece.text)
    ]
