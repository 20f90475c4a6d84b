"""What came of running an eval."""

from __future__ import annotations

from enum import StrEnum
from typing import NamedTuple

from goalint.analyses.evals.model import Predicate
from goalint.analyses.runners.mutant import Mutant


class EvalOptions(NamedTuple):
    wrapper: str | None = None
    """The user's own sandbox command, from `--sandbox`."""
    no_sandbox: bool = False
    timeout: float = 300
    """The seconds that one predicate may take."""
    max_mutants: int = 20


class Grade(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    TIMED_OUT = "timed out"
    UNGRADED = "ungraded"
    """Only a reader can say whether its output is what the eval's prose asks for."""


class PredicateResult(NamedTuple):
    """One predicate's result on one tree."""

    predicate: Predicate
    grade: Grade
    status: int
    output: str
    seconds: float


class EvalRun(NamedTuple):
    """One eval's result on one tree."""

    answers: tuple[PredicateResult, ...]

    @property
    def failure(self) -> PredicateResult | None:
        return next((each for each in self.answers if each.grade in (Grade.FAILED, Grade.TIMED_OUT)), None)

    @property
    def grade(self) -> Grade:
        if failure := self.failure:
            return failure.grade
        return Grade.UNGRADED if any(each.grade is Grade.UNGRADED for each in self.answers) else Grade.PASSED

    def agrees_with(self, head: EvalRun, *, guards: bool = True) -> bool:
        """Whether each predicate passes, or is ungraded with the same result as in `head`.

        Without `guards`, the predicates that are regression guards are left out.
        """
        return all(
            own.grade is Grade.PASSED
            or (own.grade is other.grade is Grade.UNGRADED and (own.status, own.output) == (other.status, other.output))
            for own, other in zip(self.answers, head.answers, strict=True)
            if guards or not own.predicate.is_guard
        )


class EvalResult(NamedTuple):
    """One eval on every tree."""

    path: str
    is_new: bool
    head: EvalRun
    base: EvalRun | None
    """None when there is no base."""
    empty: EvalRun
    """On a tree that has nothing but the evals."""
    killed: tuple[Mutant, ...] = ()
    survived: tuple[Mutant, ...] = ()

    @property
    def is_guard(self) -> bool:
        """Whether it only guards against regressions, and so may pass on the base."""
        return all(answer.predicate.is_guard for answer in self.head.answers)
