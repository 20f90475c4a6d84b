"""Splits a language model's reply, in prose or JSON, into the statements of its diagnosis, evidence and action.

"Diagnosis: It leaks. Action: Close it." gives two statements. A label holds until the next one. Where the diagnosis or
the action has no label, the wording decides: "It leaks (db.py:40), so close it." gives the same two parts.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from goalint.tools.consult.command import json_values
from goalint.tools.oracle import wording
from goalint.tools.oracle.references import References


class Part(StrEnum):
    DIAGNOSIS = "diagnosis"
    EVIDENCE = "evidence"
    ACTION = "action"


class ReplyStatement(NamedTuple):
    part: Part
    text: str


_Sentence = tuple[Part | None, str]
"""A piece of the reply, under the last label before it. A label with nothing after it has an empty text."""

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
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)\s+(?=[A-Z`(\[*]|[\w./-]{1,200}:\d|lines? \d|just |so )")
"""Matches the space between the sentences of `It leaks. See db.py:40.`"""
_POINTER = re.compile(r"(?i)\W*(?:(?:see|at|in|on|cf|and|also|source|ref|citation)\W+)*")
"""Matches what is left of `(see db.py:40)` without its citation."""
_NOTHING = re.compile(r"(?i)\W*+(?:none|n/?a|unknown|tbd|todo)?\W*")
"""Matches `N/A`."""


def statements_of(reply: str, references: References) -> list[ReplyStatement]:
    """Each sentence or list entry. One that is only a citation, or a block of code, joins the one before it."""
    sentences = list(_from_json(reply)) or list(_from_prose(reply))
    labels = {part for part, _ in sentences}
    sentences = _joined(sentences, references)
    if Part.ACTION not in labels:
        sentences = list(_with_action(sentences))
    if Part.DIAGNOSIS not in labels:
        sentences = _with_diagnosis(sentences, references)
    return [ReplyStatement(part or Part.EVIDENCE, text) for part, text in sentences]


def only_cites(text: str, references: References) -> bool:
    return _POINTER.fullmatch(references.without(text)) is not None


def _joined(sentences: list[_Sentence], references: References) -> list[_Sentence]:
    groups: list[tuple[Part | None, list[str]]] = []
    cited = False
    for part, text in sentences:
        if _NOTHING.fullmatch(text):
            continue
        follows = bool(groups) and groups[-1][0] is part
        if follows and text.startswith("```"):
            groups[-1][1].append(f"\n{text}")
        elif follows and not cited and only_cites(text, references):
            groups[-1][1].append(f" {text}")
        else:
            groups.append((part, [text]))
            cited = False
        cited = cited or bool(references.cited(text))
    return [(part, "".join(texts)) for part, texts in groups]


def _with_action(sentences: list[_Sentence]) -> Iterator[_Sentence]:
    """Makes advice the action, be it a sentence or the end of one."""
    advising = False
    for part, text in sentences:
        before, advice = ("", text) if advising and wording.continues(text) else wording.split_advice(text)
        advising = bool(advice)
        if before:
            yield part, before
        if advice:
            yield Part.ACTION, advice


def _with_diagnosis(sentences: list[_Sentence], references: References) -> list[_Sentence]:
    """Makes the unlabelled sentences that cite the diagnosis, unless one before them sums up the cause."""
    loose = [number for number, (part, _) in enumerate(sentences) if part is None]
    if any(wording.gives_up(sentences[number][1]) for number in loose):
        return sentences
    citing = [number for number in loose if references.cited(sentences[number][1])]
    start = citing[0] if citing else len(sentences)
    chosen = set(
        [number for number in loose if number < start and wording.explains(sentences[number][1])][:1] or citing
    )
    if not citing:
        # "Drop the slice at a.py:3, because it loses an item" is both parts.
        for part, text in sentences:
            if part is Part.ACTION and wording.explains(text) and references.cited(text):
                return [(Part.DIAGNOSIS, text), *sentences]
    return [(Part.DIAGNOSIS if number in chosen else part, text) for number, (part, text) in enumerate(sentences)]


def _from_prose(reply: str) -> Iterator[_Sentence]:
    for part, passage in _passages(_unfenced(reply)):
        for sentence in [passage] if passage.startswith("```") else _SENTENCE_END.split(passage):
            yield part, sentence.strip()


def _unfenced(reply: str) -> str:
    whole = re.fullmatch(r"(?s)\s*```\w*\n(.*)\n```\s*", reply)
    return whole[1] if whole else reply


def _passages(reply: str) -> list[_Sentence]:
    """The paragraphs, list entries and blocks of code, each under the last label before it."""
    passages: list[tuple[Part | None, list[str]]] = []
    part: Part | None = None
    in_code = may_continue = False
    for line in _INLINE_LABEL.sub("\n", reply).split("\n"):
        fence = line.lstrip().startswith("```")
        if in_code:
            passages[-1][1].append(f"\n{line}")
            in_code = not fence
            continue
        if label := _LABEL.match(line):
            part, line, may_continue = Part(label.lastgroup or ""), line[label.end() :], False
            passages.append((part, []))
        bullet = _BULLET.match(line)
        text = "" if line.startswith("#") else line[bullet.end() if bullet else 0 :].strip()
        if text and may_continue and not (bullet or fence or re.match(r"[A-Z][a-z ]|L\d|\S+:\d", text)):
            passages[-1][1].append(f" {text}")
        elif text:
            passages.append((part, [text]))
        in_code, may_continue = fence, bool(text) and not fence and not re.search(r":\d+\W*$", text)
    return [(part, "".join(lines)) for part, lines in passages]


def _from_json(reply: str) -> Iterator[_Sentence]:
    for value in json_values(reply):
        fields = [(_LABEL.match(name), entry) for name, entry in value.items()] if isinstance(value, dict) else []
        if any(label and label.lastgroup == Part.DIAGNOSIS for label, _ in fields):
            for label, entries in fields:
                yield from _from_field(Part(label.lastgroup or ""), entries) if label else ()
            return


def _from_field(part: Part, entries: object) -> Iterator[_Sentence]:
    for entry in entries if isinstance(entries, list) else [entries]:
        pieces = _SENTENCE_END.split(entry) if isinstance(entry, str) else [_spelled(entry)]
        yield from ((part, piece.strip()) for piece in pieces)


def _spelled(entry: object) -> str:
    """An entry such as `{"claim": …, "file": …, "line": …}` as one sentence."""
    if not isinstance(entry, dict):
        return ""
    place = entry.get("file") or entry.get("path")
    lines = entry.get("line") or entry.get("lines")
    lines = ",".join(map(str, lines)) if isinstance(lines, list) else lines
    values = [value for name, value in entry.items() if name not in ("file", "path", "line", "lines")]
    words = [word for value in values for word in (value if isinstance(value, list) else [value])]
    where = f"{place}:{lines}" if place and lines else f"line {lines}" if lines else place
    cited = [f"({where})"] if where else []
    return " ".join([*(word for word in words if isinstance(word, str)), *cited])
