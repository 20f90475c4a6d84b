"""A probe, its cases, and their results, whatever the language.

A probe is a list of calls of one function. The first is plain. In an input probe each other call has a hostile
argument, and in a fault probe a dependency misbehaves. Each call is a `Case`.
"""

from __future__ import annotations

import hashlib
import re
from collections.abc import Mapping, Sequence
from enum import Enum, StrEnum, auto
from typing import Any, NamedTuple, Protocol

from goalint.base.places import Side
from goalint.engine.link.files import Definition
from goalint.tools.review.inputs.dependencies import DependencyKind
from goalint.tools.review.inputs.functions import ChangedFunction
from goalint.tools.review.inputs.platforms import lines_of_other_platforms
from goalint.tools.review.results import KeptTest, Oracle

INPUT, FAULT = "input", "fault"
MARKER = "injected"
"""The file that an injection string creates in the probe's own folder, if something executes it."""

SHELL_INJECTION = f"x$(touch {MARKER})'$(touch {MARKER})'"
SQL_INJECTION = "x' OR '1'='1"
MOST_CASES = 60

_WRITES = (
    r"(?i)write|save|put|post|send|publish|commit|insert|update|delete|exec|store|set|create|charge|notify|enqueue"
)
"""Marks an operation that stores or sends. It is found anywhere in the name, as in `SaveOrder` or `bulk_insert`."""
_RUNS_ON_PURPOSE = r"(?i)cmd|command|script|code|expr|source|sql|query|statement|stmt|args|where|table|column"
"""Marks a parameter that is meant to hold code, such as `sql`."""
_DESTROYS = r"\b(os\.kill|killpg|rmtree|syscall\.Kill|FindProcess|RemoveAll|[Rr]eboot)\(|rm -r"
"""Marks a function that is too dangerous to probe, such as one that calls `rmtree(`."""


class Unprobeable(Exception):
    """The message is the reason."""


class Stress(Enum):
    """How a case differs from the plain call."""

    PLAIN = auto()
    """Nothing hostile. The other cases are compared with it."""
    EDGE_VALUE = auto()
    """Hostile, but an everyday value of its type: empty, zero, negative."""
    EXTREME = auto()
    """Huge, infinite or not a number."""
    UNDECLARED = auto()
    """A None or nil that the signature neither promises to take nor rules out."""
    FAILURE = auto()
    """A dependency raises or returns an error."""
    STALL = auto()
    """A dependency never answers."""
    GARBAGE = auto()
    """A dependency returns empty or malformed data."""


class Value(NamedTuple):
    """An argument, as source code."""

    code: str
    stress: Stress = Stress.EDGE_VALUE


class SwallowCheck(Enum):
    """Which returns, after a dependency has failed, count as swallowing the failure."""

    OFF = auto()
    SAME_RESULT = auto()
    """Only the result of the plain call, after a failed write."""
    ANY_RESULT = auto()
    """Nearly any: the function silently catches every exception, or has an error result that it could have used."""


class Case(NamedTuple):
    """One call, as source code."""

    label: str
    stress: Stress
    setup: tuple[str, ...]
    call: str
    fault_reached: str = ""
    leaked: str = ""
    injected: str = ""
    """These three are conditions to test after the call: the fault was reached, a resource is open, input was run."""
    writes: bool = False
    """The operation that is made to fail stores or sends something."""


class Probe(NamedTuple):
    function: ChangedFunction
    kind: str
    """`INPUT` or `FAULT`."""
    target: str
    """What is varied, for the report: "its arguments", or the name of a dependency."""
    cases: tuple[Case, ...]
    """The plain one comes first."""
    test_file: str
    preamble: tuple[str, ...]
    documentation: str = ""
    """The function's docstring or comment. An error that it names is no bug."""
    private_with_callers: bool = False
    """Its callers may rule some inputs out, so its findings count for less."""
    well_typed: bool = False
    """Every argument is a real value of a declared type."""
    swallow_check: SwallowCheck = SwallowCheck.OFF
    dependency: DependencyKind | None = None
    changed_callee: ChangedFunction | None = None
    """The private function that changed, when `function` is only the way to it."""

    @property
    def changed(self) -> ChangedFunction:
        return self.changed_callee or self.function


