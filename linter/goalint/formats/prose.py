"""Tells a document's account of the past from its description of the present.

    APP_PORT was removed in 2.0.       # the past: this mention of the key is not stale
    Set APP_PORT to change the port.   # the present

A whole file is about the past by its name or folder, a section by its heading, and a sentence by its wording.
"""

from __future__ import annotations

import re
from collections.abc import Collection

# Matches `changelog.md`, `upgrading.rst`, `2024-05-01-notes.md` or `v1.2.md`.
_RECORD_NAME = (
    r"change[-_]?log|(?:^|[-_.])(?:changes|history|news|releases?|release[-_]?notes|whats[-_]?new|upgrad(?:e|ing)"
    r"|migrat(?:e|ions?|ing)|breaking|deprecat(?:ed|ions?)|removed|adr|rfc|decisions?|post-?mortem|retro(?:spective)?"
    r"|journal|roadmap|plan)(?:$|[-_.\d])|(?:19|20)\d\d-?[01]\d-?[0-3]\d|^v?\d+\.\d+"
)
# Matches `changelog.d`, `adr` or `2024-05`.
_RECORD_FOLDER = (
    r"change[-_]?logs?(?:\.d)?|changes(?:ets?)?|news(?:fragments|\.d)?|releases?|release[-_]?notes|upgrad(?:es?|ing)"
    r"|migrations?|adrs?|rfcs?|(?:\w+[-_])?decisions?(?:[-_]\w+)?|proposals?|post-?mortems?|incidents?|retro(?:spective)?s?"
    r"|history|blog|posts|research|plans|reports|audits|versioned_docs|(?:19|20)\d\d(?:-\d\d)*(?:-.*)?"
)
# Matches `archive`, `docs-archived` or `old`.
_ARCHIVE_FOLDER = r"(?:\w+[-_])?archive[ds]?(?:[-_].*)?|attic|old|deprecated|obsolete|retired"
# Matches `# ADR 7`, or `## Status` followed by `Accepted`.
_DECISION = r"(?im)^#+ *(?:ADR\b|(?:architecture )?decision record)|^#+ *status\s+\W*(?:accepted|superseded|rejected)"
_GONE_WORDS = (
    r"removed|deleted|dropped|replaced|renamed|eliminated|migrated|moved|converted|gone|ignored|unused|unsupported"
)
_SAYS_KEY_IS_GONE = "|".join(
    (
        r"~~|\b(?:removal|retired|deprecat(?:ed|ion)|obsolete|discontinued|superseded|formerly|previously|sunset)\b",
        r"\b(?:no longer|any ?more|used to be|now has no effect)\b",
        rf"\b(?:was|were|been|now) (?:\w+ )?(?:{_GONE_WORDS})\b",
        rf"\b(?:{_GONE_WORDS}) (?:in|since|as of) \W?(?:v?\d|version|favou?r)",
        rf"\0\W*(?:(?:(?:and|or)\W+)?(?:\w*_\w*\W+)*(?:\w+ ){{0,2}}(?:is|are) )?(?:{_GONE_WORDS}|not (?:read|used))\b",
        r"\0\W*(?:has no effect|does nothing)\W*$",
        rf"(?:^|[|(:—*\[]) *(?:{_GONE_WORDS}) *(?:$|[|).:;,*\]—(]|by |to |with )",
        r"\b(?:remov(?:e[sd]?|ing)|delet(?:e[sd]?|ing)|drop(?:s|ped)?|replac(?:e[sd]?|ing))\W+(?:the\W+)?\0",
        r"\b(?:renamed from|was|instead of|in place of|old|former|legacy)\W+(?:the\W+)?\0",
    )
)
"""Matches "KEY was removed", "removed in 2.0", "drops KEY" or "the old KEY", and not "Days until logs are deleted".

In the text that it is matched against, each mention of the key is first replaced by a NUL.
"""
# Matches `## Removed settings` or `## 1.2.0`.
_PAST_HEADING = (
    r"(?i)\b(?:removed|removals?|retired|deprecat\w+|obsolete|legacy|no longer|change ?log|history|breaking"
    r"|release notes|migrat(?:ing|ion) (?:from|to|guide|notes)|upgrad(?:e|ing)|what'?s new|what changed)\b"
    r"|^#+ *migration\s*$|^#+ *\[?v?\d+\.\d+\.\d+"
)
# Matches the start of a list item or a table row: `- `, `1. ` or `| `.
_ITEM = r"\s*(?:[-*+|]|\d+[.)])\s"
_PARAGRAPH = 6
"""How many lines before and after a key are read as its paragraph."""


