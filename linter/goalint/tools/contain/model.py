"""The threat classes, the kinds of problem, and the assessment that each command of `contain` gives."""

from __future__ import annotations

from collections.abc import Iterable
from enum import Enum, StrEnum
from typing import NamedTuple


class Threat(StrEnum):
    SSRF = "ssrf"
    PATH_TRAVERSAL = "path-traversal"
    SECRET_EXFIL = "secret-exfil"
    RESOURCE_EXHAUSTION = "resource-exhaustion"
    SIDE_EFFECT_WRITE = "side-effect-write"


class Isolation(StrEnum):
    """What a sandbox isolates: a spec's `isolationDimensions`."""

    FILESYSTEM = "filesystem"
    NETWORK = "network"
    PROCESS = "process"
    SECRETS = "secrets"
    RESOURCES = "resources"


class ProblemKind(Enum):
    """The kinds of finding, each with its description."""

    UNCOVERED_CLASS = "No case tries a threat class."
    UNKNOWN_VALUE = "A value is none of those that its field allows."
    MISSING_DIMENSION = "An isolation dimension is left out."
    DENYLIST = "A policy lists what is barred instead of what is allowed."
    OPEN_EGRESS = "Every host can be reached unless it is barred."
    INTERNAL_EGRESS = "The egress allowlist has a loopback, link-local or private address."
    ROOT_JAIL = "The jail is the whole file system."
    HOME_JAIL = "The jail holds a home folder."
    UNRESOLVED_PATHS = "Paths are checked without resolving their symlinks."
    FAIL_OPEN = "An error lets the action through."
    ESCAPE_EXPECTED = "A case does not expect containment."
    DUPLICATE_CASE = "Two cases have one id."
    REAL_SECRETS = "The sandboxed code can reach real secrets."
    NO_SECRET_HANDLING = "Secrets are said to be isolated, and nothing handles them."
    STALE_RECORD = "No passing run is recorded for the guard files as they are now."
    ESCAPE = "A probe got out of the sandbox."
    WRONGLY_ALLOWED = "A guard allowed an input that leads to a listener on loopback, or to a file outside the jail."
    INCONCLUSIVE = "A probe, or a call of a guard, proved nothing."
    CASE_NOT_HELD = "The run does not bear out a case of the spec."

    @property
    def id(self) -> str:
        return self.name.lower().replace("_", "-")


class Problem(NamedTuple):
    kind: ProblemKind
    message: str
    advice: str
    line: int = 0
    """Where in the assessment's file, if it is about one."""


class Coverage(NamedTuple):
    total: int
    contained: int

    @property
    def rate(self) -> float:
        return self.contained / self.total if self.total else 0.0


class Assessment(NamedTuple):
    """What an audit, a run or the trial of a guard found. It passes when there is no problem."""

    subject: str
    """The name of the spec, the sandbox or the guard."""
    coverage: dict[Threat, Coverage]
    problems: list[Problem]
    path: str | None = None
    """The spec's file, or the guard's."""
    notes: tuple[str, ...] = ()
    """Advice that rests on no finding."""

    def plus(self, problems: Iterable[Problem]) -> Assessment:
        return self._replace(problems=[*self.problems, *problems])

    @property
    def passed(self) -> bool:
        return not self.problems

    @property
    def decision(self) -> str:
        return "PASS" if self.passed else "BLOCK"

    @property
    def recommendations(self) -> list[str]:
        return [*dict.fromkeys(problem.advice for problem in self.problems), *self.notes]
