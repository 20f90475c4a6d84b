"""Groups the calls of a search that show the same thing, and finds each group's smallest.

A call counts only if it gives the same results time after time, also once the head's code is loaded anew.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable
from typing import TypeAlias

from goalint.tools.review.probes.cases import CallEnd, CallResult, Stress
from goalint.tools.review.search.fuzzing import Fuzzer, Trial
from goalint.tools.review.search.model import Aspect
from goalint.tools.review.search.shrinking import shrunk
from goalint.tools.review.search.terms import Term

Key: TypeAlias = tuple[int, Hashable] | None
"""The subject that a call shows something of, and what that is."""

ENDED = (CallEnd.RETURNED, CallEnd.RAISED)
MINOR = (Aspect.MESSAGE, Aspect.STATE)
MOST_GROUPS = 6
"""How many of one function's groups are looked into."""
_MOST_CALLEES, _REPEATS = 3, 4
_STRESSES = (Stress.EDGE_VALUE, Stress.EXTREME, Stress.UNDECLARED)
_LONGEST_CALL = 400
_ATTRIBUTE = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|(\w+)="""
"""Gives the `size` of `Box(size='a=b')`, and nothing for a string."""


def aspect_of(trial: Trial) -> Aspect | None:
    head, base = trial.head, trial.base
    if head.end not in ENDED or base.end not in ENDED:
        return None
    if (head.error, head.failed) != (base.error, base.failed):
        return Aspect.ERROR
    if (head.message, head.result) != (base.message, base.result):
        return (
            Aspect.MESSAGE if head.error or head.failed else _unless_reshaped(Aspect.RESULT, base.result, head.result)
        )
    if head.failed:
        return None
    if head.effect != base.effect:
        return _unless_reshaped(Aspect.EFFECT, base.effect, head.effect)
    return Aspect.STATE if head.state != base.state else None


def _unless_reshaped(aspect: Aspect, old: str, new: str) -> Aspect:
    """Python objects with other attributes may look the same to a caller, as when one has become a property."""
    before, after = (set(re.findall(_ATTRIBUTE, text)) - {""} for text in (old, new))
    return Aspect.STATE if before and after and before != after else aspect


def outcome(result: CallResult, aspect: Aspect) -> tuple[str, str]:
    """What a call did, as a verb and its object."""
    if aspect is Aspect.EFFECT:
        return "leaves its arguments as", result.effect
    if aspect is Aspect.STATE:
        return "leaves the private state", result.state
    if result.error:
        return (
            ("panics:", result.message) if result.error == "panic" else ("raises", f"{result.error}: {result.message}")
        )
    return "returns", result.result or "nothing"


def cut(text: str, most: int = _LONGEST_CALL) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"


def remoteness(fuzzer: Fuzzer, trial: Trial) -> tuple[int, bool]:
    """How far a call is from one that a user of the code would make."""
    return _STRESSES.index(fuzzer.stress_of(trial.call)), trial.seed.guarded


class Groups:
    def __init__(self, fuzzer: Fuzzer, key_of: Callable[[Trial], Key]) -> None:
        self._fuzzer, self._key_of = fuzzer, key_of
        self._groups: dict[tuple[int, Hashable], list[Trial]] = {}
        for trial in fuzzer.trials:
            if key := key_of(trial):
                self._groups.setdefault(key, []).append(trial)

    def of(self, subject: int) -> list[list[Trial]]:
        """The most telling group comes first, and so does its most telling call."""
        own = (sorted(group, key=self._rank) for (number, _), group in self._groups.items() if number == subject)
        return sorted(own, key=lambda group: self._rank(group[0]))

    def _rank(self, trial: Trial) -> tuple[object, ...]:
        aspect, remote = aspect_of(trial), remoteness(self._fuzzer, trial)
        return aspect in MINOR, aspect is Aspect.STATE, remote, trial.base.accidental, trial.call.size

    def smallest(self, group: list[Trial]) -> Trial | None:
        """None if the group's calls do not give the same results each time."""
        by_callee = sorted({each.call.value: each for each in reversed(group)}.values(), key=self._rank)
        first = next(filter(None, map(self._repeated, by_callee[:_MOST_CALLEES])), None)
        if first is None:
            return None
        key, bound = self._key_of(first), remoteness(self._fuzzer, first)

        def showing(calls: list[Term]) -> list[Term]:
            trials = self._fuzzer.try_calls([(call, first.seed) for call in calls])
            return [
                each.call for each in trials if self._key_of(each) == key and remoteness(self._fuzzer, each) <= bound
            ]

        call = shrunk(first.call, self._fuzzer.varier, showing)
        return (call != first.call and self._repeated(first._replace(call=call))) or first

    def _repeated(self, trial: Trial) -> Trial | None:
        calls, aspect = [(trial.call, trial.seed)] * _REPEATS, aspect_of(trial) or Aspect.ERROR
        again = [each for anew in (False, True) for each in self._fuzzer.try_calls(calls, anew=anew)]
        outcomes = {(outcome(each.base, aspect), outcome(each.head, aspect)) for each in again}
        return again[0] if len(outcomes) == 1 and self._key_of(again[0]) == self._key_of(trial) else None
