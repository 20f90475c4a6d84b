"""GitLab's Code Quality report: one JSON array."""

from __future__ import annotations

from goalint.base.escape import json_text, printable
from goalint.base.findings import Level
from goalint.check.model import Report, Result
from goalint.check.reports.placement import Placer

_SEVERITIES = {Level.ERROR: "critical", Level.WARNING: "minor", Level.NOTE: "info"}


def render(report: Report) -> str:
    placer = Placer(report.change)
    return json_text([_issue(result, placer) for result in report.results])


def _issue(result: Result, placer: Placer) -> dict[str, object]:
    site = placer.site_of(result.finding)
    return {
        "type": "issue",
        "check_name": result.rule.id,
        "description": printable(f"{result.rule.id} {result.rule.name}: {placer.message_of(result.finding, site)}"),
        "fingerprint": result.fingerprint,
        "severity": _SEVERITIES[result.level],
        "location": {"path": site.path, "lines": {"begin": site.line}},
    }
