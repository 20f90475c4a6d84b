"""Picks from a search's calls those that do one thing on the base and another on the head.

Calls that differ in one aspect, and that run the same changed statements, form a group. A test whose own call is in a
group may pin it.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterator
from typing import NamedTuple

from goalint.base.places import Side
from goalint.tools.review.probes.cases import Stress
from goalint.tools.review.results import BehaviourDifference
from goalint.tools.review.search.fuzzing import Fuzzer, Trial
from goalint.tools.review.search.groups import MINOR, MOST_GROUPS, Groups, Key, aspect_of, cut, outcome, remoteness
from goalint.tools.review.search.model import Aspect
from goalint.tools.review.search.terms import Term

_MOST_SHOWN, _WIDTH = 3, 120
_QUOTED = r"""\d+|'.*'|".*\""""
"""Matches the values in a message."""


class SeedDifferences(NamedTuple):
    """What it means that some seeds themselves differ."""

    unstable: set[Term]
    """The seeds that give another result each time, as their variants will."""
    new_behaviour: set[Term]
    """The tests' own calls that do something else on the base."""
    other_layout: set[str]
    """The functions most of whose seeds differ, as they do when a private field is renamed."""

    @staticmethod
    def of(fuzzer: Fuzzer) -> SeedDifferences:
        differing = [each for each in fuzzer.seeds if aspect_of(each)]
        visible = [each for each in differing if aspect_of(each) is not Aspect.STATE]
        again = fuzzer.try_calls([(each.call, each.seed) for each in visible], anew=True)
        unstable = {old.call for old, new in zip(visible, again, strict=True) if _seen(old) != _seen(new)}
        calls, other = (Counter(each.call.value for each in trials) for trials in (fuzzer.seeds, differing))
        return SeedDifferences(
            unstable,
            {each.call for each in visible if each.seed.test} - unstable,
            {callee for callee, count in other.items() if 2 * count > calls[callee]},
        )


class Differences:
    def __init__(self, fuzzer: Fuzzer, seeds: SeedDifferences, crash_sites: Collection[str], wants_tests: bool) -> None:
        """A crash that is reported as a bug is left out. `wants_tests` asks for a test of each difference."""
        self._fuzzer, self._seeds, self._crash_sites, self._wants_tests = fuzzer, seeds, crash_sites, wants_tests
        self._subjects = fuzzer.harness.subjects
        self._groups = Groups(fuzzer, self._key)

    def _key(self, trial: Trial) -> Key:
        aspect = aspect_of(trial)
        if aspect is None or self._is_noise(trial, aspect):
            return None
        statements = self._fuzzer.statements_in(trial)
        ran = {each.subject for each in statements} or self._fuzzer.subjects_in(trial.head)
        called = (number for number in ran if self._subjects[number].function.definition.name == trial.call.callee)
        return (min(called, default=min(ran)), (aspect, statements)) if ran else None

    def _is_noise(self, trial: Trial, aspect: Aspect) -> bool:
        call, seed, head, base = trial
        differed_before = seed.only_looks and aspect in (Aspect.EFFECT, Aspect.STATE)
        neither_takes_it = base.accidental and (head.error or self._fuzzer.stress_of(call) is Stress.UNDECLARED)
        return bool(
            (head.error and (head.site or head.message) in self._crash_sites)
            or (seed.term in self._seeds.unstable and aspect is not Aspect.ERROR)
            or (aspect is Aspect.STATE and call.value in self._seeds.other_layout)
            or differed_before
            or neither_takes_it
        )

    def of(self, number: int) -> Iterator[BehaviourDifference]:
        """Those that no test's own call shows come first. A remote one is left out once there is a nearer one."""
        fuzzer, shown = self._fuzzer, dict[object, tuple[int, bool]]()
        groups = self._groups.of(number)[: 2 * MOST_GROUPS]
        for group in sorted(groups, key=lambda group: bool(_tests_in(group)))[:MOST_GROUPS]:
            tests, most = _tests_in(group), 1 if aspect_of(group[0]) is Aspect.STATE else _MOST_SHOWN
            nearest = min(shown.values(), default=None) if not tests else None
            if len(shown) >= most or (nearest and nearest < remoteness(fuzzer, group[0])):
                continue
            if (trial := self._groups.smallest(group)) and (aspect := aspect_of(trial)):
                # Calls that fail in the same words are alike, whatever values the words quote.
                errors = tuple(re.sub(_QUOTED, "", each.message) for each in (trial.base, trial.head))
                likeness = errors if any(errors) else trial.call
                if likeness not in shown and not (nearest and nearest < remoteness(fuzzer, trial)):
                    shown[likeness] = remoteness(fuzzer, trial)
                    yield self._described(number, trial, aspect, tests)

    def _described(self, number: int, trial: Trial, aspect: Aspect, tests: tuple[str, ...]) -> BehaviourDifference:
        harness, subject, stress = self._fuzzer.harness, self._subjects[number], self._fuzzer.stress_of(trial.call)
        excused = stress is Stress.UNDECLARED or trial.seed.guarded or aspect in MINOR or trial.base.accidental
        lines = [each.span[0] for each in self._fuzzer.statements_in(trial) if each[:2] == (Side.HEAD, number)]
        return BehaviourDifference(
            min(lines, default=subject.function.definition.site.line),
            cut(harness.shown(trial.call)),
            aspect,
            *_told_apart(trial, aspect),
            breaks_a_caller=not excused,
            extreme=stress is Stress.EXTREME,
            tests=tests,
            test=harness.test(subject, trial.call, trial.base, aspect) if self._wants_tests and not excused else None,
        )


def _seen(trial: Trial) -> tuple[str, ...]:
    return trial.head.result, trial.head.effect, trial.head.message


def _tests_in(group: list[Trial]) -> tuple[str, ...]:
    return tuple(sorted({each.seed.test for each in group if each.is_seed and each.seed.test}))


def _told_apart(trial: Trial, aspect: Aspect) -> tuple[str, str]:
    """What the base and the head did. Long texts are cut to the place where they part."""
    (old_verb, old), (new_verb, new) = outcome(trial.base, aspect), outcome(trial.head, aspect)
    alike = next(
        (n for n, pair in enumerate(zip(old, new, strict=False)) if pair[0] != pair[1]), min(len(old), len(new))
    )
    start = max(0, alike - _WIDTH // 3) if max(len(old), len(new)) > _WIDTH else 0
    mark = "…" if start else ""
    return f"{old_verb} {mark}{cut(old[start:], _WIDTH)}", f"{new_verb} {mark}{cut(new[start:], _WIDTH)}"
