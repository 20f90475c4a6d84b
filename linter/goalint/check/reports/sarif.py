"""A check's report as SARIF. Waived results are left out, because GitHub would open an alert for each."""

from __future__ import annotations

from goalint.base.places import Side, Site, Step
from goalint.check.model import Report, Result
from goalint.check.reports.placement import Placer
from goalint.check.reports.sarif_log import SarifResult, SarifRule, sarif_log
from goalint.check.reports.wording import place
from goalint.check.run import catalog_for


def render(report: Report) -> str:
    placer = Placer(report.change)
    installed = [*catalog_for(report.change).rules(), *(result.rule for result in report.results)]
    rules = [SarifRule(rule.id, rule.name, rule.level, rule.doc, ("goalint",)) for rule in installed]
    properties = {
        "outcome": report.outcome,
        "range": report.change.span.description,
        "keys": report.statuses,
        "waived": len(report.waived),
        **({"unchecked": [each._asdict() for each in report.unchecked]} if report.unchecked else {}),
        **({"approved": report.approval} if report.approval else {}),
    }
    return sarif_log(rules, [_result(result, placer) for result in report.results], report.gaps, properties)


def _result(result: Result, placer: Placer) -> SarifResult:
    finding = result.finding
    site = placer.site_of(finding)
    own = Step(finding.site, finding.label or finding.message, finding.side)
    steps = [*finding.evidence, own] if finding.evidence else []
    return SarifResult(
        result.rule.id,
        result.level,
        placer.message_of(finding, site),
        site,
        result.fingerprint,
        [_shown_in_head(step, placer, site) for step in steps],
        {"confidence": finding.confidence, **({"key": finding.key} if finding.key else {})},
    )


def _shown_in_head(step: Step, placer: Placer, fallback: Site) -> Step:
    """`step` at a place that the head has. Its note names its own place when that is another."""
    site = placer.in_head(step)
    if site and step.side is Side.HEAD:
        return Step(site, step.note)
    return Step(site or fallback, f"{place(step.site, step.side)}: {step.note}")
