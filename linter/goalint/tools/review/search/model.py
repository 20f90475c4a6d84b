"""What a search works with, whatever the language."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import NamedTuple, Protocol

from goalint.analyses.runners.model import FullRun, Runner
from goalint.base.places import Side
from goalint.tools.review.probes.cases import CallResult
from goalint.tools.review.results import KeptTest, Oracle
from goalint.tools.review.search.subjects import Subject
from goalint.tools.review.search.terms import Term

CARVING_SECONDS = 1.5
"""How long the tests may run while their calls are recorded."""
_SLOW_SECONDS = 0.02
"""A slower test is recorded last, since time may run out in it."""
_MOST_TESTS, _MOST_RELATED = 150, 20


class Seed(NamedTuple):
    """A call that the search starts from."""

    term: Term
    test: str | None = None
    """The test that made it. None when it comes from the function's signature."""
    returned: bool = True
    direct: bool = True
    """A test made it, and not the project's own code on a test's behalf."""
    guarded: bool = False
    """It calls a function whose callers may rule some inputs out, as a private one's do."""
    documentation: str = ""
    only_looks: bool = False
    """It reaches no changed function itself, but looks at an object that one has had a part in."""


class Aspect(StrEnum):
    """What differs between two results of one call, the gravest first."""

    ERROR = "error"
    RESULT = "result"
    EFFECT = "effect"
    MESSAGE = "message"
    STATE = "private-state"


class Harness(Protocol):
    """Makes calls on the base and on the head of one Python project or Go package.

    It is made on the main thread, which alone may read the repository.
    """

    subjects: Sequence[Subject]

    def prepare(self) -> None:
        """Does what needs no test to have run. Raises `Unprobeable`."""

    def choose_tests(self, runner: Runner, baseline: FullRun) -> None:
        """Is called on the runner's thread, once the suite has passed. It is not called if there is none."""

    def seeds(self) -> list[Seed]: ...

    def run(self, side: Side, calls: Sequence[Term], cpu: float, seconds: float, anew: bool) -> list[CallResult]:
        """One result for each call. `cpu` limits each call, and `seconds` the whole.

        No state lasts from one run to the next, except what loading the code made. With `anew`, that is made again.
        """

    def shown(self, call: Term) -> str:
        """The call as source code, in one line."""

    def test(self, subject: Subject, call: Term, wanted: CallResult, about: Oracle | Aspect) -> KeptTest | None:
        """A test that fails while the call shows this bug, or differs in this aspect from the `wanted` result."""

    def close(self) -> None: ...


def quick_tests(baseline: FullRun, related: Iterable[str]) -> list[str]:
    """The tests to record: those that reach a changed function, and then others that may make its objects."""
    chosen, spent = list[str](), 0.0
    for test in dict.fromkeys([*baseline.reaching, *itertools.islice(related, _MOST_RELATED)]):
        seconds = baseline.seconds.get(test, 0)
        if len(chosen) < _MOST_TESTS and (spent + seconds < CARVING_SECONDS / 4 or not chosen):
            chosen.append(test)
            spent += seconds
    return sorted(chosen, key=lambda test: baseline.seconds.get(test, 0) > _SLOW_SECONDS)
