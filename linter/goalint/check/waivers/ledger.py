"""Decides which findings are waived, and remembers what each waiver did for the rules that judge waivers."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import StrEnum
from typing import TYPE_CHECKING, NamedTuple

from goalint.base.findings import Finding, Level
from goalint.base.places import Side, Site
from goalint.check.rule import Rule
from goalint.check.waivers.suppressions import Suppression, Suppressions

if TYPE_CHECKING:
    from goalint.check.change import Change
    from goalint.check.waivers.baseline import Baseline


class Kind(StrEnum):
    SUPPRESSED = "suppressed"
    BASELINED = "baselined"
    APPROVED = "approved"


class Waiver(NamedTuple):
    kind: Kind
    reason: str
    site: Site | None = None


class Refusal(NamedTuple):
    """A waiver that the change wrote for an error of its own."""

    waiver: Waiver
    rule: Rule
    finding: Finding


class Ledger:
    def __init__(
        self, change: Change, installed: Callable[[], list[Rule]] = list, baseline: Baseline | None = None
    ) -> None:
        self.suppressions = Suppressions(change)
        self.baseline = baseline
        self.refusals: list[Refusal] = []
        self.used: set[Suppression] = set()
        self.installed = installed
        """Lists the installed rules, which means importing them all."""

    def waiver_for(self, rule: Rule, level: Level, finding: Finding, fingerprint: str) -> Waiver | None:
        """What sets this finding apart, if anything does. A new waiver does not silence an error."""
        offers = sorted(self._offers(rule, finding, fingerprint), key=lambda offer: offer[1])
        if not offers:
            return None
        waiver, is_new = offers[0]
        if is_new and level is Level.ERROR:
            self.refusals += [Refusal(waiver, rule, finding) for waiver, _ in offers]
            return None
        return waiver

    def matching(self, rule: Rule, finding: Finding) -> list[Suppression]:
        nearby = self.suppressions.at(finding.site.path) if finding.side is Side.HEAD else []
        return [each for each in nearby if each.names(rule) and each.covers(finding.site)]

    def _offers(self, rule: Rule, finding: Finding, fingerprint: str) -> Iterator[tuple[Waiver, bool]]:
        for suppression in self.matching(rule, finding):
            self.used.add(suppression)
            if suppression.reason:
                yield Waiver(Kind.SUPPRESSED, suppression.reason, suppression.site), suppression.is_new
        if self.baseline and fingerprint in self.baseline.entries:
            is_new = fingerprint in self.baseline.grown
            site = self.baseline.site(fingerprint) if is_new else None
            yield Waiver(Kind.BASELINED, f"listed in {self.baseline.path}", site), is_new


_ledgers: dict[Change, Ledger] = {}


@contextmanager
def keeping(change: Change, ledger: Ledger) -> Iterator[None]:
    """Makes `ledger` the one that rules get for `change`."""
    _ledgers[change] = ledger
    try:
        yield
    finally:
        del _ledgers[change]


def ledger_of(change: Change) -> Ledger:
    """What the waivers have done so far in the check of `change`."""
    return _ledgers.get(change) or Ledger(change)
