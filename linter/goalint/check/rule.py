"""How a rule is declared."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from enum import Enum
from typing import NamedTuple

from goalint.base.findings import Finding, Level
from goalint.check.change import Change


class Judges(Enum):
    """What a rule judges, where that changes how a check runs it."""

    CODE = "code"
    WAIVERS = "waivers"
    """What suppressions and baselines did to other rules' findings. It runs after those rules."""
    REMOVALS = "removals"
    """Whether claimed keys are gone. Only when such a rule is chosen are statuses reported, and can one exit with 3."""
    CLAIMED_KEYS = "claimed keys"
    """Whether a message's keys and counts are true. In a commit hook, HEAD's own change counts too."""
    CLAIMED_ITEMS = "claimed items"
    """What became of the items of another metric. Only when such a rule is chosen can an unproven one exit with 3."""
    CLAIMED_BEHAVIOUR = "claimed behaviour"
    """Whether a message's new behaviour is there. HEAD's change counts too, but only when the commit amends it."""
    PLANS = "plans"
    """Whether a plan's steps are done. Only when such a rule is chosen does the report show their table."""


class Rule(NamedTuple):
    """A rule's declaration. It feeds `explain`, the docs and SARIF."""

    id: str
    name: str
    level: Level
    doc: str
    compares: bool
    """It needs a base to compare with, so it is off under `check --all`."""
    run: Callable[[Change], Iterable[Finding]]
    judges: Judges = Judges.CODE
    once_per_key: bool = False
    """Its findings about one key are waived one by one, and those that are left are reported as one."""
    declarable: bool = False
    """A finding of it is an error only when its `loss` blocks, and the change does not declare that."""
    prepare: Callable[[Change], None] | None = None
    """It starts slow work in another process. It is called before any rule runs, and its rule runs after the others."""

    @property
    def summary(self) -> str:
        return " ".join(self.doc.split("\n\n")[0].split())


def rule(
    id: str,
    name: str,
    *,
    level: Level,
    compares: bool = True,
    judges: Judges = Judges.CODE,
    once_per_key: bool = False,
    declarable: bool = False,
    prepare: Callable[[Change], None] | None = None,
) -> Callable[[Callable[[Change], Iterable[Finding]]], Rule]:
    """Declares a rule. The function's docstring is its manual page, and `level` its highest level.

    A rule that can judge one tree by itself says `compares=False`, and then also runs under `check --all`.
    """

    def declare(run: Callable[[Change], Iterable[Finding]]) -> Rule:
        lines = (run.__doc__ or name).strip().split("\n")
        indent = min((len(line) - len(line.lstrip()) for line in lines[1:] if line.strip()), default=0)
        doc = "\n".join([lines[0], *(line[indent:] for line in lines[1:])])
        return Rule(id, name, level, doc, compares, run, judges, once_per_key, declarable, prepare)

    return declare
