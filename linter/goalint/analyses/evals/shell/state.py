"""What a shell knows on one path through a script, and which checks each part of that depends on.

    rc=0; ./app || rc=1    # on one path rc is "1", and its causes say that ./app failed; on the other it is "0"

A *check* is a command whose result depends on the code under test, and the *causes* of a value are the checks that it
depends on. Paths whose states are equal are merged. When there are too many, those that agree on their `control` are
joined too, and each value in which they differ becomes a new symbol.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Mapping
from enum import Enum, auto
from typing import NamedTuple

from goalint.analyses.evals.model import PredicateCheck
from goalint.analyses.evals.shell.unknowns import ANY_WORDS, Unknowns, bounds_of
from goalint.base import limits
from goalint.engine.facts import shell as sh

FAILED = -1
"""A status that is not zero, and otherwise unknown."""

FOLDER_TEXT = "/"
"""What `State.files` holds for a folder."""

# The slots of `State.causes`, beside those of variables (their names) and files (their paths).
STATUS = "<status>"  # The causes of the last status.
INPUTS = "<inputs>"  # The causes of the present command's words and input.
REACHED = "<reached>"  # The checks that could have skipped this point, as ./app in `./app && exit 0; …`.
VACANT = "<vacant>"  # The checks that found nothing to check, such as a glob with no match.

# The interpreter's own variables, which it keeps among the script's. The last three are prefixes.
TRAPPED_STATUS = "<trapped>"  # The status that set off the running trap.
CHOSEN_ARM = "<arm>"  # The number of the `case` arm that this path takes.
JOB_STATUS = "<job>"  # Before a background job's id: its status.
TYPED = "<typed>"  # Before a variable's name: `declare` gave it a type, so what is assigned to it becomes unknown.
SOURCED = "<sourced>"  # Before a function's name: it is from another file, so it is reported at the line of its call.


class Influence(Enum):
    """How a check bears on a value or a status."""

    PASSED = auto()
    FAILED = auto()
    OUTPUT = auto()
    """What it printed was used, or it has a bearing in some other way that does not say how it came out."""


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

    Names that start with `<`, such as `CHOSEN_ARM`, hold what the interpreter itself must remember.
    """
    options: frozenset[str]
    functions: Mapping[str, sh.Function]
    traps: Mapping[str, str]
    files: Mapping[str, str | None]
    """What the script wrote, by absolute path, and None for what it removed. Pipes have names that start with `|`."""
    answers: Mapping[Hashable, int]
    """The status of each question that this path has asked, so that a second `[ -f a ]` agrees with the first."""
    causes: Mapping[str, Causes]
    status: int = 0
    jump: Jump | None = None
    loops_left: int = 0
    """What is left of the `2` in `break 2` or `continue 2`."""
    exported: frozenset[str] = frozenset()
    program_ran: bool = False
    """If so, there may be files that the tree does not have."""

    def causes_of(self, slot: str) -> Causes:
        """`slot` is a variable's name, a file's path, or a constant such as `STATUS`."""
        return self.causes.get(slot, NONE)

    def with_causes(self, slot: str, causes: Causes) -> State:
        return self if self.causes_of(slot) == causes else self._replace(causes={**self.causes, slot: causes})

    def adding_causes(self, slot: str, causes: Causes) -> State:
        return self.with_causes(slot, self.causes_of(slot) | causes) if causes else self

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
        return self.status, self.jump, self.loops_left, self.options, functions, frozenset(self.traps.items())

    @property
    def identity(self) -> Hashable:
        return self.control, frozenset(self.variables.items()), frozenset(self.files.items()), self.program_ran


AFTER_SOME_PROGRAM = State({}, frozenset(), {}, {}, {}, {}, {}, program_ran=True)
"""All that is known after commands that were not followed: they may have made any file."""


class Context(NamedTuple):
    """What a command inherits from the constructs around it."""

    stdin: str | None = None
    stdout: str | None = None
    """A name in `State.files`, or None when nobody reads it. So are `stdin` and `stderr`."""
    stderr: str | None = None
    ignores_errors: bool = False
    """`set -e` and the `ERR` trap are suppressed here, as in a condition."""
    call_path: tuple[Hashable, ...] = ()
    """The calls and loop rounds that led here. Each time that a command is reached, it gets unknowns of its own."""
    calls: int = 0
    """How many calls enclose the command. `loops` counts its loops likewise."""
    loops: int = 0
    line: int | None = None
    """The line to report, for text that is not the predicate's own."""

    def within(self, step: Hashable) -> Context:
        return self._replace(call_path=(*self.call_path, step))


def merge(states: list[State], unknowns: Unknowns, origin: Hashable) -> list[State]:
    """Fewer states that stand for all of `states`. With too many, what differs becomes a symbol, keyed by `origin`."""
    if len(states) < 2:
        return states
    exact = len(states) <= limits.EVAL_DISTINCT_ANSWERS
    groups: dict[Hashable, list[State]] = {}
    for state in states:
        groups.setdefault((state.identity, exact and frozenset(state.answers.items())), []).append(state)
    if len(groups) > limits.EVAL_DISTINCT_STATES:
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
        texts = {state.files.get(path, ANY_WORDS) for state in states}  # Here the mark stands for "not written".
        if len(texts) == 1:
            files[path] = first.files[path]
        elif path.startswith("|") or not texts & {None, ANY_WORDS}:
            files[path] = unknowns.text((origin, path))
    return first._replace(
        variables=variables,
        files=files,
        answers={
            key: value for key, value in first.answers.items() if all(s.answers.get(key) == value for s in states)
        },
        causes={slot: NONE.union(*(s.causes_of(slot) for s in states)) for slot in _names(s.causes for s in states)},
        exported=first.exported.union(*(state.exported for state in states)),
        program_ran=any(state.program_ran for state in states),
    )


def _names(mappings: Iterable[Mapping[str, object]]) -> Iterable[str]:
    return dict.fromkeys(name for mapping in mappings for name in mapping)


def _join_words(values: list[tuple[str, ...] | None], unknowns: Unknowns, origin: Hashable) -> tuple[str, ...]:
    """A variable's value after a join: itself if all agree, one symbol if all are scalars, and otherwise any words."""
    if values[0] is not None and len(set(values)) == 1:
        return values[0]
    scalars = [value[0] for value in values if value and len(value) == 1 and ANY_WORDS not in value[0]]
    if len(scalars) < len(values):
        return (ANY_WORDS + unknowns.text(origin),)
    lowest = min((bounds_of(scalar) or (-1, -1))[0] for scalar in scalars)
    return (unknowns.integer(origin, (lowest, math.inf)),)


def bounded(text: str, unknowns: Unknowns, origin: Hashable) -> str:
    """`text`, with what is past the limit on strings as an unknown."""
    return text if len(text) <= limits.STRING_LENGTH * 4 else text[: limits.STRING_LENGTH] + unknowns.text(origin)