class CallEnd(StrEnum):
    RETURNED = "returned"
    RAISED = "raised"
    SPUN = "spun"
    """It used up its processor time, as an endless loop does."""
    BLOCKED = "blocked"
    """It waited past its deadline without computing."""
    UNRUN = "unrun"
    """It did not build, its set-up failed, or it was left out."""


class CallResult(NamedTuple):
    """What happened when a case ran. The process that runs Python's cases replies with these fields by name."""

    end: CallEnd
    error: str = ""
    """The exception's class, or `panic`."""
    message: str = ""
    accidental: bool = False
    """Nothing asked for it: not the project's code, and no parser that refuses malformed text."""
    deliberate: bool = False
    """The project's own code raised it."""
    line: int = 0
    result: str = ""
    failed: bool = False
    """It returned an error."""
    fault_reached: bool = False
    leaked: bool = False
    injected: bool = False
    logged: bool = False
    """It printed, logged or warned."""
    effect: str = ""
    """What its arguments are afterwards."""
    state: str = ""
    """Its result and its arguments with their private fields, if they have any."""
    site: str = ""
    """The innermost `path:line` of the project that an error passed through."""
    lazy: str = ""
    """Its result did nothing until it was made to `iterate` or `await`."""
    edges: Sequence[int] = ()
    last: int = 0
    """The edges that it took in changed functions, and the last place (`inputs/statements.py`). In a probe, lines."""

    @staticmethod
    def of(reply: Mapping[str, Any]) -> CallResult:
        return CallResult(**{**reply, "end": CallEnd(reply["end"])})


class Prober(Protocol):
    """Writes the probes of one project, in its language."""

    def plan(self, function: ChangedFunction) -> list[Probe]:
        """Raises `Unprobeable`."""

    def open(self, side: Side, probes: Sequence[Probe]) -> Observer:
        """Prepares a copy of the base or the head to run these probes."""

    def test(self, probe: Probe, case: Case, seen: CallResult, oracle: Oracle | None) -> KeptTest:
        """A test that fails for as long as the case shows the bug that `oracle` names."""


class Observer(Protocol):
    """Runs cases on a copy of the base or the head."""

    def observe(self, probe: Probe, case: Case, cpu_seconds: int) -> CallResult: ...

    def close(self) -> object: ...


def is_write(operation: str) -> bool:
    return bool(re.search(_WRITES, operation.rpartition(".")[2]))


def is_special_method(name: str) -> bool:
    """Whether Python itself calls it, and expects some exceptions from it, as with `__getitem__`."""
    return bool(re.fullmatch(r"__(?!init__|call__)\w+__", name))


def runs_on_purpose(parameter: str) -> bool:
    """Whether a parameter is meant to be code, so that running it is no injection."""
    return bool(re.search(_RUNS_ON_PURPOSE, parameter))


def why_not_to_call(function: ChangedFunction) -> str | None:
    if function.lines[0] in lines_of_other_platforms(function.definition):
        return "it is for another operating system"
    return "it signals processes or deletes whole folders" if is_destructive(function.definition) else None


def is_destructive(definition: Definition) -> bool:
    """The user later runs a kept test with no sandbox, and an empty path or a process id of -1 would reach too far."""
    return bool(re.search(_DESTROYS, definition.file.source(definition.at)))


def require_callable(function: ChangedFunction) -> None:
    if reason := why_not_to_call(function):
        raise Unprobeable(reason)


def slug(text: str) -> list[str]:
    """Words for the name of a test: `n = -1` gives `n`, `minus`, `1`."""
    spelt = re.sub(r"(?<![\w)])-(?=\d)", "minus ", re.sub(r"""(''|""|\[\]|\{\}|= \(\))(?!\w)""", " empty ", text))
    return re.findall(r"[A-Za-z0-9]+", spelt)[:6]


def stamp(*code: str) -> str:
    """A word for the name of a test that is too long to spell."""
    return hashlib.sha256(ascii(code).encode()).hexdigest()[:6]
