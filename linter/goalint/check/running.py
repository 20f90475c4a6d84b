"""Runs the rules on one change, and gives each finding its level and its waiver.

A *waiver* is a suppression comment or a baseline entry. The `Ledger` records which were used and which refused, and the
rules that judge waivers run last to read that. A *family* is a package of rules. It is loaded unless it has a function
`concerns(change)` that returns false.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from types import ModuleType

from goalint.base.errors import blaming
from goalint.base.findings import Finding, Level
from goalint.base.places import Site, Step
from goalint.check.change import Change
from goalint.check.fingerprints import Fingerprints
from goalint.check.levels import graded
from goalint.check.model import GateSettings, Result
from goalint.check.plugins import Catalog
from goalint.check.rule import Judges, Rule
from goalint.check.waivers.ledger import Ledger, keeping
from goalint.repo.policy.model import rule_matches
from goalint.repo.snapshot.trees import Overlay


def is_chosen(gate: GateSettings, rule_id: str, name: str) -> bool:
    def among(selectors: Iterable[str]) -> bool:
        return any(rule_matches(selector, rule_id, name) for selector in selectors)

    return (not gate.select or among(gate.select)) and not among(gate.ignore)


def in_report_order(results: Iterable[Result]) -> list[Result]:
    return sorted(results, key=lambda result: (result.site[:3], result.rule.id, _tie_breaker(result.finding)))


class Run:
    """One pass of the rules over one change."""

    def __init__(self, change: Change, gate: GateSettings, catalog: Catalog) -> None:
        self._change, self._gate = change, gate
        self._fingerprints = Fingerprints(change)
        self._ledger = Ledger(change, cache(catalog.rules))
        if gate.baseline is not None:
            from goalint.check.waivers.baseline import load_baseline

            self._ledger.baseline = load_baseline(gate.baseline, change.span)
        self.loaded = catalog.rules(self._concerns)

    def results(self) -> list[Result]:
        """Every result of the chosen rules, the waived ones too."""
        usable = [rule for rule in self.loaded if self._is_on(rule)]
        chosen = [rule for rule in usable if is_chosen(self._gate, rule.id, rule.name)]
        on_waivers = [rule for rule in chosen if rule.judges is Judges.WAIVERS]
        chosen.sort(key=lambda rule: rule.prepare is not None)
        for prepare, rule in {rule.prepare: rule for rule in chosen if rule.prepare}.items():
            with blaming(f"rule {rule.id} ({rule.name})"):
                prepare(self._change)
        with keeping(self._change, self._ledger):
            results = [result for rule in chosen if rule not in on_waivers for result in self.results_of(rule)]
            if on_waivers:
                unchosen = (rule for rule in usable if rule not in chosen)
                self._try_new_waivers([rule for rule in unchosen if rule.judges is not Judges.WAIVERS])
            return in_report_order([*results, *(result for rule in on_waivers for result in self.results_of(rule))])

    def results_of(self, rule: Rule) -> Iterator[Result]:
        return _once_per_key(self._each_result_of(rule)) if rule.once_per_key else self._each_result_of(rule)

    def _each_result_of(self, rule: Rule) -> Iterator[Result]:
        findings = _findings(rule, self._change)
        for found in findings:
            level, finding = graded(self._change, rule, found, findings)
            fingerprint = self._fingerprints.next(rule, finding)
            yield Result(rule, level, finding, fingerprint, self._ledger.waiver_for(rule, level, finding, fingerprint))

    def _concerns(self, family: ModuleType) -> bool:
        concerns: Callable[[Change], bool] | None = getattr(family, "concerns", None)
        with blaming(f"the rules of {family.__name__}"):
            return not callable(concerns) or bool(concerns(self._change))

    def _is_on(self, rule: Rule) -> bool:
        change = self._change
        # A first policy cannot switch off the rules that judge it.
        judges_the_policy = rule.judges is Judges.WAIVERS and rule.compares and change.brings_first_policy
        is_on = change.policy.level_of(rule) is not None or judges_the_policy
        return is_on and not (rule.compares and change.whole_tree)

    def _try_new_waivers(self, unchosen: list[Rule]) -> None:
        """Tells the ledger what each new waiver does, so that none seems unused only because this run is narrow.

        Its rule may be one that the caller left out or the policy switched off, or its finding may be on an old line.
        """
        ledger, change = self._ledger, self._change
        brought = ledger.suppressions.brought
        for rule in unchosen:
            if (ledger.baseline and ledger.baseline.grown) or any(each.names(rule) for each in brought):
                list(self.results_of(rule))
        for suppression in brought:
            named = None if suppression in ledger.used else next(filter(suppression.names, ledger.installed()), None)
            if named and not self._is_on(named):
                ledger.used.add(suppression)
            elif named and not named.compares and named.judges is not Judges.WAIVERS and not change.whole_tree:
                for finding in self._findings_in_all_of(suppression.site.path, named):
                    ledger.used.update(ledger.matching(named, finding))

    def _findings_in_all_of(self, path: str, rule: Rule) -> list[Finding]:
        """A rule's findings in the old lines of a file too, as if the change had added the whole file."""
        head = self._change.head
        if head.repository is None or path not in self._change.base:
            return []
        return _findings(rule, self._change.against(Overlay(head.repository, head, {path: None}, head.label)))


def _once_per_key(results: Iterable[Result]) -> Iterator[Result]:
    """Keeps the first result about each key that has no waiver, and makes the later ones its evidence."""
    by_key: dict[tuple[str, Level], list[Result]] = {}
    for result in results:
        if result.waiver or not result.finding.key:
            yield result
        else:
            by_key.setdefault((result.finding.key, result.level), []).append(result)
    for first, *others in by_key.values():
        findings = (each.finding for each in others)
        steps = (Step(each.site, f"also: {each.label or each.message}", each.side) for each in findings)
        yield first._replace(finding=first.finding._replace(evidence=(*first.finding.evidence, *steps)))


def _findings(rule: Rule, change: Change) -> list[Finding]:
    with blaming(f"rule {rule.id} ({rule.name})"):
        distinct: dict[tuple[Site, tuple[str, ...]], Finding] = {}
        for finding in rule.run(change) or ():
            if not isinstance(finding, Finding):
                raise TypeError(f"it yielded a {type(finding).__name__}, not a Finding")
            site = finding.site._replace(line=max(1, finding.site.line))
            distinct.setdefault(
                (site, _tie_breaker(finding)), finding._replace(site=site, evidence=tuple(finding.evidence))
            )
        return [distinct[place] for place in sorted(distinct)]


def _tie_breaker(finding: Finding) -> tuple[str, ...]:
    return (finding.key or "", finding.message, finding.side, finding.subject)
