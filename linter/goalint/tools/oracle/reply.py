"""Splits a language model's reply, in prose or JSON, into the statements of its diagnosis, evidence and action.

"Diagnosis: It leaks. Action: Close it." gives two statements. A label holds until the next one, and text before the
first label is evidence.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from goalint.tools.consult.command import json_values


class Part(StrEnum):
    DIAGNOSIS = "diagnosis"
    EVIDENCE = "evidence"
    ACTION = "action"


class ReplyStatement(NamedTuple):
    part: Part
    text: str


_LABELS = {
    Part.DIAGNOSIS: r"diagnosis|(?:likely |root[ _-])?cause(?: analysis)?",
    Part.EVIDENCE: r"(?:supporting )?evidence|claims?(?: \d+)?|citations?|findings?|analysis|reasoning|notes?",
    Part.ACTION: r"(?:(?:recommended|suggested|proposed|next)[ _])?(?:actions?|fix|steps?)|recommendations?|solution",
}
_ANY_LABEL = "|".join(f"(?P<{part}>{words})" for part, words in _LABELS.items())
_LABEL = re.compile(
    rf"(?i)[\s#>*_\[\"-]{{0,12}}(?:\d[.)] ?[*_]*)?(?:{_ANY_LABEL})[*_\]\"]*(?:\s?:[*_]*|\]| [-\u2014] |\s*$)"
)
"""Matches `**Root cause:**`."""
_INLINE_LABEL = re.compile(r"(?<=[.)])(?<!\n\d[.)])(?<!^\d[.)]) +(?=\**(?:Diagnosis|Evidence|Action)\**:)")
"""Matches the space before the label in `It leaks. Action: close it.`"""
_BULLET = re.compile(r"\s*(?:[-*+\u2022]|\d{1,3}[.)])\s+")
"""Matches the marker of `1. Close it`."""
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)\s+(?=[A-Z`(\[*]|[\w./-]{1,200}:\d)")
"""Matches the space between the sentences of `It leaks. See db.py:40.`"""
_POINTER = re.compile(r"(?i)\W*(?:(?:see|at|in|cf|and|also|source|ref|citation)\W+)*")
"""Matches what is left of `(see db.py:40)` without its citation."""
_NOTHING = re.compile(r"(?i)\W*(?:none|n/?a|unknown|tbd|todo)?\W*")
"""Matches `N/A`."""


def statements_of(reply: str, citation: re.Pattern[str]) -> list[ReplyStatement]:
    """Each sentence or list entry. One that is only a citation, or a block of code, joins the one before it."""
    statements: list[ReplyStatement] = []
    for part, text in list(_from_json(reply)) or _from_prose(reply):
        follows = bool(statements) and statements[-1].part is part
        if _NOTHING.fullmatch(text):
            continue
        if follows and text.startswith("```"):
            statements[-1] = ReplyStatement(part, f"{statements[-1].text}\n{text}")
        elif follows and only_cites(text, citation) and not citation.search(statements[-1].text):
            statements[-1] = ReplyStatement(part, f"{statements[-1].text} {text}")
        else:
            statements.append(ReplyStatement(part, text))
    return statements


def only_cites(text: str, citation: re.Pattern[str]) -> bool:
    return _POINTER.fullmatch(citation.sub(" ", text)) is not None


def _from_prose(reply: str) -> Iterator[ReplyStatement]:
    for part, passage in _passages(_unfenced(reply)):
        for sentence in [passage] if passage.startswith("```") else _SENTENCE_END.split(passage):
            yield ReplyStatement(part, sentence.strip())


def _unfenced(reply: str) -> str:
    whole = re.fullmatch(r"(?s)\s*```\w*\n(.*)\n```\s*", reply)
    return whole[1] if whole else reply


def _passages(reply: str) -> list[ReplyStatement]:
    """The paragraphs, list entries and blocks of code, each under the last label before it."""
    passages: list[tuple[Part, list[str]]] = []
    part, in_code, may_continue = Part.EVIDENCE, False, False
    for line in _INLINE_LABEL.sub("\n", reply).split("\n"):
        fence = line.lstrip().startswith("```")
        if in_code:
            passages[-1][1].append(f"\n{line}")
            in_code = not fence
            continue
        if label := _LABEL.match(line):
            part, line, may_continue = Part(label.lastgroup or ""), line[label.end() :], False
        bullet = _BULLET.match(line)
        text = "" if line.startswith("#") else line[bullet.end() if bullet else 0 :].strip()
        if text and may_continue and not (bullet or fence or re.match(r"[A-Z][a-z ]|\S+:\d", text)):
            passages[-1][1].append(f" {text}")
        elif text:
            passages.append((part, [text]))
        in_code, may_continue = fence, bool(text) and not fence and not re.search(r":\d+\W*$", text)
    return [ReplyStatement(part, "".join(lines)) for part, lines in passages]


def _from_json(reply: str) -> Iterator[ReplyStatement]:
    for value in json_values(reply):
        fields = [(_LABEL.match(name), entry) for name, entry in value.items()] if isinstance(value, dict) else []
        if any(label and label.lastgroup == Part.DIAGNOSIS for label, _ in fields):
            for label, entries in fields:
                yield from _from_field(Part(label.lastgroup or ""), entries) if label else ()
            return


def _from_field(part: Part, entries: object) -> Iterator[ReplyStatement]:
    for entry in entries if isinstance(entries, list) else [entries]:
        pieces = _SENTENCE_END.split(entry) if isinstance(entry, str) else [_spelled(entry)]
        yield from (ReplyStatement(part, piece.strip()) for piece in pieces)


def _spelled(entry: object) -> str:
    """An entry such as `{"claim": …, "file": …, "line": …}` as one sentence."""
    if not isinstance(entry, dict):
        return ""
    place = entry.get("file") or entry.get("path")
    values = [value for name, value in entry.items() if name not in ("file", "path", "line")]
    words = [word for value in values for word in (value if isinstance(value, list) else [value])]
    cited = [f"({place}:{entry['line']})" if "line" in entry else f"({place})"] if place else []
    return " ".join([*(word for word in words if isinstance(word, str)), *cited])
