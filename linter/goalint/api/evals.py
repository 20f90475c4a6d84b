"""Whether a predicate can fail, and what is wrong with a change's evals. docs/api.md describes each name."""

from __future__ import annotations

from collections.abc import Iterator

from goalint.analyses.evals.commands import gate_name, looks_like_command
from goalint.analyses.evals.judging import command_faults, judge_command
from goalint.analyses.evals.model import Check, Fault, Kind, Verdict
from goalint.analyses.evals.survey import survey_of
from goalint.base.findings import Confidence, Finding, Level
from goalint.base.flaws import Flaw
from goalint.base.places import Side
from goalint.check.change import Change

__all__ = ["Check", "Fault", "Flaw", "Kind", "Verdict", "command_faults", "judge_command", "new_faults"]

# Kept for old packs.
__all__ += ["eval_findings", "gate_name", "looks_like_command"]


def new_faults(change: Change, flaw: Flaw) -> list[Fault]:
    """The faults of one kind that a change brought to its evals and gates. Those that the base had are left out."""
    return [fault for fault in survey_of(change).faults if fault.flaw is flaw]


def eval_findings(change: Change, rule_id: str) -> Iterator[Finding]:
    """Kept for old packs; use `new_faults`."""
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
