"""How a rule is declared."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import NamedTuple

from goalint.base.findings import Finding, Level
from goalint.check.change import Change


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
