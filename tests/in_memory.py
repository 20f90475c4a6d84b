"""Judges a change that is given as two sets of files, with no repository, for tables of many small cases."""

from collections.abc import Mapping
from textwrap import dedent

from goalint.change import Change
from goalint.check import Gate, judge
from goalint.findings import Finding
from goalint.policy.model import Policy
from goalint.snapshot.span import Message, Span
from goalint.snapshot.trees import Memory

Files = Mapping[str, str | None]


def findings(rule: str, base: Files, edits: Files, message: str = "Change") -> list[Finding]:
    """What `rule` finds when `edits` are made to `base`. None deletes a file."""
    sides = [
        Memory({path: dedent(text).encode() for path, text in files.items() if text is not None})
        for files in (base, {**base, **edits})
    ]
    change = Change(Span(*sides, "a test", (Message(message, "the message"),)), policy=Policy())
    return [result.finding for result in judge(change, Gate(select=(rule,))).results]


def edited(text: str, old: str, new: str) -> str:
    assert old in text
    return text.replace(old, new)
