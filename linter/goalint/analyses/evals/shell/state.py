"""What a shell knows on one path through a script, and which checks each part of that depends on.

    rc=0; ./app || rc=1    # on one path rc is "1", and its causes say that ./app failed; on the other it is "0"

Paths whose states are equal are merged. When there are too many, those that agree on their `control` are joined too,
and each value in which they differ becomes a new symbol.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Mapping
from enum import Enum, auto
from typing import NamedTuple

from goalint.analyses.evals.model import PredicateCheck
from goalint.analyses.evals.shell.unknowns import SPREAD, Unknowns, bounds_of
from goalint.base import limits
from goalint.engine.facts import shell as sh

FAILED = -1
"""A status that is not zero, and otherwise unknown."""

STATUS, USED, GUARD, VACANT = "<status>", "<used>", "<guard>", "<vacant>"
"""Slots of `State.causes`, beside those of variables (their names) and files (their paths).

STATUS has the causes of the last status, and USED those of the present command's words and input. GUARD has the checks
that could have ended the script before this point, and VACANT those that found nothing to check.
"""


class Influence(Enum):
    """How a check bears on a value or a status."""

    HELD = auto()
    FAILED = auto()
    OUTPUT = auto()
    """What it printed was used, whatever its status."""


Causes = frozenset[tuple[PredicateCheck, Influence]]
NONE: Causes = frozenset()


class Jump(Enum):
    """Why a path skips the commands that follow."""

    EXIT = auto()
    RETURN = auto()
    BREAK = auto()
    CONTINUE = auto()


class State(NamedTuple):
    """The shell on one path. No mapping in it is ever changed in place."""

    variables: Mapping[str, tuple[str, ...]]
    """A scalar has one element and an unset variable none. Any other name comes from the environment.

    Names in angle brackets, such as `<local 1>x` and `<trapped>`, hold what the interpreter itself must remember.
    """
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
        """The causes of what is in `slot`."""
        return self.causes.get(slot, NONE)

    def with_causes(self, slot: str, causes: Causes) -> State:
        return self if self.why(slot) == causes else self._replace(causes={**self.causes, slot: causes})

    def adding_causes(self, slot: str, causes: Causes) -> State:
        return self.with_causes(slot, self.why(slot) | causes) if causes else self

    def with_status(self, status: int, causes: Causes = NONE) -> State:
        return self._replace(status=status).with_causes(STATUS, causes)

    def with_variable(self, name: str, words: tuple[str, ...], causes: Causes = NONE) -> State:
        return self._replace(variables={**self.variables, name: words}).with_causes(name, causes)

    def answered(self, question: Hashable, status: int) -> State:
        return self._replace(answers={**self.answers, question: status})

    def without_file(self, name: str) -> State:
        files = {path: text for path, text in self.files.items() if path != name}
        return self._replace(files=files, causes={slot: why for slot, why in self.causes.items() if slot != name})

    @property
    def folder(self) -> str:
        return "".join(self.variables["PWD"])

    @property
    def control(self) -> Hashable:
        """What two states must share to be followed as one."""
        functions = frozenset((name, id(function)) for name, function in self.functions.items())
        return self.status, self.jump, self.levels, self.options, functions, frozenset(self.traps.items())

    @property
    def identity(self) -> Hashable:
        return self.control, frozenset(self.variables.items()), frozenset(self.files.items()), self.disturbed


class Context(NamedTuple):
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

    def within(self, step: Hashable) -> Context:
        return self._replace(trail=(*self.trail, step))


_DISTINCT_ANSWERS = 6
"""Up to this many states, those that differ only in their answers stay apart."""
_DISTINCT_STATES = 24
"""Past this many different states, their values are joined."""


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
            groups.setdefault(state.control, []).append(state)
    return [join(group, unknowns, origin) for group in groups.values()]


def join(states: list[State], unknowns: Unknowns, origin: Hashable) -> State:
    """One state that stands for several with the same `control`."""
    first = states[0]
    if len(states) == 1:
        return first
    variables = {
        name: _join_words([state.variables.get(name) for state in states], unknowns, (origin, name))
        for name in _names(state.variables for state in states)
    }
    files: dict[str, str | None] = {}
    for path in _names(state.files for state in states):
        texts = {state.files.get(path, SPREAD) for state in states}
        if len(texts) == 1:
            files[path] = first.files[path]
        elif path.startswith("|") or not texts & {None, SPREAD}:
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
    scalars = [value[0] for value in values if value and len(value) == 1 and SPREAD not in value[0]]
    if len(scalars) < len(values):
        return (SPREAD + unknowns.text(origin),)
    lowest = min((bounds_of(scalar) or (-1, -1))[0] for scalar in scalars)
    return (unknowns.integer(origin, (lowest, math.inf)),)


def bounded(text: str, unknowns: Unknowns, origin: Hashable) -> str:
    """`text`, with what is past the limit on strings as an unknown."""
    return text if len(text) <= limits.STRING_LENGTH * 4 else text[: limits.STRING_LENGTH] + unknowns.text(origin)
