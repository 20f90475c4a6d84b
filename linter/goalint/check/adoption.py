"""Writes a baseline, so that an old project can start clean."""

from __future__ import annotations

from goalint.base.errors import GoalintError
from goalint.base.output import write_atomically
from goalint.check.model import GateSettings, Outcome, Report
from goalint.check.opening import Request
from goalint.check.run import run_check
from goalint.check.waivers.baseline import BaselineEntry, baseline_text
from goalint.check.waivers.ledger import Waiver, WaiverKind


def record_baseline(request: Request, gate: GateSettings, file: str) -> Report:
    """Lists in `file` every finding that no comment suppresses, and reports them as baselined."""
    if not request.range.whole_tree:
        raise GoalintError("--write-baseline lists the findings of a whole tree; add --all")
    report = run_check(request, gate._replace(baseline=None, approved="", fail_on=None))
    entries = [
        BaselineEntry(each.site.path, each.rule.id, each.fingerprint, each.finding.message) for each in report.results
    ]
    write_atomically(file, baseline_text(entries))
    waiver = Waiver(WaiverKind.BASELINED, f"listed in {file}")
    return report._replace(
        outcome=Outcome.PASSED if report.change.files else report.outcome,
        results=(),
        waived=(*report.waived, *(result._replace(waiver=waiver) for result in report.results)),
        notes=(*report.notes, f"wrote the baseline {file}, which lists {len(entries)}"),
    )
