"""Finds the keys that a script picks from a listing of the whole environment.

    env | grep -E '^APP_(A|B)='                           # reads APP_A and APP_B
    env | while read -r l; do [[ $l == APP_* ]]; done     # reads APP_{?}

A listing is a value with the mark `listing`. It reads nothing until a pattern is matched against it, and then the
pattern is turned into the templates of the keys that it is after. One that goes to a file or to an unknown program may
read any key (`AbstractShell.hand_over`).
"""

from __future__ import annotations

import re

from goalint.analyses.env.model import HOLE, Style
from goalint.analyses.env.shellflow.abstract_shell import AbstractShell
from goalint.analyses.env.shellflow.values import Value, Variant, combined, either
from goalint.base import limits
from goalint.base.places import Site

WHOLE_ENVIRONMENT: Value = (Variant(f"{HOLE}={HOLE}\n", computed=True, listing=True),)
"""What `env` prints."""
NAMES: Value = (Variant(f"{HOLE}\n", computed=True, listing=True),)
"""A listing without the values."""

# Matches `[A-Z]+`, `\w*` and `.`.
_WILDCARD = r"(?:\[[^\]]*+\]|\\[wSd]|\.)[*+?]?|[*+?]"


def is_listing(value: Value) -> bool:
    return any(variant.listing for variant in value)


def keys_in_regex(regex: str, whole_words: bool = False) -> list[str]:
    """The templates of the keys whose `KEY=value` lines the expression picks. Each `(a|b)` is multiplied out."""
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
    """The key's template for a regular expression without alternatives, or "" if it spells no name."""
    # Until the last line, a NUL stands for a hole.
    name, equals, _ = re.sub(_WILDCARD, "\0", regex.removeprefix("?<=")).partition("=")
    starts = whole_words or name.startswith(("^", "\\b", "\\<"))
    ends = whole_words or bool(equals) or name.endswith(("$", "\\b", "\\>"))
    # Takes off the anchors, and the `declare -x ` that `export -p` prints before each name.
    name = re.sub(r"^(?:\^|\\[b<])?(?:declare -\S+|export)? ?|(?:\$|\\[b>])$", "", name)
    if not re.fullmatch(r"[\w\0]*", name) or not name.strip("\0"):
        return ""
    # An unanchored `APP_PORT` could match a longer name, but its author means that key.
    looks_whole = "_" in name.strip("_")
    before = "" if starts or (looks_whole and name[0] != "_") or (name[0] != "_" and name[-1] == "_") else "\0"
    after = "" if ends or (looks_whole and name[-1] != "_") else "\0"
    return re.sub("\0+", HOLE, before + name + after)


def keys_in_program(program: str) -> list[str]:
    """The templates of the keys whose lines a `sed` or `awk` program is after."""
    # These match `/^APP_/` and `s/^APP_X=/`, then `s|^APP_X=|`, and then `$1 == "APP_X"`.
    regexes = re.findall(r"(?:^|[\s;{(~&|!])s?/((?:[^/\\\n]|\\.)++)/(?!d\b)", program)
    regexes += [found for _, found in re.findall(r"(?:^|[\s;{])s([|#,])([^|#,\n]++)\1", program)]
    compared = re.findall(r'\$1\s*==\s*"((?:\w|\{\?\})+)"', program)
    return [key for regex in regexes for key in keys_in_regex(regex)] + compared


def read_from_listing(shell: AbstractShell, keys: list[Variant], site: Site, via: str) -> Value:
    """Reads the keys, and gives their lines of the listing."""
    lines = []
    for key in keys:
        value = shell.lookup_exported(key._replace(listing=False), site, via, Style.SCAN)
        lines.append((combined(f"{key.text}={HOLE}\n", (key, *value))._replace(listing=not key.exact),))
    return either(lines)


def read_by_pattern(shell: AbstractShell, subject: Value, patterns: Value, site: Site, whole: bool = True) -> None:
    """Matching part of a listing against a shell pattern, as a `whole` or at one end, picks the keys that fit it."""
    if is_listing(subject):
        keys = [variant.with_text(key) for variant in patterns for key in keys_in_regex(_as_regex(variant.text, whole))]
        shell.picks += bool(keys) and whole
        read_from_listing(shell, keys, site, "a scan of the environment")


def _as_regex(pattern: str, whole: bool) -> str:
    start = "^" if whole and not pattern.startswith("*") else ""
    return start + pattern.strip("*") + ("$" if whole and not pattern.endswith("*") else "")


def keys_named_in(code: Value) -> list[Variant]:
    """For code that has the whole environment in hand: the words in it that look like keys, or like their start."""
    return [
        variant.with_text(word + HOLE * word.endswith("_"))
        for variant in code
        for word in re.findall(r"(?<![\w$])[A-Z][A-Z0-9]*_[A-Z0-9_]*\b", variant.text)
    ]
