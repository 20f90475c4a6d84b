"""What a shell knows on one path through a script, and which checks each piece of it goes back to."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Mapping
from enum import Enum, auto
from typing import NamedTuple

from goalint.analyses.evals.model import Check
from goalint.analyses.evals.shell.unknowns import LOOSE, Unknowns, bounds_of
from goalint.base import limits
from goalint.engine.facts import shell as sh

FAILED = -1
"""A status that is not zero, and otherwise unknown."""

STATUS, USED, GUARD, VACANT = "<status>", "<used>", "<guard>", "<vacant>"
"""Slots of `State.causes`: the last status; the words of the command at hand; the exits that were not taken; and the
checks that found nothing to check. A variable's slot is its name, and a file's is its path."""


class Way(Enum):
    """How a check came to matter."""

    HELD = auto()
    FAILED = auto()
    OUTPUT = auto()


Causes = frozenset[tuple[Check, Way]]
NONE: Causes = frozenset()


class Jump(Enum):
    EXIT = auto()
    RETURN = auto()
    BREAK = auto()
    CONTINUE = auto()


class State(NamedTuple):
    """No mapping in it is ever changed in place."""

    variables: Mapping[str, tuple[str, ...]]
    """A scalar has one element and an unset variable none. Any other name comes from the environment."""
    options: frozenset[str]
    functions: Mapping[str, sh.Function]
    traps: Mapping[str, str]
    files: Mapping[str, str | None]
    """What the script wrote, by absolute path, and None for what it removed. Pipes have names that start with `|`."""
    answers: Mapping[Hashable, int]
    """The questions that were already settled on this path."""
    causes: Mapping[str, Causes]
    status: int = 0
    jump: Jump | None = None
    levels: int = 0
    """How many loops a `break` or `continue` still has to leave."""
    exported: frozenset[str] = frozenset()
    disturbed: bool = False
    """A program has run, and may have made files that the tree does not have."""

    def why(self, slot: str) -> Causes:
        return self.causes.get(slot, NONE)

    def because(self, slot: str, causes: Causes) -> State:
        return self if self.why(slot) == causes else self._replace(causes={**self.causes, slot: causes})

    def also(self, slot: str, causes: Causes) -> State:
        return self.because(slot, self.why(slot) | causes) if causes else self

    def ending(self, status: int, causes: Causes = NONE) -> State:
        return self._replace(status=status).because(STATUS, causes)

    def holding(self, name: str, words: tuple[str, ...], causes: Causes = NONE) -> State:
        return self._replace(variables={**self.variables, name: words}).because(name, causes)

    def answered(self, question: Hashable, status: int) -> State:
        return self._replace(answers={**self.answers, question: status})

    def without_file(self, name: str) -> State:
        files = {path: text for path, text in self.files.items() if path != name}
        return self._replace(files=files, causes={slot: why for slot, why in self.causes.items() if slot != name})

    @property
    def folder(self) -> str:
        return "".join(self.variables["PWD"])

    @property
    def course(self) -> Hashable:
        """What two states must share to be followed as one."""
        functions = frozenset((name, id(function)) for name, function in self.functions.items())
        return self.status, self.jump, self.levels, self.options, functions, frozenset(self.traps.items())

    @property
    def identity(self) -> Hashable:
        return self.course, frozenset(self.variables.items()), frozenset(self.files.items()), self.disturbed


class Frame(NamedTuple):
    """What a command inherits from the constructs around it."""

    stdin: str | None = None
    stdout: str | None = None
    """A name in `State.files`, or None when nobody reads it. So are `stdin` and `stderr`."""
    stderr: str | None = None
    exempt: bool = False
    """`set -e` is off here, as in a condition."""
    trail: tuple[Hashable, ...] = ()
    """The calls and rounds that led here, which tell apart the unknowns of one command."""
    calls: int = 0
    loops: int = 0
    line: int | None = None
    """The line to report, for text that is not the predicate's own."""

    def within(self, step: Hashable) -> Frame:
        return self._replace(trail=(*self.trail, step))


_DISTINCT_ANSWERS = 6
_DISTINCT_STATES = 24


def merge(states: list[State], unknowns: Unknowns, origin: Hashable) -> list[State]:
    """Fewer states that stand for all of `states`. When there are too many, what differs becomes unknown."""
    if len(states) < 2:
        return states
    exact = len(states) <= _DISTINCT_ANSWERS
    groups: dict[Hashable, list[State]] = {}
    for state in states:
        groups.setdefault((state.identity, exact and frozenset(state.answers.items())), []).append(state)
    if len(groups) > _DISTINCT_STATES:
        groups = {}
        for state in states:
            groups.setdefault(state.course, []).append(state)
    return [join(group, unknowns, origin) for group in groups.values()]


def join(states: list[State], unknowns: Unknowns, origin: Hashable) -> State:
    """One state that stands for several on the same course."""
    first = states[0]
    if len(states) == 1:
        return first
    variables = {
        name: _join_words([state.variables.get(name) for state in states], unknowns, (origin, name))
        for name in _names(state.variables for state in states)
    }
    files: dict[str, str | None] = {}
    for path in _names(state.files for state in states):
        texts = {state.files.get(path, LOOSE) for state in states}
        if len(texts) == 1:
            files[path] = first.files[path]
        elif path.startswith("|") or not texts & {None, LOOSE}:
            files[path] = unknowns.text((origin, path))
    return first._replace(
        variables=variables,
        files=files,
        answers={
            key: value for key, value in first.answers.items() if all(s.answers.get(key) == value for s in states)
        },
        causes={slot: NONE.union(*(s.why(slot) for s in states)) for slot in _names(s.causes for s in states)},
        exported=first.exported.union(*(state.exported for state in states)),
        disturbed=any(state.disturbed for state in states),
    )


def _names(mappings: Iterable[Mapping[str, object]]) -> Iterable[str]:
    return dict.fromkeys(name for mapping in mappings for name in mapping)


def _join_words(values: list[tuple[str, ...] | None], unknowns: Unknowns, origin: Hashable) -> tuple[str, ...]:
    if values[0] is not None and len(set(values)) == 1:
        return values[0]
    scalars = [value[0] for value in values if value and len(value) == 1 and LOOSE not in value[0]]
    if len(scalars) < len(values):
        return (LOOSE + unknowns.text(origin),)
    lowest = min((bounds_of(scalar) or (-1, -1))[0] for scalar in scalars)
    return (unknowns.integer(origin, (lowest, math.inf)),)


def bounded(text: str, unknowns: Unknowns, origin: Hashable) -> str:
    """`text`, with what is past the limit on strings as an unknown."""
    return text if len(text) <= limits.STRING_LENGTH * 4 else text[: limits.STRING_LENGTH] + unknowns.text(origin)
