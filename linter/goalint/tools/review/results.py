"""What a review saw. The verdict, the reports and the memory follow from these values alone."""

from __future__ import annotations

from enum import StrEnum
from typing import NamedTuple

from goalint.analyses.claims.same_behaviour import SameBehaviour
from goalint.analyses.cross_run.model import Row
from goalint.base.findings import Level
from goalint.base.places import Gap
from goalint.check.reports.plans import StepRow
from goalint.engine.facts.edits import Operator
from goalint.tools.review.inputs.contract import Contract
from goalint.tools.review.inputs.settings import Settings


class ReviewSeverity(StrEnum):
    """P0 is the gravest, and so sorts first."""

    P0 = "P0"
    P1 = "P1"
    P2 = "P2"
    P3 = "P3"


class MutantFate(StrEnum):
    KILLED = "killed"
    TIMEOUT = "timeout"
    SURVIVED = "survived"
    UNCOVERED = "no-coverage"
    INVALID = "does-not-compile"

    @property
    def is_kill(self) -> bool:
        return self in (MutantFate.KILLED, MutantFate.TIMEOUT)

    @property
    def is_survival(self) -> bool:
        return self in (MutantFate.SURVIVED, MutantFate.UNCOVERED)


class Oracle(StrEnum):
    """A test oracle: a sign of a bug that needs no expected value."""

    PANIC = "panic"
    EXCEPTION = "accidental-exception"
    HANG = "hang"
    SWALLOWED = "swallowed-failure"
    LEAK = "leaked-resource"
    REGRESSION = "regression"
    INJECTION = "injection"


class MutantResult(NamedTuple):
    number: int
    path: str
    line: int
    function: str
    operator: Operator
    change: str
    diff: str
    on_changed_line: bool
    fate: MutantFate
    test: str = ""
    """The test that killed it."""


class KeptTest(NamedTuple):
    """One test function, and what a file needs around it."""

    file: str
    name: str
    code: str
    preamble: tuple[str, ...]
    """Imports and declarations, each of which a file has once."""


class Bug(NamedTuple):
    oracle: Oracle
    severity: ReviewSeverity
    line: int
    message: str
    test: KeptTest | None
    guessed: bool = False
    """No call was found that the function takes, so its arguments may be to blame."""


class ProbeResult(NamedTuple):
    """One adversarial test: a function, against hostile inputs or against the faults of one dependency."""

    number: int
    path: str
    function: str
    kind: str
    target: str
    cases: int
    bugs: tuple[Bug, ...]
    passing: KeptTest | None = None
    """A case that it came through, for those who keep every test."""
    reached: tuple[int, ...] = ()
    """The first line of each changed statement that a case ran."""


class BehaviourDifference(NamedTuple):
    """A call that does one thing on the base and another on the head."""

    line: int
    call: str
    aspect: str
    """`error`, `result`, `effect` on its arguments, or only an error's `message` or a `private-state`."""
    base: str
    head: str
    breaks_a_caller: bool
    """A public function gets values that it is known to take, the base did not crash, and a caller can tell."""
    extreme: bool
    tests: tuple[str, ...]
    """The tests whose own calls differ in the same way."""
    test: KeptTest | None

    @property
    def text(self) -> str:
        return f"{self.call}: the base {self.base}, and the head {self.head}"


class SearchResult(NamedTuple):
    """What came of varying the calls that reach one function."""

    path: str
    function: str
    seeds: int
    """How many of the calls are the tests' own."""
    calls: int
    compared: int
    """How many of them ran on the base too."""
    reached: tuple[int, ...]
    bugs: tuple[Bug, ...]
    differences: tuple[BehaviourDifference, ...]


class ChangedLines(NamedTuple):
    """The first line of each changed statement of a function."""

    path: str
    function: str
    lines: tuple[int, ...]


class Unprobed(NamedTuple):
    path: str
    function: str
    reason: str
    kind: str = "input"


class TestFinding(NamedTuple):
    """A finding of a rule that judges the tests' run on both sides."""

    rule: str
    level: Level
    path: str
    line: int
    test: str
    message: str


class BothWays(NamedTuple):
    """What came of running each side's changed tests on the other side's code."""

    sandbox: str = ""
    cases: int = 0
    rows: tuple[Row, ...] = ()
    findings: tuple[TestFinding, ...] = ()


class Evidence(NamedTuple):
    """All that a review saw. Its fields, and theirs, are the keys of a shard's JSON."""

    range: str
    contract: Contract
    settings: Settings
    sandbox: str
    changed_code: tuple[str, ...]
    briefing: tuple[str, ...] = ()
    mutants: tuple[MutantResult, ...] = ()
    probes: tuple[ProbeResult, ...] = ()
    unprobed: tuple[Unprobed, ...] = ()
    flaky: tuple[str, ...] = ()
    gaps: tuple[Gap, ...] = ()
    plan: str = ""
    """A hash of the change and of the work on it, which shards must agree on."""
    both_ways: BothWays = BothWays()
    steps: tuple[StepRow, ...] = ()
    """What became of each step and criterion of the story."""
    searches: tuple[SearchResult, ...] = ()
    changed_lines: tuple[ChangedLines, ...] = ()
    same_behaviour: SameBehaviour | None = None
    """The change's claim that the code behaves as before."""
    fingerprint: str = ""
    """A hash of the changed code, by which a repeated review is known."""
