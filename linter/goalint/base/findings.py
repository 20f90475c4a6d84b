"""What a rule declares, and what it reports."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from enum import StrEnum
from typing import TYPE_CHECKING, NamedTuple

from goalint.base.places import Side, Site, Step

if TYPE_CHECKING:
    from goalint.check.change import Change


class Level(StrEnum):
    NOTE = "note"
    WARNING = "warning"
    ERROR = "error"

    @property
    def rank(self) -> int:
        return ("note", "warning", "error").index(self.value)


class Confidence(StrEnum):
    LOW = "low"
    MEDIUM = "medium"
    HIGH = "high"


class Finding(NamedTuple):
    """One fault, as a rule reports it."""

    site: Site
    message: str
    evidence: Sequence[Step] = ()
    key: str | None = None
    """The environment key that it concerns."""
    level: Level | None = None
    """A level below the rule's own, for a fault that is not proved or rests on an inferred claim."""
    confidence: Confidence = Confidence.HIGH
    label: str = ""
    """A few words to print under the marked source."""
    help: str = ""
    """What to write instead."""
    side: Side = Side.HEAD
    """`BASE` when `site` is in something that the change deleted."""
    subject: str = ""
    """What it is about, such as a test's name. It keeps the fingerprint steady when lines move."""


class Rule(NamedTuple):
    """A rule's declaration. It feeds `explain`, the docs and SARIF."""

    id: str
    name: str
    level: Level
    doc: str
    compares: bool
    run: Callable[[Change], Iterable[Finding]]

    @property
    def summary(self) -> str:
        return " ".join(self.doc.split("\n\n")[0].split())


def rule(
    id: str, name: str, *, level: Level, compares: bool = True
) -> Callable[[Callable[[Change], Iterable[Finding]]], Rule]:
    """Declares a rule. The function's docstring is its manual page, and `level` its highest level.

    A rule that can judge one tree by itself says `compares=False`, and then also runs under `check --all`.
    """

    def declare(run: Callable[[Change], Iterable[Finding]]) -> Rule:
        lines = (run.__doc__ or name).strip().split("\n")
        indent = min((len(line) - len(line.lstrip()) for line in lines[1:] if line.strip()), default=0)
        doc = "\n".join([lines[0], *(line[indent:] for line in lines[1:])])
        return Rule(id, name, level, doc, compares, run)

    return declare
