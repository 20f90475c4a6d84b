"""What a review of a plan reports: challenges (its findings), strengths, assumptions and a verdict."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum

from goalint.analyses.plans.document import Passage
from goalint.analyses.plans.purposes import Purpose
from goalint.base.places import Gap, Step

_HIGHS_TO_REVISE = 3


class Dimension(StrEnum):
    """An aspect on which a plan is reviewed."""

    INTEGRATION = "integration"
    EDGE_CASES = "edge-cases"
    SECURITY = "security"
    SCALABILITY = "scalability"
    ERRORS = "error-propagation"


class Severity(StrEnum):
    CRITICAL = "CRITICAL"
    HIGH = "HIGH"
    MEDIUM = "MEDIUM"
    LOW = "LOW"


class PlanVerdict(StrEnum):
    REVISE = "REVISE"
    HARDEN = "HARDEN"
    PROCEED = "PROCEED"

    @property
    def exit_code(self) -> int:
        return {PlanVerdict.REVISE: 1, PlanVerdict.HARDEN: 3, PlanVerdict.PROCEED: 0}[self]


class Mode(StrEnum):
    FULL = "full"
    QUICK = "quick"
    SECURITY = "security"
    AUTO = "auto"


@dataclass(frozen=True)
class Scale:
    """What a fault comes to as the load grows."""

    tenfold: str
    hundredfold: str


@dataclass(frozen=True)
class Challenge:
    """One finding: what goes wrong if the quoted passage is built as written."""

    kind: str
    dimension: Dimension
    severity: Severity
    passage: Passage
    attack: str
    """How the step fails, in a sentence or two."""
    remedy: str
    evidence: tuple[Step, ...] = ()
    also: tuple[int, ...] = ()
    """The plan's other lines with the same fault."""
    source: str = "rule"
    """`rule`, or `model` when a language model found it."""
    id: str = ""
    impact: str = ""
    """Who or what is harmed when it happens."""
    scale: Scale | None = None

    @property
    def is_question(self) -> bool:
        """It is the stock question of a dimension in which nothing was found."""
        return self.kind == "question"

    def repeats(self, other: Challenge) -> bool:
        """Whether it is a model's finding on the same dimension and line as a rule's."""
        is_same_place = self.passage.path == other.passage.path and self.passage.line in (
            other.passage.line,
            *other.also,
        )
        return (self.source, other.source) == ("model", "rule") and self.dimension is other.dimension and is_same_place

    def with_lines(self, passages: Iterable[Passage]) -> Challenge:
        """The same finding, standing for these passages too."""
        lines = {each.line for each in passages if each.path == self.passage.path}
        return replace(self, also=tuple(sorted(lines - {self.passage.line})))


@dataclass(frozen=True)
class Strength:
    """A concern that the plan raises and answers."""

    kind: str
    dimension: Dimension
    passage: Passage
    note: str

    @classmethod
    def answering(cls, kind: str, dimension: Dimension, step: Passage, answer: Passage) -> Strength:
        how = "is a stated non-goal" if answer.purpose is Purpose.NON_GOAL else "is answered"
        return cls(kind, dimension, answer, f"The {kind} risk of line {step.line} {how}.")


Observation = Challenge | Strength


@dataclass(frozen=True)
class Assumption:
    passage: Passage
    stated: bool
    """The plan calls it one. Otherwise it is something that a step takes for granted."""


@dataclass(frozen=True)
class Consultation:
    """What came of asking a language model."""

    kept: tuple[Challenge, ...] = ()
    dropped: tuple[str, ...] = ()
    """Why each other finding was dropped."""
    failure: str = ""


@dataclass(frozen=True)
class Coverage:
    """How much of a plan the rules could examine."""

    sentences: int
    blocks: int
    """The blocks of Go, Python, shell and SQL that were analysed."""
    names: int
    """The files and symbols that were looked up in the repository."""
    unread: Mapping[str, int]
    """How many other blocks there are, by what they are."""


@dataclass(frozen=True)
class PlanReview:
    path: str
    mode: Mode
    dimensions: tuple[Dimension, ...]
    skipped: Mapping[Dimension, str]
    challenges: tuple[Challenge, ...]
    """Those that are shown, the gravest first."""
    omitted: tuple[Challenge, ...]
    strengths: tuple[Strength, ...]
    assumptions: tuple[Assumption, ...]
    sensitive: tuple[str, ...]
    """Which of authentication, cryptography and payment it touches."""
    requirements: str | None
    gaps: tuple[Gap, ...]
    consultation: Consultation | None
    coverage: Coverage

    @property
    def findings(self) -> list[Challenge]:
        return [each for each in self.challenges if not each.is_question]

    @property
    def questions(self) -> list[Challenge]:
        return [each for each in self.challenges if each.is_question]

    def count(self, severity: Severity, dimension: Dimension | None = None) -> int:
        found = (*self.challenges, *self.omitted)
        return sum(each.severity is severity and dimension in (None, each.dimension) for each in found)

    @property
    def verdict(self) -> PlanVerdict:
        highs = [each for each in (*self.challenges, *self.omitted) if each.severity is Severity.HIGH]
        distinct = [each for each in highs if not any(map(each.repeats, highs))]
        if self.count(Severity.CRITICAL) or len(distinct) >= _HIGHS_TO_REVISE:
            return PlanVerdict.REVISE
        return PlanVerdict.HARDEN if distinct else PlanVerdict.PROCEED
