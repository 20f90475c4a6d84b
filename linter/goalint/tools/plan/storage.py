"""Finds what a plan stores without regard to what the repository already has.

CREATE TABLE IF NOT EXISTS orders (id, note)    the repository makes `orders` with no `note`, and no step alters it
Save each chat under `.shop/sessions/`.         `.gitignore` lacks `.shop`, and no step adds it
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from goalint.base.places import Site, Step
from goalint.tools.plan.code.tree import PlanCode
from goalint.tools.plan.grounding import Grounding
from goalint.tools.plan.model import Challenge, Dimension, Severity

_TABLE = re.compile(r"(?is)CREATE TABLE IF NOT EXISTS (\w+) ?\((.*?)\n\s*\)")
"""Matches the statement, up to the bracket that closes it on a line of its own."""
_COLUMN = re.compile(r"(?im)^\s*(?!(?:primary|foreign|unique|check|constraint)\b)(\w+) +[a-z]+")
"""Matches the start of `note TEXT`."""
_MIGRATES = re.compile(r"(?i)alter table|migrat|add column|drop table|(?:delete|recreate) the (?:\w+ )?(?:database|db)")
"""Matches `ALTER TABLE`."""
_PRIVATE_STATE = re.compile(
    r"(?i)(\.[a-z][\w-]+)/(?:.*\W)?(?:sessions?|history|transcripts?|conversations?|tokens?|credentials?|secrets?)\b.*"
)
"""Matches `.shop/sessions/`."""


def unmigrated_columns(grounding: Grounding, planned: PlanCode) -> Iterator[Challenge]:
    code = grounding.code
    for block in () if _MIGRATES.search(grounding.plan.text) else planned.blocks:
        for table in _TABLE.finditer(block.text) if block.is_product else ():
            name = table[1]
            for site in code.spelled(name):
                text = code.tree.text_or_none(site.path) or ""
                present = next((each for each in _TABLE.finditer(text) if each[1] == name), None)
                added = [each for each in _COLUMN.findall(table[2]) if not re.search(rf"\b{each}\b", text)]
                if present and added:
                    yield Challenge(
                        "unmigrated-column",
                        Dimension.INTEGRATION,
                        Severity.HIGH,
                        block.passage_of(table.start()),
                        f"`IF NOT EXISTS` leaves an existing `{name}` as it is, and no step alters it. A database "
                        f"that is in use never gets `{added[0]}`, though the tests' fresh one does.",
                        "Add a migration that alters the existing table.",
                        (Step(Site(site.path, text.count("\n", 0, present.start()) + 1), "makes the table today"),),
                    )
                    break


def unignored_state(grounding: Grounding) -> Iterator[Challenge]:
    code = grounding.code
    ignored = code.tree.text_or_none(".gitignore")
    if ignored is None or re.search(r"(?i)git-?ignore|ignored", grounding.plan.text):
        return
    for mention in grounding.mentions:
        found = _PRIVATE_STATE.fullmatch(mention.name) if mention.is_path and grounding.planned(mention) else None
        is_in_home = found and re.search(
            rf"(?i)(?:~|home\S*)/{re.escape(found[1])}|home(?:dir|\()", grounding.plan.text
        )
        if found and not is_in_home and found[1] not in ignored and not code.exists(found[1]):
            yield Challenge(
                "unignored-state",
                Dimension.SECURITY,
                Severity.MEDIUM,
                mention.passage,
                f"`{mention.name}` is written inside the working tree. `.gitignore` does not cover it and no step adds "
                "it, so the next `git add .` commits all that it holds.",
                f"Add `{found[1]}/` to `.gitignore`, or keep it in the user's own data folder.",
                (Step(Site(".gitignore"), f"lacks `{found[1]}`"),),
            )
            return
