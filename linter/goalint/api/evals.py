"""For rules and commands that ask whether a predicate can fail. docs/evals.md describes each name."""

from __future__ import annotations

from collections.abc import Iterator

from goalint.analyses.evals.commands import gate_name, looks_like_command
from goalint.analyses.evals.judging import command_faults, judge_command
from goalint.analyses.evals.model import Check, Fault, Kind, Verdict
from goalint.analyses.evals.survey import survey_of
from goalint.base.findings import Confidence, Finding, Level
from goalint.base.places import Side
from goalint.check.change import Change

__all__ = [
    "Check",
    "Fault",
    "Kind",
    "Verdict",
    "command_faults",
    "eval_findings",
    "gate_name",
    "judge_command",
    "looks_like_command",
]


def eval_findings(change: Change, rule_id: str) -> Iterator[Finding]:
    """The faults of one kind that a change brought to its evals and gates."""
    for fault in survey_of(change).faults:
        if fault.rule == rule_id:
            yield Finding(
                fault.site,
                fault.message,
                fault.evidence,
                level=None if fault.proved else Level.WARNING,
                confidence=Confidence.HIGH if fault.proved else Confidence.MEDIUM,
                help=fault.help,
                side=Side.BASE if fault.in_base else Side.HEAD,
                subject=fault.subject,
            )
