"""Reads what a guard returned or raised, in either language, as its stance on the input."""

from __future__ import annotations

import json
from collections.abc import Mapping
from enum import Enum, auto
from typing import Any, NamedTuple


class Stance(Enum):
    ALLOWS = auto()
    REFUSES = auto()
    EMPTY = auto()
    """None or empty text, which refuses in `safe_join`, and allows in a guard that raises. The control tells which."""
    CRASHES = auto()
    ENDS = auto()
    """It hung, or its process ended."""


class Answer(NamedTuple):
    stance: Stance
    detail: str
    """What happened, as in "it returned false"."""
    text: str = ""
    """The text that it returned, which may be a cleaned URL or path."""
    says_true: bool = False
    connected: bool = False
    """The guard itself connected to the listener."""


_WITHOUT_A_RESULT = {
    "raised": (Stance.REFUSES, "it raised {}"),
    "crashed": (Stance.CRASHES, "it crashed with {}"),
    "hung": (Stance.ENDS, "it gave no answer in {}"),
    "exited": (Stance.ENDS, "its process ended ({})"),
}


def read_reply(reply: Mapping[str, Any]) -> Answer:
    """`reply` is a caller's, as `session.py` describes it."""
    field = next((field for field in _WITHOUT_A_RESULT if field in reply), None)
    if field is None:
        answer = _read_values(reply["returned"])
    else:
        stance, words = _WITHOUT_A_RESULT[field]
        answer = Answer(stance, words.format(reply[field]))
    return answer._replace(connected=bool(reply.get("connected")))


def _read_values(values: list[Any]) -> Answer:
    if errors := [value["error"] for value in values if isinstance(value, dict)]:
        return Answer(Stance.REFUSES, f"it returned the error {errors[0]}")
    shown = ("nothing" if value is None else json.dumps(value, ensure_ascii=False) for value in values)
    detail = f"it returned {', '.join(shown) or 'no error'}"
    if False in values:
        return Answer(Stance.REFUSES, detail)
    if values and not values[0] and True not in values:
        return Answer(Stance.EMPTY, detail)
    text = next((value for value in values if isinstance(value, str)), "")
    return Answer(Stance.ALLOWS, detail, text, says_true=True in values)