def is_record(path: str, text: str, is_prose: bool) -> bool:
    """Whether a file as a whole tells what once was: a changelog, a decision record, a dated note or an archive."""
    *folders, name = (part.lstrip("._") for part in path.lower().split("/"))
    if any(re.fullmatch(_ARCHIVE_FOLDER, folder) for folder in folders):
        return True
    if not is_prose:
        return any(folder.startswith(("change", "releasenotes")) for folder in (*folders, name))
    in_records = any(re.fullmatch(_RECORD_FOLDER, folder) for folder in folders)
    return in_records or bool(re.search(_RECORD_NAME, name) or re.search(_DECISION, text[:1000]))


def past_lines(lines: list[str], numbers: Collection[int], key: str, is_prose: bool) -> set[int]:
    """Those of the numbered lines that say that the key is gone, or that check that it is."""
    sections = _past_sections(lines) if is_prose else set()
    found = set()
    for number in numbers:
        said = (_prose_around(lines, number - 1, key) if is_prose else _comment_around(lines, number - 1, key))[:4000]
        line = lines[number - 1][:4000]
        # A script that greps for the key is taken to check that it stays away.
        is_guard = re.search(r"\b(?:grep|rg)\b", line) and not is_prose
        if number in sections or is_guard or re.search(_SAYS_KEY_IS_GONE, said, re.IGNORECASE):
            found.add(number)
    return found


def _past_sections(lines: list[str]) -> set[int]:
    """The lines under a heading such as "Removed", down to the next heading of its level."""
    found = set()
    level = 0  # That of the heading about the past that the line is under, or 0.
    fenced = False
    for index, line in enumerate(lines):
        fenced ^= line.lstrip().startswith(("```", "~~~"))
        underline = lines[index + 1][:3] if line.strip() and index + 1 < len(lines) else ""
        depth = len(line) - len(line.lstrip("#")) or {"===": 1, "---": 2, "~~~": 3}.get(underline, 0)
        if depth and not fenced and (not level or depth <= level):
            level = depth if re.search(_PAST_HEADING, line[:300]) else 0
        if level:
            found.add(index + 1)
    return found


def _prose_around(lines: list[str], index: int, key: str) -> str:
    """The table row, list item or sentences around the key, with the line that brings in its list, table or example."""
    start = end = index
    while index - start < _PARAGRAPH and _continues(lines, start):
        start -= 1
    while end - index < _PARAGRAPH and _continues(lines, end + 1):
        end += 1
    text = " ".join(line[:2000] for line in lines[start : end + 1])
    if lines[index].startswith("#"):
        text += " " + next((line for line in lines[index + 1 : index + 3] if line.strip()), "")
    elif not re.match(_ITEM, lines[start]):
        sentences = re.split(r"(?<=[.!?])\s+", text)
        named = {place for place, sentence in enumerate(sentences) if key in sentence}
        text = " ".join(
            sentence
            for place, sentence in enumerate(sentences)
            if place in named or (place - 1 in named and re.match(r"(?:It|This|That|They|These|Both)\b", sentence))
        )
    earlier = (line.strip() for line in reversed(lines[max(start - 40, 0) : start]))
    lead = next((line for line in earlier if line and not re.match(rf"{_ITEM}|\||```", line)), "")
    return f"{lead if lead.rstrip('*').endswith(':') else ''} {text}".replace(key, "\0")


def _continues(lines: list[str], index: int) -> bool:
    """Whether a line goes on with the one before it."""
    if not 0 < index < len(lines) or re.match(_ITEM, lines[index]):
        return False
    return all(
        line.strip() and not line.lstrip().startswith(("#", "```", "|")) for line in lines[index - 1 : index + 1]
    )


def _comment_around(lines: list[str], index: int, key: str) -> str:
    """In a file of settings only a comment says anything, and a row that is still set is stale whatever it says."""
    line = lines[index]
    if not line.lstrip().startswith(("#", "//")):
        # A message or a label of several words, as in `echo "KEY is no longer read"`, counts as a comment.
        return line.replace(key, "\0") if re.search(r"\b(?:echo|name|description)\b:? .* .* ", line) else ""
    near = lines[max(index - 1, 0) : index + 2]
    return " ".join(each for each in near if each.lstrip().startswith(("#", "//"))).replace(key, "\0")
