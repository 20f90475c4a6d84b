"""Labels for the places that a value flows to, which stay the same when only a variable's name is changed.

    curl --retry "$APP_RETRIES"    # "argument 2 of `curl --retry …` in run.sh", and "option --retry of curl"

When a new key flows to the label that an old key did, it has taken that key's place.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from goalint.engine.facts import shell as sh

_WORDS_SHOWN = 8


def label(words: Sequence[sh.Word]) -> str:
    """The first words as they are written, with `…` for each expansion."""
    return " ".join(
        "".join(part.value[:80] if isinstance(part, sh.Text) else "…" for part in word.parts)
        for word in words[:_WORDS_SHOWN]
    )


def first_action(block: sh.Block) -> str:
    """The first thing that a block does, which tells one `if` from another."""
    for node in sh.walk(block):
        if isinstance(node, sh.Simple):
            return label(node.words) or " ".join(f"{assignment.name}=" for assignment in node.assignments)
    return ""


def argument_names(words: Sequence[sh.Word], place: int, scope: str) -> Iterator[str]:
    """The labels of an argument: by its place in the command, and by the option that it is the value of."""
    yield f"argument {place} of `{label(words)}` in {scope}"
    own = label(words[place : place + 1])
    option = own.partition("=")[0] if own.startswith("-") and "=" in own else words[place - 1].literal or ""
    if place and option.startswith("--") and len(option) > 2:
        yield f"option {option} of {label(words[:1])}"
