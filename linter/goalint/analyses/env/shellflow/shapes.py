"""Names for where a value goes, which stay the same when only a variable's name is changed."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from goalint.engine.facts import shell as sh

_WORDS = 8


def shape(words: Sequence[sh.Word]) -> str:
    return " ".join(
        "".join(part.value[:80] if isinstance(part, sh.Text) else "…" for part in word.parts) for word in words[:_WORDS]
    )


def first_action(block: sh.Block) -> str:
    """The first thing that a block does, which tells one `if` from another."""
    for node in sh.walk(block):
        if isinstance(node, sh.Simple):
            return shape(node.words) or " ".join(f"{assignment.name}=" for assignment in node.assignments)
    return ""


def argument_names(words: Sequence[sh.Word], place: int, scope: str) -> Iterator[str]:
    """By its place in the command, and by the option that it is the value of."""
    yield f"argument {place} of `{shape(words)}` in {scope}"
    own = shape(words[place : place + 1])
    option = own.partition("=")[0] if own.startswith("-") and "=" in own else words[place - 1].literal or ""
    if place and option.startswith("--") and len(option) > 2:
        yield f"option {option} of {shape(words[:1])}"
