"""Finds the plans that a change answers for, without reading one.

It answers for a plan that the caller gives, one that its messages name, and one in which it ticks a box.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from goalint.analyses.comparison import Comparison, once
from goalint.analyses.plans.locations import STORIES, is_plan, is_story
from goalint.base import limits

# Matches the start of `- [x] Add totals`, a story's `status: done`, and a heading with a check mark.
TICKED = re.compile(r"(?i)[\s>]*(?:[-*+]|\d+[.)]) +\[x\] |\s*status: *\W?(?:done|complete)|#.*\u2705")


@once
def concerned_plans(change: Comparison) -> list[str]:
    """Their paths in the head. A plan that the caller gives stands in for them all."""
    if change.statement.plans or change.whole_tree:
        return []
    found = [*_named(change)]
    for file in change.files:
        if file.new_path and (_is_plan_in_head(change, file.path) or is_story(file.path)):
            lines = (file.new_text or "").split("\n")
            found += [file.path] if any(TICKED.match(lines[number - 1]) for number in file.added_lines) else []
    return list(dict.fromkeys(found))


def _named(change: Comparison) -> Iterator[str]:
    text = "\n".join(message.text[: limits.DECLARING_MESSAGE_CHARACTERS] for message in change.messages)
    for word in dict.fromkeys(each.strip(".") for each in re.findall(r"[\w./-]+", text)):
        if word.lower().endswith((".md", ".markdown", ".txt")):
            # A file's name alone is enough when it has a date or a number, which sets it apart.
            is_distinct = "/" not in word and re.search(r"\d", word)
            paths = [path for path in change.head.entries if path.endswith(f"/{word}")] if is_distinct else []
            yield from (path for path in (word.lstrip("/"), *paths) if _is_plan_in_head(change, path))
        elif re.fullmatch(r"[A-Za-z]+-\d+", word):
            yield from (path for name in (word, word.upper()) if (path := f"{STORIES}/{name}.yml") in change.head)


def _is_plan_in_head(change: Comparison, path: str) -> bool:
    is_called_one = re.search(r"(?i)(?:^|[/_-])plan\.(?:md|markdown|txt)$", path) is not None
    return (is_called_one or is_plan(path, change.policy)) and path in change.head
