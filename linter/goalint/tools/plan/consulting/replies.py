"""Reads the findings out of a model's reply, in the forms in which models write them.

It takes JSON with prose or a fence around it, a list inside an object, a trailing comma, a stray backslash, a list that
was cut short, and `name: value` lines.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from goalint.base.escape import shorten
from goalint.tools.consult.command import ModelFailed, json_values, tidy
from goalint.tools.consult.redaction import redact

Entry = Mapping[str, object]
QUOTE = ("quote", "quotation", "excerpt", "reference")
ATTACK = ("attack", "problem", "issue", "description", "message", "risk")

_LABELLED = re.compile(
    r"(?im)^[\s*#\d.-]{0,8}(quot\w+|line|dimension|severity|attack|impact|remed\w+|citations?)\**:\** *(.*)$"
)
"""Matches `**Severity:** HIGH`."""
_REPAIRED = re.compile(r'(\\["\\/bfnrt]|\\u[\da-fA-F]{4})|(\\)|,(?=[ \t]*\n\s*[}\]])|(?<=["\d\]}]),(?= *[}\]])')
"""Matches a valid escape, a backslash that starts none as in `\\d`, and a comma before a closing bracket."""
_SEVERITY_KEY = re.compile(r'(?i)"severity"\s*:')
"""Matches `"severity":`, which each finding has once."""
_NOTHING = re.compile(r"(?i)\W*(?:none|no (?:\w+ )?(?:findings|risks|issues)(?: found)?)\W*")
"""Matches the whole of `No findings.`"""


class Reply(NamedTuple):
    """A reply that the caller saved, and the file that holds it."""

    path: str
    text: str


class Entries(NamedTuple):
    readable: list[Entry]
    unreadable: int


def entries_in(reply: str) -> Entries:
    """Raises `ModelFailed` when the reply has neither a finding nor a statement that there is none."""
    text = tidy(reply, "")
    repaired = _REPAIRED.sub(lambda found: found[1] or (found[2] or "") * 2, text)
    values = max((list(json_values(each)) for each in (text, repaired)), key=lambda each: len(list(_findings(each))))
    entries = list(_findings(values)) or list(_labelled(text))
    unreadable = max(len(_SEVERITY_KEY.findall(text)) - len(entries), 0)
    says_none = any(each == [] or (isinstance(each, dict) and [] in each.values()) for each in values)
    if not entries and (unreadable or not (says_none or _NOTHING.fullmatch(text))):
        raise ModelFailed(f"the model's reply holds no findings that can be read; {_fault_in(reply)}")
    return Entries(entries, unreadable)


def _fault_in(reply: str) -> str:
    if broken := _SEVERITY_KEY.search(reply):
        return f"the JSON around line {reply.count(chr(10), 0, broken.start()) + 1} is not valid"
    return f"it starts “{shorten(' '.join(redact(reply).text.split()), 60)}”" if reply.strip() else "it is empty"


def _findings(values: Sequence[object]) -> Iterator[Entry]:
    pending = list(reversed(values))
    while pending:
        match pending.pop():
            case list(inner):
                pending += reversed(inner)
            case dict(fields):
                entry = {name.lower(): value for name, value in fields.items()}
                if "findings" not in entry and entry.keys() & {*QUOTE, *ATTACK, "severity"} and not _is_citation(entry):
                    yield entry
                else:
                    pending += reversed(entry.values())


def _is_citation(entry: Entry) -> bool:
    """It is what can be read of a finding whose own JSON is broken."""
    return "severity" not in entry and ("path" in entry or "file" in entry)


def _labelled(reply: str) -> Iterator[Entry]:
    """A name that repeats starts the next finding."""
    entry: dict[str, str] = {}
    for name, value in _LABELLED.findall(reply):
        if name.lower() in entry:
            yield entry
            entry = {}
        entry[name.lower()] = value
    if len(entry) > 1:
        yield entry


def field(entry: Entry, names: Sequence[str]) -> str:
    """The first text under any of `names`, also when it is nested, as in `{"quote": {"text": …}}`."""
    for value in map(entry.get, names):
        if isinstance(value, list) and value:
            value = value[0]
        if isinstance(value, dict) and (text := field(value, (*names, "text"))):
            return text
        if isinstance(value, str | int) and str(value).strip():
            return str(value).strip()
    return ""
